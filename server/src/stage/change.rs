//! Starting a level, and ending one.

use q3_abi::{ClientNum, Result};
use q3_base::text::Escaped;
use tracing::info_span;

use super::{Running, Stage};
use crate::env::{Env, Life};
use crate::game::Prepared;
use crate::level::map_file::MapFile;
use crate::level::{self, Level, NO_ROTATION, SINGLE_PLAYER, map_file};
use crate::match_event::MatchEventKind;
use crate::outside::Event;
use crate::parts::Parts;
use crate::settings::{
    BOT_ENABLE, FS_EXCLUDE_REFERENCE, G_GAMETYPE, MAPNAME, NEXTMAP, SV_CHEATS, SV_DORESTART,
    SV_MAP_CHECKSUM, SV_MAXCLIENTS, SV_RUNNING, SV_SERVERID, SV_VOIP, SV_VOIP_PROTOCOL,
};

/// Why a map is being loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Someone named it.
    Chosen {
        /// Whether cheats are allowed.
        cheats: bool,
        /// Whether it is for one player and some bots.
        single_player: bool,
    },
    /// The server needs it afresh. The rotation and the cheats stay as they are.
    Reload,
}

impl Stage {
    /// Moves everyone to another map. If that cannot be loaded, the running level goes on.
    pub(super) fn change_level(
        &mut self,
        parts: &mut Parts,
        name: &[u8],
        change: Change,
    ) -> Result {
        if parts.features.veto_next_match() {
            self.exit(parts, b"Server quit", true);
            return Ok(());
        }
        match self.prepare(&mut parts.env, name) {
            Ok((map, game)) => self.begin_level(parts, map, game, change),
            Err(cause) => {
                parts.env.output.error(cause);
                self.note_failed_load(parts);
                Ok(())
            }
        }
    }

    /// Reads a map and the game from the files as they are now. If it fails, nothing has changed.
    fn prepare(
        &mut self,
        env: &mut Env,
        name: &[u8],
    ) -> std::result::Result<(MapFile, Prepared), String> {
        let earlier = env.files.rescan();
        env.report_file_warnings();
        env.files.clear_references();
        let prepared = map_file::find(&env.files, &env.cvars, name).and_then(|mut found| {
            let (map, game) = match &self.running {
                Some(running) => (found.read()?, self.loader.prepare(env, Some(&running.game))),
                None if self.recovery.has_spare_game() => {
                    (found.read()?, self.recovery.find_game(&self.loader, env))
                }
                // A first game has to be compiled, which takes about as long as reading a map.
                None => {
                    let (map, game) =
                        found.read_during(|| self.recovery.find_game(&self.loader, env));
                    (map?, game)
                }
            };
            Ok((map, game?))
        });
        prepared.inspect_err(|_| {
            if self.running.is_some() {
                env.files.go_back_to(earlier);
            }
        })
    }

    /// Ends the running level, if there is one, and starts the game on another.
    pub(super) fn begin_level(
        &mut self,
        parts: &mut Parts,
        map: MapFile,
        game: Prepared,
        change: Change,
    ) -> Result {
        let name = &map.name.clone();
        if let Some(Running { level, game: old, .. }) = self.end_level(parts) {
            drop(level);
            self.recovery.note_left(parts, Some(old).filter(|old| !game.is_like(old)));
        }
        let span = info_span!("level", map = %Escaped(name)).entered();
        parts.env.output.line("------ Server Initialization ------");
        parts.env.output.line_of(&[b"Server: ", name]);
        if change != Change::Reload && parts.console.step.is_none() {
            self.rotation.note_replaced(parts.env.cvars.get(NEXTMAP));
        }
        apply_settings(parts, name, change);
        if let Some(problem) = map_file::why_unpure(&parts.env, name) {
            parts.env.output.warn_once(problem);
        }
        let (env, id) = (&mut parts.env, self.next_id());
        env.cvars.set(SV_SERVERID, id);
        env.cvars.set(SV_MAP_CHECKSUM, map.checksum.to_string().as_bytes());
        let (level, game) = (Level::new(env, map, id), game.load(self.loader.trust)?);
        let running = self.running.insert(Running { level, game, span });

        let mut live = running.live(parts, &mut self.plugins);
        live.start_game()?;
        live.level.snapshots.set_baselines(&live.level.world);
        if let Change::Chosen { cheats, single_player } = change
            && (cheats || single_player)
        {
            for number in free_bots(live.parts, 0) {
                live.level.unmark_bot(number);
            }
        }
        live.open_match()?;
        // Control panels take the first two words to mean that the server is up.
        let has_navigation = live.level.bots.has_navigation();
        parts.env.output.line(if has_navigation {
            "AAS initialized."
        } else {
            "AAS initialized without navigation, so there are no bots."
        });
        self.finish_start(parts);
        // As in ioquake3, a starting game still sees the old value. No client does.
        if let Change::Chosen { cheats, .. } = change {
            parts.env.cvars.set(SV_CHEATS, cheats);
        }
        self.recovery.note_started(&parts.env);
        parts.door.masters.beat_soon();
        parts.env.output.line("-----------------------------------");
        Ok(())
    }

    /// Starts the frames of a match that has just opened.
    pub(super) fn finish_start(&mut self, Parts { env, clients, .. }: &mut Parts) {
        self.rotation.note_started();
        // The time that loading took is neither the clients' silence nor frames to make up for.
        env.catch_up();
        clients.excuse_silence(env, env.now.saturating_sub(self.next_frame));
        self.next_frame = env.now + env.frame_interval();
    }

    /// Lets the game shut down, and hands over the level, which has ended. Clients keep their slots.
    pub(super) fn end_level(&mut self, parts: &mut Parts) -> Option<Running> {
        let mut running = self.running.take()?;
        if let Err(error) = running.live(parts, &mut self.plugins).shut_down(false) {
            parts.env.output.warn(format_args!("the game failed while shutting down: {error}"));
        }
        note_level_gone(parts);
        Some(running)
    }

    /// Sends everyone away and stops serving, until the next `map`.
    pub(super) fn stop(&mut self, parts: &mut Parts, reason: &[u8]) {
        if !parts.env.cvars.get(SV_RUNNING) {
            return;
        }
        parts.env.output.line(format_args!("----- Server Shutdown ({}) -----", Escaped(reason)));
        parts.door.masters.leave(&parts.env, &mut parts.outputs.outbox);
        // The game goes first, since it reads the players' userinfo as it saves their sessions.
        self.end_level(parts);
        let Parts { env, outputs, clients, .. } = parts;
        clients.send_away(env, outputs, level::snapshot_flags(self.last_id), reason);
        (self.recovery, self.rotation) = Default::default();
        env.cvars.set(SV_RUNNING, false);
        env.output.line("---------------------------");
    }

    /// Stops serving, saves what there is to save, and asks for the process to end.
    pub fn exit(&mut self, parts: &mut Parts, reason: &[u8], success: bool) {
        if parts.env.life != Life::Ended {
            self.stop(parts, reason);
            save_all(parts);
            parts.env.life = Life::Ended;
            parts.outputs.events.push_back(Event::Exit { success });
        }
    }
}

/// Has the settings and the features saved, because the game's folder is about to be left.
pub(super) fn save_all(Parts { env, outputs, console, features, .. }: &mut Parts) {
    features.tell(&mut outputs.match_events, env);
    features.close(env);
    console.saved.save(env);
}

/// Takes everyone out of a world that has been unloaded.
pub(super) fn note_level_gone(parts: &mut Parts) {
    parts.clients.leave_world(&parts.env);
    parts.outputs.match_events.push(parts.env.now, MatchEventKind::LevelEnded);
}

/// Empties the slots of the bots from one serial number on, without a word to the game, and says
/// which those were.
pub(super) fn free_bots(
    Parts { env, outputs, clients, .. }: &mut Parts,
    first_serial: u64,
) -> Vec<ClientNum> {
    let bots = clients.slots.select(|client| client.is_bot() && client.serial >= first_serial);
    for &number in &bots {
        clients.free(env, outputs, number, b"disconnected");
    }
    bots
}

fn apply_settings(Parts { env, clients, .. }: &mut Parts, name: &[u8], change: Change) {
    let cvars = &mut env.cvars;
    cvars.apply_pending(G_GAMETYPE);
    cvars.apply_pending(SV_MAXCLIENTS);
    cvars.apply_pending(BOT_ENABLE);
    cvars.apply_pending(SV_VOIP);
    if let Change::Chosen { single_player, .. } = change {
        if single_player {
            cvars.set(G_GAMETYPE, SINGLE_PLAYER);
            cvars.set(SV_MAXCLIENTS, 8);
            let _ = cvars.set_named("g_doWarmup", "0", q3_cvar::Source::Game);
        } else if cvars.get(G_GAMETYPE) == SINGLE_PLAYER {
            cvars.set(G_GAMETYPE, 0);
        }
        cvars.set(NEXTMAP, NO_ROTATION);
    }
    let capacity = clients.slots.resize(cvars.get(SV_MAXCLIENTS) as usize);
    cvars.set(SV_MAXCLIENTS, capacity as i32);
    cvars.set(SV_VOIP_PROTOCOL, if cvars.get(SV_VOIP) { b"opus" } else { b"" });
    cvars.set(MAPNAME, name);
    cvars.set(SV_RUNNING, true);
    cvars.set(SV_DORESTART, false);
    env.files.set_excluded(cvars.get(FS_EXCLUDE_REFERENCE));
}

//! Starting a level, and ending one.

use std::rc::Rc;

use q3_abi::{ClientNum, GameCall, Result, UserCommand};
use q3_base::text::Escaped;
use q3_botlib_bridge::Bots;
use q3_collision::Map;
use rand::Rng;

use super::{Configstrings, Level, NO_ROTATION, Progress, SINGLE_PLAYER};
use crate::client::{Client, Phase};
use crate::settings::{
    BOT_ENABLE, CM_NO_AREAS, FS_EXCLUDE_REFERENCE, G_GAMETYPE, MAPNAME, NEXTMAP, SV_CHEATS,
    SV_DORESTART, SV_MAP_CHECKSUM, SV_MAXCLIENTS, SV_PURE, SV_RUNNING, SV_SERVERID, SV_VOIP,
    SV_VOIP_PROTOCOL,
};
use crate::snapshot::Snapshots;
use crate::world::World;
use crate::{Life, Server};

/// A new game runs a few long frames before anyone sees it, so that items land and doors settle.
const SETTLING_FRAMES: usize = 3;
const SETTLING_STEP: i32 = 100;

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

impl Server {
    /// Moves everyone to another map. If that cannot be loaded, the running level goes on.
    pub(crate) fn change_level(&mut self, name: &[u8], change: Change) -> Result {
        if self.life == Life::Draining {
            self.quit("Server quit");
            return Ok(());
        }
        self.files.rescan();
        self.report_file_warnings();
        self.files.clear_references();
        let prepared = self.read_map(name).and_then(|map| Ok((map, self.prepare_game()?)));
        let ((map, checksum), game) = match prepared {
            Ok(prepared) => prepared,
            Err(cause) => {
                self.console.output.error(cause);
                self.note_failed_load();
                return Ok(());
            }
        };

        self.end_level();
        self.console.output.line("------ Server Initialization ------");
        self.console.output.line_of(&[b"Server: ", name]);
        self.apply_level_settings(name, change);
        self.begin_level(name, map, checksum);
        self.level.get_mut()?.game = Some(Rc::new(game.load()?));
        self.start_game(false)?;
        let level = self.level.get_mut()?;
        level.snapshots.set_baselines(&level.world);

        if !matches!(
            change,
            Change::Reload | Change::Chosen { cheats: false, single_player: false }
        ) {
            self.clients
                .select(Client::is_bot)
                .into_iter()
                .for_each(|number| self.free_bot_slot(number));
        }
        self.readmit_clients()?;
        self.run_settling_frame()?;
        self.publish_paks()?;
        self.finish_start()?;
        // As in ioquake3, a starting game still sees the old value. No client does.
        if let Change::Chosen { cheats, .. } = change {
            self.cvars.set(SV_CHEATS, cheats);
        }
        self.masters.beat_soon();
        self.console.output.line("-----------------------------------");
        Ok(())
    }

    fn apply_level_settings(&mut self, name: &[u8], change: Change) {
        let cvars = &mut self.cvars;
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
            self.recovery.note_replaced_rotation(cvars.get(NEXTMAP));
            cvars.set(NEXTMAP, NO_ROTATION);
        }
        let capacity = self.clients.resize(cvars.get(SV_MAXCLIENTS) as usize);
        cvars.set(SV_MAXCLIENTS, capacity as i32);
        cvars.set(SV_VOIP_PROTOCOL, if cvars.get(SV_VOIP) { b"opus" } else { b"" });
        cvars.set(MAPNAME, name);
        cvars.set(SV_RUNNING, true);
        cvars.set(SV_DORESTART, false);
        self.files.set_excluded(cvars.get(FS_EXCLUDE_REFERENCE));
        self.load_filters();
    }

    fn begin_level(&mut self, name: &[u8], map: Map, map_checksum: i32) {
        let (id, checksum_feed) = (self.level.next_id(), self.random.random());
        self.cvars.set(SV_SERVERID, id);
        self.cvars.set(SV_MAP_CHECKSUM, map_checksum.to_string().as_bytes());
        self.level.level = Some(Level {
            name: name.into(),
            progress: Progress::Loading,
            time: 0,
            world: World::new(map),
            map_checksum,
            game: None,
            game_files: Default::default(),
            entity_text_read: 0,
            bots: Bots::new(self.random.random()),
            configstrings: Configstrings::new(),
            serverinfo: None,
            snapshots: Snapshots::new(),
            first_id: id,
            checksum_feed,
            pure_rules: self.cvars.get(SV_PURE).then(|| self.files.pure_rules(checksum_feed)),
            downloads: Default::default(),
            id,
            game_type: self.cvars.get(G_GAMETYPE),
            started_at: 0,
            restart_at: None,
        });
    }

    /// Has the game spawn the map's entities, and lets them settle.
    pub(super) fn start_game(&mut self, restart: bool) -> Result {
        let level = self.level.get_mut()?;
        level.entity_text_read = 0;
        level.world.portals.set_all_connected(self.cvars.get(CM_NO_AREAS));
        let (time, seed) = (level.time, self.random.random_range(0..i32::MAX));
        self.call_game(GameCall::Init { time, seed, restart })?;
        (0..SETTLING_FRAMES).try_for_each(|_| self.run_settling_frame())
    }

    pub(super) fn run_settling_frame(&mut self) -> Result {
        let Level { time, progress, .. } = *self.level.get()?;
        self.call_game(GameCall::RunFrame { time })?;
        if progress == Progress::Loading {
            self.run_bots()?;
        }
        self.level.get_mut()?.time = time.saturating_add(SETTLING_STEP);
        Ok(())
    }

    /// Introduces those who are already here to a game that has just started.
    pub(super) fn readmit_clients(&mut self) -> Result {
        self.clients.select(|_| true).into_iter().try_for_each(|number| self.readmit(number))
    }

    fn readmit(&mut self, number: ClientNum) -> Result {
        let Some(client) = self.clients.get(number).filter(|client| client.is_present()) else {
            return Ok(());
        };
        let (is_bot, phase, input) = (client.is_bot(), client.phase, client.input);
        let verdict =
            self.call_game(GameCall::ClientConnect { client: number, first_time: false, is_bot })?;
        match verdict.text() {
            Some(refusal) => self.drop_client(number, &refusal),
            None if phase == Phase::Playing => self.enter_world(number, input),
            None => Ok(()),
        }
    }

    pub(super) fn finish_start(&mut self) -> Result {
        self.publish_info()?;
        let level = self.level.get_mut()?;
        (level.progress, level.started_at) = (Progress::Running, level.time);
        self.recovery.note_started(&level.name);
        self.flush_game_files();
        // Loading is no reason to hurry through frames.
        self.now = self.now.max(self.clock.now());
        self.excuse_silence(self.now.saturating_sub(self.next_frame));
        self.next_frame = self.now + self.frame_interval();
        Ok(())
    }

    /// Lets the game shut down, and unloads the map. Clients keep their slots.
    pub(super) fn end_level(&mut self) {
        if self.level.get().is_ok_and(|level| level.game.is_some())
            && let Err(error) = self.call_game(GameCall::Shutdown { restart: false })
        {
            self.console.output.warn(format_args!("the game failed while shutting down: {error}"));
        }
        self.close_game_files();
        self.level.level = None;
        for (_, client) in self.clients.iter_mut().filter(|(_, client)| client.is_present()) {
            client.input = UserCommand::default();
            client.reliable.clear_backlog();
            if !client.is_bot() {
                client.phase = Phase::Connected;
            }
        }
    }

    /// Sends everyone away and stops serving, until the next `map`.
    pub(crate) fn stop(&mut self, reason: &[u8]) {
        if !self.cvars.get(SV_RUNNING) {
            return;
        }
        self.console.output.line(format_args!("----- Server Shutdown ({}) -----", Escaped(reason)));
        self.leave_masters();
        // The game goes first, since it reads the players' userinfo as it saves their sessions.
        self.end_level();
        self.send_farewells(reason);
        self.clients = Default::default();
        self.recovery = Default::default();
        self.cvars.set(SV_RUNNING, false);
        self.console.output.line("---------------------------");
    }
}

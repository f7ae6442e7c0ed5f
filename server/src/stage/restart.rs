//! Starting the match again on the same map, without making clients load it.

use q3_abi::Result;

use super::change::{Change, note_level_gone};
use super::{Running, Stage};
use crate::level::{Progress, WARMUP};
use crate::parts::Parts;
use crate::settings::{G_GAMETYPE, SV_DORESTART, SV_MAXCLIENTS, SV_SERVERID};

/// The game's clock has 31 bits of milliseconds, nearly 25 days, and only loading a map resets it.
/// After this long, the next restart loads the map again.
const RELOAD_AT_RESTART: i32 = 0x4000_0000;
/// After this long the server does not wait for a restart.
const RELOAD_NOW: i32 = 0x7000_0000;

impl Stage {
    /// Restarts the match after `delay` seconds, or at once if the game has a warm-up of its own.
    pub(super) fn request_restart(&mut self, parts: &mut Parts, delay: i32) -> Result {
        let has_warmup = parts.env.cvars.value("g_doWarmup").is_some_and(|it| it.float() != 0.0);
        let Some(mut live) = self.live(parts) else { return Ok(()) };
        if live.level.restart_at.is_some() || live.level.time == live.level.started_at {
            return Ok(());
        }
        if delay == 0 || has_warmup {
            return self.restart(parts);
        }
        let time = live.level.time.saturating_add(delay.saturating_mul(1000));
        live.level.restart_at = Some(time);
        live.set_configstring(WARMUP, time.to_string().as_bytes())
    }

    pub(super) fn restart_if_due(&mut self, parts: &mut Parts) -> Result {
        let is_due = self.running.as_mut().is_some_and(|Running { level, .. }| {
            level.restart_at.take_if(|time| level.time >= *time).is_some()
                || level.time > RELOAD_NOW
        });
        if is_due { self.restart(parts) } else { Ok(()) }
    }

    fn restart(&mut self, parts: &mut Parts) -> Result {
        let (Some(level), cvars) = (self.level(), &parts.env.cvars) else { return Ok(()) };
        let needs_load = cvars.pending(SV_MAXCLIENTS).is_some()
            || cvars.pending(G_GAMETYPE).is_some()
            || cvars.get(SV_DORESTART)
            || cvars.get(SV_MAXCLIENTS) as usize != parts.clients.slots.capacity()
            || cvars.get(G_GAMETYPE) != level.game_type;
        // A warm-up ends with a restart too, but then the match has yet to be played.
        let is_last_match = parts.console.step.is_some() && parts.features.veto_next_match();
        if !needs_load && !is_last_match && level.time <= RELOAD_AT_RESTART {
            return self.restart_in_place(parts);
        }
        let (name, is_out_of_time) = (level.name.clone(), level.time > RELOAD_NOW);
        if needs_load {
            parts.env.output.line("variable change -- restarting.");
        }
        if is_out_of_time {
            // This level cannot go on, even if its map can no longer be loaded.
            self.retire_level(parts);
            return Ok(());
        }
        self.change_level(parts, &name, Change::Reload)
    }

    fn restart_in_place(&mut self, parts: &mut Parts) -> Result {
        let id = self.next_id();
        parts.env.cvars.set(SV_SERVERID, id);
        if let Some(mut live) = self.live(parts) {
            (live.level.terms.id, live.level.progress) = (id, Progress::Restarting);
            live.retry_navigation();
            live.shut_down(true)?;
        }
        let Some(Running { mut level, game, span }) = self.running.take() else { return Ok(()) };
        level.world.clear();
        let game = self.loader.reset(&mut parts.env, game);
        let game = game.inspect_err(|_| note_level_gone(parts))?;
        let running = self.running.insert(Running { level, game, span });
        let mut live = running.live(parts, &mut self.plugins);
        live.start_game()?;
        live.open_match()?;
        self.finish_start(parts);
        Ok(())
    }
}

//! Starting the match again on the same map, without making clients load it.

use q3_abi::{GameCall, Result};

use super::{Change, Progress, configstrings};
use crate::client::Phase;
use crate::settings::{G_GAMETYPE, SV_DORESTART, SV_MAXCLIENTS, SV_SERVERID};
use crate::{Life, Server};

/// The game's clock has 31 bits of milliseconds, nearly 25 days, and only loading a map resets it.
/// After this long, the next restart loads the map again.
const RELOAD_AT_RESTART: i32 = 0x4000_0000;
/// After this long the server does not wait for a restart.
const RELOAD_NOW: i32 = 0x7000_0000;

impl Server {
    /// Restarts the match after `delay` seconds, or at once if the game has a warm-up of its own.
    pub(crate) fn request_restart(&mut self, delay: i32) -> Result {
        let has_warmup = self.cvars.value("g_doWarmup").is_some_and(|value| value.float() != 0.0);
        let level = self.level.get_mut()?;
        if level.restart_at.is_some() || level.time == level.started_at {
            return Ok(());
        }
        if delay == 0 || has_warmup {
            return self.restart();
        }
        let time = level.time.saturating_add(delay.saturating_mul(1000));
        level.restart_at = Some(time);
        self.set_configstring(configstrings::WARMUP, time.to_string().as_bytes())
    }

    pub(crate) fn restart_if_due(&mut self) -> Result {
        let level = self.level.get_mut()?;
        let is_due = level.restart_at.take_if(|time| level.time >= *time).is_some();
        if is_due || level.time > RELOAD_NOW { self.restart() } else { Ok(()) }
    }

    fn restart(&mut self) -> Result {
        let level = self.level.get()?;
        let needs_load = self.cvars.pending(SV_MAXCLIENTS).is_some()
            || self.cvars.pending(G_GAMETYPE).is_some()
            || self.cvars.get(SV_DORESTART)
            || self.cvars.get(SV_MAXCLIENTS) as usize != self.clients.capacity()
            || self.cvars.get(G_GAMETYPE) != level.game_type;
        // A warm-up ends with a restart too, but then the match has yet to be played.
        let ends_match = self.life == Life::Draining && self.recovery.is_stepping();
        if needs_load || ends_match || level.time > RELOAD_AT_RESTART {
            let (name, is_out_of_time) = (level.name.clone(), level.time > RELOAD_NOW);
            if needs_load {
                self.console.output.line("variable change -- restarting.");
            }
            if is_out_of_time {
                // Should the map's file have gone, this level still cannot go on.
                self.end_level();
                self.recovery.need_level();
            }
            return self.change_level(&name, Change::Reload);
        }

        let id = self.level.next_id();
        self.cvars.set(SV_SERVERID, id);
        let level = self.level.get_mut()?;
        (level.id, level.progress) = (id, Progress::Restarting);
        self.call_game(GameCall::Shutdown { restart: true })?;
        self.close_game_files();
        self.level.get_mut()?.world.clear();
        self.reset_game()?;
        self.start_game(true)?;

        let notice = (*b"map_restart\n").into();
        for number in self.clients.select(|client| client.phase == Phase::Playing) {
            self.queue_command(number, &notice)?;
        }
        self.level.get_mut()?.progress = Progress::Running;
        self.readmit_clients()?;
        self.run_settling_frame()?;
        self.finish_start()
    }
}

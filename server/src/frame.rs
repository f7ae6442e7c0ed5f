//! The passing of time: what runs in a frame, and when.

use std::time::Duration;

use q3_abi::{GameCall, Result};

use crate::settings::{BOT_ENABLE, SV_FPS, SV_KILLSERVER, TIMESCALE};
use crate::{Life, Part, Server};

/// A stall is made up for by running extra frames, but no more than this much of it.
const MAX_CATCH_UP: Duration = Duration::from_secs(5);
/// A stall that players will have noticed.
const HITCH: Duration = Duration::from_millis(500);

impl Server {
    pub(crate) fn run_due(&mut self) {
        let frame_is_due = self.now >= self.next_frame;
        if frame_is_due || self.console.has_fresh_commands() || self.recovery.has_lost_level() {
            self.run_console();
        }
        if self.now >= self.next_frame {
            if self.level.is_running() {
                let outcome = self.run_frame();
                self.recover_from(outcome);
            } else {
                self.next_frame = self.now + self.frame_interval();
            }
            self.tend();
        }
        self.send_due_fragments();
        self.send_due_blocks();
    }

    pub(crate) fn next_due(&self) -> Option<Duration> {
        if self.life == Life::Ended {
            return None;
        }
        if self.console.has_fresh_commands() || self.recovery.has_lost_level() {
            return Some(self.now);
        }
        let has_work = self.level.is_running() || self.console.is_busy() || self.saved.is_behind();
        [has_work.then_some(self.next_frame), self.next_fragment, self.downloads.due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Frames are a whole number of milliseconds, because the game's clock is.
    pub(crate) fn frame_interval(&self) -> Duration {
        Duration::from_millis(1000 / self.cvars.get(SV_FPS) as u64)
    }

    fn run_frame(&mut self) -> Result {
        let interval = self.frame_interval();
        let late = self.now - self.next_frame;
        if late > HITCH {
            self.console.output.line(format_args!(
                "Hitch warning: {} msec frame time",
                (late + interval).as_millis()
            ));
            self.excuse_silence(late);
        }
        let frames_in = |time: Duration| (time.as_millis() / interval.as_millis()) as u32;
        let frame_at = self.next_frame + interval * frames_in(late);
        self.next_frame = frame_at + interval;

        self.change_plugins()?;
        let mut watch = self.count_frame(late);
        self.publish_info()?;
        self.retune_links();
        self.share_pings()?;
        self.lap(&mut watch, Part::Other);
        self.run_bots()?;
        self.lap(&mut watch, Part::Bots);
        let step = ((interval.as_millis() as f32 * self.cvars.get(TIMESCALE)) as i32).max(1);
        for _ in 0..=frames_in(late.min(MAX_CATCH_UP)) {
            let level = self.level.get_mut()?;
            level.time = level.time.saturating_add(step);
            let time = level.time;
            self.call_game(GameCall::RunFrame { time })?;
        }
        self.lap(&mut watch, Part::Game);
        self.check_timeouts()?;
        self.lap(&mut watch, Part::Other);
        self.send_frame(frame_at)?;
        self.lap(&mut watch, Part::Snapshots);
        self.flush_game_files();
        self.stop_watch(watch);
        self.restart_if_due()
    }

    /// Lets the bots think, at the level's present time.
    pub(crate) fn run_bots(&mut self) -> Result {
        if self.cvars.get(BOT_ENABLE) {
            let level = self.level.get()?;
            level.world.data.prefetch_entities();
            self.call_game(GameCall::BotFrame { time: level.time })?;
        }
        Ok(())
    }

    /// The game shows each player's ping on its scoreboard.
    fn share_pings(&self) -> Result {
        let data = &self.level.get()?.world.data;
        for (number, client) in self.clients.present().filter(|(_, client)| !client.is_bot()) {
            if let Some(player) = data.player(number) {
                player.field(|p| &p.ping).set(client.ping());
            }
        }
        Ok(())
    }

    /// The chores that are looked at once a frame.
    fn tend(&mut self) {
        if self.cvars.get(SV_KILLSERVER) {
            self.cvars.set(SV_KILLSERVER, false);
            self.stop(b"Server was killed");
        }
        if self.level.is_running() {
            self.tend_masters();
            self.tend_authorizer();
        }
        self.save_settings_if_due();
        self.quit_if_drained();
    }
}

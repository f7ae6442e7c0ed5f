//! The passing of time: what runs in a frame, and when.

use std::time::Duration;

use super::Stage;
use crate::commands::tend_features;
use crate::env::Life;
use crate::live::Schedule;
use crate::outside::Slack;
use crate::parts::Parts;
use crate::settings::SV_KILLSERVER;

/// A stall is made up for by running extra frames, but no more than this much of it.
const MAX_CATCH_UP: Duration = Duration::from_secs(5);
/// A stall that players will have noticed.
const HITCH: Duration = Duration::from_millis(500);

impl Stage {
    /// Does all that is due, apart from a frame that is later than the input that has been `heard`.
    #[inline]
    pub fn run_due(&mut self, parts: &mut Parts, heard: Duration) {
        let is_frame_due = parts.env.now.min(heard) >= self.next_frame;
        if is_frame_due {
            parts.console.buffer.start_frame();
        }
        if is_frame_due || self.has_urgent_commands(parts) {
            self.run_console(parts);
        }
        if parts.env.now.min(heard) >= self.next_frame {
            // An onlooker must hear of a level that rcon has started before it sees a frame of it.
            parts.features.tell(&mut parts.outputs.match_events, &mut parts.env);
            self.run_frame(parts);
            self.tend(parts);
        }
        parts.clients.send_due_fragments(&parts.env, &mut parts.outputs.outbox);
        while let Err(number) = parts.clients.send_due_blocks(&parts.env, &mut parts.outputs.outbox)
        {
            self.play(parts, |live| {
                live.drop_client(number, b"The server could not read the file.")
            });
        }
    }

    /// When something will next be due.
    #[inline]
    pub fn next_due(&self, parts: &Parts) -> Option<Duration> {
        if parts.env.life == Life::Ended {
            return None;
        }
        if self.has_urgent_commands(parts) {
            return Some(parts.env.now);
        }
        let has_work = self.running.is_some()
            || !parts.console.buffer.is_empty()
            || parts.console.saved.is_behind()
            || parts.features.are_busy();
        has_work.then_some(self.next_frame).into_iter().chain(parts.clients.next_due()).min()
    }

    /// What may be put off.
    pub fn slack(&self, parts: &mut Parts) -> Slack {
        if self.running.is_none() || parts.clients.has_newcomers() {
            return Slack::None;
        }
        if self.has_urgent_commands(parts) {
            return Slack::InputUntil(parts.env.now);
        }
        // A plugin may use its frames to talk to the world outside.
        let is_attended = parts.clients.slots.iter().next().is_some()
            || !parts.console.buffer.is_empty()
            || parts.console.saved.is_behind()
            || self.plugins.active().is_some()
            || parts.features.are_busy()
            || parts.features.onlookers().any(|it| it.oldest_needed(&parts.env).is_some());
        if is_attended { Slack::InputUntil(self.next_frame) } else { Slack::Vacant }
    }

    /// Runs the frames that a vacant server has put off. A longer gap is a stall like any other.
    pub fn make_up_frames(&mut self, parts: &mut Parts) {
        let now = parts.env.clock.now();
        if now > self.next_frame + Slack::MAX_VACANCY + HITCH {
            return;
        }
        while self.next_frame <= now && parts.env.life != Life::Ended {
            parts.env.now = parts.env.now.max(self.next_frame);
            parts.game_clock.set_back(parts.env.now);
            self.run_due(parts, now);
            if self.has_urgent_commands(parts) {
                self.run_console(parts);
            }
        }
        parts.game_clock.set_right();
    }

    fn has_urgent_commands(&self, parts: &Parts) -> bool {
        parts.console.has_fresh_commands() || self.recovery.has_lost_level()
    }

    fn run_frame(&mut self, parts: &mut Parts) {
        let Parts { env, clients, .. } = parts;
        let (interval, delay) = (env.frame_interval(), env.now - self.next_frame);
        if self.running.is_none() {
            self.next_frame = env.now + interval;
            return;
        }
        if delay > HITCH {
            let length = (delay + interval).as_millis();
            env.output.line(format_args!("Hitch warning: {length} msec frame time"));
            clients.excuse_silence(env, delay);
        }
        let frames_in = |time: Duration| (time.as_millis() / interval.as_millis()) as u32;
        let due_at = self.next_frame + interval * frames_in(delay);
        self.next_frame = due_at + interval;
        let steps = 1 + frames_in(delay.min(MAX_CATCH_UP));
        self.play(parts, |live| live.run_frame(Schedule { due_at, delay, steps }));
        let outcome = self.restart_if_due(parts);
        self.recover_from(parts, outcome);
    }

    /// The chores that are looked at once a frame.
    fn tend(&mut self, parts: &mut Parts) {
        if parts.env.cvars.get(SV_KILLSERVER) {
            parts.env.cvars.set(SV_KILLSERVER, false);
            self.stop(parts, b"Server was killed");
        }
        if self.running.is_some() {
            self.recovery.note_running(parts.env.now);
            parts.door.masters.tend(&parts.env, &mut parts.outputs);
            parts.door.tend_authorizer(&parts.env, &mut parts.outputs);
        }
        parts.console.saved.save_if_due(&mut parts.env);
        self.tend_features(parts);
    }

    pub(super) fn tend_features(&mut self, parts: &mut Parts) {
        if parts.env.life != Life::Ended {
            parts.features.tell(&mut parts.outputs.match_events, &mut parts.env);
            let outcome = self.in_context(parts, tend_features);
            self.recover_from(parts, outcome);
        }
    }
}

//! Working through the queue of commands, and carrying out the orders among them.

use std::time::Duration;

use q3_abi::Result;
use q3_cvar::{Command, Origin};

use super::Stage;
use super::change::Change;
use crate::commands::{self, Order, advice};
use crate::console::Console;
use crate::env::{Env, Life};
use crate::parts::Parts;

/// A rotation of missing maps is walked this far in one go, and further in the next frame.
const MAX_ROUNDS: usize = 16;
/// After this long, or this many maps, the other commands wait a frame. A script or a game that
/// loads maps in a loop then still leaves the operator a way in.
const MAX_TURN: Duration = Duration::from_secs(5);
const MAX_STARTS: i32 = 8;
/// The same for the commands that a game queues for itself, since each may queue the next. Adding a
/// full server of bots takes 64.
const MAX_ECHOES: usize = 256;

impl Stage {
    /// Runs this frame's commands, and whatever must follow from them.
    pub(super) fn run_console(&mut self, parts: &mut Parts) {
        for _ in 0..MAX_ROUNDS {
            self.run_buffer(parts);
            let has_run = std::mem::take(&mut parts.console.has_run);
            if parts.env.life == Life::Ended || !has_run && !self.recovery.has_lost_level() {
                break;
            }
            parts.door.masters.reconsider();
            self.tend_features(parts);
            self.review(parts);
            if self.running.is_some() {
                let vocabulary = |env: &Env| self.loader.vocabulary(env);
                advice::report_suspects(&mut parts.env, &mut parts.console.suspects, vocabulary);
            }
            if parts.console.is_out_of_time {
                break;
            }
        }
        let Console { has_started, buffer, command_line, .. } = &parts.console;
        if !has_started && !buffer.holds(*command_line) && !self.recovery.has_lost_level() {
            parts.console.has_started = true;
            self.report_idle_start(parts);
        }
    }

    /// A start without a map is no failure in itself, since a control panel may be about to send one.
    fn report_idle_start(&mut self, parts: &mut Parts) {
        let wants_map = parts.env.life == Life::Serving && parts.features.veto_maps().is_none();
        if !wants_map || self.running.is_some() {
            return;
        }
        match parts.console.failed_config.take().filter(|_| !parts.console.is_attended) {
            Some(problem) => {
                parts
                    .env
                    .output
                    .error(format_args!("no map was loaded, because of this: {problem}"));
                self.exit(parts, b"No map could be loaded", false);
            }
            None => parts.env.output.line(
                "No map is running, so nobody can join. Type map NAME, or start with +map NAME.",
            ),
        }
    }

    pub(super) fn run_buffer(&mut self, parts: &mut Parts) {
        parts.console.echoes = 0;
        let (first_id, deadline) = (self.last_id, parts.env.clock.now() + MAX_TURN);
        while parts.env.life != Life::Ended
            && self.last_id - first_id < MAX_STARTS
            && parts.console.echoes < MAX_ECHOES
            && parts.env.clock.now() < deadline
            && let Some(command) = parts.console.buffer.next()
        {
            self.execute(parts, &command);
        }
        parts.console.is_out_of_time = parts.console.buffer.has_ready();
        parts.console.has_changed_game = false;
    }

    /// Runs one command, and recovers if the game fails in it.
    pub fn execute(&mut self, parts: &mut Parts, command: &Command) {
        let outcome = match self.in_context(parts, |context| commands::execute(context, command)) {
            Ok(Some(order)) => self.carry_out(parts, order, &command.origin),
            outcome => outcome.map(drop),
        };
        self.recover_from(parts, outcome);
    }

    fn carry_out(&mut self, parts: &mut Parts, order: Order, origin: &Origin) -> Result {
        match order {
            Order::Map { name, cheats, single_player } => {
                if let Some(reason) = parts.features.veto_maps() {
                    parts.env.output.warn_at(origin, reason);
                    return Ok(());
                }
                // The operator may have mended the cause, and so can always try again.
                let aside = self
                    .recovery
                    .why_set_aside(&parts.env, &name)
                    .filter(|_| origin.is_from_game());
                self.rotation.note_attempt(origin.script());
                let Some(problem) = aside else {
                    return self.change_level(
                        parts,
                        &name,
                        Change::Chosen { cheats, single_player },
                    );
                };
                parts.env.output.error(problem);
                self.note_failed_load(parts);
            }
            Order::Restart { delay } => {
                self.rotation.note_attempt(origin.script());
                return self.request_restart(parts, delay);
            }
            Order::Stop => self.stop(parts, b"killserver"),
            Order::ChangeGame(game) => self.change_game(parts, &game, origin),
            Order::Quit(reason) => self.exit(parts, &reason, true),
        }
        Ok(())
    }
}

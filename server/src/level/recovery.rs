//! Keeping a match going when a game fails or a map will not load.
//!
//! A failed game is unloaded and its map is loaded again, with the players still connected. If it
//! keeps failing the rotation moves on, and in the end the process exits for a supervisor to see.
//!
//! A rotation is only console text, such as `map a; set nextmap vstr b`. So what became of one is
//! judged after the command buffer has run dry, by what `nextmap` then holds.

use std::time::Duration;

use q3_abi::Result;
use q3_base::BString;
use q3_base::text::Escaped;

use super::{Change, NO_ROTATION, Progress};
use crate::Server;
use crate::client::{Client, Phase};
use crate::settings::{COM_ERROR_MESSAGE, NEXTMAP};

/// How many failures in a row reload the same map, and how many end the process.
const RELOADS: u32 = 2;
const MAX_FAILURES: u32 = 6;
/// A failure this long after the one before starts a new count.
const FORGIVEN_AFTER: Duration = Duration::from_mins(2);

/// What has gone wrong lately.
#[derive(Default)]
pub struct Recovery {
    failures: u32,
    last_failure: Duration,
    /// The last map on which the game started.
    last_good_map: Option<BString>,
    /// Whether a level was lost or could not begin, and nothing has replaced it.
    needs_level: bool,
    /// Whether the commands that are running came from `nextmap`.
    is_stepping: bool,
    /// `nextmap` as it was when a map failed to load.
    failed_at: Option<BString>,
    /// The values of `nextmap` that have been tried since a map last loaded.
    tried: Vec<BString>,
    /// The rotation that a `map` command has overwritten.
    replaced_rotation: Option<BString>,
}

impl Recovery {
    /// Notes that `nextmap` is being run.
    pub fn note_step(&mut self) {
        self.is_stepping = true;
    }

    /// Whether the rotation is moving on.
    pub fn is_stepping(&self) -> bool {
        self.is_stepping
    }

    /// Whether [`Server::review_level`] has something to do.
    pub fn needs_review(&self) -> bool {
        self.needs_level || self.failed_at.is_some()
    }

    /// Whether a level has been lost, and nothing has replaced it.
    pub fn has_lost_level(&self) -> bool {
        self.needs_level
    }

    pub(super) fn need_level(&mut self) {
        self.needs_level = true;
    }

    pub(super) fn note_replaced_rotation(&mut self, nextmap: &[u8]) {
        if !self.is_stepping && !nextmap.is_empty() && nextmap != NO_ROTATION {
            self.replaced_rotation = Some(nextmap.into());
        }
    }

    pub(super) fn note_started(&mut self, map: &[u8]) {
        self.last_good_map = Some(map.into());
        (self.needs_level, self.failed_at) = (false, None);
        self.tried.clear();
    }
}

impl Server {
    /// If `outcome` is a failure of the game, reports it and unloads the game.
    pub(crate) fn recover_from(&mut self, outcome: Result) {
        let Err(error) = outcome else { return };
        self.metrics.game_errors += 1;
        let game = self.module_description().unwrap_or_else(|| "the game".into());
        self.console.output.error(format_args!("{game} failed: {}", error.to_string().trim_end()));
        error
            .stack()
            .iter()
            .for_each(|function| self.console.output.line(format_args!("    in {function}")));
        self.cvars.set(COM_ERROR_MESSAGE, error.to_string().as_bytes());

        let had_started = self.level.get().is_ok_and(|level| level.progress != Progress::Loading);
        self.end_level();
        // Bots can be the cause, and the game adds those that it wants again.
        self.clients
            .select(Client::is_bot)
            .into_iter()
            .for_each(|number| self.free_bot_slot(number));
        for number in self.clients.numbers() {
            if self.clients.get(number).is_some_and(|client| client.phase == Phase::Leaving) {
                self.close_slot(number, b"disconnected");
            }
        }

        let recovery = &mut self.recovery;
        let is_recent = self.now < recovery.last_failure + FORGIVEN_AFTER;
        recovery.failures = if is_recent { recovery.failures + 1 } else { 1 };
        (recovery.last_failure, recovery.needs_level) = (self.now, true);
        if recovery.failures >= MAX_FAILURES {
            self.console.output.error(format_args!(
                "the game has failed {MAX_FAILURES} times in a row; giving up"
            ));
            self.exit(b"Server crashed", false);
        } else if !had_started {
            self.note_failed_load();
        } else if recovery.failures > RELOADS {
            // No value of `nextmap` equals this, so the rotation counts as having somewhere to go.
            recovery.failed_at = Some("\0".into());
        }
    }

    pub(super) fn note_failed_load(&mut self) {
        self.recovery.failed_at = Some(self.cvars.get(NEXTMAP).into());
        self.recovery.needs_level |= !self.level.is_running() && self.console.is_starting();
    }

    /// Decides what follows from the commands that have just run. It may queue more.
    pub(crate) fn review_level(&mut self) {
        let nextmap = self.cvars.get(NEXTMAP).to_owned();
        let was_stepping = std::mem::take(&mut self.recovery.is_stepping);
        if let Some(rotation) =
            self.recovery.replaced_rotation.take().filter(|_| nextmap == NO_ROTATION)
        {
            let rotation = Escaped(&rotation);
            self.console.output.warn(format_args!(
                "the map command ended the rotation; to resume it, set nextmap \"{rotation}\""
            ));
        }
        if let Some(before) = self.recovery.failed_at.take() {
            if nextmap != before
                && nextmap != NO_ROTATION
                && !self.recovery.tried.contains(&nextmap)
            {
                self.console.output.line("Moving on to the next map of the rotation.");
                self.recovery.tried.push(nextmap);
                return self.console.submit(b"vstr nextmap");
            }
            self.recovery.tried.clear();
            if was_stepping && self.level.is_running() {
                // The game has ended its match, and waits for ever unless something follows.
                return self.console.submit(NO_ROTATION);
            }
        }
        if self.recovery.needs_level {
            self.fall_back();
        }
    }

    /// Loads the last map that worked. That is tried once: if it starts, it is the last one again.
    fn fall_back(&mut self) {
        let Some(map) = self.recovery.last_good_map.take() else {
            return self.exit(b"No map could be loaded", false);
        };
        self.console.output.line(format_args!("Loading {} again.", Escaped(&map)));
        let outcome = self.change_level(&map, Change::Reload);
        if outcome.is_err() {
            self.recovery.last_good_map = Some(map);
        }
        self.recover_from(outcome);
    }
}

//! The state of the console: the commands that wait, and what has become of those that ran.

mod check;
mod saved;
mod suspects;

use std::rc::Rc;

use q3_base::{BString, Words};
use q3_cvar::{CommandBuffer, Origin, ScriptId, is_set_command};

pub use check::{Check, Deed, Definition};
pub use saved::{GAME_CONFIG, HOST_CONFIG, Saved};
pub use suspects::Suspects;

use crate::env::Output;

/// A `vstr nextmap` that has begun.
pub struct Step {
    /// The script that it is part of.
    pub script: ScriptId,
    /// The text that it runs.
    pub nextmap: BString,
    /// Whether the game asked for it, and so has ended its match.
    pub ends_match: bool,
}

/// The console's state.
#[derive(Default)]
pub struct Console {
    /// Commands that wait to be run.
    pub buffer: CommandBuffer,
    /// The command whose words the game can ask for.
    pub current: Rc<Words>,
    /// The command line's `+set`s, which a change of game repeats.
    pub assignments: Vec<Words>,
    /// The settings that are saved for the next start.
    pub saved: Saved,
    /// Names that may be typos.
    pub suspects: Suspects,
    /// What `--check` has seen.
    pub check: Check,
    /// The step of the rotation that is being taken.
    pub step: Option<Step>,
    /// Whether this frame's commands have had all the time that they may take.
    pub is_out_of_time: bool,
    /// The script that the server was started with.
    pub command_line: ScriptId,
    /// The first of the operator's configs that could not be run at start-up, and why.
    pub failed_config: Option<String>,
    /// Whether someone is at a terminal, to see a mistake and type the cure.
    pub is_attended: bool,
    /// Whether the commands that the server was started with have all run.
    pub has_started: bool,
    /// Whether a command has run since the level was last reviewed.
    pub has_run: bool,
    /// Whether `game_restart` has run since the buffer last came to rest.
    pub has_changed_game: bool,
    /// How many of the game's own commands have gone back to it in this turn.
    pub echoes: usize,
}

impl Console {
    /// Queues a line last.
    pub fn submit(&mut self, line: &[u8], origin: Origin, output: &mut Output) {
        if let Err(error) = self.buffer.append([line, b"\n"].concat(), origin) {
            output.warn(error);
        }
    }

    /// Whether there are commands that need not wait for a frame.
    pub fn has_fresh_commands(&self) -> bool {
        !self.is_out_of_time && (self.has_run || self.buffer.has_ready())
    }
}

/// Whether `words` give a cvar a value by `set` or one of its kin.
pub fn is_assignment(words: &Words) -> bool {
    is_set_command(words.get(0)) && words.len() > 2
}

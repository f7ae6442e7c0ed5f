//! Tells whether a `qmm` command may have come from the game.
//!
//! An engine does not say where a command came from, and the game's `exec` or `vstr` can lead to any.
//! But the console runs its text in order. So after such text the proxy adds a command that sets a
//! cvar to a random number. Until the cvar has that number, the game's text may still be running.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};

use q3_qmm::Caller;

use super::could_change_plugins;

/// An unfinished command that is longer than this is in doubt, whatever it says.
const MAX_UNFINISHED: usize = 2048;

#[derive(Clone, Copy, Default)]
enum State {
    /// None of the game's text is in doubt.
    #[default]
    Clear,
    /// Some is, and the cvar's command has not been sent yet.
    Owed,
    Sent(i32),
}

#[derive(Default)]
pub struct Fence {
    state: Cell<State>,
    /// The text since the last that ended a line. The console joins it to the next.
    unfinished: RefCell<Vec<u8>>,
}

impl Fence {
    pub const CVAR: &str = "qmm_fence";

    /// Takes note of text that is on its way to the console. Only text that is appended is joined to
    /// what came before.
    pub fn watch(&self, text: &[u8], caller: Caller, is_appended: bool) {
        let mut joined = if is_appended { self.unfinished.take() } else { Vec::new() };
        joined.extend_from_slice(text);
        let is_unfinished = is_appended && !joined.ends_with(b"\n");
        if could_change_plugins(&joined, caller) || is_unfinished && joined.len() > MAX_UNFINISHED {
            self.state.set(State::Owed);
        }
        if is_unfinished {
            self.unfinished.replace(joined.split_off(joined.len().saturating_sub(MAX_UNFINISHED)));
        }
    }

    /// The text to append now that a game call has ended, if any.
    pub fn take_command(&self) -> Option<String> {
        if !matches!(self.state.get(), State::Owed) {
            return None;
        }
        let number = (RandomState::new().hash_one(()) >> 33).max(1) as i32;
        self.state.set(State::Sent(number));
        self.unfinished.take();
        Some(format!("\nset {} {number}\n", Self::CVAR))
    }

    /// Looks at the cvar, if its command is waiting.
    pub fn poll(&self, read_cvar: impl FnOnce() -> i32) {
        if matches!(self.state.get(), State::Sent(number) if read_cvar() == number) {
            self.state.set(State::Clear);
        }
    }

    pub fn is_clear(&self) -> bool {
        matches!(self.state.get(), State::Clear)
    }
}

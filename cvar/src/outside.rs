//! What the program around the server needs, to open its sockets where the configs say.

use q3_base::{BStr, ByteSlice};

use crate::{Cvars, Flags, Setting, Variable};

impl Cvars {
    /// Says whether the operator's changes to `setting` wait for a restart.
    pub fn set_latched<T>(&mut self, setting: Setting<T>, is_latched: bool) {
        self.variable_mut(self.slot(setting)).flags.set(Flags::LATCHED, is_latched);
    }
}

impl Variable {
    /// Whether the operator or the game has chosen a value, even one equal to the default.
    pub fn is_chosen(&self) -> bool {
        self.chosen
    }

    /// The value that waits for a restart.
    pub fn pending(&self) -> Option<&BStr> {
        self.pending.as_ref().map(|text| text.as_bstr())
    }

    /// The value that `reset` gives it.
    pub fn default(&self) -> &BStr {
        self.default.as_bstr()
    }

    /// The game's help text for it, which may be empty.
    pub fn description(&self) -> &[u8] {
        self.description.as_ref().map_or(b"", |text| text)
    }
}

//! The game module's view. It registers cvars, keeps copies of them and polls those for changes.
//! It writes through [`Cvars::set_named`] and [`Cvars::reset`] with [`Source::Game`].
//!
//! [`Source::Game`]: crate::Source::Game

use q3_abi::CvarCopy;
use q3_base::text::{cut, to_c_array};

use crate::write::MAX_VALUE_LEN;
use crate::{Cvars, Flags, Maker, Refusal, Value};

impl Cvars {
    /// Makes a cvar for the game, or adds `flags` to one that exists and applies its pending value.
    /// A protected cvar stays as it is. Returns the game's first copy.
    pub fn register(
        &mut self,
        name: &[u8],
        default: &[u8],
        flags: i32,
    ) -> Result<CvarCopy, Refusal> {
        if default.len() > MAX_VALUE_LEN {
            return Err(Refusal::TooLong(name.into()));
        }
        let flags = Flags::from_game(flags);
        let slot = match self.find(name) {
            None => self.create(name, default, flags, Maker::Game)?,
            Some(slot) if self.variable(slot).flags.contains(Flags::PROTECTED) => slot,
            Some(slot) => {
                self.merge(slot, name, default, flags);
                slot
            }
        };
        Ok(self.copy(slot))
    }

    /// Whether the copy with this handle and change count is out of date. Games ask about every
    /// copy in every frame, so this spares reading the rest of it.
    #[inline]
    pub fn is_stale(&self, handle: i32, changes: i32) -> bool {
        let value = usize::try_from(handle).ok().and_then(|slot| self.values.get(slot));
        value.is_some_and(|value| value.changes != changes)
    }

    /// A new copy, if `old` is out of date. A handle that names no cvar gets none.
    #[inline]
    pub fn refresh(&self, old: &CvarCopy) -> Option<CvarCopy> {
        let slot = usize::try_from(old.handle).ok()?;
        let stale = self.is_stale(old.handle, old.changes);
        (stale && self.variables[slot].is_some()).then(|| self.copy(slot))
    }

    /// The value of the cvar called `name`, unless it is hidden from mods.
    pub fn value_for_game(&self, name: &[u8]) -> Option<&Value> {
        self.visible_value(self.find(name)?)
    }

    /// Takes the game's help text for one of its cvars.
    pub fn describe(&mut self, name: &[u8], help: &[u8]) {
        if let Some(slot) = self.find(name).filter(|_| !help.is_empty()) {
            let variable = self.variable_mut(slot);
            if variable.declaration().is_none() {
                variable.description = Some(cut(help, MAX_VALUE_LEN).into());
            }
        }
    }

    fn merge(&mut self, slot: usize, name: &[u8], default: &[u8], flags: Flags) {
        let variable = self.variable_mut(slot);
        if variable.is_user_made() {
            (variable.maker, variable.default) = (Maker::Game, default.into());
            // Names from the environment have lost their case, which query tools depend on.
            if variable.displaced.is_some() {
                (variable.name, variable.displaced) = (name.into(), Some(default.into()));
            }
            if flags.contains(Flags::READ_ONLY) {
                variable.pending = Some(default.into());
            }
        } else if variable.default.is_empty() && variable.declaration().is_none() {
            variable.default = default.into();
        }
        self.add_flags(slot, flags);
        self.apply_pending_at(slot);
    }

    fn visible_value(&self, slot: usize) -> Option<&Value> {
        (!self.variable(slot).flags.contains(Flags::HIDDEN)).then(|| &self.values[slot])
    }

    fn copy(&self, slot: usize) -> CvarCopy {
        let blank = Value::default();
        let value = self.visible_value(slot).unwrap_or(&blank);
        CvarCopy {
            handle: slot as i32,
            changes: self.values[slot].changes,
            float: value.float(),
            int: value.int(),
            text: to_c_array(value.text()),
        }
    }
}

//! Brings operands into registers, for either emitter. Register 0 of each kind is scratch on both.

use super::lower::Place;
use super::target::Emitter;

impl Emitter {
    /// The integer register that holds a value, which is `scratch` if none did before.
    pub(super) fn int(&mut self, value: Place, scratch: u8) -> u8 {
        let Place::Int(register) = value else {
            self.mov(Place::Int(scratch), value);
            return scratch;
        };
        register
    }

    /// The same for a floating-point register.
    pub(super) fn float(&mut self, value: Place, scratch: u8) -> u8 {
        let Place::Float(register) = value else {
            self.mov(Place::Float(scratch), value);
            return scratch;
        };
        register
    }
}

/// Where to compute an integer that is bound for `to`.
pub(super) fn int_or_scratch(to: Place) -> u8 {
    if let Place::Int(register) = to { register } else { 0 }
}

/// Where to compute a float that is bound for `to`.
pub(super) fn float_or_scratch(to: Place) -> u8 {
    if let Place::Float(register) = to { register } else { 0 }
}

//! Brings operands into registers, for any emitter. Register 0 of each kind is scratch on all.

use super::lower::CpuOperand;
use super::target::Emitter;

impl Emitter {
    /// The integer register that holds a value, which is `scratch` if none did before.
    pub(super) fn int(&mut self, value: CpuOperand, scratch: u8) -> u8 {
        let CpuOperand::Int(register) = value else {
            self.mov(CpuOperand::Int(scratch), value);
            return scratch;
        };
        register
    }

    /// The same for a floating-point register.
    pub(super) fn float(&mut self, value: CpuOperand, scratch: u8) -> u8 {
        let CpuOperand::Float(register) = value else {
            self.mov(CpuOperand::Float(scratch), value);
            return scratch;
        };
        register
    }
}

/// Where to compute an integer that is bound for `to`.
pub(super) fn int_or_scratch(to: CpuOperand) -> u8 {
    if let CpuOperand::Int(register) = to { register } else { 0 }
}

/// Where to compute a float that is bound for `to`.
pub(super) fn float_or_scratch(to: CpuOperand) -> u8 {
    if let CpuOperand::Float(register) = to { register } else { 0 }
}

//! The emitter for AArch64.
//!
//! | Register | Holds |
//! |---|---|
//! | `x19` | the host address of guest address 0 |
//! | `x20` | the host address of the guest frame, plus [`FRAME_BIAS`] |
//! | `w21`, `w22` | fuel, and the address mask |
//! | `x0`-`x2`, `x16`, `x17`, `s0`, `s1` | scratch, within one instruction of the IR |
//! | `x3`-`x15`, `s2`-`s7`, `s16`-`s30` | values, until the next call |
//! | `x23`-`x28` | values, across calls |

#![allow(clippy::useless_conversion, reason = "dynasm converts each register number")]

macro_rules! emit {
    ($emitter:expr; $($code:tt)*) => {
        dynasmrt::dynasm!($emitter.code; .arch aarch64; $($code)*)
    };
}

/// Gives functions, or the type of one, the convention that compiled code uses.
macro_rules! abi {
    (fn($($parameter:ty),*) -> $result:ty) => { extern "C" fn($($parameter),*) -> $result };
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $($(#[$doc])* extern "C" fn $name $parameters -> $result $body)*
    };
}
pub(super) use abi;

mod arithmetic;
mod control;
mod moves;

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmError, VecAssembler};

use super::Assembled;
use super::lower::{CpuOperand, MAX_LEAF_FRAME};
use super::runtime::Service;

/// Scratch for a result or a left operand.
const LEFT: u8 = 0;
/// Scratch for a masked address.
const INDEX: u8 = 1;
/// Scratch for a right operand.
const RIGHT: u8 = 2;
/// Scratch for a host address.
const ADDRESS: u8 = 16;
const BASE: u8 = 19;
const FRAME: u8 = 20;
/// The zero register, or in an address the stack pointer.
const SPECIAL: u8 = 31;

pub(super) const VOLATILE: u64 = 0xfff8 | 0x7fff_00fc << 32;
pub(super) const PRESERVED: u64 = 0x3f << 23;
/// Where a service takes its arguments. The first is also where any call leaves its result.
pub(super) const ARGUMENTS: [CpuOperand; 3] =
    [CpuOperand::Int(0), CpuOperand::Int(1), CpuOperand::Int(2)];
/// Keeps offsets positive, as loads and stores want them, even in a borrowed frame.
pub(super) const FRAME_BIAS: i32 = -MAX_LEAF_FRAME;
/// The byte that pads code. Four of them form `udf`, an instruction that traps.
pub(super) const PADDING: u8 = 0;

pub(super) struct Emitter {
    pub code: VecAssembler<Aarch64Relocation>,
    pub services: [DynamicLabel; Service::ALL.len()],
}

impl Emitter {
    /// Starts with the entry stub at offset 0.
    pub fn new(mask: i32, instruction_count: usize) -> Self {
        let mut code = VecAssembler::new(0);
        code.reserve_ops(4 * instruction_count);
        let services = Service::ALL.map(|_| code.new_dynamic_label());
        let mut emitter = Self { code, services };
        emitter.stubs(mask);
        emitter
    }

    pub fn finish(self) -> Result<Assembled, DynasmError> {
        Ok(Assembled { bytes: self.code.finalize()?, addresses: Vec::new() })
    }
}

//! The emitter for x86-64. It needs nothing beyond SSE2, and calls Rust by the System V convention
//! on every system.
//!
//! | Register | Holds |
//! |---|---|
//! | `rbx` | the host address of guest address 0 |
//! | `rbp` | the host address of the guest frame, plus [`FRAME_BIAS`] |
//! | `r11d` | fuel |
//! | `rax`, `rcx`, `xmm0`, `xmm1` | scratch, within one instruction of the IR |
//! | `rdx`, `rsi`, `rdi`, `r8`-`r10`, `xmm2`-`xmm15` | values, until the next call |
//! | `r12`-`r15` | values, across calls |

#![allow(clippy::useless_conversion, reason = "dynasm converts each register number")]

macro_rules! emit {
    ($emitter:expr; $($code:tt)*) => { dynasmrt::dynasm!($emitter.code; .arch x64; $($code)*) };
}

/// Emits one instruction, with the shortest form of a memory operand between its two halves.
macro_rules! emit_memory {
    ($emitter:expr, $memory:expr; ($($before:tt)*) ($($after:tt)*)) => {
        match $memory {
            Memory::Frame(at @ -128..128) => {
                emit!($emitter; $($before)* [BYTE rbp + at as i8] $($after)*)
            }
            Memory::Frame(at) => emit!($emitter; $($before)* [rbp + at] $($after)*),
            Memory::Fixed(at) => emit!($emitter; $($before)* [rbx + at] $($after)*),
            Memory::Indexed(index, at @ -128..128) => {
                emit!($emitter; $($before)* [BYTE rbx + Rq(index) + at as i8] $($after)*)
            }
            Memory::Indexed(index, at) => {
                emit!($emitter; $($before)* [rbx + Rq(index) + at] $($after)*)
            }
            Memory::Spill(at) => emit!($emitter; $($before)* [rsp + at] $($after)*),
        }
    };
}

/// Gives functions, or the type of one, the convention that compiled code uses.
macro_rules! abi {
    (fn($($parameter:ty),*) -> $result:ty) => { extern "sysv64" fn($($parameter),*) -> $result };
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $($(#[$doc])* extern "sysv64" fn $name $parameters -> $result $body)*
    };
}
pub(super) use abi;

mod arithmetic;
mod control;
mod moves;

use std::collections::BTreeMap;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmError, DynasmLabelApi, VecAssembler};

use super::lower::Place;
use super::runtime::Service;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;

pub(super) const VOLATILE: u64 = 0b0111_1100_0100 | 0xfffc << 32;
pub(super) const PRESERVED: u64 = 0xf000;
/// Where a service takes its arguments. The first is also where any call leaves its result.
pub(super) const ARGUMENTS: [Place; 3] = [Place::Int(RAX), Place::Int(RCX), Place::Int(RDX)];
/// Lets a signed byte reach the first 256 bytes of a frame.
pub(super) const FRAME_BIAS: i32 = 128;
/// `int3`.
pub(super) const PADDING: u8 = 0xcc;

pub(super) struct Emitter {
    pub code: VecAssembler<X64Relocation>,
    pub services: [DynamicLabel; Service::ALL.len()],
    mask: i32,
    /// The floats that follow the code, by their bits.
    constants: BTreeMap<i32, DynamicLabel>,
}

impl Emitter {
    /// Starts with the entry stub at offset 0.
    pub fn new(mask: i32, instruction_count: usize) -> Self {
        let mut code = VecAssembler::new(0);
        code.reserve_ops(4 * instruction_count);
        let services = Service::ALL.map(|_| code.new_dynamic_label());
        let mut emitter = Self { code, services, mask, constants: BTreeMap::new() };
        emitter.stubs();
        emitter
    }

    pub fn finish(mut self) -> Result<Vec<u8>, DynasmError> {
        self.code.align(4, PADDING);
        for (&bits, &label) in &self.constants {
            self.code.dynamic_label(label);
            self.code.push_i32(bits);
        }
        self.code.finalize()
    }

    fn constant(&mut self, bits: i32) -> DynamicLabel {
        *self.constants.entry(bits).or_insert_with(|| self.code.new_dynamic_label())
    }
}

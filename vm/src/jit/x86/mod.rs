//! The emitter for x86, of 32 and of 64 bits. It needs nothing beyond SSE2.
//!
//! Guest values have 32 bits, so the two differ only in addresses, in the number of registers and in
//! how Rust is called. `bits32.rs` and `bits64.rs` have those parts, and give these names to the
//! whole registers:
//!
//! | Name | Register | Holds |
//! |---|---|---|
//! | `base` | `ebx`, `rbx` | the host address of guest address 0 |
//! | `frame` | `ebp`, `rbp` | the host address of the guest frame, plus [`FRAME_BIAS`] |
//! | `stack` | `esp`, `rsp` | the host's stack pointer |
//! | `whole_ax`, `whole_cx` | `eax`, `rax`; `ecx`, `rcx` | scratch within one instruction of the IR, as `xmm0` and `xmm1` are |

#![allow(clippy::useless_conversion, reason = "dynasm converts each register number")]

#[macro_use]
#[cfg_attr(target_arch = "x86", path = "bits32.rs")]
#[cfg_attr(target_arch = "x86_64", path = "bits64.rs")]
mod width;

/// Emits one instruction, with the shortest form of a memory operand between its two halves.
macro_rules! emit_memory {
    ($emitter:expr, $memory:expr; ($($before:tt)*) ($($after:tt)*)) => {
        match $memory {
            Memory::Frame(at @ -128..128) => {
                emit!($emitter; $($before)* [BYTE frame + at as i8] $($after)*)
            }
            Memory::Frame(at) => emit!($emitter; $($before)* [frame + at] $($after)*),
            Memory::Fixed(at) => emit!($emitter; $($before)* [base + at] $($after)*),
            Memory::Indexed(index, at @ -128..128) => {
                emit_indexed!($emitter; ($($before)*) [(BYTE base +) index + at as i8] $($after)*)
            }
            Memory::Indexed(index, at) => {
                emit_indexed!($emitter; ($($before)*) [(base +) index + at] $($after)*)
            }
            Memory::Spill(at) => emit!($emitter; $($before)* [stack + at] $($after)*),
        }
    };
}

mod arithmetic;
mod control;
mod moves;

use std::collections::BTreeMap;

use dynasmrt::relocations::SimpleRelocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmError, DynasmLabelApi, VecAssembler};

pub(super) use width::{PRESERVED, VOLATILE, abi};

use super::Assembled;
use super::lower::CpuOperand;
use super::runtime::Service;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;

/// Where a service takes its arguments. The first is also where any call leaves its result.
pub(super) const ARGUMENTS: [CpuOperand; 3] =
    [CpuOperand::Int(RAX), CpuOperand::Int(RCX), CpuOperand::Int(RDX)];
/// Lets a signed byte reach the first 256 bytes of a frame.
pub(super) const FRAME_BIAS: i32 = 128;
/// `int3`.
pub(super) const PADDING: u8 = 0xcc;

pub(super) struct Emitter {
    pub code: VecAssembler<SimpleRelocation>,
    pub services: [DynamicLabel; Service::ALL.len()],
    mask: i32,
    /// The floats that follow the code, by their bits.
    constants: BTreeMap<i32, DynamicLabel>,
    /// Becomes [`Assembled::addresses`].
    addresses: Vec<usize>,
}

impl Emitter {
    /// Starts with the entry stub at offset 0.
    pub fn new(mask: i32, instruction_count: usize) -> Self {
        let mut code = VecAssembler::new(0);
        code.reserve_ops(4 * instruction_count);
        let services = Service::ALL.map(|_| code.new_dynamic_label());
        let mut emitter =
            Self { code, services, mask, constants: BTreeMap::new(), addresses: Vec::new() };
        emitter.stubs();
        emitter
    }

    pub fn finish(mut self) -> Result<Assembled, DynasmError> {
        self.code.align(4, PADDING);
        for (&bits, &label) in &self.constants {
            self.code.dynamic_label(label);
            self.code.push_i32(bits);
        }
        Ok(Assembled { bytes: self.code.finalize()?, addresses: self.addresses })
    }

    fn constant(&mut self, bits: i32) -> DynamicLabel {
        *self.constants.entry(bits).or_insert_with(|| self.code.new_dynamic_label())
    }
}

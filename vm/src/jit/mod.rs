//! Compiles bytecode to machine code, one function at a time.
//!
//! | Pass | Job |
//! |---|---|
//! | [`survey`] | checks the function's shape, finds its labels and the slots that can leave memory |
//! | [`translate`] | turns the operand stack into the three-address code of [`ir`] |
//! | [`liveness`] | drops dead code, merges neighbours and weighs each value |
//! | [`allocate`] | chooses registers |
//! | [`lower`] | drives the emitter for this processor |
//!
//! The output is the sandbox, whatever the input was. Each address is a masked value, a masked
//! constant or a bounded offset into a checked frame. Return addresses, saved registers and masked
//! values stay on the host's stack. Each computed jump or call goes through a table of labels or
//! functions. Each loop, and each function that calls, burns fuel.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod allocate;
mod ir;
mod known;
mod liveness;
mod lower;
mod runtime;
mod scratch;
mod survey;
mod translate;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86;

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};
use dynasmrt::{DynasmApi, DynasmLabelApi};

#[cfg(target_arch = "aarch64")]
use aarch64 as target;
use allocate::Allocation;
use liveness::Liveness;
use lower::{Lowering, Scratch};
use translate::Translator;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
use x86 as target;

use crate::bytecode::Memory;
use crate::bytecode::verify::Code;
use crate::limits::MAX_COMPILED_FUNCTION;

/// Why bytecode that the verifier accepts has to be interpreted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unsupported {
    #[error("instruction {at} jumps out of its function or into an expression")]
    Jump { at: usize },
    #[error("instruction {at} unbalances the operand stack")]
    Operands { at: usize },
    #[error("the function at instruction {at} runs on past its end")]
    NoReturn { at: usize },
    #[error("the function at instruction {at} has over {MAX_COMPILED_FUNCTION} instructions")]
    TooLong { at: usize },
    #[error("a function is too long for this processor's branches ({0})")]
    OutOfReach(#[from] dynasmrt::DynasmError),
    #[error("the system refuses executable memory ({0})")]
    NoMemory(#[from] std::io::Error),
}

/// What the compiler needs to know about the guest's memory.
#[derive(Clone, Copy)]
struct Layout {
    mask: i32,
    /// An offset below this may be added to an address after masking it instead of before.
    mirrored: i32,
}

/// A whole QVM as machine code.
pub(crate) struct Compiled {
    code: ExecutableBuffer,
    functions: Vec<Placed>,
}

/// Machine code that has no place in memory yet.
struct Assembled {
    bytes: Vec<u8>,
    /// Where it has 32-bit offsets into itself that must become addresses. Only 32-bit x86 has any.
    addresses: Vec<usize>,
}

struct Placed {
    offset: usize,
    /// The distance on the host's stack from its callee's return address to its own.
    stack_use: usize,
}

impl Compiled {
    pub fn new(code: &Code, memory: &Memory) -> Result<Self, Unsupported> {
        // Half of the mirror leaves room for the words that follow the offset.
        let layout =
            Layout { mask: memory.size() as i32 - 1, mirrored: memory.mirrored_len() as i32 / 2 };
        let mut emitter = target::Emitter::new(layout.mask, code.instructions.len());
        let count = code.functions.count();
        let entries: Vec<_> = (0..count).map(|_| emitter.code.new_dynamic_label()).collect();
        let mut translator = Translator::new(code, layout);
        let (mut liveness, mut allocation) = (Liveness::default(), Allocation::default());
        let mut scratch = Scratch::default();
        let mut functions = Vec::with_capacity(count);
        for (number, &entry) in entries.iter().enumerate() {
            translator.translate(number)?;
            liveness.run(&mut translator.function);
            allocation.run(&translator.function, &liveness);
            emitter.code.align(16, target::PADDING);
            emitter.code.dynamic_label(entry);
            let offset = emitter.code.offset().0;
            let mut lowering = Lowering {
                emitter: &mut emitter,
                function: &translator.function,
                liveness: &liveness,
                allocation: &allocation,
                start: code.functions.span(number).start,
                entries: &entries,
                scratch: &mut scratch,
            };
            functions.push(Placed { offset, stack_use: lowering.run() });
        }
        Ok(Self { code: make_executable(&emitter.finish()?)?, functions })
    }

    pub fn size(&self) -> usize {
        self.code.len()
    }

    #[inline]
    fn address(&self, offset: usize) -> *const u8 {
        self.code[offset..].as_ptr()
    }

    #[inline]
    fn entry(&self, function: usize) -> *const u8 {
        self.address(self.functions[function].offset)
    }

    /// The number and the stack use of the function that a return address leads into.
    fn returning_to(&self, address: usize) -> Option<(usize, usize)> {
        let offset = address - self.address(0).addr();
        let number =
            self.functions.partition_point(|placed| placed.offset < offset).checked_sub(1)?;
        Some((number, self.functions[number].stack_use))
    }
}

/// The pages are never writable and executable at once.
fn make_executable(
    Assembled { bytes: code, addresses }: &Assembled,
) -> std::io::Result<ExecutableBuffer> {
    let mut buffer = MutableBuffer::new(code.len())?;
    buffer.set_len(code.len());
    buffer.copy_from_slice(code);
    let start = buffer.as_ptr().addr() as u32;
    for &at in addresses {
        let field = buffer[at..].first_chunk_mut().expect("an address lies inside the code");
        *field = (start + u32::from_le_bytes(*field)).to_le_bytes();
    }
    let buffer = buffer.make_exec()?;
    dynasmrt::cache_control::synchronize_icache(&buffer);
    dynasmrt::cache_control::prepare_for_execution(&buffer);
    Ok(buffer)
}

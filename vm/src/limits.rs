//! How much a module may ask for.

use std::time::Duration;

/// The size of a QVM file. Real games are under 2 MiB.
pub const MAX_FILE_SIZE: usize = 32 << 20;

/// The size of a native game or plugin. Real ones are under 50 MiB with their debugging symbols.
pub const MAX_LIBRARY_SIZE: u64 = 512 << 20;

/// The instructions in a QVM. Real games have under 400,000.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;

/// The instructions in one function that the JIT takes, which bounds the memory that compiling needs.
/// Real functions have under 10,000. A QVM with a longer one is interpreted.
pub const MAX_COMPILED_FUNCTION: usize = 100_000;

/// A QVM's memory, stack included. Real games ask for 2 to 64 MiB, and only touched pages cost.
pub const MAX_MEMORY: usize = 512 << 20;

/// The mapped bytes after the end of a QVM's memory, into which an access may run on.
pub const MEMORY_TAIL: usize = 64 << 10;

/// A QVM's stack: twice what its compiler reserves, because some mods overrun that.
pub const STACK_SIZE: usize = 128 << 10;

/// The operands that the interpreter holds for all running functions of one call. No real function
/// needs more than 8.
pub const MAX_OPERANDS: usize = 1 << 16;

/// How deeply the engine and the game may call each other. Each of 64 clients can be dropped by the
/// news that another was, which takes two levels.
pub const MAX_NESTING: u32 = 160;

/// The host stack that those nested calls may use: half of the smallest main-thread stack, which
/// leaves the rest for the innermost call.
pub const MAX_HOST_STACK: usize = 512 << 10;

/// How long one call into a QVM may run. Starting a level takes a tenth of this, and clients time
/// out much later.
pub const TIME_LIMIT: Duration = Duration::from_millis(2500);

/// The functions that one call adds to a stack trace, so that runaway recursion stays readable.
pub const MAX_TRACE_FRAMES: usize = 32;

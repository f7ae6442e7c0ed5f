//! Why a module cannot be loaded, and why a running one was stopped.

use std::path::PathBuf;
use std::time::Duration;

use crate::Platform;
use crate::limits::{MAX_FILE_SIZE, MAX_INSTRUCTIONS, MAX_LIBRARY_SIZE, MAX_MEMORY, MAX_NESTING};

/// A module that cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// A QVM file.
    #[error("{name}: {cause}")]
    Bytecode {
        /// The file's name.
        name: String,
        /// What is wrong with it.
        cause: BytecodeError,
    },
    /// A native library.
    #[error("{}: {cause}", path.display())]
    Library {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: LibraryError,
    },
}

/// What is wrong with a QVM file. `at` is always the index of an instruction.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum BytecodeError {
    #[error("the file has {0} bytes, too few for a QVM header; it is cut short")]
    NoHeader(usize),
    #[error("the file has {0} bytes, over the limit of {MAX_FILE_SIZE}")]
    FileTooLarge(usize),
    #[error("this is not a QVM: it starts with {0:#010x}")]
    BadMagic(u32),
    #[error("the header gives a negative {field} ({value}); the file is corrupt")]
    NegativeField { field: &'static str, value: i32 },
    #[error("the {segment} segment ends at byte {end} of {file_size}; the file is cut short")]
    SegmentOutsideFile { segment: &'static str, end: usize, file_size: usize },
    #[error("it has {0} instructions, over the limit of {MAX_INSTRUCTIONS}")]
    TooManyInstructions(usize),
    #[error("it asks for {0} bytes of memory, over the limit of {MAX_MEMORY}")]
    TooMuchMemory(u64),
    #[error("the system refused {size} bytes of memory for it: {reason}")]
    OutOfMemory { size: usize, reason: String },
    #[error("the code ends at instruction {at} of {count}; the file is corrupt")]
    CodeCutShort { at: usize, count: usize },
    #[error("instruction {at} has the unknown opcode {opcode}; the file is corrupt")]
    UnknownOpcode { at: usize, opcode: u8 },
    #[error("the code does not start with a function; the file is corrupt")]
    NoEntryPoint,
    #[error("instruction {at} has the impossible size {size}; the file is corrupt")]
    BadSize { at: usize, size: i32 },
    #[error("instruction {at} branches to {target}, outside the code; the file is corrupt")]
    BranchOutsideCode { at: usize, target: i32 },
    #[error("instruction {at} calls {target}, where no function starts; the file is corrupt")]
    CallWithoutFunction { at: usize, target: i32 },
    #[error("the function at instruction {at} never returns; the file is corrupt")]
    NoReturn { at: usize },
    #[error("there are zeros where instruction {at} should be; the file is corrupt")]
    ZeroedCode { at: usize },
    #[error(
        "there are {len} zeros where its strings should be, from address {address}; the file is corrupt"
    )]
    ZeroedStrings { address: usize, len: usize },
}

/// What is wrong with a native library.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum LibraryError {
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    #[error("this is {}, or use its QVM (vm_game 2)", .0.explain("mod"))]
    WrongPlatform(Platform),
    #[error("the file has {0} bytes, over the limit of {MAX_LIBRARY_SIZE}")]
    TooLarge(u64),
    #[error("the system cannot load it: the file is cut short or corrupt ({0}); copy it again")]
    Damaged(String),
    #[error("the system cannot load it: {0}")]
    Refused(String),
    #[error(
        "it exports GetGameAPI, so it is a game for another engine, such as Quake II; \
         use a Quake III Arena game, which exports dllEntry and vmMain"
    )]
    OtherEngine,
    #[error(
        "it does not export {0}, so it is not a Quake III Arena game; \
         use the mod's qagame library, or its QVM (vm_game 2)"
    )]
    MissingExport(&'static str),
}

/// Something that a running module may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Trap {
    #[error("divided by zero")]
    DivisionByZero,
    #[error("jumped to {0}, where no statement of the running function starts")]
    BadJump(i32),
    #[error("called {0}, where no function starts")]
    BadCall(i32),
    #[error("overflowed its stack")]
    StackOverflow,
    #[error("unbalanced its operand stack")]
    UnbalancedOperands,
    #[error("ran an undefined instruction")]
    UndefinedInstruction,
    #[error("and the engine called each other too deeply (at most {MAX_NESTING} levels)")]
    NestedTooDeeply,
    #[error("ran for {0:?} without returning, so it was stopped as a runaway")]
    Runaway(Duration),
}

impl From<Trap> for q3_abi::GameError {
    #[cold]
    fn from(trap: Trap) -> Self {
        Self::new(format_args!("the game {trap}"))
    }
}

//! A syscall on its way from the game to the engine.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr;
use std::rc::Rc;

use bytemuck::Pod;
use q3_abi::syscalls::{self, MAX_ARGUMENTS};
use q3_abi::{Arguments, Buffer, Extent, Place, SharedMemory};
use q3_base::BString;

use crate::Module;
use crate::bytecode::Memory;

/// How many arguments a syscall can have.
pub const SYSCALL_ARGS: usize = MAX_ARGUMENTS;

/// The engine, as a module sees it.
pub trait Host {
    /// Runs one syscall. It may call the module again. An error ends the game: the module's code
    /// does not resume, and [`Module::call`] returns that error.
    fn syscall(&mut self, call: &Call<'_>) -> q3_abi::Result<i32>;
}

/// One syscall and the address space of its pointers.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    number: i32,
    module: &'a Module,
    args: Args<'a>,
}

#[derive(Clone, Copy)]
enum Args<'a> {
    /// On the stack of bytecode, with pointers into its memory.
    Guest { words: &'a [[Cell<u8>; 4]; SYSCALL_ARGS], memory: &'a Memory },
    /// From native code, with pointers of this process.
    Host { words: &'a [isize; SYSCALL_ARGS], pointer_size: usize },
}

impl<'a> Call<'a> {
    /// The syscall of bytecode whose stack pointer is `frame`.
    #[inline]
    pub(crate) fn from_guest(
        module: &'a Module,
        memory: &'a Memory,
        number: i32,
        frame: u32,
    ) -> Self {
        Self { number, module, args: Args::Guest { words: memory.arguments(frame), memory } }
    }

    /// A syscall that native code makes while `module` is the game. A pointer into a QVM's memory
    /// is checked against the end of that memory, as if the QVM had passed it.
    ///
    /// # Safety
    /// Every other argument that the syscall treats as a pointer must be null, or valid for the
    /// [`Extent`] that the syscall table gives it.
    #[inline]
    pub unsafe fn from_host(
        module: &'a Module,
        number: i32,
        args: &'a [isize; SYSCALL_ARGS],
    ) -> Self {
        Self { number, module, args: Args::Host { words: args, pointer_size: size_of::<usize>() } }
    }

    /// This call again, after a plugin has seen and perhaps changed its [`Self::host_args`]. Structs
    /// keep the layout of the original caller.
    ///
    /// # Safety
    /// As for [`Self::from_host`]. Arguments that `host_args` gave for the syscall's true pointer
    /// mask qualify.
    #[inline]
    pub unsafe fn with_host_args<'b>(&'b self, args: &'b [isize; SYSCALL_ARGS]) -> Call<'b> {
        Call { args: Args::Host { words: args, pointer_size: self.pointer_size() }, ..*self }
    }

    /// Whether its arguments are on a QVM's stack.
    #[inline]
    pub fn is_from_bytecode(&self) -> bool {
        matches!(self.args, Args::Guest { .. })
    }

    /// The game that is running.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The low 32 bits of each argument, with no pointer translated.
    pub fn raw_args(&self) -> [i32; SYSCALL_ARGS] {
        std::array::from_fn(|index| self.int(index))
    }

    /// The arguments as native code would pass them. Bit `n` of `pointers` says that argument `n`
    /// is a pointer: a QVM's become host addresses, null stays null, and the rest are
    /// sign-extended. Native arguments come back unchanged.
    pub fn host_args(&self, pointers: u32) -> [isize; SYSCALL_ARGS] {
        match self.args {
            Args::Host { words, .. } => *words,
            Args::Guest { memory, .. } => std::array::from_fn(|index| match self.int(index) {
                address if pointers >> index & 1 == 1 => memory.host_address(address),
                value => value as isize,
            }),
        }
    }

    #[inline]
    fn target(&self, index: usize) -> Option<Target<'a>> {
        match self.args {
            Args::Guest { memory, .. } => match self.int(index) {
                0 => None,
                address => Some(Target::Checked(memory.starting_at(address as u32))),
            },
            Args::Host { words, .. } => Target::of_host(self.module, *words.get(index)?),
        }
    }

    /// Up to `len` of the writable bytes that native code has promised at `start`.
    ///
    /// # Safety
    /// `start` must be the argument at `index`.
    #[inline]
    unsafe fn promised(&self, index: usize, start: *const Cell<u8>, len: usize) -> &'a [Cell<u8>] {
        let promised = match syscalls::extent(self.number, index) {
            Extent::Bytes(size) => size.into(),
            // SAFETY: the caller vouches for `start`.
            extent => unsafe { self.measure(index, start, extent) },
        };
        // SAFETY: whoever made the call vouched for the extent, and cells let others write there.
        unsafe { std::slice::from_raw_parts(start, len.min(promised)) }
    }

    /// How many bytes of an extent may be lent as cells, and so be written.
    ///
    /// # Safety
    /// `start` and `extent` must be those of the argument at `index`.
    #[inline(never)]
    unsafe fn measure(&self, index: usize, start: *const Cell<u8>, extent: Extent) -> usize {
        let count = |at: usize| usize::try_from(self.int(at)).unwrap_or(0);
        match extent {
            Extent::Nothing | Extent::Record(_) | Extent::Text => 0,
            Extent::Bytes(size) => size.into(),
            Extent::Array { .. } | Extent::Buffer(_) => {
                extent.counted(index).map_or(0, |(at, size)| count(at).saturating_mul(size))
            }
            Extent::Kept { count_at, most, stride_at } => {
                count(count_at.into()).min(most.into()).saturating_mul(count(stride_at.into()))
            }
            Extent::EditedText(room) => {
                // SAFETY: the extent promises a C string.
                (unsafe { CStr::from_ptr(start.cast()) }.count_bytes() + 1).max(room.into())
            }
            Extent::Prefix { count_at } => {
                // SAFETY: the extent promises each byte up to a NUL or the count.
                let is_text = |&at: &usize| unsafe { (*start.add(at)).get() } != 0;
                (0..count(count_at.into())).take_while(is_text).count()
            }
        }
    }
}

/// Where a pointer leads.
pub(crate) enum Target<'a> {
    /// Into a QVM: everything from there to the end of its memory.
    Checked(&'a [Cell<u8>]),
    /// Into the memory of native code, which vouches for it.
    Trusted(*const Cell<u8>),
}

impl<'a> Target<'a> {
    #[inline]
    pub fn of_host(module: &'a Module, address: isize) -> Option<Self> {
        let address = address.cast_unsigned();
        match module.memory().and_then(|memory| memory.starting_at_host(address)) {
            Some(cells) => Some(Self::Checked(cells)),
            None => (address != 0).then(|| Self::Trusted(ptr::with_exposed_provenance(address))),
        }
    }

    /// A copy of the C string there.
    ///
    /// # Safety
    /// A trusted pointer must lead to one.
    pub unsafe fn text(self) -> BString {
        match self {
            Self::Checked(cells) => {
                let len = cells.iter().take_while(|cell| cell.get() != 0).count();
                Buffer::<u8>::new(&cells[..len]).to_vec().into()
            }
            // SAFETY: the caller vouches for the NUL, and nothing writes during the copy.
            Self::Trusted(start) => unsafe { CStr::from_ptr(start.cast()) }.to_bytes().into(),
        }
    }
}

impl Arguments for Call<'_> {
    #[inline]
    fn number(&self) -> i32 {
        self.number
    }

    #[inline]
    fn int(&self, index: usize) -> i32 {
        match self.args {
            Args::Guest { words, .. } => words
                .get(index)
                .map_or(0, |word| i32::from_le_bytes(word.each_ref().map(Cell::get))),
            Args::Host { words, .. } => words.get(index).map_or(0, |&word| word as i32),
        }
    }

    #[inline]
    fn bytes(&self, index: usize, len: usize) -> Option<&[Cell<u8>]> {
        Some(match self.target(index)? {
            Target::Checked(cells) => &cells[..len.min(cells.len())],
            // SAFETY: `start` is that argument.
            Target::Trusted(start) => unsafe { self.promised(index, start, len) },
        })
    }

    #[inline]
    fn record<T: Pod>(&self, index: usize) -> Option<T> {
        match self.target(index)? {
            Target::Checked(cells) => Place::at(cells, 0).map(Place::get),
            Target::Trusted(start) => match syscalls::extent(self.number, index) {
                Extent::Record(size) if usize::from(size) >= size_of::<T>() => {
                    // SAFETY: the extent promises that many bytes, and any bytes are a `T`.
                    Some(unsafe { start.cast::<T>().read_unaligned() })
                }
                _ => None,
            },
        }
    }

    #[inline]
    fn text(&self, index: usize) -> Option<BString> {
        let target = self.target(index)?;
        let is_text =
            || matches!(syscalls::extent(self.number, index), Extent::Text | Extent::EditedText(_));
        // SAFETY: a trusted pointer is followed only if its extent promises a C string.
        (matches!(target, Target::Checked(_)) || is_text()).then(|| unsafe { target.text() })
    }

    fn share(&self, index: usize, len: usize) -> Option<Rc<dyn SharedMemory>> {
        let is_kept = matches!(syscalls::extent(self.number, index), Extent::Kept { .. });
        if !is_kept && matches!(self.target(index)?, Target::Trusted(_)) {
            return None;
        }
        let cells = ptr::from_ref(self.bytes(index, len)?);
        Some(Rc::new(Shared { cells, _owner: self.module.memory_owner() }))
    }

    #[inline]
    fn pointer_size(&self) -> usize {
        match self.args {
            Args::Guest { .. } => 4,
            Args::Host { pointer_size, .. } => pointer_size,
        }
    }
}

struct Shared {
    cells: *const [Cell<u8>],
    _owner: Rc<dyn std::any::Any>,
}

impl SharedMemory for Shared {
    #[inline]
    fn cells(&self) -> &[Cell<u8>] {
        // SAFETY: `_owner` keeps the QVM's block or the library mapped, and neither ever moves.
        // Memory from anywhere else has the extent `Kept`, which the call's maker vouched for.
        unsafe { &*self.cells }
    }
}

/// A syscall's error or panic. Rust cannot unwind through the game's frames, so it is stored here
/// while a jump leaves them.
pub(crate) enum Failure {
    Error(q3_abi::GameError),
    Panic(Box<dyn std::any::Any + Send>),
}

impl Failure {
    /// Runs `syscall`, and puts its error or its panic in `slot`.
    #[inline(always)]
    pub fn catch(
        syscall: impl FnOnce() -> q3_abi::Result<i32>,
        slot: &mut Option<Self>,
    ) -> Option<i32> {
        // The closure returns an `Option`, which fits in a register. A `Result` would be written to
        // memory in two halves and read back whole, and the processor stalls on that.
        let run = || syscall().map_err(|error| *slot = Some(Self::Error(error))).ok();
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            *slot = Some(Self::Panic(panic));
            None
        })
    }

    /// Gives the error, or carries on with the panic.
    pub fn into_error(self) -> q3_abi::GameError {
        match self {
            Self::Error(error) => error,
            Self::Panic(panic) => std::panic::resume_unwind(panic),
        }
    }
}

//! A loaded game, whichever way it runs.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameCall, GameError, Result};
use q3_base::BString;

use crate::bytecode::{Machine, Memory};
use crate::call::Target;
use crate::error::Trap;
use crate::native::Library;
use crate::nesting::Nesting;
use crate::{Host, LoadError, NativeTrust};

/// How many arguments `vmMain` takes after the call's number. Any more are dropped.
pub const GAME_CALL_ARGS: usize = 12;

/// How a module runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Bytecode, one instruction at a time.
    Interpreter,
    /// Bytecode, compiled to machine code.
    Jit,
    /// A native library. Asked of bytecode, it means [`Self::Jit`].
    Native,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Interpreter => "interpreted",
            Self::Jit => "compiled on load",
            Self::Native => "native",
        })
    }
}

/// A game, ready to be called.
pub struct Module {
    name: String,
    nesting: Nesting,
    kind: Kind,
}

enum Kind {
    Bytecode(Box<Machine>),
    Native(Rc<Library>),
}

/// What a game call gave back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Returned {
    int: i32,
    text: Option<BString>,
}

impl Returned {
    /// The result as an integer.
    pub fn int(&self) -> i32 {
        self.int
    }

    /// The refusal that [`GameCall::ClientConnect`] gave, if any. Other calls give no text.
    pub fn text(&self) -> Option<BString> {
        self.text.clone()
    }
}

/// Figures about a module. They are all zero for a native one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The version of the QVM format: 1 or 2.
    pub version: u32,
    /// How many instructions the bytecode has.
    pub instructions: usize,
    /// How many functions they form.
    pub functions: usize,
    /// The bytes of machine code, or of the instructions that the interpreter keeps.
    pub code_size: usize,
    /// The bytes of address space, stack included.
    pub memory_size: usize,
    /// How many function names the `.map` file gave.
    pub symbols: usize,
}

impl Module {
    /// Verifies a QVM file and prepares it to run. `symbols` is the text of its `.map` file. If the
    /// JIT cannot take it, it is interpreted, with a warning.
    pub fn from_bytecode(
        name: &str,
        image: &[u8],
        symbols: Option<&[u8]>,
        backend: Backend,
    ) -> std::result::Result<Self, LoadError> {
        Self::load_bytecode(name, image, symbols, backend, None)
    }

    /// The same as [`Self::from_bytecode`], for the game that is to replace this one. The new module
    /// has memory of its own, but if its code is this one's it is not compiled again.
    pub fn successor(
        &self,
        name: &str,
        image: &[u8],
        symbols: Option<&[u8]>,
        backend: Backend,
    ) -> std::result::Result<Self, LoadError> {
        Self::load_bytecode(name, image, symbols, backend, self.machine())
    }

    fn load_bytecode(
        name: &str,
        image: &[u8],
        symbols: Option<&[u8]>,
        backend: Backend,
        previous: Option<&Machine>,
    ) -> std::result::Result<Self, LoadError> {
        let machine = Machine::load(name, image, symbols.unwrap_or_default(), backend, previous)
            .map_err(|cause| LoadError::Bytecode { name: name.to_owned(), cause })?;
        Ok(Self::new(name.to_owned(), Kind::Bytecode(Box::new(machine))))
    }

    /// Finds out whether a native game is damaged, is for another platform or is no game at all.
    /// It only reads the file, so it can be asked while another build of the same library runs.
    pub fn check_library(path: &Path) -> std::result::Result<(), LoadError> {
        Library::check(path).map_err(|cause| LoadError::Library { path: path.to_owned(), cause })
    }

    /// Loads a native game, which runs its code with all the rights of this process.
    ///
    /// The library is unloaded, and so forgets its state, only once the module and all the
    /// [`q3_abi::SharedMemory`] from its syscalls have been dropped.
    pub fn from_library(path: &Path, trust: NativeTrust) -> std::result::Result<Self, LoadError> {
        let library = Library::open(path, trust)
            .map_err(|cause| LoadError::Library { path: path.to_owned(), cause })?;
        Ok(Self::new(path.display().to_string(), Kind::Native(Rc::new(library))))
    }

    fn new(name: String, kind: Kind) -> Self {
        Self { name, nesting: Nesting::default(), kind }
    }

    /// Calls the game's `vmMain`. `host` may call again while this runs.
    #[inline]
    pub fn call(&self, host: &mut impl Host, number: i32, args: &[i32]) -> Result<Returned> {
        let value = self.enter(host, number, args.iter().map(|&arg| arg as isize))?;
        // SAFETY: a QVM's pointer has been moved into its memory, and a native game is trusted.
        Ok(unsafe { self.returned(number, value) })
    }

    /// Calls `vmMain` as native code would: arguments and result are pointer-sized, and the text
    /// that a QVM gives for [`GameCall::ClientConnect`] comes back as a host address.
    pub fn call_raw(&self, host: &mut impl Host, number: i32, args: &[isize]) -> Result<isize> {
        self.enter(host, number, args.iter().copied())
    }

    /// Reads a result of [`Self::call_raw`], or what a plugin has put in its place.
    ///
    /// # Safety
    /// For [`GameCall::ClientConnect`], `value` must be null, point into this module's QVM memory,
    /// or point to a C string.
    #[inline]
    pub unsafe fn returned(&self, number: i32, value: isize) -> Returned {
        if number != GameCall::CLIENT_CONNECT {
            return Returned { int: value as i32, text: None };
        }
        // SAFETY: the caller vouches for a pointer that leads outside the QVM.
        let text = Target::of_host(self, value).map(|target| unsafe { target.text() });
        Returned { int: text.is_some().into(), text }
    }

    #[inline]
    fn enter(
        &self,
        host: &mut impl Host,
        number: i32,
        args: impl Iterator<Item = isize>,
    ) -> Result<isize> {
        let mut words = [0; 1 + GAME_CALL_ARGS];
        words[0] = number as isize;
        words[1..].iter_mut().zip(args).for_each(|(word, arg)| *word = arg);
        let level = self.nesting.enter()?;
        match &self.kind {
            Kind::Native(library) => library.call(self, host, &words),
            Kind::Bytecode(machine) => {
                let value = machine.call(self, &level, host, 0, &words.map(|word| word as i32))?;
                Ok(match number {
                    GameCall::CLIENT_CONNECT => machine.memory().host_address(value),
                    _ => value as isize,
                })
            }
        }
    }

    /// Puts `bytes` on a QVM's stack, and gives `work` their address for the calls that it makes.
    pub fn with_copy<T>(&self, bytes: &[u8], work: impl FnOnce(i32) -> Result<T>) -> Result<T> {
        let machine = self.machine().ok_or_else(|| GameError::new("the game is not a QVM"))?;
        machine.with_copy(&self.nesting.enter()?, bytes, work)
    }

    /// Whether this is bytecode with a function that starts at `instruction`.
    pub fn has_function(&self, instruction: i32) -> bool {
        self.machine().is_some_and(|machine| machine.has_function(instruction))
    }

    /// Calls the QVM function that starts at `instruction`. It is an error if there is none.
    pub fn call_function(
        &self,
        host: &mut impl Host,
        instruction: i32,
        args: &[i32],
    ) -> Result<i32> {
        let machine = self.machine().ok_or(Trap::BadCall(instruction))?;
        machine.call(self, &self.nesting.enter()?, host, instruction, args)
    }

    /// Puts a QVM's memory back as it was after loading, at the same address. A native module can
    /// only be reset by dropping it and loading it again, so this leaves it alone.
    pub fn reset(&self) {
        if let Some(machine) = self.machine() {
            machine.reset();
        }
    }

    /// Whether compiled code may run the [`crate::Intrinsics`] without telling the host, as it does
    /// at first.
    pub fn set_inline_intrinsics(&self, inline: bool) {
        if let Some(machine) = self.machine() {
            machine.set_inline_intrinsics(inline);
        }
    }

    /// Replaces [`crate::limits::TIME_LIMIT`] for this module. Native code has no limit.
    pub fn set_time_limit(&self, limit: Duration) {
        if let Some(machine) = self.machine() {
            machine.set_time_limit(limit);
        }
    }

    /// The file's name or path, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the module runs, which may not be what was asked for.
    pub fn backend(&self) -> Backend {
        self.machine().map_or(Backend::Native, Machine::backend)
    }

    /// Figures for the console.
    pub fn describe(&self) -> Description {
        self.machine().map(Machine::describe).unwrap_or_default()
    }

    /// A QVM's whole memory, which never moves. It is empty for a native module.
    pub fn data(&self) -> &[Cell<u8>] {
        self.memory().map_or(&[], |memory| &memory.starting_at(0)[..memory.size()])
    }

    /// The constants and strings that a QVM's memory starts with, or `None` for a native module.
    pub fn initial_data(&self) -> Option<&[u8]> {
        self.machine().map(|machine| &*machine.initial_data)
    }

    /// The host address of a QVM's address 0, or 0 for a native module.
    pub fn data_base(&self) -> usize {
        self.memory().map_or(0, |memory| memory.base().expose_provenance())
    }

    #[inline]
    fn machine(&self) -> Option<&Machine> {
        match &self.kind {
            Kind::Bytecode(machine) => Some(machine),
            Kind::Native(_) => None,
        }
    }

    #[inline]
    pub(crate) fn memory(&self) -> Option<&Memory> {
        self.machine().map(|machine| &**machine.memory())
    }

    /// What must stay alive while the engine keeps a pointer from this module.
    pub(crate) fn memory_owner(&self) -> Rc<dyn Any> {
        match &self.kind {
            Kind::Bytecode(machine) => Rc::clone(machine.memory()) as _,
            Kind::Native(library) => Rc::clone(library) as _,
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend())
    }
}

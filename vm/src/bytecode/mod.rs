//! Games that are QVM bytecode: what the interpreter and the JIT have in common.

pub(crate) mod budget;
pub(crate) mod image;
pub(crate) mod instruction;
mod interpreter;
mod literals;
pub(crate) mod memory;
mod program;
mod symbols;
pub(crate) mod verify;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameError, Result};

use budget::Budget;
use image::Image;
use instruction::{FIRST_ARGUMENT, Width};
pub(crate) use memory::Memory;
use program::Program;
use symbols::Symbols;
use verify::Functions;

use crate::error::Trap;
use crate::limits::MAX_TRACE_FRAMES;
use crate::nesting::Level;
use crate::{Backend, BytecodeError, Call, Description, Host, Module};

/// A loaded QVM.
pub(crate) struct Machine {
    version: u32,
    memory: Rc<Memory>,
    pub initial_data: Box<[u8]>,
    symbols: Symbols,
    program: Rc<Program>,
    pub budget: Budget,
    inline_intrinsics: Cell<bool>,
    /// The stack pointer of the innermost syscall, below which a nested call may build.
    free_stack: Cell<u32>,
}

/// A call, as an engine is given it.
pub(crate) struct Entry<'a> {
    pub module: &'a Module,
    pub machine: &'a Machine,
    pub host: &'a mut dyn Host,
    /// The number of the function.
    pub function: usize,
    /// The frame that holds its arguments.
    pub frame: u32,
    /// How low the host's stack pointer may go.
    pub host_floor: usize,
}

/// A call that ended in an error.
pub(crate) struct Stopped {
    pub error: GameError,
    /// The first instruction of each function that was running, innermost first.
    pub functions: Vec<usize>,
}

impl Machine {
    pub fn load(
        name: &str,
        file: &[u8],
        symbols: &[u8],
        backend: Backend,
        previous: Option<&Self>,
    ) -> std::result::Result<Self, BytecodeError> {
        let image = Image::parse(file)?;
        let memory = Rc::new(Memory::new(&image)?);
        let program = match previous.map(|machine| &machine.program) {
            Some(program) if program.suits(&image, &memory, backend) => Rc::clone(program),
            _ => Rc::new(Program::new(name, &image, &memory, backend)?),
        };
        Ok(Self {
            version: image.version,
            initial_data: image.data.into(),
            symbols: Symbols::parse(symbols, &program.functions),
            program,
            budget: Budget::new(),
            inline_intrinsics: Cell::new(true),
            free_stack: Cell::new(0),
            memory,
        })
    }

    /// Runs the function that starts at `instruction`.
    pub fn call(
        &self,
        module: &Module,
        level: &Level<'_>,
        host: &mut dyn Host,
        instruction: i32,
        args: &[i32],
    ) -> Result<i32> {
        let function = match instruction {
            0 => 0,
            _ => self.functions().starting_at(instruction).ok_or(Trap::BadCall(instruction))?,
        };
        let free_stack = self.begin(level);
        let frame = self.frame_below(free_stack, FIRST_ARGUMENT as usize + size_of_val(args))?;
        for (&arg, address) in args.iter().zip((frame + FIRST_ARGUMENT..).step_by(4)) {
            self.memory.store(Width::Word, address, arg);
        }
        let host_floor = level.host_floor();
        let entry = Entry { module, machine: self, host, function, frame, host_floor };
        // SAFETY: `load` has matched the program to this memory, and `frame_below` has checked the frame.
        let result = unsafe { self.program.run(entry) };
        self.free_stack.set(free_stack);
        result.map_err(|stopped| self.with_trace(stopped))
    }

    /// Keeps a copy of `bytes` on the stack while `work` runs.
    pub fn with_copy<T>(
        &self,
        level: &Level<'_>,
        bytes: &[u8],
        work: impl FnOnce(i32) -> Result<T>,
    ) -> Result<T> {
        let free_stack = self.begin(level);
        let address =
            self.frame_below(free_stack, bytes.len().next_multiple_of(size_of::<i32>()))?;
        self.memory.write(address, bytes);
        self.free_stack.set(address);
        let result = work(address as i32);
        self.free_stack.set(free_stack);
        result
    }

    /// Gives the address below which a call may use the stack.
    #[inline]
    fn begin(&self, level: &Level<'_>) -> u32 {
        if level.is_outermost() {
            self.budget.restart();
            self.free_stack.set(self.memory.stack_top());
        }
        self.free_stack.get()
    }

    #[cold]
    fn with_trace(&self, Stopped { mut error, functions }: Stopped) -> GameError {
        let (shown, hidden) = functions.split_at(functions.len().min(MAX_TRACE_FRAMES));
        error.extend_stack(shown.iter().map(|&start| self.symbols.name(start)));
        error.extend_stack((!hidden.is_empty()).then(|| format!("and {} more", hidden.len())));
        error
    }

    /// The address of a new frame of `size` bytes.
    #[inline]
    fn frame_below(&self, frame: u32, size: usize) -> std::result::Result<u32, Trap> {
        let room = frame.saturating_sub(self.memory.stack_bottom());
        if size <= room as usize { Ok(frame - size as u32) } else { Err(Trap::StackOverflow) }
    }

    /// Hands the host a syscall whose arguments are in `frame`.
    #[inline]
    pub fn syscall(
        &self,
        module: &Module,
        host: &mut dyn Host,
        number: i32,
        frame: u32,
    ) -> Result<i32> {
        self.budget.count_syscall()?;
        self.short_syscall(module, host, number, frame)
    }

    /// Like [`Self::syscall`], without the check of the time limit. It is for the quickest syscalls.
    #[inline]
    pub fn short_syscall(
        &self,
        module: &Module,
        host: &mut dyn Host,
        number: i32,
        frame: u32,
    ) -> Result<i32> {
        self.free_stack.set(frame);
        host.syscall(&Call::from_guest(module, &self.memory, number, frame))
    }

    #[inline]
    pub fn functions(&self) -> &Functions {
        &self.program.functions
    }

    pub fn has_function(&self, instruction: i32) -> bool {
        self.functions().starting_at(instruction).is_some()
    }

    #[inline]
    pub fn memory(&self) -> &Rc<Memory> {
        &self.memory
    }

    pub fn reset(&self) {
        self.memory.reset(&self.initial_data);
    }

    #[inline]
    pub fn inlines_intrinsics(&self) -> bool {
        self.inline_intrinsics.get()
    }

    pub fn set_inline_intrinsics(&self, inline: bool) {
        self.inline_intrinsics.set(inline);
    }

    pub fn set_time_limit(&self, limit: Duration) {
        self.budget.set_limit(limit);
    }

    pub fn backend(&self) -> Backend {
        self.program.backend()
    }

    pub fn describe(&self) -> Description {
        Description {
            version: self.version,
            instructions: self.functions().span(self.functions().count() - 1).end,
            functions: self.functions().count(),
            code_size: self.program.size(),
            memory_size: self.memory.size(),
            symbols: self.symbols.count(),
        }
    }
}

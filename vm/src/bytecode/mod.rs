//! Games that are QVM bytecode: what the interpreter and the JIT have in common.

mod budget;
pub(crate) mod image;
pub(crate) mod instruction;
mod interpreter;
mod memory;
mod symbols;
mod verify;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameError, Result};

use budget::Budget;
use image::Image;
use instruction::{FIRST_ARGUMENT, Width};
use interpreter::Interpreter;
pub(crate) use memory::Memory;
use symbols::Symbols;
use verify::{Functions, Instruction};

use crate::error::Trap;
use crate::limits::MAX_TRACE_FRAMES;
use crate::nesting::Level;
use crate::{Backend, BytecodeError, Call, Description, Host, Module};

/// A loaded QVM.
pub(crate) struct Machine {
    version: u32,
    memory: Rc<Memory>,
    initial_data: Box<[u8]>,
    functions: Functions,
    symbols: Symbols,
    engine: Engine,
    budget: Budget,
    inline_intrinsics: Cell<bool>,
    /// The stack pointer of the innermost syscall, below which a nested call may build.
    free_stack: Cell<u32>,
}

enum Engine {
    Interpreter(Vec<Instruction>),
}

/// A call that ended in an error.
struct Stopped {
    error: GameError,
    /// The first instruction of each function that was running, innermost first.
    functions: Vec<usize>,
}

impl Machine {
    pub fn load(
        _name: &str,
        file: &[u8],
        symbols: &[u8],
        _backend: Backend,
    ) -> std::result::Result<Self, BytecodeError> {
        let image = Image::parse(file)?;
        let code = verify::verify(&image)?;
        let memory = Rc::new(Memory::new(&image)?);
        Ok(Self {
            version: image.version,
            initial_data: image.data.into(),
            symbols: Symbols::parse(symbols, &code.functions),
            engine: Engine::Interpreter(code.instructions),
            functions: code.functions,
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
        host: &mut impl Host,
        instruction: i32,
        args: &[i32],
    ) -> Result<i32> {
        if !self.has_function(instruction) {
            return Err(Trap::BadCall(instruction).into());
        }
        if level.is_outermost() {
            self.budget.restart();
            self.free_stack.set(self.memory.size() as u32);
        }
        let free_stack = self.free_stack.get();
        let frame = self.frame_below(free_stack, FIRST_ARGUMENT as usize + size_of_val(args))?;
        for (&arg, address) in args.iter().zip((frame + FIRST_ARGUMENT..).step_by(4)) {
            self.memory.store(Width::Word, address, arg);
        }
        let result = match &self.engine {
            Engine::Interpreter(code) => {
                Interpreter::new(module, self, code, host).run(instruction as usize, frame)
            }
        };
        self.free_stack.set(free_stack);
        result.map_err(|stopped| self.with_trace(stopped))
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
    fn syscall(
        &self,
        module: &Module,
        host: &mut (impl Host + ?Sized),
        number: i32,
        frame: u32,
    ) -> Result<i32> {
        self.budget.count_syscall()?;
        self.free_stack.set(frame);
        host.syscall(&Call::from_guest(module, &self.memory, number, frame))
    }

    #[inline]
    pub fn has_function(&self, instruction: i32) -> bool {
        instruction == 0 || self.functions.starting_at(instruction).is_some()
    }

    #[inline]
    pub fn memory(&self) -> &Rc<Memory> {
        &self.memory
    }

    pub fn reset(&self) {
        self.memory.reset(&self.initial_data);
    }

    pub fn set_inline_intrinsics(&self, inline: bool) {
        self.inline_intrinsics.set(inline);
    }

    pub fn set_time_limit(&self, limit: Duration) {
        self.budget.set_limit(limit);
    }

    pub fn backend(&self) -> Backend {
        match self.engine {
            Engine::Interpreter(_) => Backend::Interpreter,
        }
    }

    pub fn describe(&self) -> Description {
        Description {
            version: self.version,
            instructions: self.functions.span(self.functions.count() - 1).end,
            functions: self.functions.count(),
            code_size: match &self.engine {
                Engine::Interpreter(code) => size_of_val(&code[..]),
            },
            memory_size: self.memory.size(),
            symbols: self.symbols.count(),
        }
    }
}

//! Runs bytecode one instruction at a time. It is the definition that the JIT is tested against.
//!
//! Return addresses are kept here, not in guest memory, so an overrun buffer cannot redirect them.

use q3_abi::Result;

use super::budget::INSTRUCTIONS_PER_CHECK;
use super::instruction::{Op, Width};
use super::verify::Instruction;
use super::{Entry, Machine, Stopped};
use crate::error::Trap;
use crate::limits::MAX_OPERANDS;
use crate::{Host, Module};

pub(super) struct Interpreter<'a> {
    module: &'a Module,
    machine: &'a Machine,
    code: &'a [Instruction],
    host: &'a mut dyn Host,
    /// The next instruction.
    next: usize,
    /// The stack pointer.
    frame: u32,
    operands: Vec<i32>,
    callers: Vec<Caller>,
    /// Instructions left until the clock is checked.
    fuel: i32,
}

struct Caller {
    next: usize,
    frame: u32,
    operand_count: usize,
}

impl<'a> Interpreter<'a> {
    pub fn run(code: &'a [Instruction], entry: Entry<'a>) -> std::result::Result<i32, Stopped> {
        let Entry { module, machine, host, function, frame, .. } = entry;
        let (next, fuel) = (machine.functions().span(function).start, INSTRUCTIONS_PER_CHECK);
        let (operands, callers) = (Vec::new(), Vec::new());
        Self { module, machine, code, host, next, frame, operands, callers, fuel }.finish()
    }

    fn finish(mut self) -> std::result::Result<i32, Stopped> {
        loop {
            match self.step() {
                Ok(None) => {}
                Ok(Some(result)) => return Ok(result),
                Err(error) => return Err(Stopped { error, functions: self.running_functions() }),
            }
        }
    }

    fn running_functions(&self) -> Vec<usize> {
        let callers = self.callers.iter().rev().map(|caller| caller.next);
        let start = |next: usize| self.machine.functions().around(next - 1).start;
        std::iter::once(self.next).chain(callers).map(start).collect()
    }

    /// Gives the result once the outermost function has returned.
    #[inline(always)]
    fn step(&mut self) -> Result<Option<i32>> {
        let memory = &self.machine.memory;
        let Instruction { op, operand, .. } =
            *self.code.get(self.next).ok_or(Trap::UndefinedInstruction)?;
        self.next += 1;
        self.burn(1)?;
        match op {
            Op::Undefined => return Err(Trap::UndefinedInstruction.into()),
            Op::Ignore => {}
            Op::Enter => self.frame = self.machine.frame_below(self.frame, operand as usize)?,
            Op::Leave => return Ok(self.leave()),
            Op::Call => self.call()?,
            Op::Push => self.push(0)?,
            Op::Pop => _ = self.pop()?,
            Op::Const => self.push(operand)?,
            Op::Local => self.push(operand.wrapping_add_unsigned(self.frame))?,
            Op::Jump => self.jump()?,
            Op::Branch(condition) => {
                let (right, left) = (self.pop()?, self.pop()?);
                if condition.holds(left, right) {
                    self.next = operand as usize;
                }
            }
            Op::Load(width) => {
                let address = self.pop()?;
                self.push(memory.load(width, address as u32))?;
            }
            Op::Store(width) => {
                let (value, address) = (self.pop()?, self.pop()?);
                memory.store(width, address as u32, value);
            }
            Op::Argument => memory.store(Width::Word, self.frame + operand as u32, self.pop()?),
            Op::Copy => {
                let (from, to) = (self.pop()?, self.pop()?);
                memory.copy(to as u32, from as u32, operand as usize);
                self.burn(operand)?;
            }
            Op::Unary(unary) => {
                let value = self.pop()?;
                self.push(unary.apply(value))?;
            }
            Op::Binary(binary) => {
                let (right, left) = (self.pop()?, self.pop()?);
                self.push(binary.apply(left, right).ok_or(Trap::DivisionByZero)?)?;
            }
        }
        Ok(None)
    }

    #[inline]
    fn burn(&mut self, fuel: i32) -> std::result::Result<(), Trap> {
        self.fuel -= fuel;
        if self.fuel >= 0 {
            return Ok(());
        }
        self.fuel = INSTRUCTIONS_PER_CHECK;
        self.machine.budget.check()
    }

    #[inline]
    fn push(&mut self, value: i32) -> std::result::Result<(), Trap> {
        if self.operands.len() >= MAX_OPERANDS {
            return Err(Trap::UnbalancedOperands);
        }
        self.operands.push(value);
        Ok(())
    }

    #[inline]
    fn pop(&mut self) -> std::result::Result<i32, Trap> {
        self.operands.pop().ok_or(Trap::UnbalancedOperands)
    }

    fn call(&mut self) -> Result {
        let target = self.pop()?;
        if target < 0 {
            let result = self.machine.syscall(self.module, self.host, !target, self.frame)?;
            return Ok(self.push(result)?);
        }
        if self.code.get(target as usize).is_none_or(|first| first.op != Op::Enter) {
            return Err(Trap::BadCall(target).into());
        }
        let operand_count = self.operands.len();
        self.callers.push(Caller { next: self.next, frame: self.frame, operand_count });
        self.next = target as usize;
        Ok(())
    }

    /// A patched function may leave any number of values; its caller still gets exactly one.
    fn leave(&mut self) -> Option<i32> {
        let caller = self.callers.pop();
        let kept = caller.as_ref().map_or(0, |caller| caller.operand_count);
        let result = self.operands.get(kept..).and_then(<[i32]>::last).copied().unwrap_or(0);
        let Some(caller) = caller else { return Some(result) };
        self.operands.truncate(kept);
        self.operands.push(result);
        (self.next, self.frame) = (caller.next, caller.frame);
        None
    }

    /// A jump to a constant may go anywhere. A computed one must stay in its function.
    fn jump(&mut self) -> std::result::Result<(), Trap> {
        let target = self.pop()?;
        let (jump, index) = (self.next - 1, target as usize);
        let allowed = self.code.get(index).is_some_and(|instruction| {
            self.code[jump - 1].op == Op::Const
                || instruction.starts_statement
                    && self.machine.functions().around(jump).contains(&index)
        });
        if !allowed {
            return Err(Trap::BadJump(target));
        }
        self.next = index;
        Ok(())
    }
}

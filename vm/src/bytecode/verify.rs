//! Decodes the code segment, and refuses what no engine could run or what shows a damaged file.
//!
//! It does not ask for the shape that a compiler gives its output, since mods are also patched by
//! hand. The interpreter checks the rest as it runs, and the JIT makes its own, stricter demands.

use std::ops::Range;

use super::image::Image;
use super::instruction::{FIRST_ARGUMENT, OPCODES, Op};
use crate::BytecodeError;
use crate::limits::MAX_MEMORY;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    /// Whether the operand stack is empty here, reading the function from its top. Only such a
    /// place may be reached by a computed jump.
    pub starts_statement: bool,
    pub operand: i32,
}

/// Code that starts with a function. Every function ends with a return or a jump, every frame has a
/// possible size, and every constant branch, jump or call has a possible target.
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    pub functions: Functions,
}

/// Where each function starts, in order, and then where the last one ends.
pub(crate) struct Functions(Vec<u32>);

impl Functions {
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The number of the function that starts at `instruction`.
    pub fn starting_at(&self, instruction: i32) -> Option<usize> {
        self.0[..self.count()].binary_search(&(instruction as u32)).ok()
    }

    /// The instructions of the function with this number.
    pub fn span(&self, function: usize) -> Range<usize> {
        self.0[function] as usize..self.0[function + 1] as usize
    }

    /// The instructions of the function that holds `instruction`, or else of the last one.
    pub fn around(&self, instruction: usize) -> Range<usize> {
        let starts = &self.0[..self.count()];
        self.span(starts.partition_point(|&start| start as usize <= instruction) - 1)
    }
}

pub(crate) fn verify(image: &Image<'_>) -> Result<Code, BytecodeError> {
    let count = image.instruction_count;
    let mut bytes = image.code;
    let mut instructions = Vec::with_capacity(count.min(bytes.len()));
    let mut starts = Vec::new();
    let mut depth = 0u32;
    for at in 0..count {
        let (op, operand) = decode(&mut bytes, at, count)?;
        check_operand(op, operand, at, count)?;
        if op == Op::Enter {
            starts.push(at as u32);
            depth = 0;
        }
        instructions.push(Instruction {
            op,
            starts_statement: depth == 0 && op != Op::Enter,
            operand,
        });
        let (taken, added) = op.stack_effect();
        depth = depth.saturating_sub(taken.into()) + u32::from(added);
    }
    if starts.first() != Some(&0) {
        return Err(BytecodeError::NoEntryPoint);
    }
    starts.push(count as u32);
    let code = Code { instructions, functions: Functions(starts) };
    check_endings(&code)?;
    check_constant_targets(&code.instructions)?;
    super::literals::check(image, &code.instructions)?;
    Ok(code)
}

/// A function that runs on into the next, or off the end of the code, has lost its last part.
fn check_endings(code: &Code) -> Result<(), BytecodeError> {
    for span in (0..code.functions.count()).map(|function| code.functions.span(function)) {
        let last = code.instructions[span.clone()].iter().rfind(|it| it.op != Op::Ignore);
        if !last.is_some_and(|last| matches!(last.op, Op::Leave | Op::Jump)) {
            return Err(BytecodeError::NoReturn { at: span.start });
        }
    }
    Ok(())
}

fn check_constant_targets(instructions: &[Instruction]) -> Result<(), BytecodeError> {
    let pairs = (1..).zip(instructions.array_windows());
    for (at, [constant, next]) in pairs.filter(|(_, [first, _])| first.op == Op::Const) {
        let target = constant.operand;
        let reached = || instructions.get(target as usize).map(|it| it.op);
        match next.op {
            Op::Jump if reached().is_none() => {
                return Err(BytecodeError::BranchOutsideCode { at, target });
            }
            // A negative target is a syscall.
            Op::Call if target >= 0 && reached() != Some(Op::Enter) => {
                return Err(BytecodeError::CallWithoutFunction { at, target });
            }
            _ => {}
        }
    }
    Ok(())
}

#[inline]
fn decode(bytes: &mut &[u8], at: usize, count: usize) -> Result<(Op, i32), BytecodeError> {
    let cut_short = || BytecodeError::CodeCutShort { at, count };
    let opcode = *bytes.split_off_first().ok_or_else(cut_short)?;
    let Some(&op) = OPCODES.get(usize::from(opcode)) else {
        return Err(BytecodeError::UnknownOpcode { at, opcode });
    };
    let operand = match *bytes.split_off(..op.operand_size()).ok_or_else(cut_short)? {
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]),
        [byte] => byte.into(),
        _ => 0,
    };
    Ok((op, operand))
}

#[inline]
fn check_operand(op: Op, operand: i32, at: usize, count: usize) -> Result<(), BytecodeError> {
    let value = operand as u32 as usize;
    match op {
        Op::Undefined => Err(BytecodeError::ZeroedCode { at }),
        // A frame of no size would let a function recurse without using up its stack.
        Op::Enter if value < FIRST_ARGUMENT as usize || !value.is_multiple_of(4) => {
            Err(BytecodeError::BadSize { at, size: operand })
        }
        Op::Enter | Op::Copy if value > MAX_MEMORY => {
            Err(BytecodeError::BadSize { at, size: operand })
        }
        Op::Branch(_) if value >= count => {
            Err(BytecodeError::BranchOutsideCode { at, target: operand })
        }
        _ => Ok(()),
    }
}

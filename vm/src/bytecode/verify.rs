//! Decodes the code segment and refuses what no engine could run.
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

/// Code that starts with a function, in which every branch leads to an instruction and every frame
/// has a possible size.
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
    Ok(Code { instructions, functions: Functions(starts) })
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

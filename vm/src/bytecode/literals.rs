//! Finds a stretch of the literal segment that has been overwritten with zeros.
//!
//! A QVM has no checksum, and a long run of zeros may be a `char` array that starts empty. The code
//! tells the two apart. It passes an array by its start, or by rows that are evenly spaced, whereas
//! the strings that were lost began at many addresses with uneven gaps between them.

use std::collections::BTreeSet;

use super::image::Image;
use super::instruction::Op;
use super::verify::Instruction;
use crate::BytecodeError;

/// A shorter run has no room for enough strings to judge by.
const MIN_RUN: usize = 128;

/// With this many different gaps between the addresses that point into a run, it held strings.
const MIN_DIFFERENT_GAPS: usize = 8;

pub(super) fn check(image: &Image<'_>, code: &[Instruction]) -> Result<(), BytecodeError> {
    let is_passed =
        |[first, next]: &&[Instruction; 2]| (first.op, next.op) == (Op::Const, Op::Argument);
    let constants = code.array_windows().filter(is_passed).map(|[first, _]| first.operand as usize);
    // A constant may also be a plain number, such as a time. Those are nearly all round.
    let addresses = constants.filter(|constant| !constant.is_multiple_of(10));
    let at_zeros: BTreeSet<usize> =
        addresses.filter(|&address| image.data.get(address) == Some(&0)).collect();

    let mut start = image.data.len() - image.literals.len();
    for len in image.literals.split(|&byte| byte != 0).map(<[u8]>::len) {
        if len >= MIN_RUN {
            let inside = at_zeros.range(start..start + len);
            let gaps: BTreeSet<usize> =
                inside.clone().zip(inside.skip(1)).map(|(one, next)| next - one).collect();
            if gaps.len() >= MIN_DIFFERENT_GAPS {
                return Err(BytecodeError::ZeroedStrings { address: start, len });
            }
        }
        start += len + 1;
    }
    Ok(())
}

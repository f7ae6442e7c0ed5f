//! The QVM file: a header of little-endian words, then the segments that it points to.
//!
//! | Word | Meaning |
//! |---|---|
//! | 0 | magic, which gives the version |
//! | 1 | the number of instructions |
//! | 2, 3 | offset and length of the code |
//! | 4 | offset of the data, which the literals follow |
//! | 5, 6, 7 | lengths of the data, the literals and the zeroed memory after them |
//! | 8 | version 2 only: length of a list of jump targets, after the literals |
//!
//! That list is wrong in some mods and missing from most, so it is never read.

use crate::BytecodeError;
use crate::limits::{MAX_FILE_SIZE, MAX_INSTRUCTIONS};

/// The magic of version 1; that of version 2 is one more.
pub(crate) const MAGIC: u32 = 0x1272_1444;

/// A QVM file whose header agrees with its size.
pub(crate) struct Image<'a> {
    pub version: u32,
    pub instruction_count: usize,
    pub code: &'a [u8],
    /// The data and the literals, which start at address 0.
    pub data: &'a [u8],
    /// The end of `data`, where the strings are.
    pub literals: &'a [u8],
    pub zeroed_len: usize,
}

impl<'a> Image<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, BytecodeError> {
        if file.len() > MAX_FILE_SIZE {
            return Err(BytecodeError::FileTooLarge(file.len()));
        }
        let header: &[[u8; 4]; 8] =
            file.as_chunks().0.first_chunk().ok_or(BytecodeError::NoHeader(file.len()))?;
        let version = match u32::from_le_bytes(header[0]) {
            MAGIC => 1,
            magic if magic == MAGIC + 1 => 2,
            magic => return Err(BytecodeError::BadMagic(magic)),
        };
        let size = |word: usize, field: &'static str| {
            let value = i32::from_le_bytes(header[word]);
            usize::try_from(value).map_err(|_| BytecodeError::NegativeField { field, value })
        };
        let segment = |segment: &'static str, start: usize, len: usize| {
            let (end, file_size) = (start.saturating_add(len), file.len());
            file.get(start..end).ok_or(BytecodeError::SegmentOutsideFile {
                segment,
                end,
                file_size,
            })
        };
        let instruction_count = size(1, "instruction count")?;
        if instruction_count > MAX_INSTRUCTIONS {
            return Err(BytecodeError::TooManyInstructions(instruction_count));
        }
        let words_len = size(5, "data length")?;
        let data_len = words_len + size(6, "literal length")?;
        let code = segment("code", size(2, "code offset")?, size(3, "code length")?)?;
        let data = segment("data", size(4, "data offset")?, data_len)?;
        Ok(Self {
            version,
            instruction_count,
            code,
            data,
            literals: &data[words_len..],
            zeroed_len: size(7, "bss length")?,
        })
    }
}

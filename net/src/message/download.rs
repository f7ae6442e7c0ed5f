//! A file sent in blocks.
//!
//! A block is its number in 16 bits, its length in 16 bits and its bytes. The file's first block
//! also has the file's size after its number. Later blocks whose number wraps to 0 do not, so only
//! the receiver's own count tells them apart. A negative size is a refusal, and its reason follows.

use q3_base::BString;

use crate::limits::{MAX_MESSAGE, MAX_STRING};
use crate::{BitReader, BitWriter, Error, Result};

/// The server's answer to `download`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Download {
    /// Part of the file.
    Block {
        /// The lowest 16 bits of its number.
        number: u16,
        /// The size of the whole file, in the first block only.
        file_size: Option<u32>,
        /// Its bytes. There are none in the block that ends the file.
        data: Vec<u8>,
    },
    /// Why the file will not be sent.
    Refused(BString),
}

pub(super) fn write_block(out: &mut BitWriter, block: u32, file_size: u32, data: &[u8]) {
    if i32::try_from(file_size).is_err() {
        return out.fail(Error::out_of_range("a download's size", file_size));
    }
    out.u16(block as u16);
    if block == 0 {
        out.u32(file_size);
    }
    if data.len() > MAX_MESSAGE {
        return out.fail(Error::too_long("a download block", MAX_MESSAGE));
    }
    out.u16(data.len() as u16);
    out.bytes(data);
}

pub(super) fn write_refusal(out: &mut BitWriter, reason: &[u8]) {
    out.u16(0);
    out.i32(-1);
    out.text(q3_base::text::cut(reason, MAX_STRING), MAX_STRING);
}

impl Download {
    pub(super) fn read(input: &mut BitReader<'_>, zero_is_first: bool) -> Result<Self> {
        let number = input.u16()?;
        let file_size = (number == 0 && zero_is_first).then(|| input.u32()).transpose()?;
        if file_size.is_some_and(|size| size.cast_signed() < 0) {
            return Ok(Self::Refused(input.text(MAX_STRING)?));
        }
        let length = input.u16()?.into();
        if length > MAX_MESSAGE {
            return Err(Error::too_long("a download block", MAX_MESSAGE));
        }
        Ok(Self::Block { number, file_size, data: input.bytes(length)? })
    }
}

//! The demo file format, `.dm_68` and `.dm_71` alike.
//!
//! A demo is the server messages that one client received, unscrambled, starting with a gamestate.
//! Each has its number and its length before it, both 32-bit little-endian. Two -1s end the file,
//! but a client also plays one that just stops.

use crate::limits::MAX_MESSAGE;
use crate::netchan::take;
use crate::{Error, Result};

/// What a finished demo ends with.
pub const END: [u8; 8] = [0xff; 8];

/// The file name extension for a protocol number, without its dot.
pub fn extension(protocol: i32) -> String {
    format!("dm_{protocol}")
}

/// One message of a demo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The message's number, which snapshots count their delta's age from.
    pub sequence: u32,
    /// A server message.
    pub message: &'a [u8],
}

impl Record<'_> {
    /// Appends the record to a demo.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.sequence.to_le_bytes());
        out.extend((self.message.len() as u32).to_le_bytes());
        out.extend_from_slice(self.message);
    }
}

/// Iterates over a demo's records. A file that stops short of [`END`] gives [`Error::Truncated`]
/// after its whole records.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    rest: Option<&'a [u8]>,
}

impl<'a> Records<'a> {
    /// Starts at the first record of `file`.
    pub fn new(file: &'a [u8]) -> Self {
        Self { rest: Some(file) }
    }

    fn read(&mut self, mut rest: &'a [u8]) -> Result<Option<Record<'a>>> {
        let sequence = u32::from_le_bytes(take(&mut rest)?);
        let length = match u32::from_le_bytes(take(&mut rest)?) {
            u32::MAX => return Ok(None),
            length if length as usize <= MAX_MESSAGE => length as usize,
            _ => return Err(Error::too_long("a demo's message", MAX_MESSAGE)),
        };
        let (message, rest) = rest.split_at_checked(length).ok_or(Error::Truncated)?;
        self.rest = Some(rest);
        Ok(Some(Record { sequence, message }))
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest.take()?;
        self.read(rest).transpose()
    }
}

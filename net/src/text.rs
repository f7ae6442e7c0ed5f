//! Text on the wire: 8-bit fields up to a NUL.

use q3_base::BString;
use q3_base::text::until_nul;

use crate::{BitReader, BitWriter, Error, Result};

/// What a byte of text becomes on the wire, and in the keys made from text.
///
/// `%` and bytes above 127 turn into dots, because old clients pass text to `printf` and index
/// tables with signed characters.
#[inline]
pub const fn wire_byte(byte: u8) -> u8 {
    if byte == b'%' || !byte.is_ascii() { b'.' } else { byte }
}

/// The bytes of `text` as the other end will see them.
pub(crate) fn wire_bytes(text: &[u8]) -> impl Iterator<Item = u8> + Clone {
    text.iter().take_while(|&&byte| byte != 0).map(|&byte| wire_byte(byte))
}

impl BitWriter {
    /// Writes `text` up to its first NUL. More than `limit` bytes make the message fail.
    pub fn text(&mut self, text: &[u8], limit: usize) {
        if until_nul(text).len() > limit {
            return self.fail(Error::too_long("a string", limit));
        }
        wire_bytes(text).for_each(|byte| self.u8(byte));
        self.u8(0);
    }
}

impl BitReader<'_> {
    /// Reads text of at most `limit` bytes.
    pub fn text(&mut self, limit: usize) -> Result<BString> {
        let mut text = BString::default();
        loop {
            match self.u8()? {
                0 => return Ok(text),
                _ if text.len() == limit => return Err(Error::too_long("a string", limit)),
                byte => text.push(wire_byte(byte)),
            }
        }
    }
}

//! The bit stream that messages are made of.
//!
//! Bits fill each byte from its lowest. A field of `n` bits is its lowest `n % 8` bits as they
//! are, then each remaining byte, lowest first, in the fixed Huffman code. A stream of `n` bits
//! takes `n / 8 + 1` bytes, even when the last of them is unused.

use crate::huffman::fixed;
use crate::limits::MAX_SENT_MESSAGE;
use crate::{Error, Result};

/// Encoded bits that fit in a register beside the up to seven bits of an unfinished byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub bits: u64,
    pub length: u32,
}

impl Run {
    pub const MAX_LENGTH: u32 = 56;

    /// Bits that are sent as they are, first bit lowest.
    #[inline(always)]
    pub const fn raw(bits: u64, length: u32) -> Self {
        Self { bits, length }
    }

    /// The lowest `width` bits of `value` as a field, which takes at most 44 bits.
    #[inline(always)]
    pub fn field(value: u32, width: u32) -> Self {
        let odd = width % 8;
        let start = Self::raw(u64::from(value & ((1 << odd) - 1)), odd);
        let bytes = (value >> odd).to_le_bytes().into_iter().take(width as usize / 8);
        bytes.fold(start, |run, byte| {
            let (code, length) = fixed::encode(byte);
            run.then(Self::raw(code, length))
        })
    }

    #[inline(always)]
    pub const fn then(self, next: Self) -> Self {
        Self::raw(self.bits | next.bits << self.length, self.length + next.length)
    }
}

/// Builds one message at a time, in a buffer that is reused.
///
/// Writing never fails. What went wrong first is reported by [`finish`](Self::finish), so the hot
/// path has no checks.
#[derive(Clone)]
pub struct BitWriter {
    /// Every write stores a whole word, so there is one to spare at the end.
    bytes: Box<[u8; MAX_SENT_MESSAGE + 8]>,
    /// Bits written, which goes on counting after an overflow.
    length: usize,
    /// The bits of the unfinished byte.
    partial: u64,
    error: Option<Error>,
}

impl Default for BitWriter {
    fn default() -> Self {
        Self { bytes: bytemuck::zeroed_box(), length: 0, partial: 0, error: None }
    }
}

impl BitWriter {
    /// Starts again with no bits.
    #[inline]
    pub fn clear(&mut self) {
        (self.bytes[0], self.length, self.partial, self.error) = (0, 0, 0, None);
    }

    /// How many bits have been written.
    #[inline]
    pub fn bit_len(&self) -> usize {
        self.length
    }

    /// How many bytes those bits take on the wire.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.length / 8 + 1
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, run: Run) {
        debug_assert!(run.length <= Run::MAX_LENGTH && run.bits >> run.length == 0);
        let used = (self.length % 8) as u32;
        let word = self.partial | run.bits << used;
        let at = (self.length / 8).min(MAX_SENT_MESSAGE);
        self.bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
        self.partial = word >> ((used + run.length) & !7);
        self.length += run.length as usize;
    }

    /// Writes the lowest `width` bits of `value`, where `width` is 1 to 32.
    #[inline(always)]
    pub fn field(&mut self, value: u32, width: u32) {
        self.put(Run::field(value, width));
    }

    /// Writes one bit.
    #[inline]
    pub fn flag(&mut self, set: bool) {
        self.put(Run::raw(set.into(), 1));
    }

    /// Writes an 8-bit field.
    #[inline]
    pub fn u8(&mut self, value: u8) {
        self.field(value.into(), 8);
    }

    /// Writes a 16-bit field.
    #[inline]
    pub fn u16(&mut self, value: u16) {
        self.field(value.into(), 16);
    }

    /// Writes a 32-bit field.
    #[inline]
    pub fn u32(&mut self, value: u32) {
        self.field(value, 32);
    }

    /// Writes a signed 32-bit field.
    #[inline]
    pub fn i32(&mut self, value: i32) {
        self.u32(value.cast_unsigned());
    }

    /// Writes each byte as an 8-bit field.
    pub fn bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.u32(u32::from_le_bytes(word)));
        rest.iter().for_each(|&byte| self.u8(byte));
    }

    /// Makes [`finish`](Self::finish) fail.
    #[cold]
    pub(crate) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Everything written, as runs of [`Run::MAX_LENGTH`] bits. The last one is padded with zeros.
    pub(crate) fn words(&self) -> impl Iterator<Item = u64> {
        let step = Run::MAX_LENGTH as usize;
        (0..self.length.div_ceil(step)).map(move |index| {
            let length = (self.length - index * step).min(step);
            word_at(&self.bytes[..], index * step / 8) & ((1 << length) - 1)
        })
    }

    /// The message, unless it is too long or something in it could not be encoded.
    pub fn finish(&self) -> Result<&[u8]> {
        match (self.error, self.byte_len()) {
            (Some(error), _) => Err(error),
            (None, bytes) if bytes > MAX_SENT_MESSAGE => Err(Error::Overflow { bytes }),
            (None, bytes) => Ok(&self.bytes[..bytes]),
        }
    }
}

/// The eight bytes from `start`, with zeros past the end.
#[inline(always)]
fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Takes fields from a message.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    /// A reader at the first bit.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been read.
    #[inline]
    pub fn bit_position(&self) -> usize {
        self.position
    }

    /// At least the next 57 bits.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u64 {
        word_at(self.bytes, self.position / 8) >> (self.position % 8)
    }

    #[inline(always)]
    pub(crate) fn skip(&mut self, length: u32) -> Result<()> {
        self.position += length as usize;
        if self.position <= self.bytes.len() * 8 { Ok(()) } else { Err(Error::Truncated) }
    }

    /// Reads a field of `width` bits, where `width` is 1 to 32.
    #[inline(always)]
    pub fn field(&mut self, width: u32) -> Result<u32> {
        let ahead = self.peek();
        let odd = width % 8;
        let (mut value, mut used) = (ahead as u32 & ((1 << odd) - 1), odd);
        for index in 0..width / 8 {
            let Some((byte, length)) = fixed::decode(ahead >> used) else {
                return self.skip(used + fixed::MAX_BITS).and(Err(Error::BadCode));
            };
            value |= u32::from(byte) << (odd + index * 8);
            used += length;
        }
        self.skip(used).map(|()| value)
    }

    /// Reads one bit.
    #[inline(always)]
    pub fn flag(&mut self) -> Result<bool> {
        let byte = self.bytes.get(self.position / 8).ok_or(Error::Truncated)?;
        let set = byte >> (self.position % 8) & 1 != 0;
        self.position += 1;
        Ok(set)
    }

    /// Reads an 8-bit field.
    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.field(8).map(|value| value as u8)
    }

    /// Reads a 16-bit field.
    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.field(16).map(|value| value as u16)
    }

    /// Reads a 32-bit field.
    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.field(32)
    }

    /// Reads a signed 32-bit field.
    #[inline]
    pub fn i32(&mut self) -> Result<i32> {
        self.u32().map(u32::cast_signed)
    }

    /// Reads `count` 8-bit fields.
    pub fn bytes<C: FromIterator<u8>>(&mut self, count: usize) -> Result<C> {
        (0..count).map(|_| self.u8()).collect()
    }
}

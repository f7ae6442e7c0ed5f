//! The plain values that the stream is made of.
//!
//! A number is LEB128: seven bits a byte, lowest first. Text is its length and then its bytes. A set
//! of entities is the gaps between its members, ended by a zero.

use q3_abi::EntityNum;
use q3_server::EntitySet;

/// What is wrong with a frame, a block or a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub &'static str);

pub type Result<T = ()> = std::result::Result<T, Damage>;

const TOO_SHORT: Damage = Damage("a frame ends too soon");

/// Appends values to a buffer.
pub trait Put {
    fn number(&mut self, number: u64);
    fn signed(&mut self, number: i32);
    fn text(&mut self, text: &[u8]);
    fn set(&mut self, set: EntitySet);
}

impl Put for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn signed(&mut self, number: i32) {
        self.number(zigzag(number));
    }

    fn text(&mut self, text: &[u8]) {
        self.number(text.len() as u64);
        self.extend_from_slice(text);
    }

    fn set(&mut self, set: EntitySet) {
        let mut gaps = Gaps::default();
        set.iter().for_each(|entity| gaps.put(self, entity.index()));
        self.push(0);
    }
}

/// Gives small numbers of either sign small codes: 0, -1, 1, -2 and so on.
#[inline]
pub fn zigzag(number: i32) -> u64 {
    (number << 1 ^ number >> 31).cast_unsigned().into()
}

#[inline]
pub fn unzigzag(code: u64) -> i32 {
    (code as u32 >> 1).cast_signed() ^ -(code as i32 & 1)
}

/// The place in a rising list of indexes.
#[derive(Default)]
pub struct Gaps {
    next: usize,
}

impl Gaps {
    #[inline]
    pub fn put(&mut self, out: &mut Vec<u8>, index: usize) {
        out.number((index - self.next + 1) as u64);
        self.next = index + 1;
    }

    /// The next index, which must be below `limit`, or nothing at the end of the list.
    #[inline]
    pub fn take(&mut self, input: &mut Reader<'_>, limit: usize) -> Result<Option<usize>> {
        match input.number()? {
            0 => Ok(None),
            gap if gap <= (limit - self.next) as u64 => {
                self.next += gap as usize;
                Ok(Some(self.next - 1))
            }
            _ => Err(Damage("an entity's or a configstring's number is out of range")),
        }
    }

    #[inline]
    pub fn take_entity(&mut self, input: &mut Reader<'_>) -> Result<Option<EntityNum>> {
        Ok(self.take(input, EntityNum::NONE.index())?.and_then(EntityNum::new))
    }
}

/// Takes values from the front of some bytes.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or(TOO_SHORT)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Damage("a number is too long"))
    }

    pub fn signed(&mut self) -> Result<i32> {
        self.number().map(unzigzag)
    }

    pub fn text(&mut self, limit: usize) -> Result<&'a [u8]> {
        match self.number()? {
            length if length > limit as u64 => Err(Damage("a text is longer than its limit")),
            length => self.0.split_off(..length as usize).ok_or(TOO_SHORT),
        }
    }

    pub fn set(&mut self) -> Result<EntitySet> {
        let mut gaps = Gaps::default();
        std::iter::from_fn(|| gaps.take_entity(self).transpose()).collect()
    }
}

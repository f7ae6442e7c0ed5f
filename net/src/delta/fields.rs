//! The part that entity and player deltas share: a table of 32-bit fields, in wire order.
//!
//! A delta gives the number of fields up to the last changed one, in 8 bits. Each of those has a
//! bit that says whether it changed, and if so its new value. In an entity a value starts with a
//! bit that is clear for zero, which ends it. A float then has a clear bit and 13 more if it is a
//! small whole number, or else a set bit and all 32.
//!
//! Few fields change at a time, so both directions visit only those that did.

use q3_base::set_bits;
use wide::i32x4;

use crate::bits::Run;
use crate::{BitReader, BitWriter, Error, Result};

const WHOLE_FLOAT_BITS: u32 = 13;
const WHOLE_FLOAT_BIAS: i32 = 1 << (WHOLE_FLOAT_BITS - 1);

/// How a field's value is sent. Integers lose the bits above their width.
#[derive(Clone, Copy, Debug)]
pub enum Coding {
    Float,
    Unsigned(u8),
    Signed(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Which 32-bit word of the struct it is.
    pub word: u8,
    pub coding: Coding,
}

/// Lists a struct's fields as `path [index]: coding`.
macro_rules! fields {
    ($state:ty { $($($name:ident).+ $([$index:literal])?: $coding:expr,)* }) => {
        &[$($crate::delta::fields::Field {
            word: (std::mem::offset_of!($state, $($name).+) / 4 $(+ $index)?) as u8,
            coding: $coding,
        }),*]
    };
}
pub(super) use fields;

/// The codec for a struct whose fields lie in its first `GROUPS` groups of four words.
pub struct Table<const GROUPS: usize> {
    pub fields: &'static [Field],
    /// Whether values start with the bit that tells zero from the rest.
    pub flags_zero: bool,
    /// Turns the changed words of each group into a set of fields, a bit each in wire order.
    wire_order: [[u64; 16]; GROUPS],
}

/// A bit for each of four words that differ.
#[inline(always)]
pub fn differing(from: &[i32; 4], to: &[i32; 4]) -> usize {
    i32x4::from_array(*from).simd_eq(i32x4::from_array(*to)).to_bitmask() as usize & 15 ^ 15
}

impl<const GROUPS: usize> Table<GROUPS> {
    pub const fn new(fields: &'static [Field], flags_zero: bool) -> Self {
        assert!(fields.len() <= Run::MAX_LENGTH as usize, "unchanged fields must fit in a run");
        let mut wire_order = [[0; 16]; GROUPS];
        let mut step = 0;
        while step < fields.len() * 16 {
            let (position, changed) = (step / 16, step % 16);
            let word = fields[position].word as usize;
            wire_order[word / 4][changed] |= (changed as u64 >> (word % 4) & 1) << position;
            step += 1;
        }
        Self { fields, flags_zero, wire_order }
    }

    /// The fields whose bits differ.
    #[inline(always)]
    pub fn changes(&self, from: &[i32], to: &[i32]) -> u64 {
        let groups = from.as_chunks().0.iter().zip(to.as_chunks().0).zip(&self.wire_order);
        groups.fold(0, |changes, ((from, to), order)| changes | order[differing(from, to)])
    }

    #[inline(always)]
    pub fn write(&self, out: &mut BitWriter, changes: u64, to: &[i32]) {
        out.field(u64::BITS - changes.leading_zeros(), 8);
        let mut next = 0;
        for position in set_bits(changes) {
            let field = self.fields[position];
            let value = Run::raw(1, 1).then(self.encode(field.coding, to[usize::from(field.word)]));
            let unchanged = Run::raw(0, (position - next) as u32);
            if unchanged.length + value.length <= Run::MAX_LENGTH {
                out.put(unchanged.then(value));
            } else {
                out.put(unchanged);
                out.put(value);
            }
            next = position + 1;
        }
    }

    #[inline(always)]
    fn encode(&self, coding: Coding, word: i32) -> Run {
        let (is_zero, value) = match coding {
            // Shifting the sign out makes -0.0 a zero too.
            Coding::Float => (word << 1 == 0, encode_float(word.cast_unsigned())),
            Coding::Unsigned(width) | Coding::Signed(width) => {
                (word == 0, Run::field(word.cast_unsigned(), width.into()))
            }
        };
        match (self.flags_zero, is_zero) {
            (false, _) => value,
            (true, true) => Run::raw(0, 1),
            (true, false) => Run::raw(1, 1).then(value),
        }
    }

    /// Applies a delta to `state`.
    #[inline(always)]
    pub fn read(&self, input: &mut BitReader<'_>, state: &mut [i32]) -> Result<()> {
        let count = input.u8()?;
        let mut rest = (self.fields.get(..count.into()))
            .ok_or_else(|| Error::out_of_range("a delta's field count", count))?;
        loop {
            let unchanged = input.peek().trailing_zeros();
            let Some([field, after @ ..]) = rest.get(unchanged as usize..) else {
                return input.skip(rest.len() as u32);
            };
            input.skip(unchanged + 1)?;
            state[usize::from(field.word)] = self.decode(field.coding, input)?;
            rest = after;
        }
    }

    #[inline(always)]
    fn decode(&self, coding: Coding, input: &mut BitReader<'_>) -> Result<i32> {
        if self.flags_zero && !input.flag()? {
            return Ok(0);
        }
        Ok(match coding {
            Coding::Float if input.flag()? => input.i32()?,
            Coding::Float => {
                let whole = input.field(WHOLE_FLOAT_BITS)?.cast_signed() - WHOLE_FLOAT_BIAS;
                (whole as f32).to_bits().cast_signed()
            }
            Coding::Unsigned(width) => input.field(width.into())?.cast_signed(),
            Coding::Signed(width) => {
                input.field(width.into())?.cast_signed() << (32 - width) >> (32 - width)
            }
        })
    }
}

#[inline(always)]
fn encode_float(bits: u32) -> Run {
    // Adding this rounds a small float to a whole number and leaves that in the low bits of the
    // sum, which is cheaper than a saturating `as`.
    const ROUNDER: f32 = (3 << 22) as f32;
    let value = f32::from_bits(bits);
    let sum = value + ROUNDER;
    let biased = sum.to_bits().wrapping_sub(ROUNDER.to_bits() - WHOLE_FLOAT_BIAS.cast_unsigned());
    if biased < 1 << WHOLE_FLOAT_BITS && sum - ROUNDER == value {
        Run::raw(0, 1).then(Run::field(biased, WHOLE_FLOAT_BITS))
    } else {
        Run::raw(1, 1).then(Run::field(bits, 32))
    }
}

//! Reads and writes weight files.

use std::fmt;

use q3_base::text::Escaped;

use super::{Balance, Case, DEFAULT_CASE, Weight, WeightFile};
use crate::script::{Reader, Result, Word};

/// Far more than anyone writes. The limit protects the stack.
const MAX_NESTING: usize = 32;

impl WeightFile {
    pub(super) fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let weights = reader.all(|reader| {
            reader.expect("weight")?;
            Ok((reader.string()?.into(), weight(reader, 0)?))
        });
        weights.map(Self)
    }
}

fn weight(reader: &mut Reader<'_>, nesting: usize) -> Result<Weight> {
    let braced = reader.eat("{");
    let weight = match reader.next()? {
        Word::Name(b"return") => returned(reader)?,
        Word::Name(b"switch") if nesting < MAX_NESTING => switch(reader, nesting + 1)?,
        Word::Name(b"switch") => {
            return Err(reader.error(format_args!("switches nest more than {MAX_NESTING} deep")));
        }
        other => return Err(reader.unexpected(other, "return or switch")),
    };
    if braced {
        reader.expect("}")?;
    }
    Ok(weight)
}

fn returned(reader: &mut Reader<'_>) -> Result<Weight> {
    // ioquake3 drops a minus sign, although it says that it sets the value to zero.
    let value_before = |reader: &mut Reader<'_>, end| {
        let value = reader.float()?.abs();
        reader.expect(end).map(|()| value)
    };
    if !reader.eat("balance") {
        return value_before(reader, ";").map(Weight::Fixed);
    }
    reader.expect("(")?;
    let value = value_before(reader, ",")?;
    let (min, max) = (value_before(reader, ",")?, value_before(reader, ")")?);
    reader.expect(";").map(|()| Weight::Balance(Balance { value, min, max }))
}

fn switch(reader: &mut Reader<'_>, nesting: usize) -> Result<Weight> {
    reader.expect("(")?;
    let slot = reader.int()? as usize;
    reader.expect(")")?;
    let mut cases = reader.block(|reader| {
        let below = match reader.next()? {
            Word::Name(b"case") => reader.int()?,
            Word::Name(b"default") => DEFAULT_CASE,
            other => return Err(reader.unexpected(other, "case or default")),
        };
        reader.expect(":")?;
        Ok(Case { below, weight: weight(reader, nesting)? })
    })?;
    if cases.iter().all(|case| case.below != DEFAULT_CASE) {
        cases.push(Case { below: DEFAULT_CASE, weight: Weight::Fixed(0.0) });
    }
    Ok(Weight::Switch { slot, cases: cases.into() })
}

/// One line for each weight.
impl fmt::Display for WeightFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(name, weight)| writeln!(f, "weight \"{}\" {weight}", Escaped(name)))
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(value) => write!(f, "return {value};"),
            Self::Balance(Balance { value, min, max }) => {
                write!(f, "return balance({value}, {min}, {max});")
            }
            Self::Switch { slot, cases } => {
                write!(f, "switch ({slot}) {{ ")?;
                for Case { below, weight } in cases {
                    match *below {
                        DEFAULT_CASE => write!(f, "default: {weight} ")?,
                        below => write!(f, "case {below}: {weight} ")?,
                    }
                }
                f.write_str("}")
            }
        }
    }
}

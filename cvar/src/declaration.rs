//! What a settings file says about a setting, and which values that admits.
//!
//! Old configs must keep their meaning, so text that C reads as an allowed number is kept as it was
//! typed: `2` is a true switch, `30fps` is 30, and nothing at all is 0.

use q3_base::number::{atof, atoi};

use crate::Flags;

/// The declarations of one generated module.
#[derive(Debug)]
pub struct Table {
    /// Tells this table's handles from those of the others.
    pub number: u8,
    /// The settings, in the order of their handles.
    pub declarations: &'static [Declaration],
    /// Names that old configs set, and that have no effect here.
    pub ignored: &'static [&'static str],
}

/// Tidies a value before it is checked.
pub type Correction = fn(&[u8]) -> Vec<u8>;

/// The fixed facts about a setting.
#[derive(Debug)]
pub struct Declaration {
    /// The name, in its usual case.
    pub name: &'static str,
    /// The type and its allowed values.
    pub kind: Kind,
    /// The allowed values in words, to follow "must be".
    pub allowed: &'static str,
    /// The default, as console text.
    pub default: &'static str,
    /// The flags that it starts with.
    pub flags: Flags,
    /// The name of the run-time check that a value must pass, unless it is empty.
    pub check: Option<&'static str>,
    /// The owner's correcting function.
    pub correct: Option<Correction>,
    /// A short title.
    pub label: &'static str,
    /// An explanation.
    pub help: &'static str,
    /// Which control suits it.
    pub ui: &'static str,
}

/// A setting's type.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// On unless it is zero.
    Bool,
    /// A whole number.
    Int {
        /// The least value.
        min: i32,
        /// The greatest value.
        max: i32,
    },
    /// A number.
    Float {
        /// The least value.
        min: f32,
        /// The greatest value.
        max: f32,
    },
    /// Any bytes.
    Text,
    /// One of a list.
    Choice(&'static [Variant]),
}

/// One of a setting's choices.
#[derive(Debug)]
pub struct Variant {
    /// Its name, which is accepted in place of the value.
    pub name: &'static str,
    /// Its console text.
    pub value: &'static str,
}

/// What becomes of a value.
pub(crate) enum Verdict {
    Keep,
    /// The same value, in the spelling that the game and clients can read.
    Respell(&'static str),
    /// The nearest allowed value.
    Correct(String),
    Refuse,
}

impl Kind {
    pub(crate) fn judge(self, text: &[u8]) -> Verdict {
        match self {
            Self::Text => Verdict::Keep,
            Self::Choice(variants) => judge_choice(variants, text),
            Self::Bool if is_numeric(text) => Verdict::Keep,
            Self::Bool => match text.trim_ascii().to_ascii_lowercase().as_slice() {
                b"true" | b"yes" | b"on" => Verdict::Correct("1".into()),
                b"false" | b"no" | b"off" => Verdict::Correct("0".into()),
                _ => Verdict::Refuse,
            },
            _ if !is_numeric(text) => Verdict::Refuse,
            Self::Int { min, max } => {
                // `atoi` would wrap a huge number round, perhaps into the range.
                let wide = atof(text);
                let number = if wide.abs() > i32::MAX.into() { wide as i32 } else { atoi(text) };
                judge_number(atoi(text), number.clamp(min, max))
            }
            Self::Float { min, max } => {
                let number = atof(text) as f32;
                judge_number(number, number.clamp(min, max))
            }
        }
    }
}

fn judge_number<T: PartialEq + ToString>(given: T, allowed: T) -> Verdict {
    if given == allowed { Verdict::Keep } else { Verdict::Correct(allowed.to_string()) }
}

fn judge_choice(variants: &'static [Variant], text: &[u8]) -> Verdict {
    let spells = |word: &str| word.as_bytes().eq_ignore_ascii_case(text.trim_ascii());
    let counts = |value: &str| is_numeric(text) && value.parse() == Ok(atoi(text));
    let found = (variants.iter().find(|it| spells(it.value)))
        .or_else(|| variants.iter().find(|it| spells(it.name) || counts(it.value)));
    found.map_or(Verdict::Refuse, |variant| Verdict::Respell(variant.value))
}

/// Whether `text` is blank or starts with a number.
fn is_numeric(text: &[u8]) -> bool {
    match text.trim_ascii() {
        [] => true,
        [b'+' | b'-', b'.', first, ..] | [b'+' | b'-' | b'.', first, ..] | [first, ..] => {
            first.is_ascii_digit()
        }
    }
}

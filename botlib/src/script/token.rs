//! Tokens, and the store of text that they point into.

use std::ops::Index;

use super::Problem;

/// The game's token struct holds 1,024 bytes, with two quotes and a NUL.
const MAX_TOKEN_LENGTH: usize = 1021;
/// A script with all that it includes, and its strings once more. OpenArena's need up to 40 KiB.
const MAX_TEXT: usize = 4 << 20;

/// Longest first. The game knows each by its place here, counted from 1.
pub const PUNCTUATION: [&str; 52] = [
    ">>=", "<<=", "...", "##", "&&", "||", ">=", "<=", "==", "!=", "*=", "/=", "%=", "+=", "-=",
    "++", "--", "&=", "|=", "^=", ">>", "<<", "->", "::", ".*", "*", "/", "%", "+", "-", "=", "&",
    "|", "^", "~", "!", ">", "<", ".", ",", ";", ":", "?", "(", ")", "{", "}", "[", "]", "\\", "#",
    "$",
];

/// A stretch of a [`Text`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The stretch that one token covers.
    pub fn of_token(start: usize, end: usize) -> Result<Self, Problem> {
        if end - start > MAX_TOKEN_LENGTH {
            return Err(format!("a token is longer than {MAX_TOKEN_LENGTH} bytes"));
        }
        Ok(Self { start: start as u32, end: end as u32 })
    }
}

/// Every file of one script, and the tokens that had to be spelled anew.
#[derive(Debug, Default)]
pub struct Text(Vec<u8>);

impl Text {
    pub fn add_file(&mut self, bytes: &[u8]) -> Result<Span, Problem> {
        let start = self.0.len();
        if bytes.len() > MAX_TEXT - start {
            return Err(format!("the script has more than {} MiB of text", MAX_TEXT >> 20));
        }
        self.0.extend_from_slice(bytes);
        Ok(Span { start: start as u32, end: self.0.len() as u32 })
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn add_token(&mut self, bytes: &[u8]) -> Result<Span, Problem> {
        let span = self.add_file(bytes)?;
        Span::of_token(span.start as usize, span.end as usize)
    }

    pub fn join(&mut self, first: Span, second: Span) -> Result<Span, Problem> {
        self.add_token(&[&self[first], &self[second]].concat())
    }
}

impl Index<Span> for Text {
    type Output = [u8];

    fn index(&self, span: Span) -> &[u8] {
        &self.0[span.start as usize..span.end as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// A string's text is without its quotes, and a calculated number has none.
    pub text: Span,
    pub gap: Gap,
    /// How many macros, one inside another, produced it.
    pub depth: u8,
    /// An index into the script's paths.
    pub file: u16,
    pub line: u32,
}

impl Token {
    pub fn new(kind: Kind, text: Span) -> Self {
        Self { kind, text, gap: Gap::None, depth: 0, file: 0, line: 0 }
    }

    /// Whether it is this name or punctuation mark.
    pub fn is(&self, text: &Text, word: &str) -> bool {
        matches!(self.kind, Kind::Name | Kind::Punctuation) && text[self.text] == *word.as_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    String,
    /// Text in single quotes.
    Literal,
    Number(Number),
    Name,
    Punctuation,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Blanks,
    LineBreak,
    /// More than a backslash can bridge.
    LineBreaks,
}

bitflags::bitflags! {
    /// How a number was written, in the bits that the game knows.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Notation: u16 {
        const DECIMAL = 0x8;
        const HEXADECIMAL = 0x100;
        const OCTAL = 0x200;
        const BINARY = 0x400;
        const FLOAT = 0x800;
        const INTEGER = 0x1000;
        const LONG = 0x2000;
        const UNSIGNED = 0x4000;
    }
}

/// A number as both types. A minus sign is a token of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub int: i64,
    pub float: f32,
    pub notation: Notation,
}

impl Number {
    pub fn from_int(int: u64, notation: Notation) -> Self {
        Self { int: int as i64, float: int as f32, notation: notation | Notation::INTEGER }
    }

    pub fn from_float(float: f32, notation: Notation) -> Self {
        Self { int: float as i64, float, notation: notation | Notation::FLOAT }
    }

    pub fn is_integer(self) -> bool {
        self.notation.contains(Notation::INTEGER)
    }
}

//! A cursor over a script's tokens, with the small parsers that every kind of bot file uses.

use std::fmt;

use q3_base::Vec3;
use q3_base::text::Escaped;

use super::token::{Kind, Number};
use super::{Result, Script, ScriptError};

/// A token, as a parser sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'a> {
    Name(&'a [u8]),
    String(&'a [u8]),
    Number(Number),
    /// Punctuation, or text in single quotes, which no bot file has a use for.
    Mark(&'a [u8]),
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Word::Name(text) | Word::Mark(text) => Escaped(text).fmt(f),
            Word::String(text) => write!(f, "\"{}\"", Escaped(text)),
            Word::Number(number) => number.float.fmt(f),
        }
    }
}

pub struct Reader<'a> {
    script: &'a Script,
    /// How many tokens have been read.
    position: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(script: &'a Script) -> Self {
        Self { script, position: 0 }
    }

    /// Whether another definition follows. As in ioquake3, a precompiler error between two
    /// definitions is logged and ends the file, and those before it stand.
    pub fn has_more(&self) -> bool {
        let more = self.position < self.script.tokens.len();
        if let (false, Some(mistake)) = (more, &self.script.mistake) {
            tracing::error!("{mistake}");
        }
        more
    }

    pub fn next(&mut self) -> Result<Word<'a>> {
        let Some(token) = self.script.tokens.get(self.position) else {
            let mistake = self.script.mistake.clone();
            return Err(mistake.unwrap_or_else(|| self.error("the file ends too soon")));
        };
        self.position += 1;
        let text = &self.script.text[token.text];
        Ok(match token.kind {
            Kind::Name => Word::Name(text),
            Kind::String => Word::String(text),
            Kind::Number(number) => Word::Number(number),
            Kind::Punctuation | Kind::Literal => Word::Mark(text),
        })
    }

    /// An error at the token that was read last.
    pub fn error(&self, problem: impl fmt::Display) -> ScriptError {
        let token = self.script.tokens.get(self.position.saturating_sub(1));
        let (file, line) = token.map_or((0, 1), |token| (token.file, token.line));
        ScriptError::at(&self.script.paths[usize::from(file)], line, problem)
    }

    pub fn unexpected(&self, found: Word<'_>, wanted: &str) -> ScriptError {
        self.error(format_args!("expected {wanted}, found {found}"))
    }

    /// Takes the next token if it is this name or mark.
    pub fn eat(&mut self, word: &str) -> bool {
        let token = self.script.tokens.get(self.position);
        let found = token.is_some_and(|token| token.is(&self.script.text, word));
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, word: &str) -> Result {
        if self.eat(word) {
            return Ok(());
        }
        let found = self.next()?;
        Err(self.unexpected(found, word))
    }

    pub fn name(&mut self) -> Result<&'a [u8]> {
        match self.next()? {
            Word::Name(name) => Ok(name),
            other => Err(self.unexpected(other, "a name")),
        }
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        match self.next()? {
            Word::String(text) => Ok(text),
            other => Err(self.unexpected(other, "a string")),
        }
    }

    pub fn number(&mut self) -> Result<Number> {
        match self.next()? {
            Word::Number(number) => Ok(number),
            other => Err(self.unexpected(other, "a number")),
        }
    }

    /// A whole number, with or without a minus sign.
    pub fn int(&mut self) -> Result<i32> {
        let sign = if self.eat("-") { -1 } else { 1 };
        match self.next()? {
            Word::Number(number) if number.is_integer() => {
                Ok((number.int as i32).wrapping_mul(sign))
            }
            other => Err(self.unexpected(other, "a whole number")),
        }
    }

    /// Any number, with or without a minus sign.
    pub fn float(&mut self) -> Result<f32> {
        let negative = self.eat("-");
        let magnitude = self.number()?.float;
        Ok(if negative { 0.0 - magnitude } else { magnitude })
    }

    /// `{x, y, z}`. Components that are left out are zero.
    pub fn vector(&mut self) -> Result<Vec3> {
        let mut vector = Vec3::ZERO;
        self.expect("{")?;
        for axis in 0..3 {
            if self.eat("}") {
                return Ok(vector);
            }
            vector[axis] = self.float()?;
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}").map(|()| vector)
    }

    /// What `entry` makes of each entry between a pair of braces.
    pub fn block<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("{")?;
        let mut entries = Vec::new();
        while !self.eat("}") {
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    /// What `entry` makes of each entry in the rest of the file.
    pub fn all<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.has_more().then(|| entry(self))).collect()
    }

    /// One or more entries with `separator` between them.
    pub fn list<T>(
        &mut self,
        separator: &str,
        mut entry: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut entries = vec![entry(self)?];
        while self.eat(separator) {
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    /// Passes over a pair of braces and all that is in them.
    pub fn skip_block(&mut self) -> Result {
        self.expect("{")?;
        let mut nesting = 1_usize;
        while nesting > 0 {
            match self.next()? {
                Word::Mark(b"{") => nesting += 1,
                Word::Mark(b"}") => nesting -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

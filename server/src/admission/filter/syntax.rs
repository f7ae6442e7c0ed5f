//! Reads and writes filter files.

use q3_base::{BString, ByteSlice, ByteVec};

use super::{Condition, Filters, Operator, Rule};

/// Real files nest three or four deep. The limit keeps recursion off the end of the stack.
const MAX_DEPTH: usize = 64;

/// Longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Operator); 7] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("*", Operator::Matches),
];

/// A mistake in a filter file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    expected: &'static str,
}

impl Filters {
    /// Reads the text of a filter file.
    pub fn parse(text: &[u8]) -> Result<Self, SyntaxError> {
        let mut parser = Parser { text, rest: text };
        let filters = parser.rules(0)?;
        if parser.rest.is_empty() { Ok(filters) } else { Err(parser.expected("a key or drop")) }
    }

    /// Text that this server and Quake3e both read back.
    pub fn to_text(&self) -> BString {
        let mut text = BString::default();
        self.write(0, &mut text);
        text
    }

    fn write(&self, depth: usize, text: &mut BString) {
        let indent = "\t".repeat(depth);
        for rule in &self.0 {
            text.push_str(&indent);
            match rule {
                Rule::Drop { reason } => {
                    text.extend([b"drop \"", reason.as_slice(), b"\"\n"].concat())
                }
                Rule::If { condition: Condition { key, operator, value, quoted }, then } => {
                    let spelling = OPERATORS
                        .iter()
                        .find(|(_, other)| other == operator)
                        .map_or("", |(name, _)| name);
                    let quote: &[u8] = if *quoted { b"\"" } else { b"" };
                    text.extend(
                        [key, &b" "[..], spelling.as_bytes(), b" ", quote, value, quote, b" {\n"]
                            .concat(),
                    );
                    then.write(depth + 1, text);
                    text.push_str(format!("{indent}}}\n"));
                }
            }
        }
    }
}

struct Parser<'a> {
    text: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    /// Reads rules up to a closing brace or the end.
    fn rules(&mut self, depth: usize) -> Result<Filters, SyntaxError> {
        let mut rules = Vec::new();
        loop {
            self.skip_lines();
            if let [] | [b'}', ..] = self.rest {
                return Ok(Filters(rules));
            }
            rules.push(self.rule(depth)?);
        }
    }

    fn rule(&mut self, depth: usize) -> Result<Rule, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(self.expected("at most 64 nested conditions"));
        }
        let key = self.word().ok_or_else(|| self.expected("a key or drop"))?.to_ascii_lowercase();
        if key == b"drop" {
            return Ok(Rule::Drop { reason: self.quoted()?.unwrap_or_default().into() });
        }
        let condition = self.condition(key.into())?;
        let line_end = self.rest;
        self.skip_lines();
        let then = if self.take("{") {
            let rules = self.rules(depth + 1)?;
            self.take("}").then_some(rules).ok_or_else(|| self.expected("a closing brace"))?
        } else {
            self.rest = line_end;
            Filters(vec![self.rule(depth + 1)?])
        };
        Ok(Rule::If { condition, then })
    }

    fn condition(&mut self, key: BString) -> Result<Condition, SyntaxError> {
        let implied = if key == "date" { Operator::Less } else { Operator::Equal };
        let operator = OPERATORS
            .iter()
            .find(|(name, _)| self.take(name))
            .map_or(implied, |&(_, operator)| operator);
        if let Some(value) = self.quoted()? {
            return Ok(Condition { key, operator, value: value.into(), quoted: true });
        }
        // Bare text would compare as the number 0 and so match nearly everyone.
        let is_number = |word: &&[u8]| {
            word.starts_with(b"$") || word.to_str().is_ok_and(|word| word.parse::<i64>().is_ok())
        };
        let needs_text = operator == Operator::Matches || key == "date" || key == "fname";
        match self.word().filter(is_number) {
            Some(value) if !needs_text => {
                Ok(Condition { key, operator, value: value.into(), quoted: false })
            }
            _ => {
                Err(self
                    .expected("a value: text in straight double quotes, a whole number or $cvar"))
            }
        }
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_spaces();
        let length = self
            .rest
            .iter()
            .take_while(|byte| !byte.is_ascii_whitespace() && !b"\"{}=!<>*".contains(byte))
            .count();
        self.rest.split_off(..length).filter(|word| !word.is_empty())
    }

    fn quoted(&mut self) -> Result<Option<&'a [u8]>, SyntaxError> {
        if !self.take("\"") {
            return Ok(None);
        }
        let (text, rest) =
            self.rest.split_once_str("\"").ok_or_else(|| self.expected("a closing quote"))?;
        self.rest = rest;
        Ok(Some(text))
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(symbol.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// Skips spaces and comments, but not the end of the line.
    fn skip_spaces(&mut self) {
        loop {
            self.rest = match self.rest {
                [b' ' | b'\t', rest @ ..] => rest,
                [b'/', b'/', rest @ ..] => {
                    &rest[rest.find_byteset(b"\r\n").unwrap_or(rest.len())..]
                }
                [b'/', b'*', rest @ ..] => {
                    rest.split_once_str("*/").map_or(&[], |(_, after)| after)
                }
                _ => return,
            };
        }
    }

    fn skip_lines(&mut self) {
        while self.take("\n") || self.take("\r") {}
    }

    fn expected(&self, expected: &'static str) -> SyntaxError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        SyntaxError { line: 1 + read.find_iter("\n").count(), expected }
    }
}

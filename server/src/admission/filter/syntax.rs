//! Reads filter files.

use chrono::{NaiveDate, NaiveDateTime};
use q3_base::{BString, ByteSlice};

use super::{Condition, Filters, Operator, Rule};
use crate::admission::DATE_FORMAT;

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
#[error("expected {expected}")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    expected: &'static str,
}

impl Filters {
    /// Reads the text of a filter file.
    pub fn parse(text: &[u8]) -> Result<Self, SyntaxError> {
        let mut parser = Parser { text, rest: text };
        let rules = parser.rules(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("a key or drop"));
        }
        Ok(Self { text: text.into(), rules })
    }
}

/// A date, with or without a time, in the form in which dates compare as text.
pub fn normal_date(text: &[u8]) -> Option<String> {
    let text = text.to_str().ok()?.trim();
    // A short year would parse, and be long past.
    text.split('-').next().filter(|year| year.len() == 4)?;
    if matches!(text.len(), 4 | 7) {
        // A year or a month alone sorts before every moment in it.
        let first_day = format!("{text}{}", &"-01-01"[text.len() - 4..]);
        return first_day.parse::<NaiveDate>().is_ok().then(|| text.into());
    }
    let moment = NaiveDateTime::parse_and_remainder(text, DATE_FORMAT);
    let moment = moment.map(|(moment, _seconds)| moment.format(DATE_FORMAT).to_string());
    moment.or_else(|_| text.parse::<NaiveDate>().map(|day| day.to_string())).ok()
}

struct Parser<'a> {
    text: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    /// Reads rules up to a closing brace or the end.
    fn rules(&mut self, depth: usize) -> Result<Vec<Rule>, SyntaxError> {
        let mut rules = Vec::new();
        loop {
            self.skip_lines();
            if let [] | [b'}', ..] = self.rest {
                return Ok(rules);
            }
            rules.push(self.rule(depth)?);
        }
    }

    fn rule(&mut self, depth: usize) -> Result<Rule, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(self.expected("at most 64 nested conditions"));
        }
        self.skip_spaces();
        if self.rest.starts_with(b"/*") {
            return Err(self.expected("*/ to end this comment"));
        }
        let start = self.position();
        let key = self.word().ok_or_else(|| self.expected("a key or drop"))?.to_ascii_lowercase();
        if key == b"drop" {
            return self.reason().map(|reason| Rule::Drop { reason: reason.into() });
        }
        let condition = self.condition(key.into())?;
        let line_end = self.rest;
        self.skip_lines();
        let then = if self.take("{") {
            let rules = self.rules(depth + 1)?;
            self.take("}").then_some(rules).ok_or_else(|| self.expected("a closing brace"))?
        } else {
            self.rest = line_end;
            vec![self.rule(depth + 1)?]
        };
        Ok(Rule::If { condition, then, span: start..self.position() })
    }

    /// Reads what follows a `drop` on its line.
    fn reason(&mut self) -> Result<&'a [u8], SyntaxError> {
        let reason = self.quoted()?;
        match (reason, self.rest) {
            (Some(reason), _) => Ok(reason),
            (None, [] | [b'\n' | b'\r' | b'}', ..]) => Ok(b""),
            _ => Err(self.expected("a reason in straight double quotes")),
        }
    }

    fn condition(&mut self, key: BString) -> Result<Condition, SyntaxError> {
        let implied = if key == "date" { Operator::Less } else { Operator::Equal };
        let operator = OPERATORS
            .iter()
            .find(|(name, _)| self.take(name))
            .map_or(implied, |&(_, operator)| operator);
        if let Some(value) = self.quoted()? {
            let is_date =
                key == "date" && operator != Operator::Matches && !value.starts_with(b"$");
            let value =
                if is_date { normal_date(value).map(BString::from) } else { Some(value.into()) };
            let value =
                value.ok_or_else(|| self.expected("a date as YYYY-MM-DD or YYYY-MM-DD HH:MM"))?;
            return Ok(Condition { key, operator, value, quoted: true });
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
            .take_while(|byte| byte.is_ascii_graphic() && !b"\"{}=!<>*#".contains(byte))
            .count();
        self.rest.split_off(..length).filter(|word| !word.is_empty())
    }

    fn quoted(&mut self) -> Result<Option<&'a [u8]>, SyntaxError> {
        if !self.take("\"") {
            return Ok(None);
        }
        let closed = self.rest.split_once_str("\"").filter(|(text, _)| !text.contains(&b'\n'));
        let (text, rest) = closed.ok_or_else(|| self.expected("a closing quote"))?;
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
                [b'/', b'*', rest @ ..] if let Some((_, after)) = rest.split_once_str("*/") => {
                    after
                }
                _ => return,
            };
        }
    }

    fn skip_lines(&mut self) {
        while self.take("\n") || self.take("\r") {}
    }

    fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn expected(&self, expected: &'static str) -> SyntaxError {
        // A non-breaking space or a curly quote looks right to whoever reads the message.
        let is_odd = self.rest.first().is_some_and(|byte| !byte.is_ascii());
        let expected = if is_odd {
            "plain spaces and straight quotes; other characters need quotes around them"
        } else {
            expected
        };
        SyntaxError { line: 1 + self.text[..self.position()].find_iter("\n").count(), expected }
    }
}

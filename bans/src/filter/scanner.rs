//! The words, quotes and comments of a filter file.

use q3_base::ByteSlice;

/// Besides the space and the tab: what editors and web pages leave in text, and a stray `;`.
const BLANKS: [&str; 6] = [" ", "\t", ";", "\u{a0}", "\u{200b}", "\u{feff}"];
/// A word processor's double quotes. Any of them, or a straight one, ends what one has begun.
const CURLY_QUOTES: [&str; 3] = ["\u{201c}", "\u{201d}", "\u{201e}"];

/// A position in the text.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a [u8],
    pub rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text }
    }

    pub fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// How many blanks come before this position, if nothing else does in its line.
    pub fn indent(&self) -> Option<usize> {
        let mut before = self.text[..self.position()].iter().rev();
        let blanks = before.clone().take_while(|byte| b" \t".contains(byte)).count();
        matches!(before.nth(blanks), None | Some(b'\n')).then_some(blanks)
    }

    pub fn is_at_line_end(&mut self) -> bool {
        self.skip_spaces();
        matches!(self.rest, [] | [b'\n' | b'\r', ..])
    }

    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_spaces();
        let is_part = |byte: &&u8| byte.is_ascii_graphic() && !b"\"{}=!<>*#;".contains(byte);
        let length = self.rest.iter().take_while(is_part).count();
        self.rest.split_off(..length).filter(|word| !word.is_empty())
    }

    /// Takes text in quotes. Gives `None` if no quote opens here, and `Some(None)` if none closes.
    pub fn quoted(&mut self) -> Option<Option<&'a [u8]>> {
        let is_curly = CURLY_QUOTES.iter().any(|quote| self.take(quote));
        if !is_curly && !self.take("\"") {
            return None;
        }
        let closers = CURLY_QUOTES.iter().filter(|_| is_curly).chain(&["\""]);
        let mut places = (0..self.rest.len()).take_while(|&at| self.rest[at] != b'\n');
        let end = places.find_map(|at| {
            Some((at, closers.clone().find(|it| self.rest[at..].starts_with(it.as_bytes()))?))
        });
        Some(end.map(|(at, closer)| {
            let text = &self.rest[..at];
            self.rest = &self.rest[at + closer.len()..];
            text
        }))
    }

    pub fn take(&mut self, symbol: &str) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(symbol.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// Skips spaces and comments, but not the end of the line.
    pub fn skip_spaces(&mut self) {
        loop {
            let blank = BLANKS.iter().find_map(|it| self.rest.strip_prefix(it.as_bytes()));
            self.rest = match self.rest {
                _ if let Some(rest) = blank => rest,
                [b'/', b'/', rest @ ..] | [b'#', rest @ ..] => {
                    &rest[rest.find_byteset(b"\r\n").unwrap_or(rest.len())..]
                }
                [b'/', b'*', rest @ ..] if let Some((_, after)) = rest.split_once_str("*/") => {
                    after
                }
                _ => return,
            };
        }
    }

    pub fn skip_lines(&mut self) {
        while self.take("\n") || self.take("\r") {}
    }

    /// Skips the rest of a line, with any block that opens on it or at the start of the next. It
    /// stops before a brace that closes an outer block.
    pub fn skip_statement(&mut self) {
        let (mut depth, mut first_line_end) = (0_usize, None);
        loop {
            if self.is_at_line_end() {
                let line_end = *first_line_end.get_or_insert(*self);
                let here = *self;
                self.skip_lines();
                if self.rest.is_empty() && depth > 0 {
                    // The block never closes, so where it was meant to end cannot be known.
                    *self = line_end;
                    return;
                } else if depth == 0 && !self.rest.starts_with(b"{") {
                    *self = here;
                    return;
                }
            } else if self.rest.starts_with(b"}") && depth == 0 {
                return;
            } else if self.take("{") {
                depth += 1;
            } else if self.take("}") {
                depth -= 1;
            } else if self.quoted().is_none() && self.word().is_none() {
                self.rest = &self.rest[1..];
            }
        }
    }
}

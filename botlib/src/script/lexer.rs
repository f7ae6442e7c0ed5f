//! Cuts one file into tokens.

use q3_base::ByteSlice;
use q3_base::text::{Escaped, until_nul};

use super::Problem;
use super::token::{Gap, Kind, Notation, Number, PUNCTUATION, Span, Text, Token};

/// A place in one file.
#[derive(Clone, Copy, Debug)]
pub struct Lexer {
    rest: Span,
    pub line: u32,
}

impl Lexer {
    pub fn new(file: Span) -> Self {
        Self { rest: file, line: 1 }
    }

    pub fn next(&mut self, text: &mut Text) -> Result<Option<Token>, Problem> {
        let gap = self.skip_blanks(text);
        let rest = &text[self.rest];
        let (kind, length) = match *rest {
            [] => return Ok(None),
            [quote @ (b'"' | b'\''), ..] => {
                return Ok(Some(Token { gap, ..self.quoted(text, quote)? }));
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return self.number(rest, gap).map(Some),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                (Kind::Name, run(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_'))
            }
            _ => (Kind::Punctuation, punctuation(rest)?),
        };
        Ok(Some(Token { gap, ..Token::new(kind, self.take(length)?) }))
    }

    fn take(&mut self, length: usize) -> Result<Span, Problem> {
        let start = self.rest.start as usize;
        self.rest.start += length as u32;
        Span::of_token(start, start + length)
    }

    /// Comments are blank, and so are bytes above 127, since C's `char` is signed.
    fn skip_blanks(&mut self, text: &Text) -> Gap {
        let (start, first_line) = (self.rest.start, self.line);
        let mut rest = &text[self.rest];
        loop {
            let length = match rest {
                [b'\n', ..] => {
                    self.line += 1;
                    1
                }
                [..=b' ' | 128.., ..] => 1,
                [b'/', b'/', ..] => rest.find_byte(b'\n').unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => {
                    let length = comment.find("*/").map_or(rest.len(), |end| end + 4);
                    self.line +=
                        rest[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
                    length
                }
                _ => break,
            };
            rest = &rest[length..];
        }
        self.rest.start = self.rest.end - rest.len() as u32;
        match self.line - first_line {
            0 if self.rest.start == start => Gap::None,
            0 => Gap::Blanks,
            1 => Gap::LineBreak,
            _ => Gap::LineBreaks,
        }
    }

    fn number(&mut self, rest: &[u8], gap: Gap) -> Result<Token, Problem> {
        let (mut number, length) = match rest {
            [b'0', b'x' | b'X', digits @ ..] => prefixed(digits, 16, Notation::HEXADECIMAL),
            [b'0', b'b' | b'B', digits @ ..] => prefixed(digits, 2, Notation::BINARY),
            _ => unprefixed(rest),
        };
        let text = self.take(length)?;
        for letter in &rest[length..] {
            let suffix = match letter {
                b'l' | b'L' => Notation::LONG,
                b'u' | b'U' if number.is_integer() => Notation::UNSIGNED,
                _ => break,
            };
            if number.notation.contains(suffix) {
                break;
            }
            number.notation |= suffix;
            self.rest.start += 1;
        }
        Ok(Token { gap, ..Token::new(Kind::Number(number), text) })
    }

    /// Reads quoted text, and any more in the same quotes that follows it.
    fn quoted(&mut self, text: &mut Text, quote: u8) -> Result<Token, Problem> {
        let mut contents = Vec::new();
        loop {
            self.rest.start += unescape(&text[self.rest], &mut contents)? as u32;
            let mut ahead = *self;
            ahead.skip_blanks(text);
            if text[ahead.rest].first() != Some(&quote) {
                break;
            }
            *self = ahead;
        }
        let kind = if quote == b'"' { Kind::String } else { Kind::Literal };
        Ok(Token::new(kind, text.add_token(until_nul(&contents))?))
    }
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len())
}

fn punctuation(text: &[u8]) -> Result<usize, Problem> {
    // These are the commonest marks, and no longer mark starts with one, so skip the search.
    if b"(),;{}[]$".contains(&text[0]) {
        return Ok(1);
    }
    (PUNCTUATION.iter().map(|mark| mark.as_bytes()))
        .find(|mark| mark[0] == text[0] && text.starts_with(mark))
        .map(<[u8]>::len)
        .ok_or_else(|| format!("no token begins with {}", Escaped(&text[..1])))
}

fn digit_values(text: &[u8], radix: u32) -> impl Iterator<Item = u64> + Clone {
    text.iter().map_while(move |&byte| char::from(byte).to_digit(radix).map(u64::from))
}

fn integer(digits: &[u8], radix: u32, notation: Notation) -> Number {
    let append = |value: u64, digit| value.wrapping_mul(radix.into()).wrapping_add(digit);
    Number::from_int(digit_values(digits, radix).fold(0, append), notation)
}

fn prefixed(digits: &[u8], radix: u32, notation: Notation) -> (Number, usize) {
    (integer(digits, radix, notation), 2 + digit_values(digits, radix).count())
}

fn unprefixed(text: &[u8]) -> (Number, usize) {
    let digits = &text[..run(text, |byte| byte.is_ascii_digit() || byte == b'.')];
    let octal = digits[0] == b'0' && digits.iter().all(|&digit| digit < b'8');
    let (radix, notation) = if octal { (8, Notation::OCTAL) } else { (10, Notation::DECIMAL) };
    let number = match digits.split_once_str(".") {
        None => integer(digits, radix, notation),
        Some((whole, rest)) => {
            // ioquake3 takes whatever follows the point for a digit, even a second point or the
            // NUL. One of OpenArena's characters has `0..30`.
            let fraction = match rest {
                [] => b"\0",
                [_, more @ ..] => &rest[..=run(more, |byte| byte != b'.')],
            };
            Number::from_float(crate::decimal::sum(whole, fraction), notation)
        }
    };
    (number, digits.len())
}

/// Appends what stands between the quote that begins `text` and its partner. Gives the length read.
fn unescape(text: &[u8], contents: &mut Vec<u8>) -> Result<usize, Problem> {
    let (quote, mut rest) = (text[0], &text[1..]);
    loop {
        let (plain, special) =
            rest.split_at(run(rest, |byte| ![quote, b'\\', b'\n'].contains(&byte)));
        contents.extend_from_slice(plain);
        match special {
            [b'\\', escaped @ ..] => {
                let (byte, length) = escape(escaped);
                contents.push(byte);
                rest = &escaped[length..];
            }
            [] | [b'\n', ..] => return Err("the closing quote is missing".into()),
            [_, after @ ..] => return Ok(text.len() - after.len()),
        }
    }
}

/// The byte that a backslash before `text` stands for, and how much of `text` says so.
///
/// Numbers are decimal, not octal. An unknown escape is a NUL, which ends the string's text.
fn escape(text: &[u8]) -> (u8, usize) {
    let numeric = |digits, accepted_radix, radix: u64| {
        let digits = digit_values(digits, accepted_radix);
        (
            digits.clone().fold(0, |value, digit| (value * radix + digit).min(255)) as u8,
            digits.count(),
        )
    };
    let byte = match *text {
        [b'n', ..] => b'\n',
        [b'r', ..] => b'\r',
        [b't', ..] => b'\t',
        [b'a', ..] => 0x07,
        [b'b', ..] => 0x08,
        [b'v', ..] => 0x0b,
        [b'f', ..] => 0x0c,
        [itself @ (b'\\' | b'\'' | b'"' | b'?'), ..] => itself,
        [b'x', ref digits @ ..] => {
            // ioquake3 takes every letter for a hexadecimal digit, not only `a` to `f`.
            let (byte, length) = numeric(digits, 36, 16);
            return (byte, length + 1);
        }
        _ => return numeric(text, 10, 10),
    };
    (byte, 1)
}

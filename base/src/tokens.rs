//! The tokens of a map's entity text.
//!
//! Unlike a command line, the text has many lines, and quotes and comments only count at the start
//! of a token.

use bstr::ByteSlice;

use crate::words::{is_blank, take_quoted};

/// An iterator over the tokens of entity text.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// The text that has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            self.rest = match self.rest {
                [] | [0, ..] => return None,
                [b'/', b'/', comment @ ..] => comment.split_once_str("\n")?.1,
                [b'/', b'*', comment @ ..] => comment.split_once_str("*/")?.1,
                [b'"', inside @ ..] => {
                    self.rest = inside;
                    return Some(take_quoted(&mut self.rest));
                }
                [byte, after @ ..] if is_blank(*byte) => after,
                text => {
                    let length = text.iter().take_while(|&&byte| !is_blank(byte)).count();
                    self.rest = &text[length..];
                    return Some(&text[..length]);
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_entity_text() {
        let tokens: Vec<_> = Tokens::new(b"{ // c\n\"k\" \"\" /* c */ a//b }\0junk").collect();
        assert_eq!(tokens, [&b"{"[..], b"k", b"", b"a//b", b"}"]);
    }
}

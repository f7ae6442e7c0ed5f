//! Things that people type in configs, and that do not mean what they seem to.

use std::fmt;

use q3_base::ByteSlice;

use super::syntax::bare_words;

/// A likely mistake in a command. The command runs all the same, as it would in ioquake3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// `#` is used to start a comment.
    HashComment,
    /// Typographic quotes are used to group words.
    CurlyQuotes,
    /// A non-breaking space is outside quotes.
    NonBreakingSpace,
    /// Other bytes above 127 are outside quotes.
    UnquotedLetters,
    /// A `/*` comment runs to the end of the text.
    OpenComment,
}

impl Hint {
    /// The likely mistakes in one command.
    pub fn find(line: &[u8]) -> Vec<Self> {
        if line.trim_ascii_start().starts_with(b"#") {
            return vec![Self::HashComment];
        }
        let mut hints = Vec::new();
        for (start, word) in bare_words(line) {
            if let Some(hint) =
                Self::for_word(&line[..start], word).filter(|it| !hints.contains(it))
            {
                hints.push(hint);
            }
        }
        // Only a comment lets a command span lines, and a closed one leaves its star.
        if line.contains(&b'\n') && !line.ends_with(b"*") {
            hints.push(Self::OpenComment);
        }
        hints
    }

    fn for_word(before: &[u8], word: &[u8]) -> Option<Self> {
        // After a bare word, `#name` is more likely a chat channel or a colour.
        let stands_apart = || matches!(before.trim_ascii_end(), [] | [.., b'"']);
        if word == b"#" || word.starts_with(b"#") && stands_apart() {
            return Some(Self::HashComment);
        }
        let odd = &word[word.find_non_ascii_byte()?..];
        // Each in UTF-8, then in Windows-1252.
        match odd {
            [0xe2, 0x80, 0x98..=0x9f, ..] | [0x84 | 0x91..=0x94, ..] => Some(Self::CurlyQuotes),
            [0xc2, 0xa0, ..] | [0xa0, ..] => Some(Self::NonBreakingSpace),
            _ => (!word.contains_str("://")).then_some(Self::UnquotedLetters),
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenComment => {
                "this /* comment hides all that follows: it lacks */ or holds a lone quote"
            }
            Self::HashComment => "# does not start a comment, so what follows counts; use //",
            Self::CurlyQuotes => "curly quotes are dropped and do not group words; use \"",
            Self::NonBreakingSpace => "a non-breaking space was read as a plain one",
            Self::UnquotedLetters => {
                "characters outside ASCII are dropped unless they are in quotes"
            }
        })
    }
}

//! Things that people type in configs, and that could mean more than one thing.

use std::fmt;

use q3_base::{ByteSlice, Words};

use super::tidy::{is_set_command, is_speech};
use crate::variable::names_a_password;

/// A likely mistake in a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// A password is followed by a word that starts with `#`.
    HashInPassword,
    /// A value starts with a single quote.
    SingleQuotes,
    /// A double quote is not closed, and so takes in more than a value.
    OpenQuote,
    /// A `/*` comment runs to the end of the text.
    OpenComment,
    /// A line starts with `;`, as comments do in other kinds of file. It is skipped.
    LeadingSemicolon,
}

impl Hint {
    /// The likely mistakes in one command.
    pub(super) fn find(words: &Words) -> Vec<Self> {
        let (line, is_set) = (words.line(), is_set_command(words.get(0)));
        let (name, value) = (words.get(is_set.into()), words.arguments().get(is_set.into()..));
        let value = value.unwrap_or_default();
        let is_bare = |word: &[u8]| !line.contains_str([b"\"", word].concat());
        let is_single_quoted = value.first().is_some_and(|first| {
            first.starts_with(b"'") && is_bare(first) || first.starts_with("\u{2018}".as_bytes())
        });
        let has_hash = value.iter().skip(1).any(|word| word.starts_with(b"#"));
        let takes_in_more = |rest: &[u8]| {
            rest.ends_with(b" ") || [";", " //", " # "].iter().any(|part| rest.contains_str(part))
        };
        let is_open = |last: &[u8]| line.ends_with(&[b"\"", last].concat()) && takes_in_more(last);
        [
            (Self::HashInPassword, has_hash && names_a_password(name)),
            (Self::SingleQuotes, is_single_quoted && !is_speech(name) && !words.is("echo")),
            (Self::OpenQuote, value.last().is_some_and(|last| is_open(last))),
            // Only a comment lets a command span lines, and a closed one leaves its star.
            (Self::OpenComment, line.contains(&b'\n') && !line.ends_with(b"*")),
        ]
        .into_iter()
        .filter_map(|(hint, applies)| applies.then_some(hint))
        .collect()
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::HashInPassword => {
                "the word after # is part of this password; for a comment, put a space after the #"
            }
            Self::SingleQuotes => {
                "single quotes do not group words and are part of the value; use \""
            }
            Self::OpenQuote => {
                "a quote is not closed, so the rest of the line is part of the value"
            }
            Self::OpenComment => {
                "this /* comment hides all that follows: it lacks */ or holds a lone quote"
            }
            Self::LeadingSemicolon => {
                "this line starts with ; and was skipped; comments start with // or #"
            }
        })
    }
}

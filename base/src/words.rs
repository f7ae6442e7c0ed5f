//! One command line, split into words.
//!
//! Blanks separate words, double quotes group them (there is no escape), and `//` and `/* */` are
//! comments even inside a word. Bytes above 127 are blanks outside quotes, because every Quake III
//! engine compares them as signed; mods are written against that.

use bstr::{BStr, BString, ByteSlice};

/// Words after this many are ignored.
const MAX_WORDS: usize = 1024;

/// The words of a command, and the line that they came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words {
    line: BString,
    words: Vec<BString>,
}

impl Words {
    /// Splits `line`, which ends at its first NUL.
    pub fn parse(line: impl AsRef<[u8]>) -> Self {
        let line = crate::text::until_nul(line.as_ref());
        let mut rest = line;
        let words = std::iter::from_fn(|| next_word(&mut rest).map(BString::from));
        Self { words: words.take(MAX_WORDS).collect(), line: line.into() }
    }

    /// A command whose words are already known, such as one from the process arguments.
    pub fn from_words(words: impl IntoIterator<Item = impl Into<BString>>) -> Self {
        let words: Vec<BString> = words.into_iter().map(Into::into).collect();
        Self { line: bstr::join(" ", &words).into(), words }
    }

    /// The text before it was split.
    pub fn line(&self) -> &BStr {
        self.line.as_bstr()
    }

    /// How many words there are, the command's name included.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether the line held only blanks and comments.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Word `index`, or the empty string past the end.
    pub fn get(&self, index: usize) -> &BStr {
        self.words.get(index).map_or(BStr::new(""), |word| word.as_bstr())
    }

    /// Word `index`, read as C's `atoi` does.
    pub fn int(&self, index: usize) -> i32 {
        crate::number::atoi(self.get(index))
    }

    /// Whether the first word is `name`, in any case.
    pub fn is(&self, name: &str) -> bool {
        self.get(0).eq_ignore_ascii_case(name.as_bytes())
    }

    /// The words after the command's name.
    pub fn arguments(&self) -> &[BString] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The words after the command's name, for editing.
    pub fn arguments_mut(&mut self) -> &mut [BString] {
        self.words.get_mut(1..).unwrap_or_default()
    }

    /// The words from `index` on, joined by single spaces.
    pub fn join_from(&self, index: usize) -> BString {
        bstr::join(" ", self.words.get(index..).unwrap_or_default()).into()
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte <= b' ' || !byte.is_ascii()
}

/// Takes a quoted word whose opening quote has been read. A missing closing quote is forgiven.
pub(crate) fn take_quoted<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let word;
    (word, *rest) = rest.split_once_str("\"").unwrap_or((rest, b""));
    word
}

fn next_word<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    loop {
        match *rest {
            [] | [b'/', b'/', ..] => return None,
            // The opening star can also close the comment: `/*/` is a whole one.
            [b'/', b'*', ..] => *rest = rest.split_once_str("*/")?.1,
            [b'"', inside @ ..] => {
                *rest = inside;
                return Some(take_quoted(rest));
            }
            [byte, after @ ..] if is_blank(*byte) => *rest = after,
            _ => break,
        }
    }
    let ends_word = |at: &usize| match rest[*at..] {
        [b'"', ..] | [b'/', b'/' | b'*', ..] => true,
        _ => is_blank(rest[*at]),
    };
    let word;
    (word, *rest) = rest.split_at((0..rest.len()).find(ends_word).unwrap_or(rest.len()));
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_the_engines_do() {
        let cases: [(&[u8], &[&[u8]]); 6] = [
            (b"a  \"b c\"d", &[b"a", b"b c", b"d"]),
            (b"a//b", &[b"a"]),
            (b"a/*b*/c /*/ d /* e", &[b"a", b"c", b"d"]),
            (b"\"\" \"open", &[b"", b"open"]),
            (b"a\xe9b \"\xe9\"", &[b"a", b"b", b"\xe9"]),
            (b"a\0b", &[b"a"]),
        ];
        for (line, expected) in cases {
            assert_eq!(Words::parse(line).words, expected, "{}", line.as_bstr());
        }
    }
}

//! Where one command ends and the next begins.
//!
//! A command ends at a line end, at `;` outside quotes and comments, or with a `/* */` comment,
//! which can span lines. Quotes pair up even inside a comment. All that is ioquake3's. For what
//! an operator wrote there is one more rule: `://` inside a word belongs to a URL, not to a comment.

use q3_base::{ByteSlice, Words};

/// Whose text it is. Mods are written against ioquake3's rules alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Game,
    Operator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Comment {
    None,
    Line,
    Block,
}

/// The first command of `text`, and how many bytes it takes up with its terminator.
pub fn first_command(text: &[u8], dialect: Dialect) -> (&[u8], usize) {
    let (mut at, mut quoted, mut comment) = (0, false, Comment::None);
    while at < text.len() {
        match (&text[at..], comment) {
            ([b'\n' | b'\r', ..], Comment::None | Comment::Line) => return (&text[..at], at + 1),
            ([b'"', ..], _) => quoted = !quoted,
            _ if quoted => {}
            ([b';', ..], Comment::None) => return (&text[..at], at + 1),
            // The slash is the terminator, so the comment still runs to the command's end.
            ([b'*', b'/', ..], Comment::Block) => return (&text[..=at], at + 2),
            ([b'/', b'/', ..], Comment::None) => comment = Comment::Line,
            ([b'/', b'*', ..], Comment::None) => comment = Comment::Block,
            ([b':', ..], Comment::None) if dialect == Dialect::Operator => {
                at = url_end(text, at).map_or(at, |end| end - 1);
            }
            _ => {}
        }
        at += 1;
    }
    (text, text.len())
}

/// Splits one line that an operator typed. Unlike [`Words::parse`], it keeps a bare URL whole.
pub fn operator_words(line: &[u8]) -> Words {
    if !line.contains_str("://") {
        return Words::parse(line);
    }
    let (mut rewritten, mut copied) = (Vec::new(), 0);
    for (start, word) in bare_words(line).filter(|(_, word)| word.contains_str("://")) {
        rewritten.extend([&line[copied..start], b"\"", word, b"\""].concat());
        copied = start + word.len();
    }
    rewritten.extend(&line[copied..]);
    Words::parse(rewritten)
}

/// The runs of `line` that are outside quotes and comments, split at blanks, each with
/// its position.
pub fn bare_words(line: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            match &line[at..] {
                [] | [b'/', b'/', ..] => return None,
                [b'/', b'*', ..] => at += line[at..].find("*/")? + 2,
                [b'"', rest @ ..] => at += rest.find_byte(b'"')? + 2,
                [0..=b' ', ..] => at += 1,
                _ => break,
            }
        }
        let start = at;
        while !matches!(line[at..], [] | [0..=b' ' | b'"', ..] | [b'/', b'/' | b'*', ..]) {
            at = url_end(line, at).unwrap_or(at + 1);
        }
        Some((start, &line[start..at]))
    })
}

/// Where the URL ends, if `text` has the `://` of one at `at`.
fn url_end(text: &[u8], at: usize) -> Option<usize> {
    let address = text[at..].strip_prefix(b"://")?;
    text[..at].last().filter(|byte| byte.is_ascii_alphanumeric())?;
    let length = address.iter().take_while(|byte| !matches!(byte, 0..=b' ' | b'"' | b';')).count();
    (length > 0).then_some(at + "://".len() + length)
}

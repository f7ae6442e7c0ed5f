//! Where one command ends and the next begins, by ioquake3's rules.
//!
//! A command ends at a line end, at `;` outside quotes and comments, or with a `/* */` comment,
//! which can span lines. Quotes pair up even inside a comment.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Comment {
    None,
    Line,
    Block,
}

/// The first command of `text`, and how many bytes it takes up with its terminator.
pub fn first_command(text: &[u8]) -> (&[u8], usize) {
    let (mut quoted, mut comment) = (false, Comment::None);
    for at in 0..text.len() {
        match (&text[at..], comment) {
            ([b'\n' | b'\r', ..], Comment::None | Comment::Line) => return (&text[..at], at + 1),
            ([b'"', ..], _) => quoted = !quoted,
            _ if quoted => {}
            ([b';', ..], Comment::None) => return (&text[..at], at + 1),
            // The slash is the terminator, so the comment still runs to the command's end.
            ([b'*', b'/', ..], Comment::Block) => return (&text[..=at], at + 2),
            ([b'/', b'/', ..], Comment::None) => comment = Comment::Line,
            ([b'/', b'*', ..], Comment::None) => comment = Comment::Block,
            _ => {}
        }
    }
    (text, text.len())
}

//! The game's text, for the web: decoded, and split by colour.

use q3_base::text::coloured;

/// Bytes as text: UTF-8 if they are that, otherwise Latin-1. Control characters are left out.
pub fn decode(bytes: &[u8]) -> String {
    let latin1 = |_| bytes.iter().copied().map(char::from).collect();
    let mut text = String::from_utf8(bytes.into()).unwrap_or_else(latin1);
    text.retain(|character| !character.is_control());
    text
}

/// A piece of text in one colour.
pub struct Stretch {
    /// One of the game's eight, if a code has chosen it.
    pub colour: Option<u8>,
    /// The text.
    pub text: String,
}

/// Splits `text` at its colour codes. Any letter or digit after `^` is a code.
pub fn stretches(text: &[u8]) -> Vec<Stretch> {
    let bytes: Vec<_> = coloured(text).collect();
    let stretch = |run: &[(Option<u8>, u8)]| {
        let text: Vec<u8> = run.iter().map(|&(_, byte)| byte).collect();
        Stretch { colour: run[0].0.map(|code| (code - b'0') % 8), text: decode(&text) }
    };
    bytes.chunk_by(|left, right| left.0 == right.0).map(stretch).collect()
}

/// The text without its colour codes.
pub fn plain(text: &[u8]) -> String {
    stretches(text).into_iter().map(|stretch| stretch.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_encodings_are_read() {
        assert_eq!(plain(b"^3Ren\xe9\x1b^^"), "Ren\u{e9}^^");
        assert_eq!(plain("^3Ren\u{e9}".as_bytes()), "Ren\u{e9}");
    }
}

//! The game's text, for the web: decoded, split by colour, and escaped.

use std::fmt::{self, Display, Write};

use q3_base::text::coloured;

/// Bytes as text: UTF-8 if they are that, otherwise Latin-1. Control characters are left out.
pub fn decode(bytes: &[u8]) -> String {
    let latin1 = |_| bytes.iter().copied().map(char::from).collect();
    let mut text = String::from_utf8(bytes.into()).unwrap_or_else(latin1);
    text.retain(|character| !character.is_control());
    text
}

/// Each stretch of one colour. Any letter or digit is a code, and stands for one of eight.
fn stretches(text: &[u8]) -> Vec<(Option<u8>, String)> {
    let bytes: Vec<_> = coloured(text).collect();
    let stretch = |run: &[(Option<u8>, u8)]| {
        let text: Vec<u8> = run.iter().map(|&(_, byte)| byte).collect();
        (run[0].0.map(|code| (code - b'0') % 8), decode(&text))
    };
    bytes.chunk_by(|left, right| left.0 == right.0).map(stretch).collect()
}

/// The text without its colour codes.
pub fn plain(text: &[u8]) -> String {
    stretches(text).into_iter().map(|(_, text)| text).collect()
}

/// Displays text so that HTML takes it as text, in an element or in a quoted attribute.
pub struct Html<'a>(pub &'a str);

impl Display for Html<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// Displays the game's text as HTML, in its colours.
pub struct Coloured<'a>(pub &'a [u8]);

impl Display for Coloured<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        stretches(self.0).iter().try_for_each(|(colour, text)| match colour {
            Some(colour) => write!(f, "<span class=\"c{colour}\">{}</span>", Html(text)),
            None => Html(text).fmt(f),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_even_when_split_by_a_colour() {
        let html = Coloured(b"<^1b>&\"^9'").to_string();
        let expected =
            r#"&#60;<span class="c1">b&#62;&#38;&#34;</span><span class="c1">&#39;</span>"#;
        assert_eq!(html, expected);
    }

    #[test]
    fn both_encodings_are_read() {
        assert_eq!(plain(b"^3Ren\xe9\x1b^^"), "Ren\u{e9}^^");
        assert_eq!(plain("^3Ren\u{e9}".as_bytes()), "Ren\u{e9}");
    }
}

//! Small operations on byte strings: colour codes, patterns and safe display.

use std::fmt::{self, Write};

use bstr::{BString, ByteSlice};

/// `text` up to its first NUL, as C sees it.
pub fn until_nul(text: &[u8]) -> &[u8] {
    &text[..text.find_byte(0).unwrap_or(text.len())]
}

/// The first `limit` bytes of `text`, or all of it.
pub fn cut(text: &[u8], limit: usize) -> &[u8] {
    &text[..text.len().min(limit)]
}

/// A fixed C string field holding as much of `text` as fits before its NUL.
pub fn to_c_array<const N: usize>(text: &[u8]) -> [u8; N] {
    let mut array = [0; N];
    let text = cut(text, N - 1);
    array[..text.len()].copy_from_slice(text);
    array
}

/// Whether `text` begins with `prefix`, in any case.
pub fn starts_with_folded(text: &[u8], prefix: &[u8]) -> bool {
    cut(text, prefix.len()).eq_ignore_ascii_case(prefix)
}

/// Whether `text` ends with `suffix`, in any case.
pub fn ends_with_folded(text: &[u8], suffix: &[u8]) -> bool {
    text[text.len().saturating_sub(suffix.len())..].eq_ignore_ascii_case(suffix)
}

/// Each visible byte of `text`, with the colour code (`1` for `^1`) in force there.
pub fn coloured(mut text: &[u8]) -> impl Iterator<Item = (Option<u8>, u8)> {
    let mut colour = None;
    std::iter::from_fn(move || {
        while let [b'^', code, rest @ ..] = text
            && code.is_ascii_alphanumeric()
        {
            (colour, text) = (Some(*code), rest);
        }
        text.split_off_first().map(|&byte| (colour, byte))
    })
}

/// `text` without colour codes or anything outside printable ASCII.
pub fn plain(text: &[u8]) -> BString {
    coloured(text)
        .map(|(_, byte)| byte)
        .filter(|byte| matches!(byte, b' '..=b'~'))
        .collect::<Vec<_>>()
        .into()
}

/// Whether all of `text` matches `pattern` in any case, where `*` is any run, `?` any byte and
/// `[a-c]` one of a set. Takes at most pattern length times text length steps.
pub fn matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        if let [b'*', after @ ..] = pattern {
            (pattern, retry) = (after, Some((after, text)));
            continue;
        }
        let Some((&byte, rest)) = text.split_first() else { return pattern.is_empty() };
        if let Some(after) = match_byte(pattern, byte) {
            (pattern, text) = (after, rest);
        } else if let Some((after_star, [_, skipped @ ..])) = retry {
            (pattern, text, retry) = (after_star, skipped, Some((after_star, skipped)));
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first element accepts `byte`.
fn match_byte(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (first, rest) = pattern.split_first()?;
    if let (b'[', Some((set, after))) = (first, rest.split_once_str("]")) {
        let folded = byte.to_ascii_lowercase();
        let in_range = |range: &[u8]| {
            range[1] == b'-'
                && (range[0].to_ascii_lowercase()..=range[2].to_ascii_lowercase()).contains(&folded)
        };
        let listed = set.iter().any(|member| *member != b'-' && member.eq_ignore_ascii_case(&byte));
        return (listed || set.windows(3).any(in_range)).then_some(after);
    }
    (*first == b'?' || first.eq_ignore_ascii_case(&byte)).then_some(rest)
}

/// Displays untrusted bytes on one line. Control characters, which could steer a terminal or forge
/// a log line, and bytes that are not UTF-8 appear as `\xNN`.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a [u8]);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                if character.is_control() && character != '\t' {
                    write!(f, "\\x{:02x}", u32::from(character))?;
                } else {
                    f.write_char(character)?;
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_come_off() {
        assert_eq!(plain(b"^1R^^2ed\x07^"), "R^ed^");
    }

    #[test]
    fn patterns() {
        assert!(matches(b"maps/*.BSP", b"maps/a.bsp.bsp"));
        assert!(matches(b"q3dm[1-3x]?", b"Q3DM17"));
        assert!(matches(b"*", b""));
        assert!(!matches(b"sv_", b"sv_fps"));
        assert!(!matches(b"*a*a*a*a*a*a*a*b", &[b'a'; 500]));
    }

    #[test]
    fn escapes_what_steers_a_terminal() {
        assert_eq!(Escaped(b"\x1b[2J\n\xff\xc3\xa9").to_string(), "\\x1b[2J\\x0a\\xff\u{e9}");
    }
}

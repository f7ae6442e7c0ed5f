//! Config files as editors save them.
//!
//! A byte order mark is removed, and UTF-16 that has one becomes UTF-8. Other bytes are kept, since
//! players' names and mods use any encoding. Every kind of line end becomes `\n`.

use q3_base::ByteSlice;

/// The text of a config, or `None` if it is not text.
pub fn config(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => rest.into(),
    };
    // Some tools pad a file with NULs. One in the middle would hide the rest.
    let (text, padding) = text.split_at(text.find_byte(0).unwrap_or(text.len()));
    padding.iter().all(|&byte| byte == 0).then(|| text.replace("\r\n", "\n").replace("\r", "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<Vec<u8>> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    let characters = char::decode_utf16(pairs.iter().copied().map(unit));
    Some(characters.collect::<Result<String, _>>().ok()?.into_bytes())
}

//! Config files as editors save them.
//!
//! A byte order mark is removed, and UTF-16 that has one becomes UTF-8. Other bytes are kept, since
//! players' names and mods use any encoding. Every kind of line end becomes `\n`.

use encoding_rs::{Encoding, UTF_8};
use q3_base::ByteSlice;

/// The text of a config, or `None` if it is not text.
pub fn config(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding != UTF_8 => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
            text?.into_owned().into_bytes()
        }
        Some((_, mark)) => bytes[mark..].to_vec(),
        None => bytes.to_vec(),
    };
    // Some tools pad a file with NULs. One in the middle would hide the rest.
    let (text, padding) = text.split_at(text.find_byte(0).unwrap_or(text.len()));
    padding.iter().all(|&byte| byte == 0).then(|| text.replace("\r\n", "\n").replace("\r", "\n"))
}

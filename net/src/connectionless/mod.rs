//! Packets outside any connection: queries, the handshake, rcon and master servers.
//!
//! Each is four 0xFF bytes and a command line. Some have a body after the line.

mod reply;
mod request;

pub use reply::{PlayerRow, Reply};
pub use request::Request;

use crate::{Error, Result};

/// What every connectionless packet starts with.
pub const MARKER: [u8; 4] = [0xff; 4];

/// Whether a datagram is connectionless. Any other belongs to a [`Netchan`](crate::Netchan).
#[inline]
pub fn is_connectionless(datagram: &[u8]) -> bool {
    datagram.starts_with(&MARKER)
}

fn contents(datagram: &[u8]) -> Result<&[u8]> {
    datagram.strip_prefix(&MARKER).ok_or(Error::NotConnectionless)
}

/// The first line of `text`, and the body after it.
fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    match text.iter().position(|&byte| byte == b'\n' || byte == 0) {
        Some(end) => (&text[..end], &text[end + 1..]),
        None => (text, &[]),
    }
}

/// Appends a packet that is made of these parts.
fn write_parts(out: &mut Vec<u8>, parts: &[&[u8]]) {
    out.extend(MARKER);
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

//! The legacy format's scrambling, which was meant to hinder cheating proxies.
//!
//! The start of a message stays plain. Each later byte is XORed with a running key, which starts
//! from the challenge and takes in the text of the reliable command that the message acknowledges.
//! Scrambling twice gives the message back.

use crate::ClientHeader;
use crate::text::wire_bytes;

/// Room for the header of a server message.
const PLAIN_FROM_SERVER: usize = 4;
/// Room for the header of a client message.
const PLAIN_FROM_CLIENT: usize = 12;

pub fn server_message(message: &mut [u8], challenge: i32, sequence: u32, command: &[u8]) {
    apply(message, PLAIN_FROM_SERVER, challenge as u8 ^ sequence as u8, command);
}

pub fn client_message(message: &mut [u8], challenge: i32, header: ClientHeader, command: &[u8]) {
    let key = challenge as u8 ^ header.server_id as u8 ^ header.acknowledged_message as u8;
    apply(message, PLAIN_FROM_CLIENT, key, command);
}

fn apply(message: &mut [u8], plain: usize, mut key: u8, command: &[u8]) {
    let mut text = wire_bytes(command).cycle();
    for (index, byte) in message.iter_mut().enumerate().skip(plain) {
        key ^= text.next().unwrap_or(0) << (index % 2);
        *byte ^= key;
    }
}

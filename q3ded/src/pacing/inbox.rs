//! Players' datagrams that have been read, and wait to be run together.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

/// Far more than a full server's input for a frame, so only a flood fills it.
const MAX_DATAGRAMS: usize = 2048;
const MAX_BYTES: usize = 128 << 10;

struct Held {
    from: SocketAddr,
    arrived: Duration,
    bytes: Range<usize>,
}

/// A queue of datagrams, packed into one buffer.
#[derive(Default)]
pub struct Inbox {
    held: Vec<Held>,
    bytes: Vec<u8>,
}

impl Inbox {
    /// Adds a datagram.
    pub fn hold(&mut self, from: SocketAddr, datagram: &[u8], arrived: Duration) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(datagram);
        self.held.push(Held { from, arrived, bytes: start..self.bytes.len() });
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Whether it should be emptied before it takes more.
    pub fn is_full(&self) -> bool {
        self.held.len() >= MAX_DATAGRAMS || self.bytes.len() >= MAX_BYTES
    }

    /// Empties it in order of arrival. Each address family's socket was read in turn.
    pub fn release(&mut self, mut deliver: impl FnMut(SocketAddr, &[u8], Duration)) {
        self.held.sort_by_key(|held| held.arrived);
        for Held { from, arrived, bytes } in self.held.drain(..) {
            deliver(from, &self.bytes[bytes], arrived);
        }
        self.bytes.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_sockets_are_merged_by_time_and_ties_keep_their_order() {
        let (mut inbox, mut text) = (Inbox::default(), Vec::new());
        for (bytes, millis) in [("a", 1), ("cc", 5), ("d", 5), ("bbb", 3), ("e", 5)] {
            inbox.hold(([127, 0, 0, 1], 1).into(), bytes.as_bytes(), Duration::from_millis(millis));
        }
        inbox.release(|_, bytes, _| text.extend_from_slice(bytes));
        assert_eq!(text, b"abbbccde");
        assert!(inbox.is_empty());
    }
}

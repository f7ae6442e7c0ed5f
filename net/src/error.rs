//! What can be wrong with a datagram, a message or a demo.

use crate::limits::MAX_SENT_MESSAGE;

/// The result of encoding or decoding.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something could not be encoded or decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("the data ends in the middle of a field")]
    Truncated,
    #[error("the message holds a bit pattern that is not in the Huffman code")]
    BadCode,
    #[error("the message needs {bytes} bytes, and the limit is {MAX_SENT_MESSAGE}")]
    Overflow { bytes: usize },
    #[error("{what} is longer than {limit} bytes")]
    TooLong { what: &'static str, limit: u32 },
    #[error("{what} is {value}, which is out of range")]
    OutOfRange { what: &'static str, value: i64 },
    #[error("operation {0} is unknown or out of place")]
    BadOperation(u8),
    #[error("entity {0} is out of order in its snapshot")]
    EntityOrder(i32),
    #[error("the packet is not connectionless")]
    NotConnectionless,
    #[error("the packet's checksum does not match the connection's challenge")]
    BadChecksum,
    #[error("packet {sequence} is late or repeated: {latest} has already arrived")]
    Stale { sequence: u32, latest: u32 },
    #[error("a fragment of message {sequence} was lost or repeated")]
    FragmentGap { sequence: u32 },
    #[error("the packet acknowledges message {0}, which has not been sent")]
    UnsentAcknowledged(u32),
    #[error("{bytes} bytes are already waiting to be sent on this connection")]
    Backlog { bytes: usize },
}

impl Error {
    pub(crate) fn out_of_range(what: &'static str, value: impl TryInto<i64>) -> Self {
        Self::OutOfRange { what, value: value.try_into().unwrap_or(i64::MAX) }
    }

    pub(crate) fn too_long(what: &'static str, limit: usize) -> Self {
        Self::TooLong { what, limit: limit as u32 }
    }
}

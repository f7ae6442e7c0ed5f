//! How a connection goes wrong, and how it ends.

use q3_base::BString;
use q3_net::limits::{COMMAND_WINDOW, MAX_BIG_STRING, MAX_GAMESTATE_CHARS, MAX_STRING};

/// The result of a step of the client.
pub type Result<T> = std::result::Result<T, Error>;

/// Something that the real client would complain of or stop at.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("a datagram was ignored: {0}")]
    BadDatagram(q3_net::Error),
    #[error("snapshot {sequence} is a delta from {age} messages ago, where the client has none")]
    UnusableSnapshot { sequence: u32, age: u8 },
    #[error("a message is not valid: {0}")]
    BadMessage(#[from] q3_net::Error),
    #[error("server command {0} was overwritten before it ran: a client keeps {COMMAND_WINDOW}")]
    CommandOverrun(u32),
    #[error("server command {got} came after {latest}, so those between were lost")]
    CommandGap { latest: u32, got: u32 },
    #[error("{COMMAND_WINDOW} client commands are waiting to be acknowledged")]
    CommandOverflow,
    #[error("a client command is longer than {MAX_STRING} bytes")]
    CommandTooLong,
    #[error("the server acknowledged client command {0}, which has not been sent")]
    UnsentAcknowledged(u32),
    #[error("there is no configstring {0}")]
    BadConfigstring(i32),
    #[error("a configstring sent in pieces is longer than {MAX_BIG_STRING} bytes")]
    BigConfigstring,
    #[error("the configstrings need more than {MAX_GAMESTATE_CHARS} bytes")]
    ConfigstringsFull,
    #[error("the server's time went back from {from} to {to} without a new gamestate")]
    TimeWentBack { from: i32, to: i32 },
    #[error("the download of {name} was to be {announced} bytes, and ended at {received}")]
    DownloadSize { name: BString, announced: u32, received: usize },
    #[error("the userinfo cannot hold the setting: {0}")]
    Userinfo(#[from] q3_base::info::Error),
    #[error("the client is not connected")]
    NotConnected,
}

impl Error {
    /// Whether the connection ends because of it.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::BadDatagram(_) | Self::UnusableSnapshot { .. })
    }
}

/// Why a client is no longer connected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Ending {
    #[error("the server dropped the client: {0}")]
    Dropped(BString),
    #[error("the server refused a download: {0}")]
    DownloadRefused(BString),
    #[error("the server stopped sending")]
    TimedOut,
    #[error("the client left")]
    Left,
    #[error(transparent)]
    Failed(Error),
}

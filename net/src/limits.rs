//! The sizes that real clients and servers have built in. Lengths of text leave out the final NUL.

/// The longest message in bytes, which is the size of a client's receive buffer.
pub const MAX_MESSAGE: usize = 16384;
/// The longest message that is safe to send. A client puts the four-byte sequence number and the
/// reassembled message into one buffer of [`MAX_MESSAGE`] bytes.
pub const MAX_SENT_MESSAGE: usize = MAX_MESSAGE - 4;
/// The payload of every fragment but a message's last. Receivers rely on this exact size.
pub const FRAGMENT_SIZE: usize = 1300;
/// No netchan datagram is longer, so none is fragmented by an Ethernet path.
pub const MAX_DATAGRAM: usize = 1400;

/// The longest reliable command, download error or connectionless line that a peer can store.
pub const MAX_STRING: usize = 1023;
/// The longest command that a server may queue: id's clients misread one of [`MAX_STRING`].
pub const MAX_SERVER_COMMAND: usize = 1022;
/// The longest configstring that a client can store.
pub const MAX_BIG_STRING: usize = 8191;
/// A client's room for all configstrings: one byte, plus each non-empty one and its NUL.
pub const MAX_GAMESTATE_CHARS: usize = 16000;
/// The longest challenge that a query may ask to have echoed, so the reply's keys still fit.
pub const MAX_QUERY_CHALLENGE: usize = 128;
/// The most text in one `print` packet of an rcon reply, as rcon tools expect.
pub const MAX_PRINT: usize = 1007;

/// How many reliable commands each end remembers, in each direction.
pub const COMMAND_WINDOW: usize = 64;
/// How many messages back a client remembers snapshots.
pub const SNAPSHOT_WINDOW: usize = 32;
/// The oldest snapshot that a delta may start from. The margin covers messages in flight.
pub const MAX_DELTA_AGE: u32 = SNAPSHOT_WINDOW as u32 - 4;
/// The most entities that a client's game module takes from one snapshot.
pub const MAX_SNAPSHOT_ENTITIES: usize = 256;
/// The size of a client's set of hidden areas, at a bit each.
pub const MAX_AREA_BYTES: usize = 32;
/// The most user commands that a server takes from one message.
pub const MAX_USER_COMMANDS: usize = 32;
/// The most encoded speech that a peer takes from one VoIP packet.
pub const MAX_VOICE_BYTES: usize = 4000;
/// The largest download block that fits in a message whatever it holds: the Huffman code can
/// stretch a byte to 11 bits, and the block's header needs some room too.
pub const MAX_DOWNLOAD_BLOCK: usize = (MAX_SENT_MESSAGE - 32) * 8 / 11;

//! A recorded match: the `.q3m` file.
//!
//! After a header come blocks of about a second each, compressed and with checksums, so a file that
//! is cut short is whole up to its last block. A block holds frames of the stream, each with the
//! commands that every player got. A key frame starts a block, and an index of those ends the file.
//! `docs/match-format.md` gives the bytes.

mod reader;
mod writer;

use std::io;
use std::time::Duration;

use q3_abi::ClientNum;
use q3_net::limits::MAX_STRING;
use q3_server::ServerCommand;

pub use reader::{Ending, Entry, MatchFile};
pub use writer::Writer;

use crate::Stamp;
use crate::stream::wire::{self, Put, Reader};
use crate::stream::{Damage, MAX_FRAME};

/// The version of the format that is written. Every earlier one can be read.
pub const VERSION: u32 = 1;
/// A match that lasts longer goes on in another file.
pub const MAX_LENGTH: Duration = Duration::from_hours(24);

const MAGIC: [u8; 4] = *b"Q3M\x1a";
const INDEX_MAGIC: [u8; 4] = *b"Q3MI";
/// The magic, the version and the date.
const HEADER_LEN: usize = 16;
/// The index's place and its magic.
const TRAILER_LEN: usize = 12;
/// A block is ended at this size, even within a second.
const FULL_BLOCK: usize = 1 << 20;
/// The most that the players' commands of one frame may take.
const MAX_MAIL: usize = 8 << 20;
/// The most that a block may take, packed or not.
const MAX_BLOCK: usize = FULL_BLOCK + MAX_FRAME + MAX_MAIL + (1 << 20);

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system's reason.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is something else.
    #[error("it is not a match that sv_matchRecord has recorded")]
    NotAMatch,
    /// A later release wrote it.
    #[error("its format has version {0}, and this q3ded reads up to version {VERSION}")]
    TooNew(u32),
    /// It was cut short at its very start.
    #[error("it ends before its first frame")]
    Empty,
    /// A part of it is not as it was written.
    #[error("it is damaged at {}: {cause}", Stamp(*at))]
    Damaged {
        /// The time of the last frame before the damage.
        at: Duration,
        /// What is wrong.
        cause: Damage,
    },
}

/// What a block holds.
mod kind {
    pub const FRAMES: u32 = 0;
    /// Frames, of which the first is a key frame.
    pub const KEY: u32 = 1;
    pub const INDEX: u32 = 2;
}

/// What comes before a block's packed bytes. Times are milliseconds from the file's first frame.
#[derive(Clone, Copy, Debug)]
struct BlockHeader {
    kind: u32,
    first_at: u32,
    last_at: u32,
    packed_len: u32,
    checksum: u32,
}

impl BlockHeader {
    /// The five fields and their own checksum.
    const LEN: usize = 24;

    fn write(self, out: &mut Vec<u8>) {
        let fields = [self.kind, self.first_at, self.last_at, self.packed_len, self.checksum];
        let fields = fields.map(u32::to_le_bytes);
        out.extend(fields.as_flattened());
        out.extend(crc32fast::hash(fields.as_flattened()).to_le_bytes());
    }

    fn read(bytes: [u8; Self::LEN]) -> wire::Result<Self> {
        let [kind, first_at, last_at, packed_len, checksum, own_checksum] =
            bytemuck::cast::<_, [[u8; 4]; 6]>(bytes).map(u32::from_le_bytes);
        if crc32fast::hash(&bytes[..Self::LEN - 4]) != own_checksum {
            Err(Damage("a block's header has the wrong checksum"))
        } else if packed_len as usize > MAX_BLOCK {
            Err(Damage("a block is over 26 MiB"))
        } else if first_at > last_at || millis(last_at) > MAX_LENGTH {
            Err(Damage("a block's times are out of order, or past 24 hours"))
        } else {
            Ok(Self { kind, first_at, last_at, packed_len, checksum })
        }
    }
}

fn millis(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// Writes the commands that were queued for each slot in one frame. A run of the same text becomes
/// one entry, with a bit for each slot that got it.
pub fn write_mail(mut commands: &[(ClientNum, ServerCommand)], out: &mut Vec<u8>) {
    while let Some((_, text)) = commands.first() {
        let mut slots = 0;
        while let [(slot, next), rest @ ..] = commands
            && next == text
            && slots >> slot.index() & 1 == 0
        {
            (slots, commands) = (slots | 1_u64 << slot.index(), rest);
        }
        out.number(slots);
        out.text(text);
    }
}

/// The commands for one slot among those that [`write_mail`] wrote.
pub fn read_mail(mail: &[u8], slot: ClientNum) -> wire::Result<Vec<ServerCommand>> {
    let (mut input, mut commands) = (Reader(mail), Vec::new());
    while !input.0.is_empty() {
        let (slots, text) = (input.number()?, input.text(MAX_STRING)?);
        commands.extend((slots >> slot.index() & 1 == 1).then(|| text.into()));
    }
    Ok(commands)
}

/// Whether the server could have given a recorded match this file name.
pub fn is_match_name(name: &[u8]) -> bool {
    q3_base::text::matches("########-######_*.q3m".replace('#', "[0-9]").as_bytes(), name)
}

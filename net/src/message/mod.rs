//! What the two ends of a connection say to each other.
//!
//! A message is a fixed header, then items that each start with an 8-bit operation, then the
//! operation that ends it. Messages can be lost, so each one repeats every reliable command that
//! the other end has not yet acknowledged.

mod client;
mod download;
mod gamestate;
mod server;
mod snapshot;
mod voip;

use q3_base::BString;

pub use client::{ClientHeader, ClientItem, ClientReader, ClientWriter, Moves, UserCommands};
pub use download::Download;
pub use gamestate::{Gamestate, GamestateHeader};
pub use server::{History, ServerItem, ServerReader, ServerWriter};
pub use snapshot::{AreaMask, EntityWriter, Snapshot, SnapshotFlags, SnapshotHeader};
pub use voip::{ClientVoip, ServerVoip, Voice, VoipFlags};

use crate::limits::MAX_STRING;
use crate::{BitReader, BitWriter, Result};

/// The operations of a server message.
mod server_op {
    pub const NOTHING: u8 = 1;
    pub const GAMESTATE: u8 = 2;
    pub const CONFIGSTRING: u8 = 3;
    pub const BASELINE: u8 = 4;
    pub const COMMAND: u8 = 5;
    pub const DOWNLOAD: u8 = 6;
    pub const SNAPSHOT: u8 = 7;
    pub const END: u8 = 8;
    pub const SPEEX: u8 = 9;
    pub const OPUS: u8 = 10;
}

/// The operations of a client message.
mod client_op {
    pub const MOVES: u8 = 2;
    pub const MOVES_WITHOUT_DELTA: u8 = 3;
    pub const COMMAND: u8 = 4;
    pub const END: u8 = 5;
    pub const SPEEX: u8 = 6;
    pub const OPUS: u8 = 7;
}

/// A line of text that is sent again until it is acknowledged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReliableCommand {
    /// Its number. Each direction counts from 1.
    pub sequence: u32,
    /// The command and its arguments.
    pub text: BString,
}

impl ReliableCommand {
    fn write(out: &mut BitWriter, sequence: u32, text: &[u8]) {
        out.u32(sequence);
        out.text(text, MAX_STRING);
    }

    fn read(input: &mut BitReader<'_>) -> Result<Self> {
        Ok(Self { sequence: input.u32()?, text: input.text(MAX_STRING)? })
    }
}

//! The Quake III wire protocol, in both directions. It has no sockets and no clocks.
//!
//! From the outside in:
//!
//! - A datagram is either [`connectionless`] or belongs to a [`Netchan`], which numbers messages
//!   and cuts them into fragments.
//! - The server makes a message with [`ServerWriter`] and the client takes it apart with
//!   [`ServerReader`]. [`ClientWriter`] and [`ClientReader`] serve the other direction.
//! - Entities, players and input travel as deltas. A [`DeltaArena`] encodes an entity's delta once
//!   for all the clients that need it.
//! - Everything in a message is a field of a Huffman-coded bit stream: [`BitWriter`], [`BitReader`].
//!
//! A [`demo`] is a file of server messages. `docs/protocol.md` describes every format.

mod bits;
pub mod connectionless;
mod delta;
pub mod demo;
mod error;
mod huffman;
pub mod limits;
mod message;
mod netchan;
mod scramble;
mod text;

pub use bits::{BitReader, BitWriter};
pub use delta::{CommandKey, DeltaArena, EncodedBits};
pub use error::{Error, Result};
pub use message::{
    AreaMask, ClientHeader, ClientItem, ClientReader, ClientVoip, ClientWriter, Download,
    EntityWriter, Gamestate, GamestateHeader, History, Moves, ReliableCommand, ServerItem,
    ServerReader, ServerVoip, ServerWriter, Snapshot, SnapshotFlags, SnapshotHeader, UserCommands,
    Voice, VoipFlags,
};
pub use netchan::{Netchan, Received, WireFormat};
pub use text::wire_byte;

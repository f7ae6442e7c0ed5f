//! Messages from the server.
//!
//! The header is the number of the last client command that the server has run. Items follow in
//! any order, but a snapshot takes the commands before it as its own.

use q3_abi::{EntityNum, EntityState, PlayerState};

use super::{
    Download, EntityWriter, Gamestate, GamestateHeader, ReliableCommand, ServerVoip, Snapshot,
    SnapshotHeader, download, gamestate, server_op as op,
};
use crate::{BitReader, BitWriter, Error, Result};

/// Builds server messages, one at a time. One writer can serve every client.
///
/// Call [`begin`](Self::begin), add items, and take the bytes from [`finish`](Self::finish), which
/// also reports whatever could not be encoded.
#[derive(Clone, Default)]
pub struct ServerWriter {
    out: BitWriter,
}

impl ServerWriter {
    /// Starts a message that acknowledges the client's commands up to this one.
    #[inline]
    pub fn begin(&mut self, acknowledged_command: u32) {
        self.out.clear();
        self.out.u32(acknowledged_command);
    }

    /// How many bytes the message has so far. It goes on counting past the limit.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.out.byte_len()
    }

    /// Adds a reliable command.
    pub fn command(&mut self, sequence: u32, text: &[u8]) {
        self.out.u8(op::COMMAND);
        ReliableCommand::write(&mut self.out, sequence, text);
    }

    /// Adds a gamestate. Empty configstrings are left out. A baseline that is left out is all zero.
    pub fn gamestate<'a>(
        &mut self,
        header: GamestateHeader,
        configstrings: impl IntoIterator<Item = (usize, impl AsRef<[u8]>)>,
        baselines: impl IntoIterator<Item = &'a EntityState>,
    ) {
        self.out.u8(op::GAMESTATE);
        gamestate::write(&mut self.out, header, configstrings, baselines);
    }

    /// Adds a snapshot, whose entities go into the returned writer. `from` is the player in the
    /// snapshot that `header.delta_age` names, if there is one.
    pub fn snapshot(
        &mut self,
        header: &SnapshotHeader,
        from: Option<&PlayerState>,
        player: &PlayerState,
    ) -> EntityWriter<'_> {
        self.out.u8(op::SNAPSHOT);
        EntityWriter::begin(&mut self.out, header, from, player)
    }

    /// Adds a block of a file. Blocks count from 0, and an empty one ends the file.
    pub fn download_block(&mut self, block: u32, file_size: u32, data: &[u8]) {
        self.out.u8(op::DOWNLOAD);
        download::write_block(&mut self.out, block, file_size, data);
    }

    /// Refuses a download. The client shows the reason and disconnects.
    pub fn download_error(&mut self, reason: &[u8]) {
        self.out.u8(op::DOWNLOAD);
        download::write_refusal(&mut self.out, reason);
    }

    /// Adds another player's speech.
    pub fn voip(&mut self, voip: &ServerVoip) {
        self.out.u8(op::OPUS);
        voip.write(&mut self.out);
    }

    /// Adds `count` items that mean nothing.
    pub fn pad(&mut self, count: usize) {
        (0..count).for_each(|_| self.out.u8(op::NOTHING));
    }

    /// Ends the message.
    #[inline]
    pub fn finish(&mut self) -> Result<&[u8]> {
        self.out.u8(op::END);
        self.out.finish()
    }
}

/// What a client must remember to make sense of a server message.
pub trait History {
    /// The snapshot that came `age` messages before this one, if it arrived and is still kept.
    fn snapshot(&self, age: u8) -> Option<&Snapshot>;

    /// An entity's baseline, if the gamestate gave one.
    fn baseline(&self, entity: EntityNum) -> Option<&EntityState>;

    /// Whether a download block numbered 0 is the file's first, and so carries its size.
    fn block_zero_is_first(&self) -> bool;
}

/// One item of a server message.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerItem {
    /// A reliable command, which may have been seen before.
    Command(ReliableCommand),
    /// A new map, or the same one from the start.
    Gamestate(Gamestate),
    /// The world at one moment.
    Snapshot(Box<Snapshot>),
    /// A delta from a snapshot that the [`History`] does not have.
    UnusableSnapshot(SnapshotHeader),
    /// Part of a file, or a refusal.
    Download(Download),
    /// Another player's speech.
    Voip(ServerVoip),
}

/// Takes a server message apart.
#[derive(Clone, Debug)]
pub struct ServerReader<'a> {
    input: BitReader<'a>,
    acknowledged_command: u32,
}

impl<'a> ServerReader<'a> {
    /// Reads the header.
    pub fn new(message: &'a [u8]) -> Result<Self> {
        let mut input = BitReader::new(message);
        Ok(Self { acknowledged_command: input.u32()?, input })
    }

    /// The last client command that the server has run.
    pub fn acknowledged_command(&self) -> u32 {
        self.acknowledged_command
    }

    /// How many bits have been read.
    pub fn bit_position(&self) -> usize {
        self.input.bit_position()
    }

    /// Whether the next item is a snapshot.
    pub fn is_at_snapshot(&self) -> bool {
        self.input.clone().u8() == Ok(op::SNAPSHOT)
    }

    /// The next item, or nothing at the end. Speech in the obsolete Speex codec is skipped.
    pub fn next_item(&mut self, history: &impl History) -> Result<Option<ServerItem>> {
        let input = &mut self.input;
        loop {
            return Ok(Some(match input.u8()? {
                op::END => return Ok(None),
                op::NOTHING => continue,
                op::SPEEX => {
                    ServerVoip::read(input)?;
                    continue;
                }
                op::COMMAND => ServerItem::Command(ReliableCommand::read(input)?),
                op::GAMESTATE => ServerItem::Gamestate(Gamestate::read(input)?),
                op::SNAPSHOT => Snapshot::read(input, history)?,
                op::DOWNLOAD => {
                    ServerItem::Download(Download::read(input, history.block_zero_is_first())?)
                }
                op::OPUS => ServerItem::Voip(ServerVoip::read(input)?),
                other => return Err(Error::BadOperation(other)),
            }));
        }
    }
}

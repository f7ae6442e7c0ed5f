//! Messages from a client.
//!
//! After the header come any reliable commands, then at most one piece of speech, then at most one
//! list of user commands. Each user command is a delta from the one before, and the first from zero.

use arrayvec::ArrayVec;
use q3_abi::UserCommand;

use super::{ClientVoip, ReliableCommand, client_op as op};
use crate::delta::user_command;
use crate::limits::MAX_USER_COMMANDS;
use crate::{BitReader, BitWriter, CommandKey, Error, Result};

/// What every client message starts with. The server must check both numbers against what it sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClientHeader {
    /// The `sv_serverid` that the client last saw.
    pub server_id: i32,
    /// The latest server message that has arrived.
    pub acknowledged_message: u32,
    /// The latest server command that has arrived.
    pub acknowledged_command: u32,
}

impl ClientHeader {
    #[inline]
    pub(crate) fn read(input: &mut BitReader<'_>) -> Result<Self> {
        Ok(Self {
            server_id: input.i32()?,
            acknowledged_message: input.u32()?,
            acknowledged_command: input.u32()?,
        })
    }
}

/// The user commands of one message, oldest first. There is at least one.
pub type UserCommands = ArrayVec<UserCommand, MAX_USER_COMMANDS>;

/// User commands that are still encoded.
#[derive(Clone, Debug)]
pub struct Moves<'a> {
    /// Whether the next snapshot may be a delta from the acknowledged message.
    pub wants_delta: bool,
    input: BitReader<'a>,
}

impl Moves<'_> {
    /// Replaces `commands` with these. The first few usually repeat those of earlier messages.
    pub fn decode(mut self, key: CommandKey, commands: &mut UserCommands) -> Result<()> {
        let count = checked_count(self.input.u8()?.into())?;
        commands.clear();
        let mut command = UserCommand::default();
        for _ in 0..count {
            command = user_command::read(&mut self.input, key, &command)?;
            commands.push(command);
        }
        Ok(())
    }
}

fn checked_count(count: usize) -> Result<u8> {
    match count {
        1..=MAX_USER_COMMANDS => Ok(count as u8),
        _ => Err(Error::out_of_range("the number of user commands", count)),
    }
}

/// One item of a client message.
#[derive(Clone, Debug)]
pub enum ClientItem<'a> {
    /// A reliable command, which may have been seen before.
    Command(ReliableCommand),
    /// Speech to relay.
    Voip(ClientVoip),
    /// The player's input. It is always the last item.
    Moves(Moves<'a>),
}

/// The first kind of item that may still come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Commands,
    Opus,
    Moves,
    Done,
}

/// Takes a client message apart. It iterates over the items, and stops after an error.
#[derive(Clone, Debug)]
pub struct ClientReader<'a> {
    header: ClientHeader,
    input: BitReader<'a>,
    stage: Stage,
}

impl<'a> ClientReader<'a> {
    /// Reads the header.
    #[inline]
    pub fn new(message: &'a [u8]) -> Result<Self> {
        let mut input = BitReader::new(message);
        Ok(Self { header: ClientHeader::read(&mut input)?, input, stage: Stage::Commands })
    }

    /// What the client has seen.
    #[inline]
    pub fn header(&self) -> ClientHeader {
        self.header
    }

    fn read_item(&mut self, stage: Stage) -> Result<Option<ClientItem<'a>>> {
        let input = &mut self.input;
        let (item, next) = match input.u8()? {
            op::COMMAND if stage == Stage::Commands => {
                (ClientItem::Command(ReliableCommand::read(input)?), Stage::Commands)
            }
            // No current client can play this codec.
            op::SPEEX if stage == Stage::Commands => {
                ClientVoip::read(input)?;
                return self.read_item(Stage::Opus);
            }
            op::OPUS if stage <= Stage::Opus => {
                (ClientItem::Voip(ClientVoip::read(input)?), Stage::Moves)
            }
            kind @ (op::MOVES | op::MOVES_WITHOUT_DELTA) => {
                let moves = Moves { wants_delta: kind == op::MOVES, input: input.clone() };
                (ClientItem::Moves(moves), Stage::Done)
            }
            op::END => return Ok(None),
            other => return Err(Error::BadOperation(other)),
        };
        self.stage = next;
        Ok(Some(item))
    }
}

impl<'a> Iterator for ClientReader<'a> {
    type Item = Result<ClientItem<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::Done => None,
            stage => self.read_item(stage).transpose(),
        }
    }
}

/// Builds client messages, one at a time. Add the items in the order of these methods.
#[derive(Clone, Default)]
pub struct ClientWriter {
    out: BitWriter,
}

impl ClientWriter {
    /// Starts a message.
    pub fn begin(&mut self, header: ClientHeader) {
        self.out.clear();
        self.out.i32(header.server_id);
        self.out.u32(header.acknowledged_message);
        self.out.u32(header.acknowledged_command);
    }

    /// Adds a reliable command.
    pub fn command(&mut self, sequence: u32, text: &[u8]) {
        self.out.u8(op::COMMAND);
        ReliableCommand::write(&mut self.out, sequence, text);
    }

    /// Adds speech.
    pub fn voip(&mut self, voip: &ClientVoip) {
        self.out.u8(op::OPUS);
        voip.write(&mut self.out);
    }

    /// Adds user commands, oldest first.
    pub fn moves(&mut self, wants_delta: bool, key: CommandKey, commands: &[UserCommand]) {
        self.out.u8(if wants_delta { op::MOVES } else { op::MOVES_WITHOUT_DELTA });
        match checked_count(commands.len()) {
            Ok(count) => self.out.u8(count),
            Err(error) => return self.out.fail(error),
        }
        let mut previous = &UserCommand::default();
        for command in commands {
            user_command::write(&mut self.out, key, previous, command);
            previous = command;
        }
    }

    /// Ends the message, or reports what could not be encoded.
    pub fn finish(&mut self) -> Result<&[u8]> {
        self.out.u8(op::END);
        self.out.finish()
    }
}

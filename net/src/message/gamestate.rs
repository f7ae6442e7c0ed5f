//! The gamestate: all that a client needs to load a map.
//!
//! It is the number of the latest server command, a list of configstrings and baselines that ends
//! as a message does, the client's slot and the checksum feed.

use q3_abi::{ClientNum, EntityState, MAX_CONFIGSTRINGS};
use q3_base::BString;
use q3_base::text::until_nul;

use super::server_op as op;
use crate::delta::entity::{self, Presence};
use crate::limits::{MAX_BIG_STRING, MAX_GAMESTATE_CHARS};
use crate::{BitReader, BitWriter, Error, Result};

/// The fixed part of a gamestate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GamestateHeader {
    /// The latest server command, which the client acknowledges from now on.
    pub command_sequence: u32,
    /// The receiver's slot.
    pub client: ClientNum,
    /// Salts the pure checksums and the key of user commands.
    pub checksum_feed: i32,
}

/// A gamestate as it was received.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gamestate {
    /// The fixed part.
    pub header: GamestateHeader,
    /// The configstrings that are set, each with its index.
    pub configstrings: Vec<(usize, BString)>,
    /// What each entity's delta starts from when it comes into view.
    pub baselines: Vec<EntityState>,
}

/// Tracks whether configstrings fit in a client.
struct Room(usize);

impl Room {
    fn new() -> Self {
        Self(MAX_GAMESTATE_CHARS - 1)
    }

    fn take(&mut self, index: usize, text: &[u8]) -> Result<()> {
        if index >= MAX_CONFIGSTRINGS {
            return Err(Error::out_of_range("a configstring's index", index));
        }
        self.0 = (self.0.checked_sub(text.len() + 1))
            .ok_or(Error::too_long("the text of all configstrings", MAX_GAMESTATE_CHARS))?;
        Ok(())
    }
}

pub(super) fn write<'a>(
    out: &mut BitWriter,
    header: GamestateHeader,
    configstrings: impl IntoIterator<Item = (usize, impl AsRef<[u8]>)>,
    baselines: impl IntoIterator<Item = &'a EntityState>,
) {
    out.u32(header.command_sequence);
    let mut room = Room::new();
    for (index, text) in configstrings {
        let text = until_nul(text.as_ref());
        if text.is_empty() {
            continue;
        }
        room.take(index, text).unwrap_or_else(|error| out.fail(error));
        out.u8(op::CONFIGSTRING);
        out.u16(index as u16);
        out.text(text, MAX_BIG_STRING);
    }
    for baseline in baselines {
        out.u8(op::BASELINE);
        entity::write(out, &EntityState::default(), baseline, Presence::New);
    }
    out.u8(op::END);
    out.i32(header.client.get());
    out.i32(header.checksum_feed);
}

impl Gamestate {
    pub(super) fn read(input: &mut BitReader<'_>) -> Result<Self> {
        let command_sequence = input.u32()?;
        let (mut configstrings, mut baselines) = (Vec::new(), Vec::new());
        let mut room = Room::new();
        loop {
            match input.u8()? {
                op::CONFIGSTRING => {
                    let (index, text) = (input.u16()?.into(), input.text(MAX_BIG_STRING)?);
                    room.take(index, &text)?;
                    configstrings.push((index, text));
                }
                op::BASELINE => {
                    let entity =
                        entity::read_number(input)?.ok_or(Error::BadOperation(op::BASELINE))?;
                    entity::read(input, entity, &EntityState::default(), &mut baselines)?;
                }
                op::END => break,
                other => return Err(Error::BadOperation(other)),
            }
        }
        let slot = input.i32()?;
        let client = ClientNum::new(slot).ok_or(Error::out_of_range("the client's slot", slot))?;
        let header = GamestateHeader { command_sequence, client, checksum_feed: input.i32()? };
        Ok(Self { header, configstrings, baselines })
    }
}

//! ioquake3's voice chat. The server relays encoded speech without looking into it.

use q3_abi::ClientNum;

use crate::limits::MAX_VOICE_BYTES;
use crate::{BitReader, BitWriter, Error, Result};

/// The width of the flags on the way to a client. On the way to the server they take a byte.
const RELAYED_FLAG_BITS: u32 = 2;

bitflags::bitflags! {
    /// How speech is to be played.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VoipFlags: u8 {
        /// From the speaker's place in the world.
        const SPATIAL = 1;
        /// At full volume, to a listener whom the speaker chose.
        const DIRECT = 2;
    }
}

/// A piece of speech in the Opus codec.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Voice {
    /// Changes each time the speaker starts talking.
    pub generation: u8,
    /// The number of its first frame within the generation.
    pub sequence: i32,
    /// How many frames it holds.
    pub frames: u8,
    /// The encoded frames.
    pub data: Vec<u8>,
}

impl Voice {
    fn write_position(&self, out: &mut BitWriter) {
        out.u8(self.generation);
        out.i32(self.sequence);
        out.u8(self.frames);
    }

    fn read_position(input: &mut BitReader<'_>) -> Result<Self> {
        let (generation, sequence, frames) = (input.u8()?, input.i32()?, input.u8()?);
        Ok(Self { generation, sequence, frames, data: Vec::new() })
    }

    fn write_length(&self, out: &mut BitWriter) {
        match checked_length(self.data.len()) {
            Ok(length) => out.u16(length as u16),
            Err(error) => out.fail(error),
        }
    }
}

fn checked_length(length: usize) -> Result<usize> {
    if length > MAX_VOICE_BYTES {
        return Err(Error::too_long("a piece of speech", MAX_VOICE_BYTES));
    }
    Ok(length)
}

/// Speech on its way to the server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientVoip {
    /// A bit for each client that is to hear it directly.
    pub recipients: u64,
    /// Whether others nearby hear it too. The server decides [`VoipFlags::DIRECT`].
    pub flags: VoipFlags,
    /// What was said.
    pub voice: Voice,
}

impl ClientVoip {
    /// How `listener` is to hear it. No flags means not at all.
    pub fn flags_for(&self, listener: ClientNum) -> VoipFlags {
        let mut flags = self.flags;
        flags.set(VoipFlags::DIRECT, self.recipients >> listener.index() & 1 != 0);
        flags
    }

    pub(super) fn write(&self, out: &mut BitWriter) {
        self.voice.write_position(out);
        out.bytes(&self.recipients.to_le_bytes());
        out.u8(self.flags.bits());
        self.voice.write_length(out);
        out.bytes(&self.voice.data);
    }

    pub(super) fn read(input: &mut BitReader<'_>) -> Result<Self> {
        let position = Voice::read_position(input)?;
        let recipients = u64::from(input.u32()?) | u64::from(input.u32()?) << 32;
        let flags = VoipFlags::from_bits_truncate(input.u8()?);
        let length = checked_length(input.u16()?.into())?;
        Ok(Self { recipients, flags, voice: Voice { data: input.bytes(length)?, ..position } })
    }
}

/// Speech on its way to a listener.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ServerVoip {
    /// Who spoke.
    pub sender: ClientNum,
    /// How to play it.
    pub flags: VoipFlags,
    /// What was said.
    pub voice: Voice,
}

impl ServerVoip {
    pub(super) fn write(&self, out: &mut BitWriter) {
        out.u16(self.sender.index() as u16);
        self.voice.write_position(out);
        self.voice.write_length(out);
        out.field(self.flags.bits().into(), RELAYED_FLAG_BITS);
        out.bytes(&self.voice.data);
    }

    pub(super) fn read(input: &mut BitReader<'_>) -> Result<Self> {
        let slot = input.u16()?;
        let sender = ClientNum::new(slot).ok_or(Error::out_of_range("a speaker's slot", slot))?;
        let position = Voice::read_position(input)?;
        let length = checked_length(input.u16()?.into())?;
        let flags = VoipFlags::from_bits_truncate(input.field(RELAYED_FLAG_BITS)? as u8);
        Ok(Self { sender, flags, voice: Voice { data: input.bytes(length)?, ..position } })
    }
}

//! User-command deltas.
//!
//! The time is a set bit and an 8-bit step, or a clear bit and all 32 bits. Another bit says
//! whether anything else changed. If so each of eight fields has such a bit, and after a set one
//! its value, XORed with the message's key and the command's time.

use q3_abi::UserCommand;

use crate::text::wire_bytes;
use crate::{BitReader, BitWriter, Result};

/// What a message's user commands are XORed with. A wrong key gives wrong input, not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandKey(pub(super) i32);

impl CommandKey {
    /// How much of the server command goes into the key.
    const HASHED_BYTES: usize = 32;

    /// The key for a client message, from the gamestate's checksum feed, the server message that
    /// it acknowledges and the text of the server command that it acknowledges.
    pub fn new(checksum_feed: i32, acknowledged_message: u32, acknowledged_command: &[u8]) -> Self {
        Self::of_command(acknowledged_command).complete(checksum_feed, acknowledged_message)
    }

    /// The part of a key that comes from the command, and so serves many messages.
    pub fn of_command(text: &[u8]) -> Self {
        let bytes = wire_bytes(text).take(Self::HASHED_BYTES);
        let sum: i32 = bytes.zip(119..).map(|(byte, weight)| i32::from(byte) * weight).sum();
        Self(sum ^ sum >> 10 ^ sum >> 20)
    }

    /// Adds the other parts to that.
    #[inline]
    pub fn complete(self, checksum_feed: i32, acknowledged_message: u32) -> Self {
        Self(self.0 ^ checksum_feed ^ acknowledged_message.cast_signed())
    }
}

/// The widths of what [`to_fields`] lists.
const WIDTHS: [u32; 8] = [16, 16, 16, 8, 8, 8, 16, 8];

fn to_fields(command: &UserCommand) -> [i32; 8] {
    let UserCommand { angles: [pitch, yaw, roll], forward, right, up, buttons, weapon, .. } =
        *command;
    [pitch, yaw, roll, forward.into(), right.into(), up.into(), buttons, weapon.into()]
}

fn from_fields(server_time: i32, fields: [i32; 8]) -> UserCommand {
    let [pitch, yaw, roll, forward, right, up, buttons, weapon] = fields;
    // -128 would be a little faster than any key can move a player.
    let [forward, right, up] = [forward, right, up].map(|speed| (speed as i8).max(-127));
    let angles = [pitch, yaw, roll];
    UserCommand { server_time, angles, buttons, weapon: weapon as u8, forward, right, up }
}

pub fn write(out: &mut BitWriter, key: CommandKey, from: &UserCommand, to: &UserCommand) {
    let step = u8::try_from(to.server_time.wrapping_sub(from.server_time));
    out.flag(step.is_ok());
    match step {
        Ok(step) => out.u8(step),
        Err(_) => out.i32(to.server_time),
    }
    let (old, new) = (to_fields(from), to_fields(to));
    out.flag(old != new);
    if old == new {
        return;
    }
    for ((old, new), width) in old.into_iter().zip(new).zip(WIDTHS) {
        out.flag(old != new);
        if old != new {
            out.field((new ^ key.0 ^ to.server_time).cast_unsigned(), width);
        }
    }
}

#[inline]
pub fn read(input: &mut BitReader<'_>, key: CommandKey, from: &UserCommand) -> Result<UserCommand> {
    let server_time = if input.flag()? {
        from.server_time.wrapping_add(input.u8()?.into())
    } else {
        input.i32()?
    };
    if !input.flag()? {
        return Ok(UserCommand { server_time, ..*from });
    }
    let mut fields = to_fields(from);
    for (field, width) in fields.iter_mut().zip(WIDTHS) {
        if input.flag()? {
            *field = (input.field(width)?.cast_signed() ^ key.0 ^ server_time) & ((1 << width) - 1);
        }
    }
    Ok(from_fields(server_time, fields))
}

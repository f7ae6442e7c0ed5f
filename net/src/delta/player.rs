//! Player-state deltas.
//!
//! The list of changed fields is followed by a bit that says whether any of four arrays changed.
//! If so each array has a bit of its own, and after a set one come a 16-bit mask of its changed
//! elements and their values.

use std::mem::offset_of;

use bytemuck::{cast_mut, cast_ref};
use q3_abi::PlayerState;
use q3_base::set_bits;

use super::fields::Coding::{Float, Signed, Unsigned};
use super::fields::{Field, Table, differing, fields};
use crate::{BitReader, BitWriter, Result};

type Words = [i32; size_of::<PlayerState>() / 4];

const FIELDS: &[Field] = fields!(PlayerState {
    command_time: Unsigned(32),
    origin.x: Float,
    origin.y: Float,
    bob_cycle: Unsigned(8),
    velocity.x: Float,
    velocity.y: Float,
    view_angles.y: Float,
    view_angles.x: Float,
    weapon_time: Signed(16),
    origin.z: Float,
    velocity.z: Float,
    legs_timer: Unsigned(8),
    move_time: Signed(16),
    event_sequence: Unsigned(16),
    torso_animation: Unsigned(8),
    movement_direction: Unsigned(4),
    events[0]: Unsigned(8),
    legs_animation: Unsigned(8),
    events[1]: Unsigned(8),
    move_flags: Unsigned(16),
    ground_entity: Unsigned(10),
    weapon_state: Unsigned(4),
    entity_flags: Unsigned(16),
    external_event: Unsigned(10),
    gravity: Unsigned(16),
    speed: Unsigned(16),
    delta_angles[1]: Unsigned(16),
    external_event_parameter: Unsigned(8),
    view_height: Signed(8),
    damage_event: Unsigned(8),
    damage_yaw: Unsigned(8),
    damage_pitch: Unsigned(8),
    damage_count: Unsigned(8),
    generic1: Unsigned(8),
    move_kind: Unsigned(8),
    delta_angles[0]: Unsigned(16),
    delta_angles[2]: Unsigned(16),
    torso_timer: Unsigned(12),
    event_parameters[0]: Unsigned(8),
    event_parameters[1]: Unsigned(8),
    client: Unsigned(8),
    weapon: Unsigned(5),
    view_angles.z: Float,
    grapple_point.x: Float,
    grapple_point.y: Float,
    grapple_point.z: Float,
    jump_pad: Unsigned(10),
    loop_sound: Unsigned(16),
});

pub(super) static TABLE: Table<29> = Table::new(FIELDS, false);

const ARRAY_LEN: usize = 16;

/// Each array's first word, and the width of its signed elements.
const ARRAYS: [(usize, u32); 4] = [
    (offset_of!(PlayerState, stats) / 4, 16),
    (offset_of!(PlayerState, persistent) / 4, 16),
    (offset_of!(PlayerState, ammo) / 4, 16),
    (offset_of!(PlayerState, powerups) / 4, 32),
];

#[inline(always)]
fn array_changes(from: &Words, to: &Words, start: usize) -> u16 {
    let [from, to] = [from, to].map(|words| words[start..][..ARRAY_LEN].as_chunks().0);
    from.iter().zip(to).rfold(0, |changes, (from, to)| changes << 4 | differing(from, to) as u16)
}

pub fn write(out: &mut BitWriter, from: &PlayerState, to: &PlayerState) {
    let (from, to): (&Words, &Words) = (cast_ref(from), cast_ref(to));
    TABLE.write(out, TABLE.changes(from, to), to);

    let changes = ARRAYS.map(|(start, _)| array_changes(from, to, start));
    out.flag(changes != [0; 4]);
    if changes == [0; 4] {
        return;
    }
    for ((start, width), changes) in ARRAYS.into_iter().zip(changes) {
        out.flag(changes != 0);
        if changes != 0 {
            out.u16(changes);
        }
        for index in set_bits(changes) {
            out.field(to[start + index].cast_unsigned(), width);
        }
    }
}

/// Applies a delta to `state`.
pub fn read(input: &mut BitReader<'_>, state: &mut PlayerState) -> Result<()> {
    let words: &mut Words = cast_mut(state);
    TABLE.read(input, words)?;
    if !input.flag()? {
        return Ok(());
    }
    for (start, width) in ARRAYS {
        let changes = if input.flag()? { input.u16()? } else { 0 };
        for index in set_bits(changes) {
            let value = input.field(width)?.cast_signed();
            words[start + index] = value << (32 - width) >> (32 - width);
        }
    }
    Ok(())
}

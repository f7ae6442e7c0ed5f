//! A player's or an entity's state, as its difference from an earlier one.
//!
//! The state is 32-bit words, in groups of eight. A number has a bit for each group that changed.
//! Each such group has a byte with a bit for each word that changed, and then a code for each of
//! those. Every bit that a client could be sent survives, whatever a mod keeps there.

use std::mem::offset_of;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use q3_abi::{EntityState, PlayerState};
use q3_base::{Vec3, set_bits};
use wide::{i32x8, u8x16};

use super::wire::{Damage, Put, Reader, Result, unzigzag, zigzag};

const GROUP: usize = 8;
/// Clients send their view in these steps, and games keep them.
const ANGLE_STEP: f32 = 360.0 / 65536.0;

/// How a word is coded.
#[derive(Clone, Copy)]
pub enum Coding {
    /// As the difference.
    Integer,
    /// If it is a whole number of steps, as twice the difference in steps. Otherwise as twice the
    /// difference of its bits, plus one.
    Float { step: f32, steps_in_one: f32 },
}

impl Coding {
    const fn in_steps_of(step: f32) -> Self {
        Self::Float { step, steps_in_one: 1.0 / step }
    }

    #[inline]
    fn encode(self, old: i32, new: i32) -> u64 {
        let difference = zigzag(new.wrapping_sub(old));
        let Self::Float { step, steps_in_one } = self else { return difference };
        let steps = nearest(new, steps_in_one);
        if word(steps as f32 * step) == new {
            zigzag(steps.wrapping_sub(nearest(old, steps_in_one))) << 1
        } else {
            difference << 1 | 1
        }
    }

    #[inline]
    fn decode(self, old: i32, code: u64) -> i32 {
        match self {
            Self::Integer => old.wrapping_add(unzigzag(code)),
            Self::Float { .. } if code & 1 == 1 => old.wrapping_add(unzigzag(code >> 1)),
            Self::Float { step, steps_in_one } => {
                word(nearest(old, steps_in_one).wrapping_add(unzigzag(code >> 1)) as f32 * step)
            }
        }
    }
}

#[inline]
fn nearest(word: i32, steps_in_one: f32) -> i32 {
    let value = f32::from_bits(word.cast_unsigned());
    (value * steps_in_one + 0.5_f32.copysign(value)) as i32
}

#[inline]
fn word(value: f32) -> i32 {
    value.to_bits().cast_signed()
}

/// A state that can be coded.
pub trait Words: Pod {
    const CODINGS: &'static [Coding];
    /// The words that are written, as in a [`Delta`].
    const SENT: [u8; 16];
}

/// Every word, apart from those at these offsets.
const fn all_but(mut offsets: &[usize]) -> [u8; 16] {
    let mut masks = [0xff; 16];
    while let [offset, rest @ ..] = offsets {
        masks[*offset / 4 / GROUP] &= !(1 << (*offset / 4 % GROUP));
        offsets = rest;
    }
    masks
}

/// All integers, apart from the vectors at these offsets, each with its step.
const fn codings<const N: usize>(mut vectors: &[(usize, f32)]) -> [Coding; N] {
    let mut codings = [Coding::Integer; N];
    while let [(offset, step), rest @ ..] = vectors {
        let (first, coding) = (*offset / 4, Coding::in_steps_of(*step));
        (codings[first], codings[first + 1], codings[first + 2]) = (coding, coding, coding);
        vectors = rest;
    }
    codings
}

impl Words for PlayerState {
    const CODINGS: &'static [Coding] = &codings::<{ size_of::<Self>() / 4 }>(&[
        (offset_of!(Self, origin), 1.0),
        (offset_of!(Self, velocity), 1.0),
        (offset_of!(Self, grapple_point), 1.0),
        (offset_of!(Self, view_angles), ANGLE_STEP),
    ]);
    /// The game's own counters change all the time, and no client is sent them.
    const SENT: [u8; 16] = all_but(&[
        offset_of!(Self, external_event_time),
        offset_of!(Self, move_frame_count),
        offset_of!(Self, jump_pad_frame),
        offset_of!(Self, entity_event_sequence),
    ]);
}

impl Words for EntityState {
    const CODINGS: &'static [Coding] = &codings::<{ size_of::<Self>() / 4 }>(&[
        (offset_of!(Self, position.base), 1.0),
        (offset_of!(Self, position.delta), 1.0),
        (offset_of!(Self, rotation.base), 1.0),
        (offset_of!(Self, rotation.delta), 1.0),
        (offset_of!(Self, origin), 1.0),
        (offset_of!(Self, origin2), 1.0),
        (offset_of!(Self, angles), 1.0),
        (offset_of!(Self, angles2), 1.0),
    ]);
    const SENT: [u8; 16] = all_but(&[offset_of!(Self, number)]);
}

#[inline]
fn words<T: Words>(state: &T) -> &[i32] {
    cast_slice(std::slice::from_ref(state))
}

/// The words in which two states differ: for each group, a bit for each word.
#[derive(Clone, Copy)]
pub struct Delta([u8; 16]);

impl Delta {
    #[inline(always)]
    pub fn between<T: Words>(old: &T, new: &T) -> Self {
        let ((old, old_rest), (new, new_rest)) = (words(old).as_chunks(), words(new).as_chunks());
        let mut masks = [0_u8; 16];
        for (mask, (&old, &new)) in masks.iter_mut().zip(old.iter().zip(new)) {
            *mask = !i32x8::from_array(old).simd_eq(i32x8::from_array(new)).to_bitmask() as u8;
        }
        let rest = old_rest.iter().zip(new_rest).enumerate();
        masks[old.len()] =
            rest.fold(0, |mask, (bit, (old, new))| mask | u8::from(old != new) << bit);
        Self(bytemuck::cast(u8x16::from_array(masks) & u8x16::from_array(T::SENT)))
    }

    pub fn is_empty(self) -> bool {
        self.0 == [0; 16]
    }

    /// Writes the words, and brings `old` up to date as a reader would.
    pub fn write<T: Words>(self, out: &mut Vec<u8>, old: &mut T, new: &T) {
        let (old, new): (&mut [i32], _) = (cast_slice_mut(std::slice::from_mut(old)), words(new));
        let groups =
            u64::from(u8x16::from_array(self.0).simd_eq(u8x16::ZERO).to_bitmask() ^ 0xffff);
        out.number(groups);
        for group in set_bits(groups) {
            out.push(self.0[group]);
            for index in set_bits(self.0[group]).map(|bit| group * GROUP + bit) {
                let before = std::mem::replace(&mut old[index], new[index]);
                out.number(T::CODINGS[index].encode(before, new[index]));
            }
        }
    }
}

/// Writes what turns `old` into `new`, and does so.
#[inline]
pub fn write<T: Words>(out: &mut Vec<u8>, old: &mut T, new: &T) {
    Delta::between(old, new).write(out, old, new);
}

/// Applies what [`write`] wrote.
pub fn read<T: Words>(input: &mut Reader<'_>, state: &mut T) -> Result {
    let words: &mut [i32] = cast_slice_mut(std::slice::from_mut(state));
    for group in set_bits(input.number()?) {
        for index in set_bits(input.byte()?).map(|bit| group * GROUP + bit) {
            let word = words.get_mut(index).ok_or(Damage("a state has too many fields"))?;
            *word = T::CODINGS[index].decode(*word, input.number()?);
        }
    }
    Ok(())
}

/// Moves a player's entity along with its player state, so that little is left to write of it.
///
/// Games fill the entity in from the player state. A field follows only if it agreed with the old
/// player state, so a mod that does otherwise loses nothing.
pub fn follow(entity: &mut EntityState, old: &PlayerState, new: &PlayerState) {
    let follow_integer = |field: &mut i32, of: fn(&PlayerState) -> i32| {
        if *field == of(old) {
            *field = of(new);
        }
    };
    follow_integer(&mut entity.position.time, |it| it.command_time);
    follow_integer(&mut entity.ground_entity, |it| it.ground_entity);
    follow_integer(&mut entity.legs_animation, |it| it.legs_animation);
    follow_integer(&mut entity.torso_animation, |it| it.torso_animation);
    follow_integer(&mut entity.flags, |it| it.entity_flags);

    let whole = |vector: Vec3| vector.map(|part| part as i32 as f32);
    let follow_vector = |field: &mut Vec3, of: fn(&PlayerState) -> Vec3| {
        if *field == whole(of(old)) {
            *field = whole(of(new));
        }
    };
    follow_vector(&mut entity.position.base, |it| it.origin);
    follow_vector(&mut entity.position.delta, |it| it.velocity);
    follow_vector(&mut entity.rotation.base, |it| it.view_angles);
    follow_vector(&mut entity.angles2, |it| Vec3::new(0.0, it.movement_direction as f32, 0.0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_survives() {
        let floats = [0.0, -0.0, 1.0, -0.5, 37.0 * ANGLE_STEP, 3e9, -3e38, f32::NAN, f32::INFINITY];
        let values = floats.map(word).into_iter().chain([1, -1, i32::MAX]);
        let state = |value| bytemuck::cast::<_, PlayerState>([value; size_of::<PlayerState>() / 4]);
        for old in values.clone().map(state) {
            for new in values.clone().map(state) {
                let (mut bytes, mut decoded) = (Vec::new(), old);
                write(&mut bytes, &mut { old }, &new);
                read(&mut Reader(&bytes), &mut decoded).unwrap();
                let differing = words(&decoded).iter().zip(words(&new)).filter(|(a, b)| a != b);
                let counters = if words(&old) == words(&new) { 0 } else { 4 };
                assert_eq!(differing.count(), counters);
            }
        }
    }

    #[test]
    fn a_small_turn_of_the_view_takes_one_byte() {
        let facing = |steps: f32| PlayerState {
            view_angles: Vec3::new(0.0, steps * ANGLE_STEP, 0.0),
            ..PlayerState::default()
        };
        let mut bytes = Vec::new();
        write(&mut bytes, &mut facing(-30_001.0), &facing(-29_990.0));
        assert_eq!(bytes, [1 << 4, 1 << 7, 11 * 4]);
    }
}

//! A player's or an entity's state, as its difference from an earlier one.
//!
//! The state is 32-bit words, in groups of eight. A number has a bit for each group that changed.
//! Each such group has a byte with a bit for each word that changed, and then a code for each of
//! those. Every bit of every word survives, whatever a mod keeps there.

use std::mem::offset_of;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use q3_abi::{EntityState, PlayerState};
use q3_base::Vec3;

use super::wire::{Damage, Put, Reader, Result, bits, unzigzag, zigzag};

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
}

#[inline]
fn words<T: Words>(state: &T) -> &[i32] {
    cast_slice(std::slice::from_ref(state))
}

/// Whether two states have the same bits.
#[inline]
pub fn is_same<T: Words>(old: &T, new: &T) -> bool {
    words(old) == words(new)
}

/// Writes what turns `old` into `new`.
pub fn write<T: Words>(out: &mut Vec<u8>, old: &T, new: &T) {
    let (old, new) = (words(old), words(new));
    let (mut masks, mut groups) = ([0_u8; 16], 0);
    for (group, (old, new)) in old.chunks(GROUP).zip(new.chunks(GROUP)).enumerate() {
        let differing = old.iter().zip(new).enumerate();
        masks[group] =
            differing.fold(0, |mask, (bit, (old, new))| mask | u8::from(old != new) << bit);
        groups |= u64::from(masks[group] != 0) << group;
    }
    out.number(groups);
    for group in bits(groups) {
        out.push(masks[group]);
        for index in bits(masks[group].into()).map(|bit| group * GROUP + bit) {
            out.number(T::CODINGS[index].encode(old[index], new[index]));
        }
    }
}

/// Applies what [`write`] wrote.
pub fn read<T: Words>(input: &mut Reader<'_>, state: &mut T) -> Result {
    let words: &mut [i32] = cast_slice_mut(std::slice::from_mut(state));
    for group in bits(input.number()?) {
        for index in bits(input.byte()?.into()).map(|bit| group * GROUP + bit) {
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
                write(&mut bytes, &old, &new);
                read(&mut Reader(&bytes), &mut decoded).unwrap();
                assert_eq!(words(&decoded), words(&new));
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
        write(&mut bytes, &facing(-30_001.0), &facing(-29_990.0));
        assert_eq!(bytes, [1 << 4, 1 << 7, 11 * 4]);
    }
}

//! The fast codecs against a plain version that visits every field and writes a bit at a time.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use proptest::collection::vec;
use proptest::prelude::*;
use q3_abi::{EntityNum, EntityState, PlayerState, UserCommand};

use super::entity::{self, Presence};
use super::fields::{Coding, Field};
use super::{CommandKey, DeltaArena, player, user_command};
use crate::huffman::fixed;
use crate::{BitReader, BitWriter};

#[derive(Default)]
struct Plain(Vec<bool>);

impl Plain {
    fn flag(&mut self, set: bool) -> bool {
        self.0.push(set);
        set
    }

    fn field(&mut self, value: i32, width: u8) {
        self.0.extend((0..width % 8).map(|bit| value >> bit & 1 != 0));
        for shift in (width % 8..width).step_by(8) {
            let (code, length) = fixed::encode((value >> shift) as u8);
            self.0.extend((0..length).map(|bit| code >> bit & 1 != 0));
        }
    }

    fn fields(&mut self, fields: &[Field], from: &[i32], to: &[i32], flags_zero: bool) {
        let changed = |field: &Field| from[field.word as usize] != to[field.word as usize];
        let count = fields.iter().rposition(changed).map_or(0, |last| last + 1);
        self.field(count as i32, 8);
        for field in &fields[..count] {
            let word = to[field.word as usize];
            let float = f32::from_bits(word as u32);
            let is_zero = if let Coding::Float = field.coding { float == 0.0 } else { word == 0 };
            if !self.flag(changed(field)) || flags_zero && !self.flag(!is_zero) {
                continue;
            }
            let is_small = float.trunc() == float && (-4096.0..4096.0).contains(&float);
            match field.coding {
                Coding::Float if self.flag(!is_small) => self.field(word, 32),
                Coding::Float => self.field(float as i32 + 4096, 13),
                Coding::Unsigned(width) | Coding::Signed(width) => self.field(word, width),
            }
        }
    }

    fn entity(&mut self, from: &EntityState, to: &EntityState, presence: Presence) {
        let (old, new) = (words(from), words(to));
        if old[1..] != new[1..] || presence == Presence::New {
            self.field(to.number, 10);
            self.flag(false);
            if self.flag(old[1..] != new[1..]) {
                self.fields(entity::TABLE.fields, old, new, true);
            }
        }
    }

    fn player(&mut self, from: &PlayerState, to: &PlayerState) {
        self.fields(player::TABLE.fields, words(from), words(to), false);
        let [old, new] = [from, to].map(|s| [s.stats, s.persistent, s.ammo, s.powerups]);
        if !self.flag(old != new) {
            return;
        }
        for ((old, new), width) in old.iter().zip(&new).zip([16, 16, 16, 32]) {
            if self.flag(old != new) {
                let changed = (0..16).filter(|&index| old[index] != new[index]);
                self.field(changed.clone().map(|index| 1 << index).sum(), 16);
                changed.for_each(|index| self.field(new[index], width));
            }
        }
    }

    fn user_command(&mut self, key: i32, from: &UserCommand, to: &UserCommand) {
        match i64::from(to.server_time) - i64::from(from.server_time) {
            step if self.flag((0..256).contains(&step)) => self.field(step as i32, 8),
            _ => self.field(to.server_time, 32),
        }
        if !self.flag(UserCommand { server_time: to.server_time, ..*from } != *to) {
            return;
        }
        let [old, new] = [from, to].map(|c| {
            let moves = [c.forward, c.right, c.up].map(|speed| (i32::from(speed), 8));
            [&c.angles.map(|a| (a, 16))[..], &moves, &[(c.buttons, 16), (c.weapon.into(), 8)]]
                .concat()
        });
        for (old, new) in old.into_iter().zip(new) {
            if self.flag(old != new) {
                self.field(new.0 ^ key ^ to.server_time, new.1);
            }
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.0.len() / 8 + 1];
        self.0.iter().enumerate().for_each(|(at, &bit)| bytes[at / 8] |= u8::from(bit) << (at % 8));
        bytes
    }
}

fn words<T: Pod>(state: &T) -> &[i32] {
    cast_slice(std::slice::from_ref(state))
}

/// What the receiver should end up with: integers cut to their width, and no -0.0.
fn as_received(fields: &[Field], from: &[i32], to: &[i32]) -> Vec<i32> {
    let mut state = from.to_vec();
    for field in fields.iter().filter(|f| from[f.word as usize] != to[f.word as usize]) {
        let word = to[field.word as usize];
        state[field.word as usize] = match field.coding {
            Coding::Float if word == i32::MIN => 0,
            Coding::Unsigned(width) if width < 32 => word & ((1 << width) - 1),
            Coding::Signed(8) => (word as i8).into(),
            Coding::Signed(_) => (word as i16).into(),
            _ => word,
        };
    }
    state
}

fn word() -> impl Strategy<Value = i32> {
    let edges =
        [0.0, -0.0, 0.5, -4096.0, -4097.0, 4095.0, 4095.5, 4096.0, 1e-30, -12_582_912.0, 3e9];
    let float = |value: f32| value.to_bits() as i32;
    prop_oneof![
        any::<i32>(),
        -300..300,
        (-5000..5000).prop_map(move |whole| float(whole as f32)),
        prop::sample::select([&edges[..], &[f32::NAN, f32::INFINITY]].concat()).prop_map(float),
    ]
}

/// Two states that differ in none, a few or most of their words.
fn pair<T: Pod + std::fmt::Debug>() -> impl Strategy<Value = (T, T)> {
    let size = size_of::<T>() / 4;
    let edits = |count| vec((0..size, word()), count);
    (vec(word(), size), prop_oneof![edits(0..4), edits(0..2 * size)]).prop_map(|(start, edits)| {
        let from: T = bytemuck::pod_read_unaligned(cast_slice(&start));
        let mut to = [from];
        edits.into_iter().for_each(|(index, word)| cast_slice_mut(&mut to)[index] = word);
        (from, to[0])
    })
}

#[test]
fn the_entity_table_has_every_word_but_the_number_once() {
    let mut covered: Vec<u8> = entity::TABLE.fields.iter().map(|field| field.word).collect();
    covered.sort_unstable();
    assert!(covered.into_iter().eq(1..52));
}

proptest! {
    #[test]
    fn entities_match_directly_and_spliced(
        (from, to) in pair::<EntityState>(), number in 0..1023, offset in 0..64_usize, new: bool,
    ) {
        let to = EntityState { number, ..to };
        let presence = if new { Presence::New } else { Presence::Known };
        let mut plain = Plain(vec![true; offset]);
        let mut direct = BitWriter::default();
        (0..offset).for_each(|_| direct.flag(true));
        let mut spliced = direct.clone();

        plain.entity(&from, &to, presence);
        entity::write(&mut direct, &from, &to, presence);
        let mut arena = DeltaArena::default();
        arena.add(&EntityState::default(), &to);
        let entry = if new { arena.add(&from, &to) } else { arena.update(&from, &to) };
        arena.splice(entry, &mut spliced);
        prop_assert_eq!(direct.finish()?, plain.bytes());
        prop_assert_eq!(spliced.finish()?, plain.bytes());
        prop_assert_eq!(entry.bit_len(), plain.0.len() - offset);

        if !entry.is_empty() {
            let (mut input, mut list) = (BitReader::new(direct.finish()?), Vec::new());
            input.skip(offset as u32)?;
            let entity = entity::read_number(&mut input)?;
            prop_assert_eq!(entity, EntityNum::new(number));
            entity::read(&mut input, entity.unwrap(), &from, &mut list)?;
            let expected = as_received(entity::TABLE.fields, words(&from), words(&to));
            prop_assert_eq!(&words(&list[0])[1..], &expected[1..]);
            prop_assert_eq!(input.bit_position(), direct.bit_len());
        }
    }

    #[test]
    fn players_match((from, to) in pair::<PlayerState>()) {
        let (mut plain, mut out) = (Plain::default(), BitWriter::default());
        plain.player(&from, &to);
        player::write(&mut out, &from, &to);
        prop_assert_eq!(out.finish()?, plain.bytes());

        let (mut input, mut state) = (BitReader::new(out.finish()?), from);
        player::read(&mut input, &mut state)?;
        let fields = as_received(player::TABLE.fields, words(&from), words(&to));
        let short = |old: [i32; 16], new: [i32; 16]| {
            std::array::from_fn(|i| if old[i] == new[i] { old[i] } else { (new[i] as i16).into() })
        };
        let expected = PlayerState {
            stats: short(from.stats, to.stats),
            persistent: short(from.persistent, to.persistent),
            ammo: short(from.ammo, to.ammo),
            powerups: to.powerups,
            ..bytemuck::pod_read_unaligned(cast_slice(&fields))
        };
        prop_assert_eq!(words(&state), words(&expected));
        prop_assert_eq!(input.bit_position(), out.bit_len());
    }

    #[test]
    fn user_commands_match(pair in pair::<UserCommand>(), key: i32) {
        let [from, to] = <[_; 2]>::from(pair).map(|command| UserCommand {
            server_time: command.server_time / 2,
            angles: command.angles.map(|angle| angle & 0xffff),
            buttons: command.buttons & 0xffff,
            ..command
        });
        let (mut plain, mut out) = (Plain::default(), BitWriter::default());
        plain.user_command(key, &from, &to);
        user_command::write(&mut out, CommandKey(key), &from, &to);
        prop_assert_eq!(out.finish()?, plain.bytes());

        let read = user_command::read(&mut BitReader::new(out.finish()?), CommandKey(key), &from)?;
        let capped = |command: UserCommand| {
            let [forward, right, up] = [command.forward, command.right, command.up].map(|s| s.max(-127));
            UserCommand { forward, right, up, ..command }
        };
        prop_assert_eq!(capped(read), capped(to));
    }
}

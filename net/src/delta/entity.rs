//! Entity deltas.
//!
//! An entry is the entity's number in 10 bits, then a bit that is set if it has gone. If it has
//! not, another bit says whether a list of changed fields follows.

use bytemuck::{cast_mut, cast_ref};
use q3_abi::{EntityNum, EntityState};

use super::fields::Coding::{Float, Unsigned};
use super::fields::{Field, Table, fields};
use crate::bits::Run;
use crate::{BitReader, BitWriter, Error, Result};

const NUMBER_BITS: u32 = 10;
const GONE: Run = Run::raw(0b1, 1);
const UNCHANGED: Run = Run::raw(0b00, 2);
const CHANGED: Run = Run::raw(0b10, 2);

type Words = [i32; size_of::<EntityState>() / 4];

const FIELDS: &[Field] = fields!(EntityState {
    position.time: Unsigned(32),
    position.base.x: Float,
    position.base.y: Float,
    position.delta.x: Float,
    position.delta.y: Float,
    position.base.z: Float,
    rotation.base.y: Float,
    position.delta.z: Float,
    rotation.base.x: Float,
    event: Unsigned(10),
    angles2.y: Float,
    kind: Unsigned(8),
    torso_animation: Unsigned(8),
    event_parameter: Unsigned(8),
    legs_animation: Unsigned(8),
    ground_entity: Unsigned(10),
    position.kind: Unsigned(8),
    flags: Unsigned(19),
    other_entity: Unsigned(10),
    weapon: Unsigned(8),
    client: Unsigned(8),
    angles.y: Float,
    position.duration: Unsigned(32),
    rotation.kind: Unsigned(8),
    origin.x: Float,
    origin.y: Float,
    origin.z: Float,
    solid: Unsigned(24),
    powerups: Unsigned(16),
    model: Unsigned(8),
    other_entity2: Unsigned(10),
    loop_sound: Unsigned(8),
    generic1: Unsigned(8),
    origin2.z: Float,
    origin2.x: Float,
    origin2.y: Float,
    model2: Unsigned(8),
    angles.x: Float,
    time: Unsigned(32),
    rotation.time: Unsigned(32),
    rotation.duration: Unsigned(32),
    rotation.base.z: Float,
    rotation.delta.x: Float,
    rotation.delta.y: Float,
    rotation.delta.z: Float,
    time2: Unsigned(32),
    angles.z: Float,
    angles2.x: Float,
    angles2.z: Float,
    constant_light: Unsigned(32),
    frame: Unsigned(16),
});

pub(super) static TABLE: Table<13> = Table::new(FIELDS, true);

/// Whether the receiver's previous snapshot has the entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// It does, so saying nothing keeps the entity as it is.
    Known,
    /// It does not, so the entity needs an entry even if it equals its baseline.
    New,
}

/// Writes the entry that turns `from` into `to`.
pub fn write(out: &mut BitWriter, from: &EntityState, to: &EntityState, presence: Presence) {
    let words: &Words = cast_ref(to);
    let changes = TABLE.changes(cast_ref::<_, Words>(from), words);
    if changes == 0 && presence == Presence::Known {
        return;
    }
    if !(0..EntityNum::NONE.get()).contains(&to.number) {
        return out.fail(Error::out_of_range("an entity's number", to.number));
    }
    let number = Run::field(to.number.cast_unsigned(), NUMBER_BITS);
    if changes == 0 {
        return out.put(number.then(UNCHANGED));
    }
    out.put(number.then(CHANGED));
    TABLE.write(out, changes, words);
}

#[inline]
pub fn write_removal(out: &mut BitWriter, entity: EntityNum) {
    out.put(Run::field(entity.index() as u32, NUMBER_BITS).then(GONE));
}

#[inline]
pub fn write_end_of_list(out: &mut BitWriter) {
    out.field(EntityNum::NONE.index() as u32, NUMBER_BITS);
}

/// Reads the number that starts an entry, or nothing at the end of a list.
#[inline]
pub fn read_number(input: &mut BitReader<'_>) -> Result<Option<EntityNum>> {
    Ok(EntityNum::new(input.field(NUMBER_BITS)?).filter(|&entity| entity != EntityNum::NONE))
}

/// Reads the rest of an entry and appends the entity to `list`, unless it has gone.
pub fn read(
    input: &mut BitReader<'_>,
    entity: EntityNum,
    from: &EntityState,
    list: &mut Vec<EntityState>,
) -> Result<()> {
    if input.flag()? {
        return Ok(());
    }
    let state = list.push_mut(*from);
    state.number = entity.get();
    if input.flag()? {
        TABLE.read(input, cast_mut::<_, Words>(state))?;
    }
    Ok(())
}

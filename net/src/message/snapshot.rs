//! A snapshot: the world as one client sees it at one moment.
//!
//! It is the time, the age of the snapshot that it is a delta from, flags, the area mask with its
//! length, the player's delta, and entries for entities in rising order. An entity with no entry
//! stays as it was.

use arrayvec::ArrayVec;
use q3_abi::{EntityNum, EntityState, PlayerState};

use super::{History, ServerItem};
use crate::delta::entity::{self, Presence};
use crate::delta::player;
use crate::limits::MAX_AREA_BYTES;
use crate::{BitReader, BitWriter, DeltaArena, EncodedBits, Error, Result};

bitflags::bitflags! {
    /// What a snapshot says about the connection.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SnapshotFlags: u8 {
        /// The client's rate held back an earlier snapshot.
        const RATE_DELAYED = 1;
        /// The client is not in the world, and should not draw this.
        const NOT_ACTIVE = 2;
        /// Flips whenever a map starts or restarts.
        const SERVER_COUNT = 4;
    }
}

/// A bit for each of the map's areas, set if the client cannot see into it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AreaMask(ArrayVec<u8, MAX_AREA_BYTES>);

impl AreaMask {
    /// A mask of the first [`MAX_AREA_BYTES`] of these bytes.
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().take(MAX_AREA_BYTES).collect())
    }

    /// The bits, area 0 lowest.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// What comes before a snapshot's player and entities.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SnapshotHeader {
    /// The game's time in milliseconds.
    pub server_time: i32,
    /// How many messages ago the snapshot that this one changes was sent. With 0 it stands alone.
    pub delta_age: u8,
    /// The state of the connection.
    pub flags: SnapshotFlags,
    /// The areas that are shut off.
    pub area_mask: AreaMask,
}

impl SnapshotHeader {
    fn write(&self, out: &mut BitWriter) {
        out.i32(self.server_time);
        out.bytes(&[self.delta_age, self.flags.bits(), self.area_mask.0.len() as u8]);
        out.bytes(&self.area_mask.0);
    }

    fn read(input: &mut BitReader<'_>) -> Result<Self> {
        let (server_time, delta_age) = (input.i32()?, input.u8()?);
        let flags = SnapshotFlags::from_bits_retain(input.u8()?);
        let area_bytes = input.u8()?.into();
        if area_bytes > MAX_AREA_BYTES {
            return Err(Error::too_long("the area mask", MAX_AREA_BYTES));
        }
        Ok(Self { server_time, delta_age, flags, area_mask: AreaMask(input.bytes(area_bytes)?) })
    }
}

/// Writes a snapshot's entities, which must come in rising order. Dropping it ends the list.
pub struct EntityWriter<'a> {
    out: &'a mut BitWriter,
}

impl<'a> EntityWriter<'a> {
    pub(super) fn begin(
        out: &'a mut BitWriter,
        header: &SnapshotHeader,
        from: Option<&PlayerState>,
        player: &PlayerState,
    ) -> Self {
        header.write(out);
        match from {
            Some(from) => player::write(out, from, player),
            None => player::write(out, &PlayerState::default(), player),
        }
        Self { out }
    }

    /// An entity that is in both snapshots. Nothing is written if it has not changed.
    #[inline]
    pub fn update(&mut self, from: &EntityState, to: &EntityState) {
        entity::write(self.out, from, to, Presence::Known);
    }

    /// An entity that is only in the new snapshot.
    #[inline]
    pub fn add(&mut self, baseline: &EntityState, to: &EntityState) {
        entity::write(self.out, baseline, to, Presence::New);
    }

    /// An entity that is only in the old snapshot.
    #[inline]
    pub fn remove(&mut self, entity: EntityNum) {
        entity::write_removal(self.out, entity);
    }

    /// An update or addition that `arena` has already encoded.
    #[inline]
    pub fn splice(&mut self, arena: &DeltaArena, entry: EncodedBits) {
        arena.splice(entry, self.out);
    }

    /// Writes all that differs between two lists in rising order, with no sharing of work.
    pub fn difference<'b>(
        &mut self,
        old: &[EntityState],
        new: &[EntityState],
        baseline: impl Fn(EntityNum) -> Option<&'b EntityState>,
    ) {
        let number = |state: &EntityState| EntityNum::new(state.number).unwrap_or(EntityNum::NONE);
        let mut old = old.iter().peekable();
        for to in new {
            while let Some(gone) = old.next_if(|from| from.number < to.number) {
                self.remove(number(gone));
            }
            match old.next_if(|from| from.number == to.number) {
                Some(from) => self.update(from, to),
                None => self.add(baseline(number(to)).unwrap_or(&EntityState::default()), to),
            }
        }
        old.for_each(|gone| self.remove(number(gone)));
    }

    /// Ends the list.
    #[inline]
    pub fn finish(self) {}
}

impl Drop for EntityWriter<'_> {
    #[inline]
    fn drop(&mut self) {
        entity::write_end_of_list(self.out);
    }
}

/// A snapshot with its deltas applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// Its time and flags.
    pub header: SnapshotHeader,
    /// The player whose view it is.
    pub player: PlayerState,
    /// Every entity in view, in rising order.
    pub entities: Vec<EntityState>,
}

impl Snapshot {
    /// The entity with this number, if it is in view.
    pub fn entity(&self, entity: impl Into<EntityNum>) -> Option<&EntityState> {
        let index = self.entities.binary_search_by_key(&entity.into().get(), |state| state.number);
        index.ok().map(|index| &self.entities[index])
    }

    /// A delta's length does not depend on its base, so an unusable one can still be read past.
    pub(super) fn read(input: &mut BitReader<'_>, history: &impl History) -> Result<ServerItem> {
        let header = SnapshotHeader::read(input)?;
        let stands_alone = header.delta_age == 0;
        let base = if stands_alone { None } else { history.snapshot(header.delta_age) };
        let mut player = base.map(|base| base.player).unwrap_or_default();
        player::read(input, &mut player)?;
        let entities = read_entities(input, base.map_or(&[], |base| &base.entities), history)?;
        Ok(if stands_alone || base.is_some() {
            ServerItem::Snapshot(Box::new(Self { header, player, entities }))
        } else {
            ServerItem::UnusableSnapshot(header)
        })
    }
}

fn read_entities(
    input: &mut BitReader<'_>,
    mut old: &[EntityState],
    history: &impl History,
) -> Result<Vec<EntityState>> {
    /// Room for entities that come into view, so that the list seldom has to grow.
    const NEWCOMERS: usize = 8;
    let mut list = Vec::with_capacity(old.len() + NEWCOMERS);
    let zero = EntityState::default();
    let mut previous = None;
    while let Some(entity) = entity::read_number(input)? {
        if previous.replace(entity) >= Some(entity) {
            return Err(Error::EntityOrder(entity.get()));
        }
        let unchanged;
        (unchanged, old) = old.split_at(old.iter().take_while(|s| s.number < entity.get()).count());
        list.extend_from_slice(unchanged);
        let from = match old {
            [known, rest @ ..] if known.number == entity.get() => {
                old = rest;
                known
            }
            _ => history.baseline(entity).unwrap_or(&zero),
        };
        entity::read(input, entity, from, &mut list)?;
    }
    list.extend_from_slice(old);
    Ok(list)
}

//! Finds the entities near a box.
//!
//! The map is halved four times, along whichever of x and y is longer, and each entity is kept in
//! the smallest sector that holds it. Results come parent before child, upper half before lower,
//! and newest first within a sector. That order decides ties between traces and the order in which
//! triggers fire, so it is ioquake3's.

use std::ops::ControlFlow;

use q3_abi::{EntityNum, MAX_ENTITIES};
use q3_base::{Bounds, Vec3};
use wide::f32x4;

/// The sectors that are split. Those of sector `n` are `2n + 1` (upper) and `2n + 2` (lower).
const SPLITS: usize = 15;
const SECTORS: usize = 2 * SPLITS + 1;

#[derive(Clone, Copy, Default)]
struct Split {
    axis: usize,
    at: f32,
}

/// An entity and its bounds, with an axis in each of three lanes.
#[derive(Clone, Copy)]
struct Member {
    /// The spare lane holds the entity's number.
    min: f32x4,
    max: f32x4,
}

impl Member {
    fn new(entity: EntityNum, bounds: Bounds) -> Self {
        Self { min: lanes(bounds.min, entity.get() as f32), max: lanes(bounds.max, 0.0) }
    }

    #[inline]
    fn entity(&self) -> Option<EntityNum> {
        EntityNum::new(self.min.as_array()[3] as i32)
    }

    #[inline]
    fn is(&self, entity: EntityNum) -> bool {
        self.min.as_array()[3] == entity.get() as f32
    }
}

#[inline]
fn lanes(Vec3 { x, y, z }: Vec3, spare: f32) -> f32x4 {
    f32x4::from_array([x, y, z, spare])
}

/// The linked entities, by where they are.
pub struct Sectors {
    splits: [Split; SPLITS],
    /// Oldest first.
    members: [Vec<Member>; SECTORS],
    sector_of: Box<[Option<u8>; MAX_ENTITIES]>,
}

impl Sectors {
    /// Divides a map with these bounds.
    pub fn new(map: Bounds) -> Self {
        let mut extents = [map; SECTORS];
        let splits = std::array::from_fn(|sector| {
            let Bounds { min, max } = extents[sector];
            let axis = if max.x - min.x > max.y - min.y { 0 } else { 1 };
            let at = 0.5 * (max[axis] + min[axis]);
            let (upper, lower) = halves(sector);
            (extents[upper], extents[lower]) = (extents[sector], extents[sector]);
            (extents[upper].min[axis], extents[lower].max[axis]) = (at, at);
            Split { axis, at }
        });
        Self { splits, members: Default::default(), sector_of: Box::new([None; MAX_ENTITIES]) }
    }

    /// Adds an entity, or moves it.
    pub fn insert(&mut self, entity: EntityNum, bounds: Bounds) {
        self.remove(entity);
        let mut sector = 0;
        while let Some(&Split { axis, at }) = self.splits.get(sector) {
            sector = match halves(sector) {
                (upper, _) if bounds.min[axis] > at => upper,
                (_, lower) if bounds.max[axis] < at => lower,
                _ => break,
            };
        }
        self.members[sector].push(Member::new(entity, bounds));
        self.sector_of[entity.index()] = Some(sector as u8);
    }

    /// Removes an entity, if it is there.
    pub fn remove(&mut self, entity: EntityNum) {
        let Some(sector) = self.sector_of[entity.index()].take() else { return };
        let members = &mut self.members[usize::from(sector)];
        // What moves often is near the end.
        if let Some(index) = members.iter().rposition(|member| member.is(entity)) {
            members.remove(index);
        }
    }

    /// Visits each entity whose bounds touch `query`, until `visit` breaks.
    #[inline]
    pub fn touching<B>(
        &self,
        query: Bounds,
        mut visit: impl FnMut(EntityNum) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        // No comparison with NaN holds, so the spare lanes never set two boxes apart.
        let (min, max) = (lanes(query.min, f32::NAN), lanes(query.max, f32::NAN));
        let (mut pending, mut count) = ([0; 8], 1);
        while count > 0 {
            count -= 1;
            let sector = pending[count];
            for member in self.members[sector].iter().rev() {
                let apart = member.min.simd_gt(max) | member.max.simd_lt(min);
                if apart.to_bitmask() == 0
                    && let Some(entity) = member.entity()
                {
                    visit(entity)?;
                }
            }
            if let Some(&Split { axis, at }) = self.splits.get(sector) {
                let (upper, lower) = halves(sector);
                for (half, reached) in
                    [(lower, query.min[axis] < at), (upper, query.max[axis] > at)]
                {
                    pending[count] = half;
                    count += usize::from(reached);
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// How many entities each sector holds.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(Vec::len)
    }
}

fn halves(sector: usize) -> (usize, usize) {
    (2 * sector + 1, 2 * sector + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_parents_first_and_newest_first() {
        let map = Bounds::POINT.grown(1000.0);
        let mut sectors = Sectors::new(map);
        let at = |x, y| Bounds::POINT.grown(1.0).translated(Vec3::new(x, y, 0.0));
        let places =
            [at(100.0, -100.0), at(100.0, 100.0), at(0.0, 0.0), at(0.0, 0.0), at(9.0, 0.0)];
        for (entity, bounds) in EntityNum::first(5).zip(places) {
            sectors.insert(entity, bounds);
        }
        sectors.insert(EntityNum::new(2).unwrap(), places[2]);
        sectors.remove(EntityNum::new(4).unwrap());

        let mut found = Vec::new();
        let _ = sectors.touching::<()>(map, |entity| {
            found.push(entity.get());
            ControlFlow::Continue(())
        });
        assert_eq!(found, [2, 3, 1, 0]);
    }
}

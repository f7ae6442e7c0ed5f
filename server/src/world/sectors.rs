//! Finds the entities near a box.
//!
//! The map is halved four times, along whichever of x and y is longer, and each entity is kept in
//! the smallest sector that holds it. Results come parent before child, upper half before lower,
//! and newest first within a sector. That order decides ties between traces and the order in which
//! triggers fire, so it is ioquake3's.

use std::cell::RefCell;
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
    /// The spare lane holds its sector's place in the order of results.
    max: f32x4,
}

impl Member {
    fn new(entity: EntityNum, bounds: Bounds, rank: usize) -> Self {
        Self { min: lanes(bounds.min, entity.get() as f32), max: lanes(bounds.max, rank as f32) }
    }

    #[inline]
    fn entity(&self) -> Option<EntityNum> {
        EntityNum::new(self.min.as_array()[3] as i32)
    }

    #[inline]
    fn rank(&self) -> f32 {
        self.max.as_array()[3]
    }

    #[inline]
    fn touches(&self, region: Region) -> bool {
        (self.min.simd_gt(region.max) | self.max.simd_lt(region.min)).to_bitmask() == 0
    }

    #[inline]
    fn is(&self, entity: EntityNum) -> bool {
        self.min.as_array()[3] == entity.get() as f32
    }
}

/// A box that is asked about. Its spare lanes are NaN, with which no comparison holds.
#[derive(Clone, Copy)]
struct Region {
    min: f32x4,
    max: f32x4,
}

impl Region {
    /// From a point at a player's feet, this takes in the player's box, a step and a frame's run.
    const SURROUNDINGS: f32x4 = f32x4::splat(80.0);

    #[inline]
    fn new(bounds: Bounds) -> Self {
        Self { min: lanes(bounds.min, f32::NAN), max: lanes(bounds.max, f32::NAN) }
    }

    #[inline]
    fn holds(self, other: Self) -> bool {
        (self.min.simd_le(other.min) & self.max.simd_ge(other.max)).to_bitmask() == 0b111
    }

    /// A larger region, unless this one is NaN in part: that decides which sectors are searched.
    #[inline]
    fn with_surroundings(self) -> Self {
        let wider = Self { min: self.min - Self::SURROUNDINGS, max: self.max + Self::SURROUNDINGS };
        if wider.holds(self) { wider } else { self }
    }
}

/// What lies around the last query. A user command makes half a dozen about nearly the same place,
/// and links its player between them.
#[derive(Default)]
struct Recent {
    region: Option<Region>,
    members: Vec<Member>,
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
    recent: RefCell<Recent>,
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
        let (members, recent) = Default::default();
        Self { splits, members, sector_of: Box::new([None; MAX_ENTITIES]), recent }
    }

    /// Adds an entity, or moves it.
    pub fn insert(&mut self, entity: EntityNum, bounds: Bounds) {
        self.remove(entity);
        let (mut sector, mut rank, mut in_each_half) = (0, 0, SECTORS / 2);
        while let Some(&Split { axis, at }) = self.splits.get(sector) {
            (sector, rank) = match halves(sector) {
                (upper, _) if bounds.min[axis] > at => (upper, rank + 1),
                (_, lower) if bounds.max[axis] < at => (lower, rank + 1 + in_each_half),
                _ => break,
            };
            in_each_half /= 2;
        }
        let member = Member::new(entity, bounds, rank);
        self.members[sector].push(member);
        self.sector_of[entity.index()] = Some(sector as u8);
        let Recent { region, members } = self.recent.get_mut();
        if region.is_some_and(|region| member.touches(region)) {
            members.insert(members.partition_point(|it| it.rank() < member.rank()), member);
        }
    }

    /// Removes an entity, if it is there.
    pub fn remove(&mut self, entity: EntityNum) {
        let Some(sector) = self.sector_of[entity.index()].take() else { return };
        let members = &mut self.members[usize::from(sector)];
        // Search from the end, where entities that move often were last put.
        if let Some(index) = members.iter().rposition(|member| member.is(entity)) {
            let (member, recent) = (members.remove(index), self.recent.get_mut());
            if recent.region.is_some_and(|region| member.touches(region)) {
                recent.members.retain(|member| !member.is(entity));
            }
        }
    }

    /// Visits each entity whose bounds touch `query`, until `visit` breaks.
    #[inline]
    pub fn touching<B>(
        &self,
        query: Bounds,
        mut visit: impl FnMut(EntityNum) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let query = Region::new(query);
        let mut recent = self.recent.borrow_mut();
        if !recent.region.is_some_and(|region| region.holds(query)) {
            let region = query.with_surroundings();
            self.gather(region, &mut recent.members);
            recent.region = Some(region);
        }
        let touching = recent.members.iter().filter(|member| member.touches(query));
        touching.filter_map(Member::entity).try_for_each(&mut visit)
    }

    /// Replaces `found` with the members that touch `region`, in order.
    fn gather(&self, region: Region, found: &mut Vec<Member>) {
        found.clear();
        let (min, max) = (region.min.to_array(), region.max.to_array());
        let (mut pending, mut count) = ([0; 8], 1);
        while count > 0 {
            count -= 1;
            let sector = pending[count];
            found.extend(self.members[sector].iter().rev().filter(|it| it.touches(region)));
            if let Some(&Split { axis, at }) = self.splits.get(sector) {
                let (upper, lower) = halves(sector);
                for (half, reached) in [(lower, min[axis] < at), (upper, max[axis] > at)] {
                    pending[count] = half;
                    count += usize::from(reached);
                }
            }
        }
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
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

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

        assert!(listed(&sectors, map).into_iter().map(EntityNum::get).eq([2, 3, 1, 0]));
    }

    #[test]
    fn queries_give_what_a_plain_filter_of_the_whole_list_gives() {
        let random = &mut StdRng::seed_from_u64(1);
        let mut sectors = Sectors::new(Bounds::POINT.grown(400.0));
        let mut places = [Bounds::POINT; 50];
        let mut near = |centre: Vec3, scatter: i32| {
            let offset = [(); 3].map(|()| random.random_range(-scatter..=scatter) as f32);
            Bounds::POINT
                .grown(random.random_range(0..60) as f32)
                .translated(centre + offset.into())
        };
        let (mut total, mut last_query) = (0, Bounds::POINT);
        for (step, entity) in
            EntityNum::first(50).collect::<Vec<_>>().repeat(40).into_iter().enumerate()
        {
            let place = near(Vec3::ZERO, 300);
            places[entity.index()] = place;
            if step % 7 == 0 {
                sectors.remove(entity)
            } else {
                sectors.insert(entity, place)
            }
            let mut all = Vec::new();
            sectors.gather(Region::new(Bounds::POINT.grown(1e6)), &mut all);
            // The first asks where the last step did, and so meets a list that was only amended.
            let queries = [last_query].into_iter().chain([(); 6].map(|()| near(place.min, 50)));
            for query in queries {
                last_query = query;
                let meets = |entity: &EntityNum| {
                    let Bounds { min, max } = places[entity.index()];
                    (0..3).all(|axis| min[axis] <= query.max[axis] && max[axis] >= query.min[axis])
                };
                let plain: Vec<_> = all.iter().filter_map(Member::entity).filter(meets).collect();
                assert_eq!(listed(&sectors, query), plain);
                total += plain.len();
            }
        }
        assert!(total > 5000);
    }

    fn listed(sectors: &Sectors, query: Bounds) -> Vec<EntityNum> {
        let mut found = Vec::new();
        let _ = sectors.touching::<()>(query, |entity| {
            found.push(entity);
            ControlFlow::Continue(())
        });
        found
    }
}

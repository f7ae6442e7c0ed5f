//! How soon a bot gets from one area to those around it, by the links that are known so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use q3_convex::DVec3;
use rustc_hash::FxHashMap;

use super::{Link, Spot, Terrain};
use crate::limits::Error;
use crate::player::RUN_SPEED;
use crate::scene::Traits;

/// What bots avoid, so that a way through it does not make a leap needless.
const SHUNNED: Traits =
    Traits::HARMFUL.union(Traits::DO_NOT_ENTER).union(Traits::NOT_TEAM_1).union(Traits::NOT_TEAM_2);

pub struct Times<'a> {
    terrain: &'a Terrain<'a>,
    links: &'a [Vec<Link>],
    /// When each area is first entered, and where.
    entries: FxHashMap<usize, (f64, DVec3)>,
}

impl<'a> Times<'a> {
    pub fn new(terrain: &'a Terrain<'a>, links: &'a [Vec<Link>]) -> Self {
        Self { terrain, links, entries: FxHashMap::default() }
    }

    /// The seconds to a spot, or infinity if no way is known.
    pub fn to(&self, spot: Spot) -> f64 {
        let entry = self.entries.get(&spot.area);
        entry.map_or(f64::INFINITY, |&(time, point)| time + point.distance(spot.point) / RUN_SPEED)
    }

    /// Notes that a bot can be at `spot` after `seconds`, and where it gets in `further` seconds.
    pub fn spread(&mut self, spot: Spot, seconds: f64, further: f64) -> Result<(), Error> {
        // Times are never negative, so their bits sort as they do.
        let mut queue = BinaryHeap::from([Reverse((seconds.to_bits(), spot.area))]);
        self.entries.insert(spot.area, (seconds, spot.point));
        let mut work = 0;
        while let Some(Reverse((bits, area))) = queue.pop() {
            let (time, point) = self.entries[&area];
            if time.to_bits() != bits {
                continue;
            }
            work += self.links[area].len();
            for link in &self.links[area] {
                let time = time + point.distance(link.start) / RUN_SPEED + link.seconds;
                if time < seconds + further
                    && self.entries.get(&link.to).is_none_or(|known| time < known.0)
                    && !self.terrain.is(link.to, SHUNNED)
                {
                    self.entries.insert(link.to, (time, link.end));
                    queue.push(Reverse((time.to_bits(), link.to)));
                }
            }
        }
        self.terrain.steps.spend(work)
    }
}

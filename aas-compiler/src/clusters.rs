//! Groups the areas that have links into clusters, so that a route is searched a part at a time.
//!
//! Every link stays inside one cluster, and a **portal** is an area that belongs to two. The mapper's
//! portal brushes are used where they do part the map. A large map without such is cut at its
//! narrowest places. Routes through portals are less exact, so a small map stays whole.

use std::collections::BTreeMap;

use q3_convex::Groups;

use crate::areas::Area;
use crate::limits::{Budget, Error};
use crate::links::Link;
use crate::scene::Traits;

/// Well within the bot library's limit. Each portal costs two tables of routes.
const MAX_PORTALS: usize = 1024;
/// A map is cut into parts of at least this many areas, by at most that many portals at a cut.
const LEAST_PART: usize = 1024;
const WIDEST_CUT: usize = 32;

#[derive(Default)]
pub struct Cluster {
    /// Its areas, portals included, in the order of their slots.
    pub areas: Vec<usize>,
    pub portals: Vec<usize>,
}

pub struct Portal {
    pub area: usize,
    /// Each of its clusters, and its slot there.
    pub slots: [(usize, usize); 2],
}

#[derive(Clone, Copy)]
pub enum Home {
    /// It has no links.
    None,
    Cluster {
        cluster: usize,
        slot: usize,
    },
    Portal(usize),
}

pub struct Clusters {
    pub all: Vec<Cluster>,
    pub portals: Vec<Portal>,
    /// Where each area belongs.
    pub homes: Vec<Home>,
}

/// Areas that are joined into clusters, and those that are still meant to be portals.
struct Plan<'a> {
    neighbours: &'a [Vec<usize>],
    groups: Groups,
    is_portal: Vec<bool>,
}

pub fn find(areas: &[Area], links: &[Vec<Link>], steps: &Budget) -> Result<Clusters, Error> {
    let mut neighbours = vec![Vec::new(); areas.len()];
    for link in links.iter().flatten() {
        neighbours[link.from].push(link.to);
        neighbours[link.to].push(link.from);
    }
    let linked = || (0..areas.len()).filter(|&area| !links[area].is_empty());
    let marked = linked().filter(|&area| areas[area].fill.is(Traits::CLUSTER_PORTAL));
    let mut plan = Plan::settled(&neighbours, Groups::new(areas.len()), marked.collect(), steps)?;
    if !plan.is_portal.contains(&true) {
        let (parts, cuts) = cut_up(&neighbours);
        plan = Plan::settled(&neighbours, parts, cuts, steps)?;
    }

    let mut clusters =
        Clusters { all: Vec::new(), portals: Vec::new(), homes: vec![Home::None; areas.len()] };
    let mut numbers = BTreeMap::new();
    for area in linked() {
        let sides = plan.is_portal[area].then(|| plan.sides(area)).flatten();
        let mut enrol = |leader: usize| {
            let count = numbers.len();
            let cluster = *numbers.entry(leader).or_insert(count);
            clusters.all.resize_with(numbers.len(), Cluster::default);
            clusters.all[cluster].portals.extend(sides.map(|_| clusters.portals.len()));
            clusters.all[cluster].areas.push(area);
            (cluster, clusters.all[cluster].areas.len() - 1)
        };
        clusters.homes[area] = if let Some(sides) = sides {
            let slots = sides.map(enrol);
            clusters.portals.push(Portal { area, slots });
            Home::Portal(clusters.portals.len() - 1)
        } else {
            let (cluster, slot) = enrol(plan.groups.leader(area));
            Home::Cluster { cluster, slot }
        };
    }
    Ok(clusters)
}

impl<'a> Plan<'a> {
    /// Keeps those of `portals` that lie between exactly two clusters.
    fn settled(
        neighbours: &'a [Vec<usize>],
        groups: Groups,
        mut portals: Vec<usize>,
        steps: &Budget,
    ) -> Result<Self, Error> {
        let mut plan = Self { neighbours, groups, is_portal: vec![false; neighbours.len()] };
        portals.truncate(MAX_PORTALS);
        portals.iter().for_each(|&area| plan.is_portal[area] = true);
        for area in 0..neighbours.len() {
            if !plan.is_portal[area] {
                plan.absorb(area);
            }
        }
        // One that fails joins its clusters, which can make others fail or succeed.
        while let Some(place) = portals.iter().position(|&area| !plan.is_sound(area)) {
            steps.spend(64 * place)?;
            plan.absorb(portals.remove(place));
        }
        Ok(plan)
    }

    /// Makes an area a plain member of the clusters around it.
    fn absorb(&mut self, area: usize) {
        self.is_portal[area] = false;
        for &other in self.neighbours[area].iter().filter(|&&other| !self.is_portal[other]) {
            self.groups.join(area, other);
        }
    }

    /// The leaders of the clusters around an area, if there are two.
    fn sides(&mut self, area: usize) -> Option<[usize; 2]> {
        let plain = self.neighbours[area].iter().filter(|&&other| !self.is_portal[other]);
        let mut leaders: Vec<usize> = plain.map(|&other| self.groups.leader(other)).collect();
        leaders.sort_unstable();
        leaders.dedup();
        leaders.try_into().ok()
    }

    /// Portals may adjoin only if they lie between the same clusters.
    fn is_sound(&mut self, area: usize) -> bool {
        let (sides, neighbours) = (self.sides(area), self.neighbours);
        sides.is_some()
            && neighbours[area].iter().all(|&other| {
                !self.is_portal[other] || self.sides(other).is_none_or(|it| Some(it) == sides)
            })
    }
}

/// Sorts the areas into rings by their distance from one of them. No link skips a ring, so a thin
/// ring is a cut. Gives the parts between the cuts, and the areas in the cuts.
fn cut_up(neighbours: &[Vec<usize>]) -> (Groups, Vec<usize>) {
    let (mut parts, mut cuts) = (Groups::new(neighbours.len()), Vec::new());
    let mut is_seen = vec![false; neighbours.len()];
    for first in 0..neighbours.len() {
        let mut rings: Vec<Vec<usize>> = Vec::new();
        let mut next = vec![first];
        while let ring = next
            .extract_if(.., |it| !std::mem::replace(&mut is_seen[*it], true))
            .collect::<Vec<_>>()
            && !ring.is_empty()
        {
            next = ring.iter().flat_map(|&area| &neighbours[area]).copied().collect();
            rings.push(ring);
        }
        let (mut left, mut size, mut leader) = (rings.iter().map(Vec::len).sum::<usize>(), 0, None);
        for ring in rings {
            left -= ring.len();
            if size.min(left) >= LEAST_PART && ring.len() <= WIDEST_CUT {
                (size, leader) = (0, None);
                cuts.extend(ring);
            } else {
                size += ring.len();
                ring.into_iter().for_each(|area| _ = parts.join(*leader.get_or_insert(area), area));
            }
        }
    }
    (parts, cuts)
}

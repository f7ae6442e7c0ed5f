//! The ways from one area into another.
//!
//! The obvious ones come first: walking across [`seams`], what lies just beyond a floor's [`rim`],
//! [`swims`], [`devices`] and [`rides`]. Then [`leaps`] adds jumps wherever they beat those.
//! Whatever leaves the ground is tried by a simulated player, who steers its [`flight`] as a bot does.

mod devices;
mod flight;
mod leaps;
mod pads;
mod rides;
mod rim;
mod seams;
mod swims;
mod times;
mod trials;

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec3, Extent, Groups, Index, least_by};
use rayon::prelude::*;

use crate::areas::Area;
use crate::limits::{self, Budget, Error};
use crate::player::{HOVER, LEAST_FLOOR_NORMAL};
use crate::scene::{Entities, Traits};
use crate::space::{Hit, Space};
use seams::Perils;

/// Routes use only this many of an area's links.
const MAX_EXITS: usize = 127;
/// How far a spawn point or an item may hang above its floor.
const DEEPEST_SPAWN: f64 = 4096.0;
/// What it costs to duck into a low area, and to get a shut door open.
const ENTRY_TIMES: [(Traits, f64); 2] = [(Traits::LOW, 1.5), (Traits::GATE, 5.0)];

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub kind: TravelKind,
    pub start: DVec3,
    pub end: DVec3,
    /// How long it takes, and more for one that hurts or may fail.
    pub seconds: f64,
    /// The teams whose bots may not use it.
    pub closed_to: Traits,
    /// What a ride says about its mover.
    pub mover: [i32; 2],
}

impl Link {
    fn new(kind: TravelKind, from: Spot, to: Spot, seconds: f64) -> Self {
        let (closed_to, mover) = (Traits::empty(), [0; 2]);
        let (start, end) = (from.point, to.point);
        Self { from: from.area, to: to.area, kind, start, end, seconds, closed_to, mover }
    }
}

/// A point, and the area that it is in.
#[derive(Clone, Copy, Debug)]
struct Spot {
    area: usize,
    point: DVec3,
}

/// What every kind of link is looked for in.
struct Terrain<'a> {
    space: &'a Space,
    areas: &'a [Area],
    entities: &'a Entities,
    steps: &'a Budget,
    /// The box around each area's floor, or around all of a trigger.
    index: Index,
    /// For each area, the lowest area that is joined to it by walking.
    islands: Vec<usize>,
    /// The square units of floor on the island that each area leads.
    island_sizes: Vec<f64>,
}

impl Terrain<'_> {
    fn is(&self, area: usize, traits: Traits) -> bool {
        self.areas[area].fill.is(traits)
    }

    fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        self.space.trace(from, to, Traits::LOW).is_none()
    }

    /// Where a player ends up who meets this: on a floor, in a liquid or in a trigger.
    fn arrival(&self, hit: &Hit<'_>) -> Option<Spot> {
        if hit.leaf.fill.is(Traits::DEEP | Traits::TRIGGER) {
            return Some(Spot { area: hit.leaf.area?, point: hit.point - hit.normal * 0.25 });
        }
        let point = hit.point + HOVER * 0.5;
        let area = self.space.leaf_at(point).area?;
        (hit.normal.z >= LEAST_FLOOR_NORMAL && self.areas[area].has_floor())
            .then_some(Spot { area, point })
    }

    /// What a player meets who sinks by up to `depth`.
    fn below(&self, point: DVec3, depth: f64) -> Option<Spot> {
        let stop_at = Traits::DEEP | Traits::TRIGGER;
        self.arrival(&self.space.trace(point, point - DVec3::Z * depth, stop_at)?)
    }

    /// Where a spawn point or an item comes to rest. An item's origin is lower than a player's, and
    /// may be closer to a wall.
    fn floor_of(&self, origin: DVec3) -> Option<Spot> {
        self.below(origin + DVec3::Z * 10.0, DEEPEST_SPAWN).or_else(|| {
            let around = Extent::new(origin, origin).grown(DVec3::new(20.0, 20.0, 128.0));
            let near =
                self.index.touching(around).into_iter().map(|it| self.aim_at(it, origin, 0.0));
            least_by(near, |spot| spot.point.distance_squared(origin))
        })
    }

    /// The spot moved up to `distance` towards the middle of its floor.
    fn inset(&self, spot: Spot, distance: f64) -> Spot {
        let area = &self.areas[spot.area];
        let place = spot.point.truncate().move_towards(area.centre.truncate(), distance);
        Spot { point: area.spot_near(place).unwrap_or(spot.point), ..spot }
    }

    /// Where to aim at an area from `origin`: the near side of a floor, or the middle of a trigger.
    fn aim_at(&self, area: usize, origin: DVec3, inset: f64) -> Spot {
        let target = &self.areas[area];
        match target.spot_near(origin.truncate()).filter(|_| target.is_ground()) {
            Some(point) => self.inset(Spot { area, point }, inset),
            None => Spot { area, point: target.centre },
        }
    }

    /// The areas in a box that a bot would want to land in.
    fn targets_in(&self, extent: Extent) -> Result<Vec<usize>, Error> {
        let mut found = self.index.touching(extent);
        self.steps.spend(found.len())?;
        found.retain(|&area| !self.is(area, Traits::HARMFUL | Traits::LOW));
        Ok(found)
    }
}

/// The links that lead out of each area.
pub fn find(
    space: &Space,
    areas: &[Area],
    entities: &Entities,
    steps: &Budget,
) -> Result<Vec<Vec<Link>>, Error> {
    let target =
        |it: &Area| if it.fill.is(Traits::TRIGGER) { it.extent } else { it.floor_extent() };
    let index = Index::new(areas.iter().map(target));
    let mut terrain = Terrain {
        space,
        areas,
        entities,
        steps,
        index,
        islands: Vec::new(),
        island_sizes: vec![0.0; areas.len()],
    };
    let borders = seams::find(&terrain)?;
    let mut groups = Groups::new(areas.len());
    let is_safe = |area: usize| !terrain.is(area, Traits::HARMFUL | Traits::TRIGGER);
    for (area, border) in borders.iter().enumerate().filter(|&(area, _)| is_safe(area)) {
        border.neighbours().filter(|&to| is_safe(to)).for_each(|to| _ = groups.join(area, to));
    }
    terrain.islands = (0..areas.len()).map(|area| groups.leader(area)).collect();
    for (area, &island) in areas.iter().zip(&terrain.islands) {
        terrain.island_sizes[island] += area.outline.area();
    }

    let terrain = &terrain;
    let rims: Vec<_> =
        borders.par_iter().map(|it| rim::explore(terrain, it)).collect::<Result<_, _>>()?;
    let perils = Perils::new(rims.iter().flat_map(|rim| &rim.perils).copied().collect());
    let walks =
        borders.par_iter().enumerate().flat_map_iter(|(area, it)| it.walks(terrain, area, &perils));
    let mut found: Vec<Link> = walks.collect();
    found.extend(rims.iter().flat_map(|rim| &rim.links));
    found.extend(swims::find(terrain)?);
    found.extend(devices::find(terrain)?);
    found.extend(rides::find(terrain)?);
    limits::LINKS.check(found.len())?;
    let mut links = vec![Vec::new(); areas.len()];
    for mut link in found {
        for (traits, seconds) in ENTRY_TIMES {
            if terrain.is(link.to, traits) && !terrain.is(link.from, traits) {
                link.seconds += seconds;
            }
        }
        links[link.from].push(link);
    }
    leaps::add(terrain, &rims, &mut links)?;
    // Bots neither start from an area without links nor go to one, so a lone floor leads to itself.
    for spot in entities.spawn_points.iter().filter_map(|&origin| terrain.floor_of(origin)) {
        if links[spot.area].is_empty() {
            links[spot.area].push(Link::new(TravelKind::Walk, spot, spot, 1.0));
        }
    }
    prune(&mut links);
    limits::LINKS.check(links.iter().map(Vec::len).sum())?;
    if links.iter().all(Vec::is_empty) { Err(Error::NoFloor) } else { Ok(links) }
}

/// Of the links of one kind between two areas, keeps the quickest, and of those the most central.
fn keep_best(mut links: Vec<Link>) -> Vec<Link> {
    /// Links that differ by less than this many seconds are equally quick.
    const TIE: f64 = 0.2;
    let key = |link: &Link| (link.from, link.to, link.kind);
    links.sort_by(|a, b| key(a).cmp(&key(b)).then(a.seconds.total_cmp(&b.seconds)));
    let best = links.chunk_by(|a, b| key(a) == key(b)).filter_map(|alike| {
        let quick = &alike[..alike.partition_point(|it| it.seconds <= alike[0].seconds + TIE)];
        let middle = quick.iter().map(|link| link.start).sum::<DVec3>() / quick.len() as f64;
        least_by(quick.iter().copied(), |link| link.start.distance_squared(middle))
    });
    best.collect()
}

/// Drops the links that routes could not use: an area's slowest beyond the limit, and dead ends.
fn prune(links: &mut [Vec<Link>]) {
    let mut sources = vec![Vec::new(); links.len()];
    for exits in links.iter_mut() {
        if exits.len() > MAX_EXITS {
            exits.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            exits.truncate(MAX_EXITS);
        }
        exits.iter().for_each(|link| sources[link.to].push(link.from));
    }
    let mut dead_ends: Vec<usize> = (0..links.len()).filter(|&it| links[it].is_empty()).collect();
    while let Some(dead_end) = dead_ends.pop() {
        for source in std::mem::take(&mut sources[dead_end]) {
            links[source].retain(|link| link.to != dead_end);
            dead_ends.extend(links[source].is_empty().then_some(source));
        }
    }
}

//! Jumps, long drops and rocket jumps.
//!
//! A floor may have hundreds of others in range, and nearly all are reached as soon on foot. So each
//! floor considers them from the nearest on, and tries a leap only if it would beat the best way
//! that is known by then. Floors that no player gets to are not considered at all.

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec3, Extent, Index, level_distance};
use rayon::prelude::*;

use super::flight::air_time;
use super::rim::Rim;
use super::seams::Verge;
use super::times::Times;
use super::trials::{BLAST_SPEEDS, JUMP_TIME, LEDGE_TIME, ROCKET_TIME};
use super::{Link, Spot, Terrain, least_by};
use crate::limits::Error;
use crate::player::{JUMP_SPEED, RUN_SPEED, STEP};
use crate::scene::Traits;

/// How far down a leap may aim. Deeper drops are found from the rim.
const DEEPEST: f64 = 640.0;
/// How far it may aim sideways, however weak gravity is.
const FURTHEST: f64 = 1024.0;
/// For how many seconds the known ways are followed, from a floor and from where a leap lands.
const HORIZON: f64 = 8.0;
const HORIZON_AFTER_LEAP: f64 = 4.0;
/// The seconds that a leap must save.
const LEAST_GAIN: f64 = 0.6;
/// From how many places each target is tried, and how far apart those are.
const ATTEMPTS: usize = 3;
const ATTEMPT_SPACING: f64 = 24.0;
/// How far from a floor's edge a leap aims.
const LANDING_INSET: f64 = 16.0;
/// A bot stops on the spot for a rocket jump, and needs this many square units for that.
const LEAST_BLAST_FLOOR: f64 = 512.0;
/// How far sideways a rocket jump goes from a standstill.
const BLAST_RANGE: f64 = 256.0;

pub fn add(terrain: &Terrain<'_>, rims: &[Rim], links: &mut [Vec<Link>]) -> Result<(), Error> {
    let floor_of = |&origin: &DVec3| terrain.floor_of(origin);
    let mut prizes: Vec<Spot> = terrain.entities.items.iter().filter_map(floor_of).collect();
    let spawn_points = terrain.entities.spawn_points.iter().filter_map(floor_of);
    let mut pending: Vec<usize> =
        spawn_points.chain(prizes.iter().copied()).map(|it| it.area).collect();
    if pending.is_empty() {
        pending.extend(0..links.len());
    }
    prizes.sort_by_key(|spot| spot.area);
    prizes.dedup_by_key(|spot| spot.area);
    // A rocket jump aims at an item's floor, or at one beside it.
    let exits =
        prizes.iter().flat_map(|prize| &links[prize.area]).filter(|it| it.kind == TravelKind::Walk);
    let beside: Vec<Spot> =
        exits.map(|it| Spot { area: it.to, point: terrain.areas[it.to].centre }).collect();
    prizes.extend(
        beside.into_iter().filter(|it| terrain.areas[it.area].outline.area() >= LEAST_BLAST_FLOOR),
    );
    prizes.retain(|it| terrain.areas[it.area].is_ground() && !terrain.is(it.area, Traits::HARMFUL));
    prizes.sort_by_key(|spot| spot.area);
    prizes.dedup_by_key(|spot| spot.area);
    let prize_index = Index::new(prizes.iter().map(|it| terrain.areas[it.area].floor_extent()));

    let (mut is_reached, mut leaps) = (vec![false; links.len()], Vec::new());
    while !pending.is_empty() {
        let mut wave = Vec::new();
        while let Some(area) = pending.pop() {
            if !std::mem::replace(&mut is_reached[area], true) {
                wave.push(area);
                pending.extend(links[area].iter().map(|link| link.to));
            }
        }
        wave.retain(|&area| terrain.areas[area].is_ground() && !terrain.is(area, Traits::LOW));
        let from_area = |&area: &usize| {
            let mut floor =
                Floor { terrain, area, times: Times::new(terrain, links), found: Vec::new() };
            let prizes = prize_index.touching(floor.blast_range()).into_iter().map(|it| prizes[it]);
            floor.explore(&rims[area].brinks, prizes.collect()).map(|()| floor.found)
        };
        let found: Vec<Vec<Link>> = wave.par_iter().map(from_area).collect::<Result<_, _>>()?;
        pending.extend(found.iter().flatten().map(|link| link.to));
        leaps.extend(found.into_iter().flatten());
    }
    leaps.into_iter().for_each(|leap| links[leap.from].push(leap));
    Ok(())
}

/// The search from one floor.
struct Floor<'a> {
    terrain: &'a Terrain<'a>,
    area: usize,
    times: Times<'a>,
    found: Vec<Link>,
}

impl Floor<'_> {
    fn centre(&self) -> Spot {
        Spot { area: self.area, point: self.terrain.areas[self.area].centre }
    }

    /// Where a rocket jump from here might end, and no plain jump.
    fn blast_range(&self) -> Extent {
        let floor = &self.terrain.areas[self.area];
        if floor.outline.area() < LEAST_BLAST_FLOOR {
            return Extent::EMPTY;
        }
        let height = BLAST_SPEEDS[0] * BLAST_SPEEDS[0] / (2.0 * self.terrain.entities.gravity);
        let Extent { min, max } =
            floor.floor_extent().grown(DVec3::new(BLAST_RANGE, BLAST_RANGE, 0.0));
        Extent::new(min + DVec3::Z * 2.0 * STEP, max + DVec3::Z * (height + STEP))
    }

    fn explore(&mut self, brinks: &[Verge], prizes: Vec<Spot>) -> Result<(), Error> {
        if brinks.is_empty() && prizes.is_empty() {
            return Ok(());
        }
        self.times.spread(self.centre(), 0.0, HORIZON)?;
        for target in self.targets(brinks)? {
            let leap = self.leap_to(target, brinks)?;
            self.consider(leap)?;
        }
        for prize in prizes {
            let jump = self.rocket_jump_to(prize)?;
            self.consider(jump)?;
        }
        Ok(())
    }

    /// The areas that may be in range of the brinks, nearest first.
    fn targets(&self, brinks: &[Verge]) -> Result<Vec<usize>, Error> {
        let (terrain, gravity) = (self.terrain, self.terrain.entities.gravity);
        let reach =
            (RUN_SPEED * air_time(JUMP_SPEED, DEEPEST, gravity).unwrap_or(0.0)).min(FURTHEST);
        let height = JUMP_SPEED * JUMP_SPEED / (2.0 * gravity) + STEP;
        let Extent { min, max } = Extent::around(brinks.iter().map(|brink| brink.spot.point));
        let range = Extent::new(
            min - DVec3::new(reach, reach, DEEPEST),
            max + DVec3::new(reach, reach, height),
        );
        let mut targets = terrain.targets_in(range)?;
        targets.retain(|&area| area != self.area);
        let origin = self.centre().point;
        targets.sort_by_cached_key(|&area| terrain.areas[area].centre.distance(origin) as u32);
        Ok(targets)
    }

    /// Whether a link would gain enough, if it took `seconds`.
    fn would_gain(&self, start: DVec3, end: Spot, seconds: f64) -> bool {
        self.times.to(Spot { point: start, area: self.area }) + seconds + LEAST_GAIN
            < self.times.to(end)
    }

    fn consider(&mut self, link: Option<Link>) -> Result<(), Error> {
        let Some(link) = link else { return Ok(()) };
        let end = Spot { area: link.to, point: link.end };
        if self.would_gain(link.start, end, link.seconds) {
            let seconds = self.times.to(Spot { area: self.area, point: link.start }) + link.seconds;
            self.times.spread(end, seconds, HORIZON_AFTER_LEAP)?;
            self.found.push(link);
        }
        Ok(())
    }

    /// The best drop or jump to an area.
    fn leap_to(&self, area: usize, brinks: &[Verge]) -> Result<Option<Link>, Error> {
        let (terrain, target) = (self.terrain, &self.terrain.areas[area]);
        if self.times.to(Spot { area, point: target.centre }) < LEDGE_TIME + 2.0 * LEAST_GAIN {
            return Ok(None);
        }
        terrain.steps.spend(16 + 4 * brinks.len())?;
        let lowest = target.extent.min.z - STEP;
        let in_range = brinks.iter().filter_map(|&brink| {
            let Verge { spot: Spot { point, .. }, out } = brink;
            let reach =
                RUN_SPEED * air_time(JUMP_SPEED, point.z - lowest, terrain.entities.gravity)?;
            let way = target.place_near(point.truncate()) - point.truncate();
            // Of two gaps that are equally wide, the one in line with the middles is safer.
            let effort = way.length() + 0.1 * level_distance(point, target.centre);
            (way.length() < reach && way.dot(out.truncate()) >= 0.3 * way.length())
                .then_some((effort, brink))
        });
        let mut in_range: Vec<(f64, Verge)> = in_range.collect();
        let mut leaps = Vec::new();
        for _ in 0..ATTEMPTS {
            let Some(&(_, brink)) = least_by(&in_range, |it| it.0) else { break };
            terrain.steps.spend(64)?;
            in_range.retain(|it| it.1.spot.point.distance(brink.spot.point) > ATTEMPT_SPACING);
            let (start, end) =
                (brink.spot.point, terrain.aim_at(area, brink.spot.point, LANDING_INSET));
            let best =
                |leaps: &[Link]| leaps.iter().fold(f64::INFINITY, |it, leap| it.min(leap.seconds));
            let is_worth = |leaps: &[Link], rise: f64, seconds: f64| {
                let flight = air_time(rise, start.z - end.point.z + STEP, terrain.entities.gravity);
                flight.is_some_and(|flight| {
                    level_distance(start, end.point) < RUN_SPEED * flight + 2.0 * LANDING_INSET
                        && seconds + flight + LEAST_GAIN < best(leaps)
                        && self.would_gain(start, end, seconds + flight)
                })
            };
            if is_worth(&leaps, 0.0, LEDGE_TIME) && self.is_in_sight(start, end.point) {
                leaps.extend(terrain.walk_off(brink, end)?);
            }
            if is_worth(&leaps, JUMP_SPEED, JUMP_TIME) && self.is_in_sight(start, end.point) {
                leaps.extend(terrain.jump(brink.spot, end)?);
            }
        }
        Ok(least_by(leaps, |leap| leap.seconds))
    }

    /// A quick test that spares most flights into walls.
    fn is_in_sight(&self, start: DVec3, end: DVec3) -> bool {
        let (low, high) = (DVec3::Z * 8.0, start.z.max(end.z) + STEP);
        let is_clear = |from: DVec3, to: DVec3| self.terrain.is_clear(from, to);
        is_clear(start + low, end + low)
            || is_clear(start.with_z(start.z + 40.0), end.with_z(high))
                && is_clear(end.with_z(high), end)
    }

    fn rocket_jump_to(&self, prize: Spot) -> Result<Option<Link>, Error> {
        let terrain = self.terrain;
        terrain.steps.spend(64)?;
        for inset in [48.0, 128.0] {
            let from = terrain.aim_at(self.area, prize.point, inset);
            let to = terrain.aim_at(prize.area, from.point, 2.0 * LANDING_INSET);
            if self.would_gain(from.point, to, ROCKET_TIME + 1.0)
                && terrain.is_clear(from.point, from.point.with_z(to.point.z))
                && let Some(link) = terrain.rocket_jump(from, to)?
            {
                return Ok(Some(link));
            }
        }
        Ok(None)
    }
}

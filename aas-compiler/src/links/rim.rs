//! What lies just beyond a floor's rim: a sill to step over, a barrier, water, or a drop.

use q3_botlib::navigation::TravelKind;
use q3_convex::DVec3;

use super::flight::{Flight, Steering};
use super::seams::{Border, Verge, WALK_DEPTHS, gait};
use super::{Link, Spot, Terrain, keep_best};
use crate::limits::Error;
use crate::player::{JUMP_SPEED, STEP};
use crate::scene::Traits;

/// How far ahead a floor is looked for, past a bevel, a crack or a steep slope.
const STRIDES: [f64; 4] = [1.0, 8.0, 16.0, 28.0];
/// A bot slows down before a gap, and would fall into one that is wider than this.
const WIDEST_CRACK: f64 = 8.0;
/// At the top of a jump a player still steps up. Bots can count on this much of that step.
const STEP_IN_THE_AIR: f64 = 13.0;
/// The highest that a bank's floor may lie above the swimmer whom the game lifts onto it.
const HIGHEST_BANK: f64 = 42.0;
/// The speeds at which a player leaves a ledge, to see where that leads.
const DROP_SPEEDS: [f64; 2] = [40.0, 240.0];
/// How many of the drops onto one floor are tried.
const DROPS_TRIED: usize = 5;

const STRIDE_TIME: f64 = 0.2;
const BARRIER_TIME: f64 = 0.8;
const WATER_JUMP_TIME: f64 = 1.5;

pub struct Rim {
    pub links: Vec<Link>,
    /// The places from which a player can fall or leap.
    pub brinks: Vec<Verge>,
    /// Those at which a slip is deadly.
    pub perils: Vec<DVec3>,
}

pub fn explore(terrain: &Terrain<'_>, border: &Border) -> Result<Rim, Error> {
    let (mut links, mut brinks, mut perils) = (Vec::new(), Vec::new(), Vec::new());
    let mut drops = Vec::new();
    let barrier = JUMP_SPEED * JUMP_SPEED / (2.0 * terrain.entities.gravity) + STEP_IN_THE_AIR;
    for &verge in &border.rim {
        terrain.steps.spend(256)?;
        let Verge { spot, out } = verge;
        let walls = Traits::LOW - terrain.areas[spot.area].fill.traits;
        let stride = over(terrain, verge, STEP, walls);
        if let Some(end) = stride {
            let start = Spot { point: spot.point + out * WALK_DEPTHS[0], ..spot };
            links.push(Link::new(gait(terrain, spot.area), start, end, STRIDE_TIME));
        } else if !walls.is_empty()
            && let Some(end) = over(terrain, verge, barrier, walls)
        {
            links.push(Link::new(TravelKind::BarrierJump, spot, end, BARRIER_TIME));
        }
        if terrain.space.trace(spot.point, spot.point + out, walls).is_some() {
            continue;
        }
        links.extend(bank(terrain, verge));
        if stride.is_none() {
            brinks.push(verge);
            for speed in DROP_SPEEDS {
                match terrain.fly(Flight::new(spot.point + out, out * speed, Steering::None))? {
                    Some(landing) if landing.spot.area != spot.area => {
                        drops.push((verge, landing.spot))
                    }
                    Some(_) => {}
                    None => perils.push(spot.point),
                }
            }
        }
    }
    // A long ledge has many drops onto one floor, and a few from along it are enough to try.
    drops.sort_by_key(|(_, landing)| landing.area);
    for alike in drops.chunk_by(|a, b| a.1.area == b.1.area) {
        let stride = alike.len().div_ceil(DROPS_TRIED);
        for &(verge, landing) in alike.iter().skip(stride / 2).step_by(stride) {
            links.extend(terrain.walk_off(verge, terrain.inset(landing, 8.0))?);
        }
    }
    let area = border.rim.first().map(|verge| verge.spot.area);
    let is_news =
        |link: &Link| Some(link.from) != area || border.neighbours().all(|to| to != link.to);
    links.retain(|link| link.from != link.to && is_news(link));
    perils.dedup();
    Ok(Rim { links: keep_best(links), brinks, perils })
}

/// Where a player arrives who rises by up to `lift`, moves out, and comes down again.
fn over(
    terrain: &Terrain<'_>,
    Verge { spot, out }: Verge,
    lift: f64,
    walls: Traits,
) -> Option<Spot> {
    let raised = spot.point + DVec3::Z * lift;
    let top = terrain.space.trace(spot.point, raised, walls).map_or(raised, |hit| hit.point);
    for stride in STRIDES {
        let ahead = top + out * stride;
        if terrain.space.trace(top, ahead, walls).is_some() {
            return None;
        }
        let foot = ahead.with_z(spot.point.z - STEP);
        match terrain.space.trace(ahead, foot, Traits::DEEP | Traits::TRIGGER) {
            None if stride >= WIDEST_CRACK => return None,
            None => {}
            Some(hit) => {
                if let Some(end) = terrain.arrival(&hit).filter(|end| end.area != spot.area) {
                    return Some(terrain.inset(end, 6.0));
                }
            }
        }
    }
    None
}

/// The way from the water below a verge onto its floor.
fn bank(terrain: &Terrain<'_>, Verge { spot, out }: Verge) -> Option<Link> {
    let is_pool =
        |it: &Spot| terrain.is(it.area, Traits::DEEP) && !terrain.is(it.area, Traits::TRIGGER);
    let water = STRIDES.into_iter().find_map(|stride| {
        let ahead = spot.point + out * stride;
        terrain.below(ahead, HIGHEST_BANK).filter(is_pool)
    })?;
    let shore = terrain.inset(spot, 12.0);
    Some(if spot.point.z - water.point.z < 2.0 {
        // A swimmer heads for a link's start, so that is on land too.
        Link::new(TravelKind::Swim, Spot { area: water.area, ..shore }, shore, STRIDE_TIME)
    } else {
        Link::new(TravelKind::WaterJump, water, shore, WATER_JUMP_TIME)
    })
}

//! The ways out of teleporters and up ladders, and into devices that hang above the floor.

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec3, Extent, Plane};
use rayon::prelude::*;

use super::flight::{Flight, Steering};
use super::{Link, Spot, Terrain, keep_best, pads};
use crate::limits::Error;
use crate::player::{JUMP_SPEED, STEP};
use crate::scene::{Device, Traits};

const TELEPORT_TIME: f64 = 0.5;
const HOP_TIME: f64 = 0.8;
const CLIMBING_SPEED: f64 = 100.0;
/// id's game has no ladders, though maps for it may. So bots take one only if all else is far slower.
const LADDER_TIME: f64 = 10.0;
/// A player who arrives in the floor works free, so an exit is also tried this much higher.
const EXIT_LIFTS: [f64; 4] = [0.0, 8.0, 16.0, 32.0];

pub fn find(terrain: &Terrain<'_>) -> Result<Vec<Link>, Error> {
    let of_area = |area: usize| {
        let Some(device) = terrain.areas[area].fill.device else { return Ok(Vec::new()) };
        let from = Spot { area, point: terrain.areas[area].centre };
        let mut links = match &terrain.entities.devices[usize::from(device)] {
            Device::JumpPad { velocity } => pads::throws(terrain, from, *velocity)?,
            Device::Teleporter { exits } => teleports(terrain, from, exits)?,
            Device::Ladder { wall, extent } => climbs(terrain, area, wall, extent),
        };
        links.extend(hop_into(terrain, from));
        Ok(links)
    };
    let links: Result<Vec<_>, Error> =
        (0..terrain.areas.len()).into_par_iter().map(of_area).collect();
    Ok(links?.concat())
}

fn teleports(
    terrain: &Terrain<'_>,
    from: Spot,
    exits: &[(DVec3, DVec3)],
) -> Result<Vec<Link>, Error> {
    let mut links = Vec::new();
    for &(origin, velocity) in exits {
        let is_open = |&it: &DVec3| !terrain.space.leaf_at(it).fill.is(Traits::SOLID);
        let Some(origin) =
            EXIT_LIFTS.map(|lift| origin + DVec3::Z * lift).into_iter().find(is_open)
        else {
            continue;
        };
        if let Some(landing) = terrain.fly(Flight::new(origin, velocity, Steering::None))?
            && landing.spot.area != from.area
        {
            links.push(Link::new(
                TravelKind::Teleport,
                from,
                landing.spot,
                TELEPORT_TIME + landing.seconds,
            ));
        }
    }
    Ok(keep_best(links))
}

/// Onto the floor at a ladder's top, and from there down again.
fn climbs(terrain: &Terrain<'_>, area: usize, wall: &Plane, extent: &Extent) -> Vec<Link> {
    let at_wall = extent.centre() - wall.normal * (wall.height_of(extent.centre()) - 1.0);
    let above = at_wall.with_z(extent.max.z + STEP);
    let Some(top) = terrain.below(above - wall.normal * 16.0, 2.0 * STEP) else {
        return Vec::new();
    };
    let foot = Spot { area, point: at_wall.with_z(terrain.areas[area].extent.min.z + 1.0) };
    let seconds = LADDER_TIME + extent.size().z / CLIMBING_SPEED;
    let both_ways = [(foot, top), (top, foot)].into_iter().filter(|_| top.area != area);
    both_ways.map(|(from, to)| Link::new(TravelKind::Ladder, from, to, seconds)).collect()
}

/// A jump from the floor under a device that a player cannot walk into.
fn hop_into(terrain: &Terrain<'_>, device: Spot) -> Option<Link> {
    let area = Some(&terrain.areas[device.area]).filter(|area| !area.has_floor())?;
    let height = JUMP_SPEED * JUMP_SPEED / (2.0 * terrain.entities.gravity);
    let underside = device.point.with_z(area.extent.min.z - 0.25);
    let floor = terrain.below(underside, height).filter(|it| terrain.areas[it.area].is_ground())?;
    Some(Link::new(TravelKind::BarrierJump, floor, device, HOP_TIME))
}

//! Where a jump pad takes a bot.
//!
//! A bot that a pad has thrown steers for the end of the pad's last link, whichever it had planned
//! to take. So a pad gets one link: a second would promise a route that no bot follows.

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec2, DVec3, Extent, level_distance};

use super::flight::{Flight, Steering, air_time};
use super::{Link, Spot, Terrain, least_by};
use crate::limits::Error;
use crate::player::RUN_SPEED;

/// How far from a floor's edge a thrown bot aims.
const LANDING_INSET: f64 = 32.0;
/// How far below a pad its landing place is looked for.
const DEEPEST: f64 = 512.0;
/// In square units. A smaller floor that leads nowhere on foot is a lamp or a ledge.
const LEAST_ISLAND: f64 = 4096.0;
/// How many floors are tried for a pad that needs steering.
const MAX_TARGETS: usize = 256;
/// A pad that lifts a player straight up is meant to reach a high floor. So each unit of height
/// counts for this many seconds, and each unit of steering against it for that many.
const HEIGHT_VALUE: f64 = 1.0 / 50.0;
const STEERING_COST: f64 = 1.0 / 150.0;

pub fn throws(terrain: &Terrain<'_>, pad: Spot, velocity: DVec3) -> Result<Vec<Link>, Error> {
    let origins = origins(terrain, pad);
    let Some(&middle) = origins.first() else { return Ok(Vec::new()) };
    let aimed_at = |to: Spot| {
        let flights =
            origins.iter().map(|&origin| Flight::new(origin, velocity, Steering::Onto(to.point)));
        terrain.try_out(Link::new(TravelKind::JumpPad, pad, to, 0.0), flights)
    };
    let gravity = terrain.entities.gravity;
    let rise = velocity.z.max(0.0) * velocity.z.max(0.0) / (2.0 * gravity);
    let is_lift = velocity.truncate().length() < 0.25 * velocity.z;
    let mut links = Vec::new();
    if let Some(landing) = terrain.fly(Flight::new(middle, velocity, Steering::None))?
        && landing.spot.area != pad.area
    {
        let unaimed = Link::new(TravelKind::JumpPad, pad, landing.spot, landing.seconds);
        let link = aimed_at(terrain.inset(landing.spot, LANDING_INSET))?.unwrap_or(unaimed);
        if !is_lift || link.end.z - middle.z > 0.5 * rise {
            return Ok(vec![link]);
        }
        links.push(link);
    }

    let seconds = air_time(velocity.z, DEEPEST, gravity).unwrap_or(0.0);
    let top = middle.with_z(terrain.areas[pad.area].extent.max.z + rise);
    let far = (middle + velocity * seconds).with_z(middle.z - DEEPEST);
    let sway = 0.5 * RUN_SPEED * seconds;
    let unaimed_at = |height: f64| {
        (middle + velocity * air_time(velocity.z, middle.z - height, gravity).unwrap_or(0.0))
            .with_z(height)
    };
    let cost =
        |end: DVec3| STEERING_COST * level_distance(unaimed_at(end.z), end) - HEIGHT_VALUE * end.z;
    let areas =
        terrain.targets_in(Extent::around([top, far]).grown(DVec3::new(sway, sway, 0.0)))?;
    let aim =
        |area: usize| terrain.aim_at(area, unaimed_at(terrain.areas[area].centre.z), LANDING_INSET);
    let mut targets: Vec<Spot> =
        areas.into_iter().filter(|&area| area != pad.area).map(aim).collect();
    targets.sort_by(|a, b| cost(a.point).total_cmp(&cost(b.point)));
    let is_roomy = |it: &&Spot| {
        !terrain.areas[it.area].is_ground()
            || terrain.island_sizes[terrain.islands[it.area]] > LEAST_ISLAND
    };
    for &target in targets.iter().filter(is_roomy).take(MAX_TARGETS) {
        links.extend(aimed_at(target)?);
    }
    Ok(least_by(links, |link| cost(link.end) + 0.25 * link.seconds).into_iter().collect())
}

/// Where on a pad a throw may begin: in the middle first, and then at each side.
fn origins(terrain: &Terrain<'_>, pad: Spot) -> Vec<DVec3> {
    let area = &terrain.areas[pad.area];
    let sides =
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].into_iter().map(|side| {
            let place = pad.point.truncate() + side * area.extent.size().truncate() * 0.35;
            area.spot_near(place).unwrap_or(place.extend(pad.point.z))
        });
    sides.filter(|&origin| terrain.space.leaf_at(origin).area == Some(pad.area)).collect()
}

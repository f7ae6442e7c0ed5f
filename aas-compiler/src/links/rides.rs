//! Lifts and bobbing platforms.
//!
//! A mover is no part of the tree. A ride leads from a floor beside one of its stops to a floor
//! beside the other.

use std::ops::RangeInclusive;

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec2, DVec3, Extent};

use super::{Link, Spot, Terrain, least_by};
use crate::limits::Error;
use crate::player::{STANDING, STEP};
use crate::scene::{Mover, Ride, Traits};

/// How far from a mover's side a floor is looked for. Nearer, a waiting bot would be in its way.
const MARGINS: [f64; 3] = [8.0, 24.0, 48.0];
/// Where along each side, as shares of its half.
const ALONG: [f64; 5] = [0.0, -0.45, 0.45, -0.85, 0.85];
/// The heights of a floor above a mover's deck from which a bot boards, and at which it leaves.
const BOARDING: RangeInclusive<f64> = -23.0..=64.0;
const LEAVING: RangeInclusive<f64> = -96.0..=30.0;
/// The seconds that it takes to get on and off.
const RIDE_TIME: f64 = 1.5;
/// How many floors are used at each stop.
const MAX_LANDINGS: usize = 4;

pub fn find(terrain: &Terrain<'_>) -> Result<Vec<Link>, Error> {
    terrain.steps.spend(1024 * terrain.entities.movers.len())?;
    Ok(terrain.entities.movers.iter().flat_map(|mover| rides(terrain, mover)).collect())
}

fn rides(terrain: &Terrain<'_>, mover: &Mover) -> Vec<Link> {
    let model = i32::from(mover.model);
    let trip = |kind, [first, last]: [DVec3; 2], seconds: f64, description: [i32; 2]| {
        let exits = landings(terrain, mover.extent.moved(last), LEAVING);
        let mut links = Vec::new();
        for from in landings(terrain, mover.extent.moved(first), BOARDING) {
            let is_a_way = |to: &&Spot| {
                to.area != from.area
                    && (kind != TravelKind::Elevator || to.point.z > from.point.z + STEP)
            };
            links.extend(exits.iter().filter(is_a_way).map(|&to| Link {
                closed_to: mover.closed_to,
                mover: description,
                ..Link::new(kind, from, to, RIDE_TIME + seconds)
            }));
        }
        links
    };
    match mover.ride {
        Ride::Lift { height, speed } => {
            let stops = [DVec3::NEG_Z * height, DVec3::ZERO];
            trip(TravelKind::Elevator, stops, height.abs() / speed, [model, height as i32])
        }
        Ride::Bobbing { axis, reach, period } => {
            let both_ways = [[-reach, reach], [reach, -reach]].into_iter().flat_map(|offsets| {
                // The file has the game's flags for the axis, and where the middle is at each stop.
                let flags = [1, 2, 0][axis];
                let [first, last] = offsets.map(|it| (mover.extent.centre()[axis] + it) as i16);
                let description =
                    [flags << 16 | model, i32::from(first) << 16 | i32::from(last as u16)];
                let stops = offsets.map(|offset| DVec3::AXES[axis] * offset);
                // On average a bot waits for half a period, and it rides for as long.
                trip(TravelKind::BobbingPlatform, stops, period, description)
            });
            both_ways.collect()
        }
    }
}

/// The best spot on each island around a mover that stands in `extent`, the most level first.
fn landings(terrain: &Terrain<'_>, extent: Extent, heights: RangeInclusive<f64>) -> Vec<Spot> {
    let room = extent.touched_by(STANDING);
    let (deck, half) = (room.centre().with_z(room.max.z + 0.25), room.size().truncate() * 0.5);
    let mut spots: Vec<Spot> = Vec::new();
    for side in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
        let found = MARGINS.into_iter().flat_map(|margin| ALONG.map(|along| (margin, along)));
        spots.extend(found.filter_map(|(margin, along)| {
            let beside = deck + (side * (half + margin) + side.perp() * half * along).extend(0.0);
            let lifts = [1.0, STEP + 1.0, *heights.end()].into_iter();
            let spot = lifts.map(|lift| beside + DVec3::Z * lift).find_map(|top| {
                let floor = terrain.below(top, top.z - deck.z - heights.start())?;
                terrain.is_clear(top, deck.with_z(top.z)).then_some(floor)
            })?;
            (!terrain.is(spot.area, Traits::HARMFUL | Traits::TRIGGER)).then_some(spot)
        }));
    }
    let effort = |spot: &Spot| {
        let offset = spot.point - deck;
        (offset.truncate().abs() - half).max_element()
            + 0.1 * offset.length()
            + 2.0 * offset.z.abs()
    };
    let mut best = Vec::new();
    while best.len() < MAX_LANDINGS
        && let Some(&spot) = least_by(&spots, |it| effort(it))
    {
        // Floors of one island count apart if they lie on different sides.
        spots.retain(|it| {
            it.area != spot.area
                && (terrain.islands[it.area] != terrain.islands[spot.area]
                    || (it.point - deck).dot(spot.point - deck) < 0.0)
        });
        best.push(spot);
    }
    best
}

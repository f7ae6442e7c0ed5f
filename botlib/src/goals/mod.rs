//! Goals: the things on a map that are worth going to, and each bot's choice among them.
//!
//! The [`Catalogue`] says which kinds of item the game has. [`Items`] finds them on the map and
//! follows their entities through the match, and [`Places`] knows the map's named spots. Each bot's
//! [`Planner`] weighs the items against the time that it takes to reach them.

mod catalogue;
mod items;
mod places;
mod planner;

pub use catalogue::Catalogue;
pub use items::{Items, locate_item};
pub use places::Places;
pub use planner::{Detour, Planner, Situation};
use q3_abi::bot::{Goal, GoalFlags, Presence};
use q3_abi::{Contents, EntityNum};
use q3_base::{Bounds, Vec3};

use crate::navigation::{Navigation, player_size};
use crate::world::World;

/// Seconds without a report of an item's entity after which it counts as taken.
const MISSING_AFTER: f64 = 0.5;

/// Whether a player standing at `origin` touches `goal`.
pub fn touches(origin: Vec3, goal: &Goal) -> bool {
    let player = player_size(Presence::STANDING);
    let reach = Bounds::new(goal.size.min - player.max, goal.size.max - player.min);
    let Bounds { min, max } = reach.translated(goal.origin);
    (0..3).all(|axis| (min[axis]..=max[axis]).contains(&origin[axis]))
}

/// Whether `viewer` has a clear view of an item's place, and the item is not there.
pub fn sees_missing(
    navigation: &Navigation,
    world: &dyn World,
    viewer: i32,
    eye: Vec3,
    goal: &Goal,
) -> bool {
    let entity = EntityNum::new(goal.entity).filter(|_| goal.entity > 0);
    let is_missing = entity.is_some_and(|entity| {
        f64::from(navigation.entity(entity).updated_at)
            < f64::from(navigation.time()) - MISSING_AFTER
    });
    // ioquake3 looks at the item's lowest corner, not at its middle.
    let corner = goal.origin + goal.size.min;
    goal.flags.contains(GoalFlags::ITEM)
        && is_missing
        && world.trace(eye, Bounds::POINT, corner, viewer, Contents::SOLID).fraction >= 1.0
}

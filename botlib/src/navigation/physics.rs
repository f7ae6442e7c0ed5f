//! What bots assume about a player's body and how it moves.

use q3_abi::Contents;
use q3_abi::bot::Presence;
use q3_base::{Bounds, Vec3};

use super::LIQUIDS;
use crate::Variables;
use crate::world::World;

/// The game's rules of movement, in map units and seconds. A mod changes them by setting the
/// library's `phys_*` variables before it loads the map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Physics {
    pub(super) friction: f32,
    pub(super) water_friction: f32,
    /// Friction treats anything slower as this fast, so that it stops.
    pub(super) stop_speed: f32,
    pub(super) gravity: f32,
    pub(super) water_gravity: f32,
    top_speed: f32,
    pub(super) walk_speed: f32,
    pub(super) crouch_speed: f32,
    pub(super) swim_speed: f32,
    pub(super) jump_speed: f32,
    pub(super) walk_acceleration: f32,
    pub(super) air_acceleration: f32,
    pub(super) swim_acceleration: f32,
    pub(super) step_height: f32,
    pub(super) barrier_height: f32,
    /// The least upward part of a floor's normal.
    pub(super) steepest_floor: f32,
}

impl Default for Physics {
    fn default() -> Self {
        Self::from_variables(&Variables::default())
    }
}

impl Physics {
    pub(super) fn from_variables(variables: &Variables) -> Self {
        Self {
            friction: variables.value("phys_friction", 6.0),
            water_friction: variables.value("phys_waterfriction", 1.0),
            stop_speed: variables.value("phys_stopspeed", 100.0),
            gravity: variables.value("phys_gravity", 800.0),
            water_gravity: variables.value("phys_watergravity", 400.0),
            top_speed: variables.value("phys_maxvelocity", 320.0),
            walk_speed: variables.value("phys_maxwalkvelocity", 320.0),
            crouch_speed: variables.value("phys_maxcrouchvelocity", 100.0),
            swim_speed: variables.value("phys_maxswimvelocity", 150.0),
            jump_speed: variables.value("phys_jumpvel", 270.0),
            walk_acceleration: variables.value("phys_walkaccelerate", 10.0),
            air_acceleration: variables.value("phys_airaccelerate", 1.0),
            swim_acceleration: variables.value("phys_swimaccelerate", 4.0),
            step_height: variables.value("phys_maxstep", 19.0),
            barrier_height: variables.value("phys_maxbarrier", 33.0),
            steepest_floor: variables.value("phys_maxsteepness", 0.7),
        }
    }

    /// How many seconds a fall from rest takes; not a number if the height is negative.
    pub(super) fn fall_time(&self, height: f32) -> f32 {
        (f64::from(height) / (0.5 * f64::from(self.gravity))).sqrt() as f32
    }

    /// How fast to run off an edge at `start` to land at `end`, if a player is that fast.
    pub fn speed_to_land_at(&self, start: Vec3, end: Vec3) -> Option<f32> {
        let distance = f64::from((end - start).with_z(0.0).length_squared()).sqrt();
        let speed = (distance / f64::from(self.fall_time(start.z - end.z))) as f32;
        (speed <= self.top_speed).then_some(speed)
    }
}

/// A player's box around its origin. Anything but standing counts as crouching.
pub fn player_size(presence: Presence) -> Bounds {
    let top = if presence == Presence::STANDING { 32.0 } else { 8.0 };
    Bounds::new(Vec3::new(-15.0, -15.0, -24.0), Vec3::new(15.0, 15.0, top))
}

/// Where a player's origin can be for it to touch a box.
pub(super) fn origins_touching(bounds: Bounds, presence: Presence) -> Bounds {
    let player = player_size(presence);
    Bounds::new(bounds.min - player.max, bounds.max - player.min)
}

/// Whether a player at `origin` is deep enough in a liquid to swim.
pub fn is_swimming(world: &dyn World, origin: Vec3) -> bool {
    world.point_contents(origin.with_z(origin.z - 2.0)).intersects(LIQUIDS)
}

/// Where a box comes to rest when it falls up to 100 units, unless it starts in a wall.
pub fn drop_to_floor(world: &dyn World, origin: Vec3, size: Bounds) -> Option<Vec3> {
    let trace = world.trace(origin, size, origin.with_z(origin.z - 100.0), 0, Contents::SOLID);
    (trace.start_solid == 0).then_some(trace.end)
}

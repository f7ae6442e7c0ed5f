//! A Quake III player's size and abilities, in map units and seconds.

use q3_convex::{DVec3, Extent};

/// The box around a standing player's origin.
pub const STANDING: Extent =
    Extent::new(DVec3::new(-15.0, -15.0, -24.0), DVec3::new(15.0, 15.0, 32.0));
/// The same for one who crouches.
pub const CROUCHING: Extent = Extent::new(STANDING.min, DVec3::new(15.0, 15.0, 16.0));
/// The point that must be in a liquid for a bot to swim.
pub const WAIST: Extent = Extent::new(DVec3::new(0.0, 0.0, -2.0), DVec3::new(0.0, 0.0, -2.0));
/// What lava and slime must touch to burn: the player's middle line, with a little to spare.
pub const SPINE: Extent = Extent::new(DVec3::new(-4.0, -4.0, -23.0), DVec3::new(4.0, 4.0, 0.0));

pub const RUN_SPEED: f64 = 320.0;
pub const JUMP_SPEED: f64 = 270.0;
/// Maps can change it, with the `gravity` key of their first entity.
pub const USUAL_GRAVITY: f64 = 800.0;
/// The highest edge that a player walks up.
pub const STEP: f64 = 18.0;
/// The least upward part of a floor's normal. A player slides down anything steeper.
pub const LEAST_FLOOR_NORMAL: f64 = 0.7;
/// How far above a floor places are put. The game keeps players an eighth of a unit above it.
pub const HOVER: DVec3 = DVec3::new(0.0, 0.0, 0.1875);

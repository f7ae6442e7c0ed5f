//! A player in the air, moved as the game moves it and steered as a bot steers.
//!
//! The bot library's own prediction cannot do this: it needs a finished file, it does not steer,
//! and its tenths of a second are too coarse for a ledge.

use q3_convex::{DVec2, DVec3, level_distance};

use super::{Spot, Terrain};
use crate::limits::Error;
use crate::player::{LEAST_FLOOR_NORMAL, RUN_SPEED, STEP};
use crate::scene::Traits;

/// The seconds in one of the server's frames.
const FRAME: f64 = 0.05;
/// A bot gives up a link after this many frames.
const MAX_FRAMES: u32 = 200;
/// How many surfaces a player slides along in one frame.
const MAX_SLIDES: usize = 4;
/// How hard a bot steers for each unit by which it would miss.
const STEERING_GAIN: f64 = 10.4;
/// A bot that falls from a ledge aims this far beyond its link's end.
const LEDGE_CLEARANCE: f64 = 16.0;
/// The speeds of landing above which a player loses 5 and 10 health, and what bots would rather
/// spend on a detour.
const PAINS: [(f64, f64); 2] = [(774.0, 4.0), (632.0, 2.5)];

#[derive(Clone, Copy)]
pub enum Steering {
    None,
    /// At full speed, as over a gap.
    Towards(DVec3),
    /// So as to come down there, as from a jump pad.
    Onto(DVec3),
    /// The same, but a little further, as from a ledge.
    Beyond(DVec3),
}

#[derive(Clone, Copy)]
pub struct Flight {
    pub origin: DVec3,
    pub velocity: DVec3,
    pub steering: Steering,
    /// The flight is given up below this height.
    pub lowest: f64,
}

#[derive(Clone, Copy)]
pub struct Landing {
    pub spot: Spot,
    /// The time in the air, and more if the landing hurts.
    pub seconds: f64,
}

impl Flight {
    pub fn new(origin: DVec3, velocity: DVec3, steering: Steering) -> Self {
        Self { origin, velocity, steering, lowest: f64::NEG_INFINITY }
    }

    /// The velocity that the bot asks for.
    fn wish(&self, gravity: f64) -> DVec2 {
        let way_to = |target: DVec3| (target - self.origin).truncate();
        let target = match self.steering {
            Steering::None => return DVec2::ZERO,
            Steering::Towards(target) => return way_to(target).normalize_or_zero() * RUN_SPEED,
            Steering::Beyond(target) if way_to(target).length() > LEDGE_CLEARANCE => {
                target + (way_to(target).normalize() * LEDGE_CLEARANCE).extend(0.0)
            }
            Steering::Onto(target) | Steering::Beyond(target) => target,
        };
        // A bot reckons in whole tenths of a second, which takes a twentieth's gravity off its rise.
        let rise = self.velocity.z - gravity * FRAME;
        let seconds = air_time(rise, self.origin.z - target.z, gravity).unwrap_or(0.0);
        let miss = way_to(target) - self.velocity.truncate() * seconds;
        (miss * STEERING_GAIN).clamp_length_max(RUN_SPEED)
    }

    fn steer(&mut self, gravity: f64) {
        let (direction, speed) = self.wish(gravity).normalize_and_length();
        let lacking = speed - self.velocity.truncate().dot(direction);
        self.velocity += (direction * lacking.clamp(0.0, speed * FRAME)).extend(0.0);
    }
}

/// After how long a player who rises at this speed comes down `drop` lower, if it gets that high.
pub fn air_time(rise: f64, drop: f64, gravity: f64) -> Option<f64> {
    let square = rise * rise + 2.0 * gravity * drop;
    (square >= 0.0).then(|| (rise + square.sqrt()) / gravity)
}

impl Terrain<'_> {
    /// Where a flight ends, unless that is in harm or nowhere.
    pub(super) fn fly(&self, flight: Flight) -> Result<Option<Landing>, Error> {
        let mut frames = 0;
        let landing = self.follow(flight, &mut frames);
        self.steps.spend(32 * frames as usize).map(|()| landing)
    }

    fn follow(&self, mut flight: Flight, frames: &mut u32) -> Option<Landing> {
        let gravity = self.entities.gravity;
        let (launch, first) = (flight.velocity, self.space.leaf_at(flight.origin).fill);
        // A player who starts crouched or in lava is not stopped by more of that.
        let obstacles = (Traits::LOW | Traits::HARMFUL) - first.traits;
        let mut is_on_pad = first.is(Traits::JUMP_PAD);
        while *frames < MAX_FRAMES && flight.origin.z > flight.lowest {
            *frames += 1;
            // A pad throws the player again in each frame in which they touch.
            is_on_pad = is_on_pad && self.space.leaf_at(flight.origin).fill.device == first.device;
            let mut stop_at = obstacles | Traits::TELEPORTER;
            if is_on_pad {
                flight.velocity = launch;
            } else {
                stop_at |= Traits::JUMP_PAD | Traits::DEEP;
            }
            flight.steer(gravity);
            let mut motion = (flight.velocity - DVec3::Z * (0.5 * gravity * FRAME)) * FRAME;
            flight.velocity.z -= gravity * FRAME;
            for _ in 0..MAX_SLIDES {
                let end = flight.origin + motion;
                let Some(hit) = self.space.trace(flight.origin, end, stop_at) else {
                    flight.origin = end;
                    break;
                };
                let (fill, is_falling) = (hit.leaf.fill, flight.velocity.z <= 0.0);
                let is_wall = fill.is(Traits::SOLID | (obstacles & Traits::LOW));
                let land = |spot: Spot| self.landing(spot, *frames, flight.velocity);
                if fill.is(obstacles & Traits::HARMFUL) || is_wall && hit.normal == DVec3::ZERO {
                    return None;
                }
                if !is_wall {
                    return self.arrival(&hit).map(land);
                }
                if is_falling
                    && !is_on_pad
                    && let Some(spot) = if hit.normal.z >= LEAST_FLOOR_NORMAL {
                        self.arrival(&hit)
                    } else {
                        self.step_up(hit.point, end)
                    }
                {
                    return Some(land(spot))
                        .filter(|_| !self.is(spot.area, obstacles & Traits::HARMFUL));
                }
                let along = |it: DVec3| it - hit.normal * (1.001 * it.dot(hit.normal).min(0.0));
                (motion, flight.velocity) = (along(end - hit.point), along(flight.velocity));
                flight.origin = hit.point;
            }
        }
        None
    }

    /// A falling player who meets a wall just below its top is lifted onto it.
    fn step_up(&self, at_wall: DVec3, end: DVec3) -> Option<Spot> {
        let top = at_wall + DVec3::Z * STEP;
        let ahead = end.with_z(top.z);
        (level_distance(top, ahead) > 0.125
            && self.is_clear(top, ahead)
            && self.is_clear(at_wall, top))
        .then(|| self.below(ahead, STEP))?
    }

    fn landing(&self, spot: Spot, frames: u32, velocity: DVec3) -> Landing {
        let is_hard = !self.is(spot.area, Traits::DEEP | Traits::TRIGGER);
        let pain = PAINS.into_iter().find(|&(speed, _)| is_hard && -velocity.z > speed);
        Landing { spot, seconds: f64::from(frames) * FRAME + pain.map_or(0.0, |it| it.1) }
    }
}

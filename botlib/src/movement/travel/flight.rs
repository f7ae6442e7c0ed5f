//! Ledges, jump pads and weapon jumps: long flights that the bot steers as it falls.

use q3_abi::bot::{ActionFlags, MoveResultFlags};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::{Braking, Heading, is_aligned, view_angles};
use crate::movement::pilot::Pilot;
use crate::navigation::Link;

/// For how many tenths of a second a flight is followed.
const FLIGHT_FRAMES: usize = 50;
/// The length of one such frame in seconds, and its square.
const FRAME: f64 = 0.1;
const FRAME_SQUARED: f64 = 0.01;
/// The gravity of a game that sets none.
const DEFAULT_GRAVITY: f32 = 800.0;
/// How hard a flying bot steers, by how far from its target it would land.
const AIR_STEERING: Braking = Braking { top: FULL_SPEED, per_unit: 13.0, range: 32.0 };

/// A drop is sheer if, seen from above, it ends within this distance of its start.
const SHEER_DROP_WIDTH: f32 = 20.0;
/// Within this distance of a ledge, a bot heads for the landing place and not for the edge.
const NEAR_LEDGE: f32 = 48.0;
/// The speed at which it steps off a sheer drop.
const SHEER_DROP_SPEED: f32 = 100.0;
/// Within this distance of a sheer drop it slows down, by this much for each unit that it goes.
const SHEER_BRAKING_RANGE: f32 = 64.0;
const SHEER_BRAKING_PER_UNIT: f32 = 4.0;
/// A falling bot aims this far beyond its landing place, so as not to catch on the ledge.
const LEDGE_CLEARANCE: f32 = 16.0;

/// The pitch, in degrees, of a bot that looks at its feet.
const STRAIGHT_DOWN: f32 = 90.0;
/// How it slows as it nears the spot for a weapon jump.
const TO_BLAST_SPOT: Braking = Braking { top: FULL_SPEED, per_unit: 5.0, range: 80.0 };
/// It fires once it is within this distance of the spot, and this many degrees of the right view.
const ON_BLAST_SPOT: f32 = 5.0;
const BLAST_AIM_TOLERANCE: f32 = 5.0;

impl Pilot<'_> {
    pub(super) fn walk_off_ledge(&mut self, link: &Link) {
        self.check_blocked(Heading::straight(self.origin, link.start).direction);
        let sheer = (link.end - link.start).with_z(0.0).length() < SHEER_DROP_WIDTH;
        let edge = self.level_heading(link.start);
        let (direction, speed) = if edge.distance < NEAR_LEDGE {
            let exact = self.navigation.physics().speed_to_land_at(link.start, link.end);
            let speed = if sheer { SHEER_DROP_SPEED } else { exact.unwrap_or(FULL_SPEED) };
            (self.level_heading(link.end).direction, speed)
        } else if sheer {
            let braked_for = SHEER_BRAKING_RANGE - edge.distance.min(SHEER_BRAKING_RANGE);
            (edge.direction, FULL_SPEED - SHEER_BRAKING_PER_UNIT * braked_for)
        } else {
            (edge.direction, FULL_SPEED)
        };
        self.check_blocked(direction);
        self.go(direction, speed);
    }

    pub(super) fn fall_from_ledge(&mut self, link: &Link) {
        let offset = link.end - self.origin;
        self.check_blocked(offset);
        let Heading { direction, distance } = self.level_heading(link.end);
        let aim = if distance > LEDGE_CLEARANCE {
            link.end + direction * LEDGE_CLEARANCE
        } else {
            link.end
        };
        let (direction, speed) = self.air_control(aim).unwrap_or((offset.with_z(0.0), FULL_SPEED));
        self.go(direction, speed);
    }

    pub(super) fn run_onto_jump_pad(&mut self, link: &Link) {
        let offset = (link.start - self.origin).with_z(0.0);
        self.check_blocked(offset);
        self.go(offset, FULL_SPEED);
    }

    pub(super) fn fly_from_jump_pad(&mut self, link: &Link) {
        self.fly_to(link.end);
        self.check_blocked(self.result.direction);
    }

    /// Walks to the spot looking at the floor, then jumps and fires at once.
    pub(super) fn weapon_jump(&mut self, link: &Link, weapon: f32) {
        let looking_down = |direction: Vec3| Vec3 { x: STRAIGHT_DOWN, ..view_angles(direction) };
        let spot = self.level_heading(link.start);
        let view = self.state.body.view_angles;
        if spot.distance < ON_BLAST_SPOT
            && is_aligned(looking_down(spot.direction), view, BLAST_AIM_TOLERANCE)
        {
            self.controls().jump();
            self.controls().press(ActionFlags::ATTACK);
            self.go(self.level_heading(link.end).direction, FULL_SPEED);
            self.state.has_leapt = true;
        } else {
            self.go(spot.direction, spot.speed(TO_BLAST_SPOT));
        }
        let (view, weapon) = (looking_down(self.result.direction), weapon as i32);
        self.controls().look(view);
        self.controls().select_weapon(weapon);
        (self.result.ideal_view_angles, self.result.weapon) = (view, weapon);
        self.result.flags |= MoveResultFlags::VIEW_SET | MoveResultFlags::WEAPON;
    }

    pub(super) fn fly_from_blast(&mut self, link: &Link) {
        if self.state.has_leapt {
            self.fly_to(link.end);
        }
    }

    fn fly_to(&mut self, target: Vec3) {
        let straight_on = (self.level_heading(target).direction, FULL_SPEED);
        let (direction, speed) = self.air_control(target).unwrap_or(straight_on);
        self.go(direction, speed);
    }

    /// The push that moves the bot's landing place towards `target`, if it lands soon.
    fn air_control(&self, target: Vec3) -> Option<(Vec3, f32)> {
        let fall_per_frame =
            f64::from(self.variables.value("sv_gravity", DEFAULT_GRAVITY)) * FRAME_SQUARED;
        let mut stride = self.state.body.velocity.map(|speed| (f64::from(speed) * FRAME) as f32);
        let mut position = self.origin;
        for _ in 0..FLIGHT_FRAMES {
            stride.z = (f64::from(stride.z) - fall_per_frame) as f32;
            if stride.z < 0.0 && position.z + stride.z < target.z {
                let landing = position + stride * ((target.z - position.z) / stride.z);
                let miss = Heading::straight(landing, target);
                return Some((miss.direction, miss.speed(AIR_STEERING)));
            }
            position += stride;
        }
        None
    }
}

//! Ledges, jump pads and weapon jumps: long flights that the bot steers as it falls.

use q3_abi::bot::{ActionFlags, MoveResultFlags};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::{Heading, is_aligned, view_angles};
use crate::movement::pilot::Pilot;
use crate::navigation::Link;

/// For how many tenths of a second a flight is followed.
const FLIGHT_FRAMES: usize = 50;

impl Pilot<'_> {
    pub(super) fn walk_off_ledge(&mut self, link: &Link) {
        self.check_blocked(Heading::straight(self.origin, link.start).direction);
        let sheer = (link.end - link.start).with_z(0.0).length() < 20.0;
        let edge = self.level_heading(link.start);
        let (direction, speed) = if edge.distance < 48.0 {
            let exact = self.navigation.physics().speed_to_land_at(link.start, link.end);
            let speed = if sheer { 100.0 } else { exact.unwrap_or(FULL_SPEED) };
            (self.level_heading(link.end).direction, speed)
        } else if sheer {
            (edge.direction, FULL_SPEED - 4.0 * (64.0 - edge.distance.min(64.0)))
        } else {
            (edge.direction, FULL_SPEED)
        };
        self.check_blocked(direction);
        self.go(direction, speed);
    }

    pub(super) fn fall_from_ledge(&mut self, link: &Link) {
        let offset = link.end - self.origin;
        self.check_blocked(offset);
        // Aiming a little beyond the end keeps the bot from catching on the ledge.
        let Heading { direction, distance } = self.level_heading(link.end);
        let aim = if distance > 16.0 { link.end + direction * 16.0 } else { link.end };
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
        let looking_down = |direction: Vec3| Vec3 { x: 90.0, ..view_angles(direction) };
        let spot = self.level_heading(link.start);
        let view = self.state.body.view_angles;
        if spot.distance < 5.0 && is_aligned(looking_down(spot.direction), view, 5.0) {
            self.controls().jump();
            self.controls().press(ActionFlags::ATTACK);
            self.go(self.level_heading(link.end).direction, FULL_SPEED);
            self.state.has_leapt = true;
        } else {
            self.go(spot.direction, spot.easing(FULL_SPEED, 5.0, 80.0));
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
        let fall_per_frame = f64::from(self.variables.value("sv_gravity", 800.0)) * 0.01;
        let mut stride = self.state.body.velocity.map(|speed| (f64::from(speed) * 0.1) as f32);
        let mut position = self.origin;
        for _ in 0..FLIGHT_FRAMES {
            stride.z = (f64::from(stride.z) - fall_per_frame) as f32;
            if stride.z < 0.0 && position.z + stride.z < target.z {
                let landing = position + stride * ((target.z - position.z) / stride.z);
                let miss = Heading::straight(landing, target);
                return Some((miss.direction, miss.easing(FULL_SPEED, 13.0, 32.0)));
            }
            position += stride;
        }
        None
    }
}

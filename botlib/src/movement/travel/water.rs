//! Swimming, and getting out of the water.
//!
//! The game lifts a swimmer onto a bank only from some angles, so bots vary theirs at random.

use q3_abi::bot::{ActionFlags, MoveFlags, MoveResultFlags};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::Heading;
use crate::movement::pilot::Pilot;
use crate::navigation::{LIQUIDS, Link};

/// A swimmer aims this far above the bank, give or take the second distance.
const AIM_ABOVE_BANK: f32 = 15.0;
const AIM_SPREAD: f32 = 40.0;
/// Within this distance of the bank it also swims upwards.
const NEAR_BANK: f32 = 40.0;
/// How far below its origin a bot feels whether its feet are still wet.
const FEET_DEPTH: f32 = 32.0;
/// Half out of the water, it aims this far above the bank, give or take the wobble on each axis.
const SCRAMBLE_HEIGHT: f32 = 70.0;
const SCRAMBLE_WOBBLE: f32 = 10.0;

impl Pilot<'_> {
    pub(super) fn swim(&mut self, link: &Link) {
        let direction = Heading::straight(self.origin, link.start).direction;
        self.check_blocked(direction);
        self.go(direction, FULL_SPEED);
        self.face(direction, MoveResultFlags::SWIM_VIEW);
    }

    pub(super) fn swim_at_bank(&mut self, link: &Link) {
        let above = Vec3::UP * (AIM_ABOVE_BANK + AIM_SPREAD * self.random.signed());
        let direction = (link.end - self.origin + above).normalized();
        self.controls().press(ActionFlags::MOVE_FORWARD);
        if self.level_heading(link.end).distance < NEAR_BANK {
            self.controls().press(ActionFlags::MOVE_UP);
        }
        self.face(direction, MoveResultFlags::VIEW);
        self.result.direction = direction;
    }

    /// Keeps pushing up and over while the bot's feet are wet and the game has not taken over.
    pub(super) fn scramble_onto_bank(&mut self, link: &Link) {
        let feet = self.origin.with_z(self.origin.z - FEET_DEPTH);
        if self.is(MoveFlags::WATER_JUMP) || !self.world.point_contents(feet).intersects(LIQUIDS) {
            return;
        }
        let wobble = Vec3::from_fn(|_| SCRAMBLE_WOBBLE * self.random.signed());
        let direction = link.end - self.origin + Vec3::UP * SCRAMBLE_HEIGHT + wobble;
        self.go(direction, FULL_SPEED);
        self.face(direction, MoveResultFlags::VIEW);
    }
}

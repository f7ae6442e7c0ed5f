//! Swimming, and getting out of the water.
//!
//! The game lifts a swimmer onto a bank only from some angles, so bots vary theirs at random.

use q3_abi::bot::{ActionFlags, MoveFlags, MoveResultFlags};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::Heading;
use crate::movement::pilot::Pilot;
use crate::navigation::{LIQUIDS, Link};

impl Pilot<'_> {
    pub(super) fn swim(&mut self, link: &Link) {
        let direction = Heading::straight(self.origin, link.start).direction;
        self.check_blocked(direction);
        self.go(direction, FULL_SPEED);
        self.face(direction, MoveResultFlags::SWIM_VIEW);
    }

    pub(super) fn swim_at_bank(&mut self, link: &Link) {
        let above = Vec3::UP * (15.0 + 40.0 * self.random.signed());
        let direction = (link.end - self.origin + above).normalized();
        self.controls().press(ActionFlags::MOVE_FORWARD);
        if self.level_heading(link.end).distance < 40.0 {
            self.controls().press(ActionFlags::MOVE_UP);
        }
        self.face(direction, MoveResultFlags::VIEW);
        self.result.direction = direction;
    }

    /// Keeps pushing up and over while the bot's feet are wet and the game has not taken over.
    pub(super) fn scramble_onto_bank(&mut self, link: &Link) {
        let feet = self.origin.with_z(self.origin.z - 32.0);
        if self.is(MoveFlags::WATER_JUMP) || !self.world.point_contents(feet).intersects(LIQUIDS) {
            return;
        }
        let wobble = Vec3::from_fn(|_| 10.0 * self.random.signed());
        let direction = link.end - self.origin + Vec3::UP * 70.0 + wobble;
        self.go(direction, FULL_SPEED);
        self.face(direction, MoveResultFlags::VIEW);
    }
}

//! Walking, crawling, climbing and stepping into teleporters.

use q3_abi::bot::{ActionFlags, MoveFlags, MoveResultFlags, Presence};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::Heading;
use crate::movement::pilot::Pilot;
use crate::navigation::Link;

impl Pilot<'_> {
    pub(super) fn walk(&mut self, link: &Link) {
        let mut heading = self.level_heading(link.start);
        self.check_blocked(heading.direction);
        if heading.distance < 10.0 {
            heading = self.level_heading(link.end);
        }
        let low_ahead = !self.navigation.area(link.to).presence.contains(Presence::STANDING);
        if low_ahead && heading.distance < 20.0 {
            self.controls().press(ActionFlags::CROUCH);
        }
        let gap = self.distance_to_gap(self.origin, heading.direction);
        let mut speed = gap.map_or(FULL_SPEED, |distance| 40.0 + 2.0 * distance);
        if self.is(MoveFlags::WALK) {
            speed /= 2.0;
            self.controls().press(ActionFlags::WALK);
        }
        self.go(heading.direction, speed);
    }

    pub(super) fn crawl(&mut self, link: &Link) {
        let direction = self.level_heading(link.end).direction;
        self.check_blocked(direction);
        self.controls().press(ActionFlags::CROUCH);
        self.go(direction, FULL_SPEED);
    }

    /// A player climbs by looking steeply up or down and pressing forward.
    pub(super) fn climb(&mut self, link: &Link) {
        let direction = Heading::straight(self.origin, link.end).direction;
        self.face(direction.with_z(3.0 * direction.z), MoveResultFlags::VIEW);
        self.controls().push(Vec3::ZERO, 0.0);
        self.controls().press(ActionFlags::MOVE_FORWARD);
        self.result.direction = direction;
    }

    pub(super) fn enter_teleporter(&mut self, link: &Link) {
        if self.is(MoveFlags::TELEPORTED) {
            return;
        }
        let Heading { direction, distance } = self.heading(link.start);
        self.check_blocked(direction);
        self.go(direction, if distance < 30.0 { FULL_SPEED / 2.0 } else { FULL_SPEED });
        self.report_swimming();
    }
}

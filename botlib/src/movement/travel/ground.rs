//! Walking, crawling, climbing and stepping into teleporters.

use q3_abi::bot::{ActionFlags, MoveFlags, MoveResultFlags, Presence};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::Heading;
use crate::movement::pilot::Pilot;
use crate::navigation::Link;

/// Within this distance of a link's start, a walking bot heads for its end.
const AT_LINK_START: f32 = 10.0;
/// It ducks this far before a low area.
const DUCKING_DISTANCE: f32 = 20.0;
/// Before a gap in the floor its speed is this, plus this much for each unit up to the gap.
const SPEED_AT_GAP: f32 = 40.0;
const SPEED_PER_UNIT_TO_GAP: f32 = 2.0;
/// The share of its speed that a bot keeps when it walks instead of running.
const WALKING_PACE: f32 = 0.5;
/// A climbing bot looks up or down this many times more steeply than its way leads.
const CLIMBING_STEEPNESS: f32 = 3.0;
/// Within this distance of a teleporter, a bot slows to this speed.
const NEAR_TELEPORTER: f32 = 30.0;
const TELEPORTER_SPEED: f32 = FULL_SPEED / 2.0;

impl Pilot<'_> {
    pub(super) fn walk(&mut self, link: &Link) {
        let mut heading = self.level_heading(link.start);
        self.check_blocked(heading.direction);
        if heading.distance < AT_LINK_START {
            heading = self.level_heading(link.end);
        }
        let low_ahead = !self.navigation.area(link.to).presence.contains(Presence::STANDING);
        if low_ahead && heading.distance < DUCKING_DISTANCE {
            self.controls().press(ActionFlags::CROUCH);
        }
        let gap = self.distance_to_gap(self.origin, heading.direction);
        let mut speed =
            gap.map_or(FULL_SPEED, |distance| SPEED_AT_GAP + SPEED_PER_UNIT_TO_GAP * distance);
        if self.is(MoveFlags::WALK) {
            speed *= WALKING_PACE;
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
        self.face(direction.with_z(CLIMBING_STEEPNESS * direction.z), MoveResultFlags::VIEW);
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
        self.go(direction, if distance < NEAR_TELEPORTER { TELEPORTER_SPEED } else { FULL_SPEED });
        self.report_swimming();
    }
}

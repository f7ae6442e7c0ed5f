//! Jumping onto barriers and over gaps.

use q3_abi::bot::{MoveEvents, Presence};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::Heading;
use crate::movement::pilot::Pilot;
use crate::movement::roam::HARM;
use crate::navigation::{Link, MoveQuery};

/// The longest run-up to a gap.
const RUN_UP: u8 = 80;

impl Pilot<'_> {
    pub(super) fn jump_onto_barrier(&mut self, link: &Link) {
        let heading = self.level_heading(link.start);
        self.check_blocked(heading.direction);
        if heading.distance < 9.0 {
            self.controls().jump();
            self.result.direction = heading.direction;
        } else {
            self.go(heading.direction, heading.easing(360.0, 6.0, 60.0));
        }
    }

    /// Moves over the barrier once the jump has begun to slow.
    pub(super) fn land_on_barrier(&mut self, link: &Link) {
        if self.state.body.velocity.z < 250.0 {
            let offset = (link.end - self.origin).with_z(0.0);
            self.check_blocked(offset);
            self.go(offset, FULL_SPEED);
        }
    }

    /// Backs away to the start of a run-up, then runs at the edge and jumps just before it.
    pub(super) fn jump_gap(&mut self, link: &Link) {
        let run_start = self.run_start(link);
        let from_edge = Heading::level(link.start, self.origin);
        let from_run_start = Heading::level(run_start, self.origin);
        let between = f64::from(from_edge.direction.dot(from_run_start.direction)) < -0.8;
        if between || from_run_start.distance < 5.0 {
            if from_edge.distance < 24.0 {
                self.controls().jump();
            } else if from_edge.distance < 32.0 {
                self.controls().jump_later();
            }
            self.go(self.level_heading(link.end).direction, FULL_SPEED);
            self.state.has_leapt = true;
        } else {
            let heading = self.level_heading(run_start);
            self.go(heading.direction, heading.easing(FULL_SPEED, 5.0, RUN_UP.into()));
        }
    }

    /// The furthest point back from the edge that is still in the link's area.
    fn run_start(&self, link: &Link) -> Vec3 {
        let edge = link.start.with_z(link.start.z + 1.0);
        let back = self.way_back(link, edge);
        let leaves_area = |&length: &u8| {
            let further = edge + back * f32::from(length + 10);
            self.navigation.area_at(further.with_z(further.z + 1.0)) != self.state.link_area
        };
        let length = (0..RUN_UP).step_by(10).find(leaves_area).unwrap_or(RUN_UP);
        link.start + back * f32::from(length)
    }

    /// The direction in which a player who backs away from the edge ends up, or none if that hurts.
    fn way_back(&self, link: &Link, edge: Vec3) -> Vec3 {
        let retreat = MoveQuery {
            player: -1,
            origin: edge,
            presence: Presence::STANDING,
            on_ground: true,
            wish: Heading::level(link.end, link.start).direction * FULL_SPEED,
            wish_frames: 1,
            frames: 2,
            stop_at: HARM | MoveEvents::ENTER_WATER | MoveEvents::GAP,
            ..MoveQuery::default()
        };
        let outcome = self.navigation.predict_move(self.world, &retreat).unwrap_or_default();
        let end = if outcome.event.intersects(HARM) { edge } else { outcome.end };
        Heading::level(link.start, end).direction
    }

    /// Pushes towards the far side, until just past the link's end.
    pub(super) fn fly_over_gap(&mut self, link: &Link) {
        let Heading { direction, distance } = self.level_heading(link.end);
        let across = Heading::level(link.start, link.end).direction;
        let overshot = direction.dot(across) < -0.5 && distance < 24.0;
        if self.state.has_leapt && !overshot {
            self.go(direction, FULL_SPEED);
        }
    }
}

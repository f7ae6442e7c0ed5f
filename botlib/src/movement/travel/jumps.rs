//! Jumping onto barriers and over gaps.

use q3_abi::bot::{MoveEvents, Presence};
use q3_base::Vec3;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::{Braking, Heading};
use crate::movement::pilot::Pilot;
use crate::movement::roam::HARM;
use crate::navigation::{Link, MoveQuery};

/// Within this distance of a barrier, a bot jumps.
const AT_BARRIER: f32 = 9.0;
/// It pushes on over the barrier once it rises more slowly than this.
const SLOWING_JUMP_SPEED: f32 = 250.0;

/// The longest run-up to a gap, and the steps in which room for it is looked for.
const RUN_UP: u8 = 80;
const RUN_UP_STEP: u8 = 10;
/// How a bot slows as it backs away to the start of a run-up.
const TO_RUN_START: Braking = Braking { top: FULL_SPEED, per_unit: 5.0, range: RUN_UP as f32 };
/// Within this distance of that start, it turns and runs.
const AT_RUN_START: f32 = 5.0;
/// It is already on the run-up if the cosine between the ways to its two ends is below this.
const ON_RUN_UP_COSINE: f64 = -0.8;
/// Within the first distance of the edge it jumps now, and within the second in the next frame.
const JUMP_NOW: f32 = 24.0;
const JUMP_SOON: f32 = 32.0;
/// It has overshot if the link's end is this near, and the cosine to it from ahead is below this.
const OVERSHOOT_DISTANCE: f32 = 24.0;
const OVERSHOOT_COSINE: f32 = -0.5;
/// A point on the floor is raised by this, to lie inside the area above it.
const OFF_THE_FLOOR: f32 = 1.0;
/// For how many tenths of a second backing away from the edge is simulated.
const RETREAT_FRAMES: i32 = 2;
/// In place of a player's number, this makes a simulated move ignore all entities.
const NO_PLAYER: i32 = -1;

impl Pilot<'_> {
    pub(super) fn jump_onto_barrier(&mut self, link: &Link) {
        let heading = self.level_heading(link.start);
        self.check_blocked(heading.direction);
        if heading.distance < AT_BARRIER {
            self.controls().jump();
            self.result.direction = heading.direction;
        } else {
            self.go(heading.direction, heading.speed(Braking::SHORT));
        }
    }

    /// Moves over the barrier once the jump has begun to slow.
    pub(super) fn land_on_barrier(&mut self, link: &Link) {
        if self.state.body.velocity.z < SLOWING_JUMP_SPEED {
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
        let between =
            f64::from(from_edge.direction.dot(from_run_start.direction)) < ON_RUN_UP_COSINE;
        if between || from_run_start.distance < AT_RUN_START {
            if from_edge.distance < JUMP_NOW {
                self.controls().jump();
            } else if from_edge.distance < JUMP_SOON {
                self.controls().jump_later();
            }
            self.go(self.level_heading(link.end).direction, FULL_SPEED);
            self.state.has_leapt = true;
        } else {
            let heading = self.level_heading(run_start);
            self.go(heading.direction, heading.speed(TO_RUN_START));
        }
    }

    /// The furthest point back from the edge that is still in the link's area.
    fn run_start(&self, link: &Link) -> Vec3 {
        let edge = link.start.with_z(link.start.z + OFF_THE_FLOOR);
        let back = self.way_back(link, edge);
        let leaves_area = |&length: &u8| {
            let further = edge + back * f32::from(length + RUN_UP_STEP);
            self.navigation.area_at(further.with_z(further.z + OFF_THE_FLOOR))
                != self.state.link_area
        };
        let length = (0..RUN_UP).step_by(RUN_UP_STEP.into()).find(leaves_area).unwrap_or(RUN_UP);
        link.start + back * f32::from(length)
    }

    /// The direction in which a player who backs away from the edge ends up, or none if that hurts.
    fn way_back(&self, link: &Link, edge: Vec3) -> Vec3 {
        let retreat = MoveQuery {
            player: NO_PLAYER,
            origin: edge,
            presence: Presence::STANDING,
            on_ground: true,
            wish: Heading::level(link.end, link.start).direction * FULL_SPEED,
            wish_frames: 1,
            frames: RETREAT_FRAMES,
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
        let overshot = direction.dot(across) < OVERSHOOT_COSINE && distance < OVERSHOOT_DISTANCE;
        if self.state.has_leapt && !overshot {
            self.go(direction, FULL_SPEED);
        }
    }
}

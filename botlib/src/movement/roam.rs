//! Moving in a direction with no route, as bots do when they fight or dodge.

use q3_abi::bot::{ActionFlags, MoveEvents, MoveFlags, MoveStyle, Presence};
use q3_base::Vec3;

use super::pilot::Pilot;
use crate::actions::FULL_SPEED;
use crate::navigation::{MoveQuery, is_swimming};

/// What a bot will not move into.
pub const HARM: MoveEvents =
    MoveEvents::ENTER_SLIME.union(MoveEvents::ENTER_LAVA).union(MoveEvents::FALL_DAMAGE);
/// A jump that has not ended after this many tenths of a second leads into the void.
const JUMP_FRAMES: i32 = 30;
/// For how many tenths of a second a walk is simulated.
const WALK_FRAMES: i32 = 2;
/// A bot that jumps onto a barrier pushes on over it once it rises more slowly than this.
const TOP_OF_JUMP_SPEED: f32 = 50.0;
/// A simulated move starts this far above the bot, to be clear of the floor.
const FLOOR_CLEARANCE: f32 = 0.5;
/// A move must cover this share of the way that the bot would go, unhindered, until it next thinks.
const MIN_PROGRESS: f32 = 0.5;

impl Pilot<'_> {
    /// Moves in a direction and says so, unless that would hurt or lead nowhere.
    pub fn roam(&mut self, direction: Vec3, speed: f32, style: MoveStyle) -> bool {
        if is_swimming(self.world, self.origin) {
            self.controls().push(direction.normalized(), speed);
            return true;
        }
        self.feel_for_ground();
        if self.is(MoveFlags::ON_GROUND) {
            return self.hop_barrier(direction, speed)
                || self.roam_on_foot(direction, speed, style);
        }
        if self.is(MoveFlags::BARRIER_JUMP) && self.state.body.velocity.z < TOP_OF_JUMP_SPEED {
            self.controls().push(direction, speed);
        }
        true
    }

    fn roam_on_foot(&mut self, direction: Vec3, speed: f32, style: MoveStyle) -> bool {
        self.set(MoveFlags::BARRIER_JUMP, false);
        let direction = direction.with_z(0.0).normalized();
        let (crouch, asked_to_jump) =
            (style.contains(MoveStyle::CROUCH), style.contains(MoveStyle::JUMP));
        let presence =
            if crouch && !asked_to_jump { Presence::CROUCHING } else { Presence::STANDING };
        let jump = asked_to_jump || self.distance_to_gap(self.origin, direction).is_some();
        if !self.is_worthwhile(direction, speed, presence, jump) {
            return false;
        }
        let controls = self.controls();
        if jump {
            controls.jump();
        }
        if crouch {
            controls.press(ActionFlags::CROUCH);
        }
        controls.push(direction, speed);
        true
    }

    /// Whether a simulation of the move ends safely, and some way from here.
    fn is_worthwhile(&self, direction: Vec3, speed: f32, presence: Presence, jump: bool) -> bool {
        let body = &self.state.body;
        let mut query = MoveQuery {
            player: body.entity,
            origin: self.origin.with_z(self.origin.z + FLOOR_CLEARANCE),
            presence,
            on_ground: true,
            velocity: body.velocity,
            wish: direction * speed,
            wish_frames: WALK_FRAMES,
            frames: WALK_FRAMES,
            stop_at: HARM | MoveEvents::ENTER_WATER,
            ..MoveQuery::default()
        };
        if jump {
            (query.wish.z, query.wish_frames, query.frames) = (FULL_SPEED, 1, JUMP_FRAMES);
            query.stop_at |= MoveEvents::HIT_GROUND;
        }
        // A simulation that gets stuck gives the default outcome, which ends at the map's origin.
        // That counts as progress, so the bot tries the move anyway.
        let outcome = self.navigation.predict_move(self.world, &query).unwrap_or_default();
        let lands_at_an_edge = || {
            let mut ways = [outcome.velocity.normalized(), direction].into_iter();
            ways.any(|way| self.distance_to_gap(outcome.end, way).is_some())
        };
        let dangerous = outcome.frames >= JUMP_FRAMES
            || outcome.event.intersects(HARM)
            || outcome.event.contains(MoveEvents::HIT_GROUND) && lands_at_an_edge();
        let progress = (outcome.end - self.origin).with_z(0.0).length();
        !dangerous && progress >= speed * body.think_time * MIN_PROGRESS
    }
}

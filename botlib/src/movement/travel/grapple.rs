//! The grappling hook: walk to the link's start, aim, fire, and let go when the pull stops.
//!
//! The hook is either a weapon that pulls while fire is held, or an off-hand tool that two console
//! commands switch on and off.

use q3_abi::Contents;
use q3_abi::bot::{ActionFlags, MoveFlags, MoveResultFlags};
use q3_base::Bounds;

use crate::actions::FULL_SPEED;
use crate::movement::geometry::{Braking, is_aligned};
use crate::movement::pilot::Pilot;
use crate::navigation::{Link, TravelKind};

/// For how many seconds a hook may be missing or stuck before the bot lets go.
const STALL_TIME: f64 = 0.4;
/// How a bot slows as it nears the spot from which to fire.
const TO_FIRING_SPOT: Braking = Braking { top: 300.0, per_unit: 4.0, range: 70.0 };
/// It fires once it is within this distance of the spot, and this many degrees of the right view.
const ON_FIRING_SPOT: f32 = 5.0;
const AIM_TOLERANCE: f32 = 2.0;
/// It gives up if the hook would strike further than this from the link's end.
const MAX_MISS: f32 = 16.0;
/// Within this distance of the end, it lets go as soon as a step brings it less than this closer.
const NEAR_END: f32 = 48.0;
const MIN_GAIN_NEAR_END: f32 = 1.0;
/// Further away, the hook counts as stuck while a step brings it less than this closer.
const MIN_GAIN: f32 = 2.0;
/// The numbers of a missile's entity type and of the hook's weapon, unless the game sets others.
const DEFAULT_MISSILE_TYPE: f32 = 3.0;
const DEFAULT_HOOK_WEAPON: f32 = 10.0;

/// How a bot's use of the hook is going.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hook {
    /// When it last made progress, or 0 if the bot is not using it.
    progressed_at: f32,
    /// How far the link's end was at the last step.
    last_distance: f32,
}

impl Pilot<'_> {
    pub(super) fn grapple(&mut self, link: &Link) {
        if self.is(MoveFlags::GRAPPLE_RESET) {
            return self.release_hook();
        }
        if !self.hook_is_off_hand() {
            self.result.weapon = self.hook_weapon();
            self.result.flags |= MoveResultFlags::WEAPON;
        }
        if self.is(MoveFlags::GRAPPLE_ACTIVE) { self.hold_hook(link) } else { self.aim_hook(link) }
    }

    /// Lets go if the bot has moved on to another kind of link.
    pub fn release_stray_hook(&mut self) {
        let in_use = self.is(MoveFlags::GRAPPLE_ACTIVE) || self.state.hook.progressed_at != 0.0;
        if in_use && self.current_link().is_none_or(|link| link.kind != TravelKind::Grapple) {
            self.release_hook();
            self.state.hook.progressed_at = 0.0;
        }
    }

    fn aim_hook(&mut self, link: &Link) {
        self.state.hook.progressed_at = self.now();
        let body = self.state.body;
        let (spot, eye) = (self.heading(link.start), self.origin + body.view_offset);
        self.face(link.end - eye, MoveResultFlags::VIEW);
        if spot.distance < ON_FIRING_SPOT
            && is_aligned(self.result.ideal_view_angles, body.view_angles, AIM_TOLERANCE)
        {
            let shot = self.world.trace(eye, Bounds::POINT, link.end, body.entity, Contents::SOLID);
            if (link.end - shot.end).length() > MAX_MISS {
                self.result.failure = 1;
                return;
            }
            self.fire_hook();
        } else {
            let speed = if spot.distance < TO_FIRING_SPOT.range {
                spot.speed(TO_FIRING_SPOT)
            } else {
                FULL_SPEED
            };
            self.check_blocked(spot.direction);
            self.go(spot.direction, speed);
        }
        if self.navigation.area_at(self.origin).found().is_some_and(|it| it != self.state.link_area)
        {
            self.abandon_link();
        }
    }

    fn hold_hook(&mut self, link: &Link) {
        let Hook { progressed_at, last_distance } = self.state.hook;
        let distance = (link.end - self.origin).with_z(0.0).length();
        let pulling = self.is(MoveFlags::GRAPPLE_PULL);
        let out = pulling || self.any_hook_is_flying();
        let finished = if out && distance < NEAR_END {
            last_distance - distance < MIN_GAIN_NEAR_END
        } else if !out || pulling && distance > last_distance - MIN_GAIN {
            f64::from(progressed_at) < f64::from(self.now()) - STALL_TIME
        } else {
            self.state.hook.progressed_at = self.now();
            false
        };
        if finished {
            self.release_hook();
            self.set(MoveFlags::GRAPPLE_RESET, true);
            return self.abandon_link();
        }
        if !self.hook_is_off_hand() {
            self.controls().press(ActionFlags::ATTACK);
        }
        self.state.hook.last_distance = distance;
    }

    fn fire_hook(&mut self) {
        if self.hook_is_off_hand() {
            self.type_command("cmd_grappleon", "grappleon");
        } else {
            self.controls().press(ActionFlags::ATTACK);
        }
        self.set(MoveFlags::GRAPPLE_ACTIVE, true);
        self.state.hook.last_distance = f32::INFINITY;
    }

    fn release_hook(&mut self) {
        if self.hook_is_off_hand() {
            self.type_command("cmd_grappleoff", "grappleoff");
        }
        self.set(MoveFlags::GRAPPLE_ACTIVE, false);
    }

    /// The game does not tell bots who fired a missile, so another player's hook counts too.
    fn any_hook_is_flying(&self) -> bool {
        let hook = (
            self.variables.value("entitytypemissile", DEFAULT_MISSILE_TYPE) as i32,
            self.hook_weapon(),
        );
        self.navigation.entities().any(|entity| (entity.kind, entity.details.weapon) == hook)
    }

    fn hook_is_off_hand(&self) -> bool {
        self.variables.value("offhandgrapple", 0.0) != 0.0
    }

    fn hook_weapon(&self) -> i32 {
        self.variables.value("weapindex_grapple", DEFAULT_HOOK_WEAPON) as i32
    }

    fn type_command(&mut self, variable: &str, default: &str) {
        self.actions.command(self.client, self.variables.text(variable).unwrap_or(default.into()));
    }
}

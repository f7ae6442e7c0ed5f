//! What to press for each kind of link.

mod flight;
mod grapple;
mod ground;
mod jumps;
mod rides;
mod water;

pub use grapple::Hook;

use super::pilot::Pilot;
use crate::navigation::{Link, TravelKind::*};

/// The numbers of the weapons that bots jump with, unless the game sets others.
const DEFAULT_ROCKET_LAUNCHER: f32 = 5.0;
const DEFAULT_BFG: f32 = 9.0;

impl Pilot<'_> {
    /// Steers a bot that stands, swims or climbs.
    pub fn travel(&mut self, link: &Link) {
        match link.kind {
            Walk => self.walk(link),
            Crouch => self.crawl(link),
            Ladder => self.climb(link),
            Teleport => self.enter_teleporter(link),
            BarrierJump => self.jump_onto_barrier(link),
            Jump => self.jump_gap(link),
            RocketJump => self.weapon_jump(
                link,
                self.variables.value("weapindex_rocketlauncher", DEFAULT_ROCKET_LAUNCHER),
            ),
            BfgJump => {
                self.weapon_jump(link, self.variables.value("weapindex_bfg10k", DEFAULT_BFG))
            }
            WalkOffLedge => self.walk_off_ledge(link),
            JumpPad => self.run_onto_jump_pad(link),
            Swim => self.swim(link),
            WaterJump => self.swim_at_bank(link),
            Elevator => self.ride_elevator(link),
            BobbingPlatform => self.ride_platform(link),
            Grapple => self.grapple(link),
            Invalid | DoubleJump | RampJump | StrafeJump => {
                tracing::debug!("bots do not know travel type {}", link.travel_type);
            }
        }
    }

    /// Steers a bot that is in the air.
    pub fn finish_travel(&mut self, link: &Link) {
        match link.kind {
            Walk | Ladder | Swim | Grapple => self.travel(link),
            BarrierJump => self.land_on_barrier(link),
            Jump => self.fly_over_gap(link),
            RocketJump | BfgJump => self.fly_from_blast(link),
            WalkOffLedge => self.fall_from_ledge(link),
            JumpPad => self.fly_from_jump_pad(link),
            WaterJump => self.scramble_onto_bank(link),
            Elevator => self.drop_near_elevator(link),
            BobbingPlatform => self.drop_near_platform(link),
            Crouch | Teleport | Invalid | DoubleJump | RampJump | StrafeJump => {}
        }
    }
}

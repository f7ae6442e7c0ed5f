//! Turning a goal or a direction into the buttons that a bot presses.
//!
//! Each thought, the game reports a bot's body and asks for one step. A bot on its feet keeps to
//! its link or picks the best one out of its area, and the link's kind of travel decides what to
//! press. A bot in the air finishes the link that it was on.
//!
//! The presses match ioquake3's to the bit, so the order of operations and each trip through `f64`
//! are deliberate.

mod avoid;
mod choice;
mod foresight;
mod geometry;
mod pilot;
mod roam;
mod to_goal;
mod travel;

use std::collections::BTreeSet;

use q3_abi::MAX_CLIENTS;
use q3_abi::bot::{Goal, MoveFlags, MoveResult, MoveStart, MoveStyle, TravelFlags};
use q3_base::Vec3;

pub use foresight::first_visible_position;

use crate::actions::Actions;
use crate::navigation::{AreaNum, LinkNum, Navigation, TravelKind};
use crate::world::World;
use crate::{Handles, Random, Variables};
use avoid::{AvoidSpots, Retries};
use pilot::Pilot;
use travel::Hook;

/// All that a move reads and changes, apart from the bot's own state.
pub struct Surroundings<'a> {
    /// The map as bots know it.
    pub navigation: &'a mut Navigation,
    /// The map as it is.
    pub world: &'a dyn World,
    /// Where presses and commands go.
    pub actions: &'a mut Actions,
    /// The game's settings for steps, gravity, weapon numbers and the hook.
    pub variables: &'a Variables,
    /// Chance, to wriggle out of water.
    pub random: &'a mut Random,
}

/// Every bot's movement.
pub struct Movement {
    /// The states, by the handles that the game holds.
    pub states: Handles<MoveState>,
    travel_used: TravelFlags,
}

impl Default for Movement {
    fn default() -> Self {
        Self { states: Handles::new("move state", MAX_CLIENTS), travel_used: TravelFlags::empty() }
    }
}

impl Movement {
    /// Takes one step towards `goal`. The game passes no goal to let go of the hook and stand
    /// still.
    pub fn move_to_goal(
        &mut self,
        around: Surroundings<'_>,
        handle: i32,
        goal: Option<&Goal>,
        allowed: TravelFlags,
    ) -> MoveResult {
        let Some(pilot) = self.pilot(around, handle) else { return MoveResult::default() };
        let (result, travelled) = pilot.move_to_goal(goal, allowed);
        self.travel_used.extend(travelled.map(TravelKind::flag));
        result
    }

    /// Takes one step in a direction, if that looks safe, and says whether it did.
    pub fn move_in_direction(
        &mut self,
        around: Surroundings<'_>,
        handle: i32,
        direction: Vec3,
        speed: f32,
        style: MoveStyle,
    ) -> bool {
        self.pilot(around, handle).is_some_and(|mut pilot| pilot.roam(direction, speed, style))
    }

    /// The kinds of link that bots have travelled so far.
    pub fn travel_used(&self) -> BTreeSet<TravelKind> {
        TravelKind::all_in(self.travel_used)
    }

    fn pilot<'a>(&'a mut self, around: Surroundings<'a>, handle: i32) -> Option<Pilot<'a>> {
        Pilot::new(around, self.states.get_mut(handle)?)
    }
}

/// What one bot remembers from step to step.
#[derive(Clone, Debug, Default)]
pub struct MoveState {
    /// The last report. Its flags also hold what the library has found out.
    body: MoveStart,
    /// The area in which it last stood.
    area: AreaNum,
    /// The link that it is travelling.
    link: Option<LinkNum>,
    /// The area in which it picked that link.
    link_area: AreaNum,
    /// When it gives that link up.
    link_deadline: f32,
    /// Whether it has made the jump that the link calls for.
    has_leapt: bool,
    /// The area from which it took its last step along a link.
    last_area: AreaNum,
    /// The goal's area at that step.
    last_goal: AreaNum,
    hook: Hook,
    retries: Retries,
    spots: AvoidSpots,
}

impl MoveState {
    /// Takes the game's report of the bot's body.
    pub fn report(&mut self, body: &MoveStart) {
        let from_game = MoveFlags::ON_GROUND
            | MoveFlags::TELEPORTED
            | MoveFlags::WATER_JUMP
            | MoveFlags::WALK
            | MoveFlags::GRAPPLE_PULL;
        self.body =
            MoveStart { flags: self.body.flags & !from_game | body.flags & from_game, ..*body };
    }

    /// Makes the bot pick no link that takes it within `radius` of `origin`.
    pub fn avoid_spot(&mut self, origin: Vec3, radius: f32) {
        self.spots.add(origin, radius);
    }

    /// Forgets every spot to avoid.
    pub fn forget_spots(&mut self) {
        self.spots = AvoidSpots::default();
    }

    /// Forgets which link the bot has tried too often.
    pub fn forget_retries(&mut self) {
        self.retries = Retries::default();
    }

    /// Takes back the last try of that link.
    pub fn forgive_last_try(&mut self) {
        self.retries.forgive();
    }
}

//! One step towards a goal: working out where the bot is, and which link it should be on.

use q3_abi::EntityNum;
use q3_abi::bot::{Goal, MoveFlags, MoveResult, MoveResultFlags, TravelFlags};

use super::choice::Choice;
use super::geometry::Braking;
use super::pilot::Pilot;
use crate::navigation::{AreaNum, Link, ModelKind, TravelKind, is_swimming};

/// How many areas behind a flying bot are searched for the pad that threw it.
const MAX_AREAS_BEHIND: usize = 16;
/// How many more seconds a bot that stands on its ride waits for it to arrive.
const RIDE_PATIENCE: f32 = 5.0;
/// Each second for which a bot is blocked takes this many more from the time that it gives a link.
const BLOCKED_IMPATIENCE: f32 = 10.0;
/// A bot that would near its goal more slowly than this has arrived, and stands still.
const MIN_CLOSING_SPEED: f32 = 10.0;
/// A flying bot looks for a jump pad as far back as it came in this many times its think time.
const THINKS_BEHIND: f32 = 2.0;

impl Pilot<'_> {
    /// Takes the step, and gives its result and the kind of link that it was on.
    pub fn move_to_goal(
        mut self,
        goal: Option<&Goal>,
        allowed: TravelFlags,
    ) -> (MoveResult, Option<TravelKind>) {
        self.release_stray_hook();
        self.result.failure = goal.is_none().into();
        let link = goal.and_then(|goal| self.step(goal, allowed));
        (self.result, link.map(|link| link.kind))
    }

    pub fn current_link(&self) -> Option<Link> {
        self.navigation.link(self.state.link?).copied()
    }

    fn step(&mut self, goal: &Goal, allowed: TravelFlags) -> Option<Link> {
        self.set(MoveFlags::SWIMMING | MoveFlags::AGAINST_LADDER, false);
        self.feel_for_ground();
        if self.is(MoveFlags::ON_GROUND)
            && let Some(floor) = self.entity_underfoot()
            && !self.can_travel_from(floor)
        {
            self.report_standing_on(floor);
            return None;
        }
        self.set(MoveFlags::SWIMMING, is_swimming(self.world, self.origin));
        self.set(MoveFlags::AGAINST_LADDER, self.navigation.is_against_ladder(self.origin));
        let link =
            if self.is(MoveFlags::ON_GROUND | MoveFlags::SWIMMING | MoveFlags::AGAINST_LADDER) {
                self.step_supported(goal, allowed)?
            } else {
                self.step_airborne()?
            };
        self.result.travel_type = link.travel_type;
        if self.result.blocked != 0 {
            self.state.link_deadline -= BLOCKED_IMPATIENCE * self.state.body.think_time;
        }
        Some(link)
    }

    /// Whether a route can start on this entity. A bot that finds itself on a lift takes the ride.
    fn can_travel_from(&mut self, floor: EntityNum) -> bool {
        let model = self.navigation.entity(floor).details.model;
        let (kind, flag) = match self.navigation.map_entities().model_kind(model) {
            Some(ModelKind::Elevator) => (TravelKind::Elevator, MoveResultFlags::ON_ELEVATOR),
            Some(ModelKind::BobbingPlatform) => {
                (TravelKind::BobbingPlatform, MoveResultFlags::ON_BOBBING_PLATFORM)
            }
            Some(ModelKind::Floor) => {
                self.state.area = self.navigation.nearest_area(self.origin);
                return self.navigation.area(self.state.area).has_links();
            }
            None => return false,
        };
        if !self.current_link().is_some_and(|link| link.kind == kind && link.model() == model) {
            let Some(&ride) = self.navigation.link_riding(model) else { return false };
            self.take(&ride);
        }
        self.result.flags |= flag;
        true
    }

    fn take(&mut self, link: &Link) {
        self.state.link = Some(link.number);
        self.state.link_deadline = self.now() + patience(link.kind);
    }

    fn step_supported(&mut self, goal: &Goal, allowed: TravelFlags) -> Option<Link> {
        let (area, goal_area) =
            (self.navigation.nearest_area(self.origin), AreaNum::new(goal.area));
        self.state.area = area;
        if area == AreaNum::NONE {
            let result = &mut self.result;
            (result.failure, result.blocked, result.reason) = (1, 1, MoveResult::IN_SOLID);
            return None;
        }
        if area == goal_area {
            self.close_in_on(goal);
            return None;
        }
        let choice =
            match self.current_link().filter(|link| self.keeps_to(link, goal_area, allowed)) {
                None => self.pick_link(goal_area, allowed),
                link => Choice { link, met_spot: false },
            };
        (self.state.last_goal, self.state.last_area) = (goal_area, area);
        if let Some(link) = &choice.link {
            // This clears the flags for standing on a mover. As in ioquake3, the game sees them only
            // when the bot finds no link.
            self.result = MoveResult::default();
            self.travel(link);
        } else {
            self.result.failure = 1;
        }
        self.result.flags.set(MoveResultFlags::BLOCKED_BY_AVOID_SPOT, choice.met_spot);
        choice.link
    }

    fn keeps_to(&mut self, link: &Link, goal: AreaNum, allowed: TravelFlags) -> bool {
        if !allowed.intersects(link.needs) {
            return false;
        }
        let aboard = MoveResultFlags::ON_ELEVATOR | MoveResultFlags::ON_BOBBING_PLATFORM;
        if link.kind.is_ride() && self.result.flags.intersects(aboard) {
            self.state.link_deadline = self.now() + RIDE_PATIENCE;
        }
        let state = &self.state;
        state.link_deadline >= self.now()
            && match link.kind {
                TravelKind::Grapple => !self.is(MoveFlags::GRAPPLE_RESET),
                kind if kind.is_ride() => state.area != link.to,
                _ => state.last_goal == goal && state.last_area == state.area,
            }
    }

    fn pick_link(&mut self, goal: AreaNum, allowed: TravelFlags) -> Choice {
        let (area, now) = (self.state.area, self.now());
        let choice = self.state.trip(goal, allowed, now).choose(self.navigation, area, self.origin);
        (self.state.link, self.state.link_area, self.state.has_leapt) = (None, area, false);
        self.set(MoveFlags::GRAPPLE_RESET, false);
        if let Some(link) = &choice.link {
            self.take(link);
            self.state.retries.note(link.number, now);
        }
        choice
    }

    /// Inside the goal's area, which is convex, the way is straight.
    fn close_in_on(&mut self, goal: &Goal) {
        let swimming = self.is(MoveFlags::SWIMMING);
        let kind = if swimming { TravelKind::Swim } else { TravelKind::Walk };
        self.result = MoveResult { travel_type: kind as i32, ..MoveResult::default() };
        let heading = self.heading(goal.origin);
        let speed = heading.speed(Braking::GENTLE);
        self.check_blocked(heading.direction);
        self.go(heading.direction, if speed < MIN_CLOSING_SPEED { 0.0 } else { speed });
        if swimming {
            self.face(heading.direction, MoveResultFlags::SWIM_VIEW);
        }
        let state = &mut self.state;
        (state.link, state.last_area, state.last_goal) = (None, AreaNum::NONE, state.area);
    }

    fn step_airborne(&mut self) -> Option<Link> {
        if let Some((pad, link)) = self.jump_pad_behind() {
            (self.state.link, self.state.last_area) = (Some(link.number), pad);
        }
        let link = self.current_link()?;
        self.finish_travel(&link);
        Some(link)
    }

    /// The jump pad that has just thrown the bot, whether or not the bot meant to step on it.
    fn jump_pad_behind(&self) -> Option<(AreaNum, Link)> {
        let (navigation, body) = (&*self.navigation, &self.state.body);
        let earlier = self.origin + body.velocity * (-THINKS_BEHIND * body.think_time);
        let passed = navigation.areas_along(self.origin, earlier, MAX_AREAS_BEHIND).into_iter();
        passed.filter(|&(area, _)| navigation.area(area).is_jump_pad()).find_map(|(pad, _)| {
            let mut links =
                navigation.area(pad).links_to_try().filter_map(|it| navigation.link(it));
            Some((pad, *links.rfind(|link| link.kind == TravelKind::JumpPad)?))
        })
    }
}

/// How many seconds a bot gives a link.
fn patience(kind: TravelKind) -> f32 {
    use TravelKind::*;
    match kind {
        Walk | Crouch | BarrierJump | WalkOffLedge | Jump | Swim | WaterJump | Teleport => 5.0,
        Ladder | RocketJump | BfgJump => 6.0,
        Grapple | Invalid | DoubleJump | RampJump | StrafeJump => 8.0,
        Elevator | JumpPad | BobbingPlatform => 10.0,
    }
}

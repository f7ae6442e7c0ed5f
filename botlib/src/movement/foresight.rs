//! Looking along a route: where a bot should face, and where an enemy will come into view.

use q3_abi::bot::{Goal, TravelFlags};
use q3_base::{Bounds, Vec3};

use super::MoveState;
use super::choice::Trip;
use super::geometry::Heading;
use crate::navigation::{AreaNum, Navigation, OBSTACLES, TravelKind};
use crate::world::World;

/// How many links a bot looks along. The game asks for 300 units, but links may have no length.
const MAX_LINKS_VIEWED: usize = 1024;
/// How many links an enemy is expected to keep to its route.
const MAX_LINKS_PREDICTED: usize = 20;

/// A point that is moved along a route until it has gone a certain distance.
struct Gaze<'a> {
    target: &'a mut Vec3,
    covered: f32,
    range: f32,
}

impl Gaze<'_> {
    /// Moves the point along a line, and says whether it stopped on it.
    fn ends_between(&mut self, from: Vec3, to: Vec3) -> bool {
        let Heading { direction, distance } = Heading::straight(from, to);
        let passes = self.covered + distance < self.range;
        *self.target = if passes { to } else { from + direction * (self.range - self.covered) };
        self.covered += distance;
        !passes
    }
}

impl MoveState {
    /// The trip to `goal` as the bot's recent steps constrain it.
    pub(super) fn trip(&self, goal: AreaNum, allowed: TravelFlags, now: f32) -> Trip<'_> {
        Trip {
            goal,
            allowed,
            came_from: (self.last_goal == goal).then_some(self.last_area),
            shunned: self.retries.shunned(now),
            spots: Some(&self.spots),
        }
    }

    /// Moves `target` to the point `range` units ahead on the bot's route, and says whether the
    /// route goes that far or ends at the goal. If not, `target` is as far as the route is known.
    pub fn view_target(
        &self,
        navigation: &mut Navigation,
        goal: &Goal,
        allowed: TravelFlags,
        range: f32,
        target: &mut Vec3,
    ) -> bool {
        let trip = self.trip(AreaNum::new(goal.area), allowed, navigation.time());
        let mut trip = Trip { spots: None, ..trip };
        let mut gaze = Gaze { target, covered: 0.0, range };
        let mut origin = self.body.origin;
        let mut next = self.link.and_then(|link| navigation.link(link)).copied();
        for _ in 0..MAX_LINKS_VIEWED {
            let Some(link) = next.filter(|_| range > 0.0) else { break };
            let ends_here = gaze.ends_between(origin, link.start)
                || match link.kind {
                    TravelKind::Teleport | TravelKind::RocketJump | TravelKind::BfgJump => true,
                    // While carried, a bot looks to what comes after.
                    TravelKind::JumpPad | TravelKind::Elevator | TravelKind::BobbingPlatform => {
                        false
                    }
                    _ => gaze.ends_between(link.start, link.end),
                };
            if ends_here {
                return true;
            }
            if link.to == trip.goal {
                gaze.ends_between(link.end, goal.origin);
                return true;
            }
            next = trip.choose(navigation, link.to, link.end).link;
            trip.came_from = trip.came_from.and(Some(link.to));
            origin = link.end;
        }
        false
    }
}

/// The first point on the way from `origin`, in `area`, to `goal` that can be seen from the goal.
pub fn first_visible_position(
    navigation: &mut Navigation,
    world: &dyn World,
    mut origin: Vec3,
    mut area: AreaNum,
    goal: &Goal,
    allowed: TravelFlags,
) -> Option<Vec3> {
    let goal_area = AreaNum::new(goal.area).found().filter(|&goal_area| goal_area != area)?;
    let mut trip = Trip { goal: goal_area, allowed, came_from: Some(area), ..Trip::default() };
    let is_visible = |&point: &Vec3| {
        world.trace(goal.origin, Bounds::POINT, point, goal.entity, OBSTACLES).fraction >= 1.0
    };
    for _ in 0..MAX_LINKS_PREDICTED {
        let link = trip.choose(navigation, area, origin).link?;
        let arrival = (link.to == goal_area).then_some(link.end);
        if let Some(point) = [link.start, link.end].into_iter().find(is_visible).or(arrival) {
            return Some(point);
        }
        (trip.came_from, area, origin) = (Some(area), link.to, link.end);
    }
    None
}

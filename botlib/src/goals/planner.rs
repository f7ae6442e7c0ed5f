//! One bot's goals, and how it chooses an item to go for.

use q3_abi::bot::{Goal, GoalFlags, Inventory, TravelFlags};
use q3_base::Vec3;

use super::Items;
use super::catalogue::ItemKind;
use super::items::{Item, Source};
use crate::Random;
use crate::navigation::{AreaNum, Navigation};
use crate::weights::Preferences;
use crate::world::World;

/// As in ioquake3. Games use two: a destination, and something on the way there.
const MAX_GOALS: usize = 7;
/// As in ioquake3. A bot adds about one a second, for up to two minutes each.
const MAX_AVOIDED: usize = 256;
/// Seconds for which a bot leaves an item alone after setting out for it: at least, and if its
/// respawn time is unknown.
const LEAST_AVOID_TIME: f32 = 10.0;
const USUAL_AVOID_TIME: f32 = 30.0;
/// Seconds in a unit of travel time.
const TRAVEL_UNIT: f64 = 0.01;
/// The same for a bot in a hurry. It sets out for an item only if it cannot arrive too early.
const HURRIED_TRAVEL_UNIT: f64 = 0.009;

/// Where a bot is and what it has, when it chooses.
pub struct Situation<'a> {
    /// The map.
    pub navigation: &'a mut Navigation,
    /// The entities in it.
    pub world: &'a dyn World,
    /// What there is to choose from.
    pub items: &'a Items,
    /// Makes its choices vary.
    pub random: &'a mut Random,
    /// The weight that an item gains by being dropped, since it will not lie for long.
    pub dropped_bonus: f32,
    /// Where it is.
    pub origin: Vec3,
    /// What it carries.
    pub inventory: &'a Inventory,
    /// How it is willing to travel.
    pub travel: TravelFlags,
}

/// How far a bot will go out of its way.
#[derive(Clone, Copy, Debug)]
pub struct Detour {
    /// The item must take less travel time than this.
    pub max_time: f32,
    /// The item must be no further from this area than the bot is, unless it was dropped.
    pub destination: Option<AreaNum>,
}

/// A bot's goals.
#[derive(Debug, Default)]
pub struct Planner {
    /// How much it wants each kind of item.
    pub preferences: Option<Preferences>,
    client: i32,
    /// Stands in while the bot is somewhere without links, such as in the air.
    last_area: AreaNum,
    /// Newest last.
    goals: Vec<Goal>,
    /// Goal numbers, each with the time until which it is avoided.
    avoided: Vec<(i32, f32)>,
}

impl Planner {
    /// A planner without goals, for this client.
    pub fn new(client: i32) -> Self {
        Self { client, ..Self::default() }
    }

    /// The goals, newest first.
    pub fn goals(&self) -> impl Iterator<Item = &Goal> {
        self.goals.iter().rev()
    }

    /// Adds a goal to reach before the others.
    pub fn push(&mut self, goal: Goal) {
        if self.goals.len() < MAX_GOALS {
            self.goals.push(goal);
        } else {
            tracing::error!("the game gave bot {} more than {MAX_GOALS} goals", self.client);
        }
    }

    /// Drops the newest goal.
    pub fn pop(&mut self) {
        self.goals.pop();
    }

    /// Drops every goal.
    pub fn clear_goals(&mut self) {
        self.goals.clear();
    }

    /// The numbers of the goals that are avoided, each with the seconds that are left.
    pub fn avoided(&self, now: f32) -> impl Iterator<Item = (i32, f32)> {
        (self.avoided.iter().map(move |&(number, until)| (number, until - now)))
            .filter(|goal| goal.1 >= 0.0)
    }

    /// For how many more seconds a goal is avoided.
    pub fn avoid_time(&self, number: i32, now: f32) -> f32 {
        self.avoided(now).find(|goal| goal.0 == number).map_or(0.0, |goal| goal.1)
    }

    /// Avoids a goal for some seconds.
    pub fn avoid(&mut self, number: i32, seconds: f32, now: f32) {
        self.avoided.retain(|&(other, until)| other != number && until >= now);
        if self.avoided.len() < MAX_AVOIDED {
            self.avoided.push((number, now + seconds));
        }
    }

    /// Avoids an item for as long as it takes to come back.
    pub fn avoid_until_respawn(&mut self, items: &Items, number: i32, now: f32) {
        if let Some(kind) = items.kind_of(number) {
            self.avoid(number, respawn_wait(kind), now);
        }
    }

    /// Stops avoiding a goal.
    pub fn stop_avoiding(&mut self, number: i32) {
        self.avoided.retain(|goal| goal.0 != number);
    }

    /// Stops avoiding anything.
    pub fn clear_avoided(&mut self) {
        self.avoided.clear();
    }

    /// Sets out for the item with the most weight for its travel time, if any is wanted. A `detour`
    /// narrows the choice to items on the way.
    pub fn choose_item(&mut self, situation: &mut Situation<'_>, detour: Option<Detour>) -> bool {
        let here = situation.navigation.player_area(situation.world, situation.origin, self.client);
        if situation.navigation.area(here).has_links() {
            self.last_area = here;
        }
        let Some(item) = self.best_item(situation, detour) else { return false };
        let kind = situation.items.kind(item);
        let wait = if item.is_dropped() { LEAST_AVOID_TIME } else { respawn_wait(kind) };
        self.avoid(item.number, wait, situation.navigation.time());
        let mut goal = situation.items.goal(item);
        goal.flags.set(GoalFlags::ROAM, matches!(item.source, Source::Lure { .. }));
        self.push(goal);
        true
    }

    fn best_item<'a>(
        &self,
        situation: &mut Situation<'a>,
        detour: Option<Detour>,
    ) -> Option<&'a Item> {
        let (preferences, now) = (self.preferences.as_ref()?, situation.navigation.time());
        let here = (self.last_area.found()?, situation.origin);
        let destination = (detour.and_then(|detour| detour.destination))
            .map(|area| (area, situation.travel_time(here, area).unwrap_or(0)));
        let mut best = (None, 0.0);
        for item in situation.items.available() {
            let Some(weight) = situation.weigh(preferences, item) else { continue };
            let Some(time) = situation.travel_time(here, item.approach.0) else { continue };
            let worth = (f64::from(weight) / (f64::from(time) * TRAVEL_UNIT)) as f32;
            if worth > best.1
                && detour.is_none_or(|detour| (time as f32) < detour.max_time)
                && f64::from(self.avoid_time(item.number, now))
                    <= f64::from(time) * HURRIED_TRAVEL_UNIT
                && destination.filter(|_| !item.is_dropped()).is_none_or(|(area, direct_time)| {
                    situation.travel_time(item.approach, area).unwrap_or(0) <= direct_time
                })
            {
                best = (Some(item), worth);
            }
        }
        best.0
    }
}

impl Situation<'_> {
    /// How much the bot wants an item, if at all.
    fn weigh(&mut self, preferences: &Preferences, item: &Item) -> Option<f32> {
        let weight = preferences.weight(item.kind, self.inventory, Some(self.random))?;
        let weight = match item.source {
            Source::Map => weight,
            Source::Lure { strength } => weight * strength,
            Source::Dropped { .. } => weight + self.dropped_bonus,
        };
        (weight > 0.0).then_some(weight)
    }

    fn travel_time(&mut self, (area, origin): (AreaNum, Vec3), goal: AreaNum) -> Option<i32> {
        self.navigation.travel_time(area, Some(origin), goal, self.travel)
    }
}

fn respawn_wait(kind: &ItemKind) -> f32 {
    if kind.respawn_time == 0.0 {
        USUAL_AVOID_TIME
    } else {
        kind.respawn_time.max(LEAST_AVOID_TIME)
    }
}

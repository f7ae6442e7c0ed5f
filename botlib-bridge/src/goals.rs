//! The calls for goals, items and breeding.

use q3_abi::bot::{Goal, Inventory, Status, TravelFlags};
use q3_abi::syscalls::BotGoalCalls;
use q3_abi::{Buffer, Place, Pointer, Result};
use q3_base::text::Escaped;
use q3_base::{BString, Vec3};
use q3_botlib::goals::{self, Detour, Places, Planner, Situation};
use q3_botlib::navigation::AreaNum;
use q3_botlib::weights::{self, Preferences};

use crate::mind::refuse;
use crate::{Context, Engine};

/// ioquake3 ranks no more bots than this.
const MAX_RANKS: i32 = 256;

impl<E: Engine> Context<'_, E> {
    /// Runs `action` on a planner. A bad handle gives the default answer.
    fn with_planner<T: Default>(
        &mut self,
        handle: i32,
        action: impl FnOnce(&mut Planner) -> T,
    ) -> Result<T> {
        Ok(self.bots.mind.planners.get_mut(handle).map(action).unwrap_or_default())
    }

    fn item_weights(&self, planner: i32) -> Option<&Preferences> {
        self.bots.mind.planners.get(planner)?.preferences.as_ref()
    }

    fn item_name(&self, number: i32) -> &[u8] {
        self.bots.mind.items.name(number).unwrap_or_default()
    }

    fn choose(
        &mut self,
        planner: i32,
        origin: Vec3,
        inventory: &Inventory,
        travel: TravelFlags,
        detour: Option<Detour>,
    ) -> bool {
        let bots = &mut *self.bots;
        let mut situation = Situation {
            navigation: &mut bots.navigation,
            world: self.engine,
            items: &bots.mind.items,
            random: &mut bots.random,
            dropped_bonus: bots.variables.value("droppedweight", 1000.0),
            origin,
            inventory,
            travel,
        };
        let planner = bots.mind.planners.get_mut(planner);
        planner.is_some_and(|planner| planner.choose_item(&mut situation, detour))
    }
}

/// Hands a goal to the game, if there is one.
fn deliver(goal: Option<Goal>, out: Place<'_, Goal>) -> Option<Goal> {
    out.set(goal?);
    goal
}

impl<E: Engine> BotGoalCalls for Context<'_, E> {
    fn new_planner(&mut self, client: i32) -> Result<i32> {
        Ok(self.bots.mind.planners.insert(Planner::new(client)))
    }

    fn free_planner(&mut self, planner: i32) -> Result {
        self.bots.mind.planners.remove(planner);
        Ok(())
    }

    fn reset_planner(&mut self, planner: i32) -> Result {
        self.with_planner(planner, |planner| {
            planner.clear_goals();
            planner.clear_avoided();
        })
    }

    fn push_goal(&mut self, planner: i32, goal: Goal) -> Result {
        self.with_planner(planner, |planner| planner.push(goal))
    }

    fn pop_goal(&mut self, planner: i32) -> Result {
        self.with_planner(planner, Planner::pop)
    }

    fn clear_goals(&mut self, planner: i32) -> Result {
        self.with_planner(planner, Planner::clear_goals)
    }

    fn top_goal(&mut self, planner: i32, out: Place<'_, Goal>) -> Result<bool> {
        self.with_planner(planner, |planner| {
            deliver(planner.goals().next().copied(), out).is_some()
        })
    }

    fn second_goal(&mut self, planner: i32, out: Place<'_, Goal>) -> Result<bool> {
        self.with_planner(planner, |planner| {
            deliver(planner.goals().nth(1).copied(), out).is_some()
        })
    }

    fn log_goals(&mut self, planner: i32) -> Result {
        for goal in self.bots.mind.planners.get(planner).into_iter().flat_map(Planner::goals) {
            tracing::debug!("goal {}: {}", goal.number, Escaped(self.item_name(goal.number)));
        }
        Ok(())
    }

    fn avoid(&mut self, planner: i32, number: i32, seconds: f32) -> Result {
        let (now, mind) = (self.bots.navigation.time(), &mut self.bots.mind);
        match mind.planners.get_mut(planner) {
            Some(planner) if seconds < 0.0 => planner.avoid_until_respawn(&mind.items, number, now),
            Some(planner) => planner.avoid(number, seconds, now),
            None => {}
        }
        Ok(())
    }

    fn avoid_time(&mut self, planner: i32, number: i32) -> Result<f32> {
        let now = self.bots.navigation.time();
        self.with_planner(planner, |planner| planner.avoid_time(number, now))
    }

    fn stop_avoiding(&mut self, planner: i32, number: i32) -> Result {
        self.with_planner(planner, |planner| planner.stop_avoiding(number))
    }

    fn clear_avoided(&mut self, planner: i32) -> Result {
        self.with_planner(planner, Planner::clear_avoided)
    }

    fn log_avoided(&mut self, planner: i32) -> Result {
        let (planner, now) = (self.bots.mind.planners.get(planner), self.bots.navigation.time());
        for (number, seconds) in planner.into_iter().flat_map(|planner| planner.avoided(now)) {
            let name = Escaped(self.item_name(number));
            tracing::debug!("avoiding goal {number} for {seconds:.1} s: {name}");
        }
        Ok(())
    }

    fn choose_item(
        &mut self,
        planner: i32,
        origin: Vec3,
        inventory: Inventory,
        travel: TravelFlags,
    ) -> Result<bool> {
        Ok(self.choose(planner, origin, &inventory, travel, None))
    }

    fn choose_nearby_item(
        &mut self,
        planner: i32,
        origin: Vec3,
        inventory: Inventory,
        travel: TravelFlags,
        destination: Option<Goal>,
        max_time: f32,
    ) -> Result<bool> {
        let destination = destination.map(|goal| AreaNum::new(goal.area));
        Ok(self.choose(planner, origin, &inventory, travel, Some(Detour { max_time, destination })))
    }

    fn touches_goal(&mut self, origin: Vec3, goal: Goal) -> Result<bool> {
        Ok(goals::touches(origin, &goal))
    }

    fn sees_item_missing(
        &mut self,
        viewer: i32,
        eye: Vec3,
        _angles: Pointer<'_>,
        goal: Goal,
    ) -> Result<bool> {
        Ok(goals::sees_missing(&self.bots.navigation, self.engine, viewer, eye, &goal))
    }

    fn goal_name(&mut self, number: i32, out: Buffer<'_>) -> Result {
        out.set_text(self.item_name(number));
        Ok(())
    }

    fn item_goal(&mut self, after: i32, name: BString, out: Place<'_, Goal>) -> Result<i32> {
        let goal = self.bots.mind.items.named(&name, (after >= 0).then_some(after));
        Ok(deliver(goal, out).map_or(-1, |goal| goal.number))
    }

    fn camp_goal(&mut self, index: i32, out: Place<'_, Goal>) -> Result<i32> {
        let index = index.max(0);
        let goal = Places(&self.bots.navigation).camps().nth(index as usize);
        Ok(deliver(goal, out).map_or(0, |_| index + 1))
    }

    fn location_goal(&mut self, name: BString, out: Place<'_, Goal>) -> Result<bool> {
        Ok(deliver(Places(&self.bots.navigation).location(&name), out).is_some())
    }

    fn find_items(&mut self) -> Result {
        let bots = &mut *self.bots;
        bots.mind.items.survey(&bots.navigation, self.engine, &bots.variables);
        Ok(())
    }

    fn track_items(&mut self) -> Result {
        self.bots.mind.items.track(&self.bots.navigation, self.engine);
        Ok(())
    }

    fn load_item_weights(&mut self, planner: i32, file: BString) -> Result<Status> {
        let preferences = match self.weight_file(&file) {
            Ok(file) => self.bots.mind.items.catalogue().preferences(file),
            Err(error) => return refuse(&error, Status::BadItemWeights),
        };
        let Some(planner) = self.bots.mind.planners.get_mut(planner) else {
            return Ok(Status::BadItemWeights);
        };
        planner.preferences = Some(preferences);
        Ok(Status::Done)
    }

    fn free_item_weights(&mut self, planner: i32) -> Result {
        self.with_planner(planner, |planner| planner.preferences = None)
    }

    /// The library writes no files, so the weights go to the console. ioquake3 discards them.
    fn save_item_weights(&mut self, planner: i32, file: BString) -> Result {
        if let Some(weights) = self.item_weights(planner) {
            tracing::info!("// {}", Escaped(&file));
            weights.file().to_string().lines().for_each(|line| tracing::info!("{line}"));
        }
        Ok(())
    }

    fn choose_family(
        &mut self,
        count: i32,
        ranks: Pointer<'_>,
        first_parent: Place<'_, i32>,
        second_parent: Place<'_, i32>,
        child: Place<'_, i32>,
    ) -> Result<bool> {
        let ranks = ranks.array(count.min(MAX_RANKS))?.to_vec();
        let found = weights::choose_family(&ranks, &mut self.bots.random);
        let family = found.unwrap_or_default();
        first_parent.set(family.parents[0] as i32);
        second_parent.set(family.parents[1] as i32);
        child.set(family.child as i32);
        Ok(found.is_some())
    }

    fn interbreed(&mut self, first_parent: i32, second_parent: i32, child: i32) -> Result {
        let weights = [first_parent, second_parent, child].map(|bot| self.item_weights(bot));
        let [Some(first), Some(second), Some(own)] = weights else { return Ok(()) };
        match own.bred_from([first, second]) {
            Some(bred) => self.with_planner(child, |child| child.preferences = Some(bred))?,
            None => tracing::error!("bots with different item weight files cannot interbreed"),
        }
        Ok(())
    }

    fn mutate(&mut self, planner: i32, _range: f32) -> Result {
        let planner = self.bots.mind.planners.get_mut(planner);
        if let Some(weights) = planner.and_then(|planner| planner.preferences.as_mut()) {
            weights.mutate(&mut self.bots.random);
        }
        Ok(())
    }
}

//! One bot, driven as the game drives it.

use q3_abi::ClientNum;
use q3_abi::bot::{
    BotInput, Goal, MoveFlags, MoveResult, MoveStart, MoveStyle, Presence, TravelFlags,
};
use q3_base::Vec3;
use q3_botlib::actions::Actions;
use q3_botlib::movement::{MoveState, Movement, Surroundings};
use q3_botlib::navigation::Navigation;
use q3_botlib::{Random, Variables};

use crate::corridor::{Corridor, middle};
use crate::level::Level;

pub struct Bot {
    pub level: Level,
    pub navigation: Navigation,
    pub movement: Movement,
    pub actions: Actions,
    pub variables: Variables,
    pub body: MoveStart,
    pub goal: Goal,
    pub allowed: TravelFlags,
    random: Random,
    handle: i32,
}

impl Bot {
    pub fn new(level: Level, navigation: Navigation) -> Self {
        let mut movement = Movement::default();
        Self {
            handle: movement.states.insert(MoveState::default()),
            level,
            navigation,
            movement,
            actions: Actions::default(),
            variables: Variables::default(),
            body: MoveStart { think_time: 0.1, presence: Presence::STANDING, ..Default::default() },
            goal: Goal::default(),
            allowed: TravelFlags::all(),
            random: Random::new(1),
        }
    }

    /// A bot that wants to be in the middle of a room.
    pub fn heading_for(room: i32, corridor: &Corridor) -> Self {
        let goal = Goal { origin: middle(room), area: room, ..Goal::default() };
        Self { goal, ..Self::new(Level::default(), corridor.load()) }
    }

    pub fn state(&mut self) -> &mut MoveState {
        self.movement.states.get_mut(self.handle).unwrap()
    }

    /// One step towards the goal, from a place where the game says that the bot stands.
    pub fn stand_at(&mut self, origin: Vec3) -> (MoveResult, BotInput) {
        self.body.flags |= MoveFlags::ON_GROUND;
        self.step(origin)
    }

    pub fn fly_at(&mut self, origin: Vec3, velocity: Vec3) -> (MoveResult, BotInput) {
        self.body.flags -= MoveFlags::ON_GROUND;
        self.body.velocity = velocity;
        self.step(origin)
    }

    fn step(&mut self, origin: Vec3) -> (MoveResult, BotInput) {
        let (handle, goal, allowed) = (self.handle, self.goal, self.allowed);
        self.think(origin, |movement, around| {
            movement.move_to_goal(around, handle, Some(&goal), allowed)
        })
    }

    pub fn roam(&mut self, origin: Vec3, direction: Vec3, style: MoveStyle) -> (bool, BotInput) {
        let handle = self.handle;
        self.think(origin, |it, around| {
            it.move_in_direction(around, handle, direction, 400.0, style)
        })
    }

    fn think<T>(
        &mut self,
        origin: Vec3,
        act: impl FnOnce(&mut Movement, Surroundings<'_>) -> T,
    ) -> (T, BotInput) {
        let body = MoveStart { origin, ..self.body };
        self.state().report(&body);
        self.actions.controls(ClientNum::default()).release();
        let Self { navigation, level, actions, variables, random, movement, .. } = self;
        let outcome =
            act(movement, Surroundings { navigation, world: level, actions, variables, random });
        (outcome, self.actions.controls(ClientNum::default()).input(0.1))
    }

    pub fn view_target(&mut self, range: f32) -> Option<Vec3> {
        let state = self.movement.states.get(self.handle).unwrap();
        let mut target = Vec3::ZERO;
        let found =
            state.view_target(&mut self.navigation, &self.goal, self.allowed, range, &mut target);
        found.then_some(target)
    }
}

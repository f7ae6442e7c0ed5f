//! The calls for movement.

use q3_abi::bot::{Goal, MoveResult, MoveStart, MoveStyle, TravelFlags};
use q3_abi::syscalls::BotMovementCalls;
use q3_abi::{Place, Result};
use q3_base::Vec3;
use q3_botlib::movement::{MoveState, Movement, Surroundings, first_visible_position};
use q3_botlib::navigation::AreaNum;

use crate::{Bots, Context, Engine};

impl<E: Engine> Context<'_, E> {
    fn movement(&mut self) -> (&mut Movement, Surroundings<'_>) {
        let Bots { movement, navigation, actions, variables, random, .. } = &mut *self.bots;
        (movement, Surroundings { navigation, world: self.engine, actions, variables, random })
    }

    fn change_move_state(&mut self, handle: i32, change: impl FnOnce(&mut MoveState)) -> Result {
        if let Some(state) = self.bots.movement.states.get_mut(handle) {
            change(state);
        }
        Ok(())
    }
}

impl<E: Engine> BotMovementCalls for Context<'_, E> {
    fn allocate_move_state(&mut self) -> Result<i32> {
        Ok(self.bots.movement.states.insert(MoveState::default()))
    }

    fn free_move_state(&mut self, state: i32) -> Result {
        self.bots.movement.states.remove(state);
        Ok(())
    }

    fn reset_move_state(&mut self, state: i32) -> Result {
        self.change_move_state(state, |state| *state = MoveState::default())
    }

    fn report_body(&mut self, state: i32, body: MoveStart) -> Result {
        self.change_move_state(state, |state| state.report(&body))
    }

    fn forget_retries(&mut self, state: i32) -> Result {
        self.change_move_state(state, MoveState::forget_retries)
    }

    fn forgive_last_try(&mut self, state: i32) -> Result {
        self.change_move_state(state, MoveState::forgive_last_try)
    }

    fn avoid_spot(&mut self, state: i32, origin: Option<Vec3>, radius: f32, avoid: bool) -> Result {
        self.change_move_state(state, |state| match origin.filter(|_| avoid) {
            Some(origin) => state.avoid_spot(origin, radius),
            None => state.forget_spots(),
        })
    }

    fn move_to_goal(
        &mut self,
        out: Place<'_, MoveResult>,
        state: i32,
        goal: Option<Goal>,
        allowed: TravelFlags,
    ) -> Result {
        let (movement, around) = self.movement();
        out.set(movement.move_to_goal(around, state, goal.as_ref(), allowed));
        Ok(())
    }

    fn move_in_direction(
        &mut self,
        state: i32,
        direction: Vec3,
        speed: f32,
        style: MoveStyle,
    ) -> Result<bool> {
        let (movement, around) = self.movement();
        Ok(movement.move_in_direction(around, state, direction, speed, style))
    }

    fn player_area(&mut self, origin: Vec3, player: i32) -> Result<i32> {
        Ok(self.bots.navigation.player_area(self.engine, origin, player).get())
    }

    fn view_target(
        &mut self,
        state: i32,
        goal: Option<Goal>,
        allowed: TravelFlags,
        range: f32,
        out: Place<'_, Vec3>,
    ) -> Result<bool> {
        let Some((state, goal)) = self.bots.movement.states.get(state).zip(goal) else {
            return Ok(false);
        };
        let mut target = out.get();
        let found =
            state.view_target(&mut self.bots.navigation, &goal, allowed, range, &mut target);
        out.set(target);
        Ok(found)
    }

    fn first_visible_position(
        &mut self,
        origin: Vec3,
        area: i32,
        goal: Option<Goal>,
        allowed: TravelFlags,
        out: Place<'_, Vec3>,
    ) -> Result<bool> {
        let (navigation, area) = (&mut self.bots.navigation, AreaNum::new(area));
        let position = goal.and_then(|goal| {
            first_visible_position(navigation, self.engine, origin, area, &goal, allowed)
        });
        if let Some(position) = position {
            out.set(position);
        }
        Ok(position.is_some())
    }
}

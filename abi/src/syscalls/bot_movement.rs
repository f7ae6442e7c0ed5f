use q3_base::Vec3;

use crate::Place;
use crate::bot::{Goal, MoveResult, MoveStart, MoveStyle, TravelFlags};

syscalls! {
    /// The bot library: movement.
    pub trait BotMovementCalls {
        /// Makes a bot forget where it was going.
        548 BOTLIB_AI_RESET_MOVE_STATE fn reset_move_state(state: i32);
        /// Presses the buttons for one step towards a goal.
        549 BOTLIB_AI_MOVE_TO_GOAL fn move_to_goal(
            out: Place<'_, MoveResult>, state: i32, goal: Option<Goal>, allowed: TravelFlags);
        /// Presses the buttons for one step in a direction, unless that is unsafe or pointless.
        550 BOTLIB_AI_MOVE_IN_DIRECTION fn move_in_direction(
            state: i32, direction: Vec3, speed: f32, style: MoveStyle) -> bool;
        /// Makes a bot forget which link it has tried too often.
        551 BOTLIB_AI_RESET_AVOID_REACH fn forget_retries(state: i32);
        /// Takes back its last try of that link.
        552 BOTLIB_AI_RESET_LAST_AVOID_REACH fn forgive_last_try(state: i32);
        /// The area from which a player's routes start.
        553 BOTLIB_AI_REACHABILITY_AREA fn player_area(origin: Vec3, player: i32) -> i32;
        /// The point some way ahead on a bot's route.
        554 BOTLIB_AI_MOVEMENT_VIEW_TARGET fn view_target(
            state: i32, goal: Option<Goal>, allowed: TravelFlags, range: f32,
            out: Place<'_, Vec3>) -> bool;
        /// A new move state's handle, or 0.
        555 BOTLIB_AI_ALLOC_MOVE_STATE fn allocate_move_state() -> i32;
        /// Frees a move state.
        556 BOTLIB_AI_FREE_MOVE_STATE fn free_move_state(state: i32);
        /// Reports a bot's body before a move.
        557 BOTLIB_AI_INIT_MOVE_STATE fn report_body(state: i32, body: MoveStart);
        /// The first point on the way to a goal that can be seen from the goal.
        572 BOTLIB_AI_PREDICT_VISIBLE_POSITION fn first_visible_position(
            origin: Vec3, area: i32, goal: Option<Goal>, allowed: TravelFlags,
            out: Place<'_, Vec3>) -> bool;
        /// Adds a spot for a bot to stay out of, or with `avoid` false, removes them all.
        574 BOTLIB_AI_ADD_AVOID_SPOT fn avoid_spot(
            state: i32, origin: Option<Vec3>, radius: f32, avoid: bool);
    }
}

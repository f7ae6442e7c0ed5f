use q3_base::{BString, Vec3};

use crate::bot::{Goal, Inventory, Status, TravelFlags};
use crate::{Buffer, Extent, Place, Pointer};

syscalls! {
    /// The bot library: goals, the map's items, and breeding item weights.
    pub trait BotGoalCalls {
        /// Forgets a bot's goals and those that it avoids.
        525 BOTLIB_AI_RESET_GOAL_STATE fn reset_planner(planner: i32);
        /// Forgets the goals that a bot avoids.
        526 BOTLIB_AI_RESET_AVOID_GOALS fn clear_avoided(planner: i32);
        /// Gives a bot a goal to reach before its others.
        527 BOTLIB_AI_PUSH_GOAL fn push_goal(planner: i32, goal: Goal);
        /// Drops a bot's newest goal.
        528 BOTLIB_AI_POP_GOAL fn pop_goal(planner: i32);
        /// Drops all of a bot's goals.
        529 BOTLIB_AI_EMPTY_GOAL_STACK fn clear_goals(planner: i32);
        /// Logs the goals that a bot avoids.
        530 BOTLIB_AI_DUMP_AVOID_GOALS fn log_avoided(planner: i32);
        /// Logs a bot's goals.
        531 BOTLIB_AI_DUMP_GOAL_STACK fn log_goals(planner: i32);
        /// The name of the item with this goal number.
        532 BOTLIB_AI_GOAL_NAME fn goal_name(number: i32, out: Buffer<'_>);
        /// A bot's newest goal.
        533 BOTLIB_AI_GET_TOP_GOAL fn top_goal(planner: i32, out: Place<'_, Goal>) -> bool;
        /// The goal after that.
        534 BOTLIB_AI_GET_SECOND_GOAL fn second_goal(planner: i32, out: Place<'_, Goal>) -> bool;
        /// Makes the best item on the map a bot's newest goal.
        535 BOTLIB_AI_CHOOSE_LTG_ITEM fn choose_item(
            planner: i32, origin: Vec3, inventory: Inventory, travel: TravelFlags) -> bool;
        /// The same among items within `max_time` that lie on the way to `destination`.
        536 BOTLIB_AI_CHOOSE_NBG_ITEM fn choose_nearby_item(
            planner: i32, origin: Vec3, inventory: Inventory, travel: TravelFlags,
            destination: Option<Goal>, max_time: f32) -> bool;
        /// Whether a player at `origin` touches a goal.
        537 BOTLIB_AI_TOUCHING_GOAL fn touches_goal(origin: Vec3, goal: Goal) -> bool;
        /// Whether a bot can see that an item is not in its place.
        538 BOTLIB_AI_ITEM_GOAL_IN_VIS_BUT_NOT_VISIBLE fn sees_item_missing(
            viewer: i32, eye: Vec3, angles: Pointer<'_>, goal: Goal) -> bool;
        /// Finds the next item with this name after goal number `after`, and gives its number or -1.
        539 BOTLIB_AI_GET_LEVEL_ITEM_GOAL fn item_goal(
            after: i32, name: BString, out: Place<'_, Goal>) -> i32;
        /// For how many more seconds a bot avoids a goal.
        540 BOTLIB_AI_AVOID_GOAL_TIME fn avoid_time(planner: i32, number: i32) -> f32;
        /// Finds the map's items anew.
        541 BOTLIB_AI_INIT_LEVEL_ITEMS fn find_items();
        /// Ties items to their entities, and notes those that were dropped.
        542 BOTLIB_AI_UPDATE_ENTITY_ITEMS fn track_items();
        /// Loads a bot's item weights.
        543 BOTLIB_AI_LOAD_ITEM_WEIGHTS fn load_item_weights(planner: i32, file: BString) -> Status;
        /// Forgets a bot's item weights.
        544 BOTLIB_AI_FREE_ITEM_WEIGHTS fn free_item_weights(planner: i32);
        /// Gives out a bot's item weights, after breeding.
        545 BOTLIB_AI_SAVE_GOAL_FUZZY_LOGIC fn save_item_weights(planner: i32, file: BString);
        /// Gives the handle of a new goal state, or 0.
        546 BOTLIB_AI_ALLOC_GOAL_STATE fn new_planner(client: i32) -> i32;
        /// Frees a goal state.
        547 BOTLIB_AI_FREE_GOAL_STATE fn free_planner(planner: i32);
        /// Draws two good bots to breed from and a poor one to replace.
        564 BOTLIB_AI_GENETIC_PARENTS_AND_CHILD_SELECTION fn choose_family(
            count: i32, ranks: Pointer<'_> = Extent::array::<f32>(0),
            first_parent: Place<'_, i32>, second_parent: Place<'_, i32>, child: Place<'_, i32>) -> bool;
        /// Sets a bot's item weights to the mean of two others'.
        565 BOTLIB_AI_INTERBREED_GOAL_FUZZY_LOGIC fn interbreed(
            first_parent: i32, second_parent: i32, child: i32);
        /// Varies a bot's item weights by chance. No engine heeds `range`.
        566 BOTLIB_AI_MUTATE_GOAL_FUZZY_LOGIC fn mutate(planner: i32, range: f32);
        /// The camping spot at `index`. Gives the next index, or 0 if there is no such spot.
        567 BOTLIB_AI_GET_NEXT_CAMP_SPOT_GOAL fn camp_goal(index: i32, out: Place<'_, Goal>) -> i32;
        /// The place on the map with this name.
        568 BOTLIB_AI_GET_MAP_LOCATION_GOAL fn location_goal(name: BString, out: Place<'_, Goal>) -> bool;
        /// Lets a bot go for a goal again.
        571 BOTLIB_AI_REMOVE_FROM_AVOID_GOALS fn stop_avoiding(planner: i32, number: i32);
        /// Makes a bot avoid a goal, until the item respawns if `seconds` is negative.
        573 BOTLIB_AI_SET_AVOID_GOAL_TIME fn avoid(planner: i32, number: i32, seconds: f32);
    }
}

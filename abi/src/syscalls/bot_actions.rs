use q3_base::{BString, Vec3};

use crate::Place;
use crate::bot::{ActionFlags, BotInput};

syscalls! {
    /// The bot library: a bot's buttons and typed commands.
    pub trait BotActionCalls {
        /// Says something to everyone.
        400 BOTLIB_EA_SAY fn say(client: i32, text: BString);
        /// Says something to the team.
        401 BOTLIB_EA_SAY_TEAM fn say_to_team(client: i32, text: BString);
        /// Types a console command.
        402 BOTLIB_EA_COMMAND fn command(client: i32, text: BString);
        /// Holds any buttons down.
        403 BOTLIB_EA_ACTION fn press(client: i32, actions: ActionFlags);
        /// Taunts.
        404 BOTLIB_EA_GESTURE fn gesture(client: i32);
        /// Shows the talk balloon.
        405 BOTLIB_EA_TALK fn talk(client: i32);
        /// Fires.
        406 BOTLIB_EA_ATTACK fn attack(client: i32);
        /// Uses the held item.
        407 BOTLIB_EA_USE fn use_item(client: i32);
        /// Comes back to life.
        408 BOTLIB_EA_RESPAWN fn respawn(client: i32);
        /// Crouches.
        409 BOTLIB_EA_CROUCH fn crouch(client: i32);
        /// Swims or flies up.
        410 BOTLIB_EA_MOVE_UP fn move_up(client: i32);
        /// Swims or flies down.
        411 BOTLIB_EA_MOVE_DOWN fn move_down(client: i32);
        /// Moves forward.
        412 BOTLIB_EA_MOVE_FORWARD fn move_forward(client: i32);
        /// Moves back.
        413 BOTLIB_EA_MOVE_BACK fn move_back(client: i32);
        /// Moves left.
        414 BOTLIB_EA_MOVE_LEFT fn move_left(client: i32);
        /// Moves right.
        415 BOTLIB_EA_MOVE_RIGHT fn move_right(client: i32);
        /// Asks for a weapon.
        416 BOTLIB_EA_SELECT_WEAPON fn select_weapon(client: i32, weapon: i32);
        /// Jumps, unless the bot did in its last thought.
        417 BOTLIB_EA_JUMP fn jump(client: i32);
        /// The same, one server frame later.
        418 BOTLIB_EA_DELAYED_JUMP fn jump_later(client: i32);
        /// Moves in a direction.
        419 BOTLIB_EA_MOVE fn push(client: i32, direction: Vec3, speed: f32);
        /// Turns the view.
        420 BOTLIB_EA_VIEW fn look(client: i32, angles: Vec3);
        /// Ends a thought. Nothing depends on this, since the game fetches the input itself.
        421 BOTLIB_EA_END_REGULAR fn end_thought(client: i32, think_time: f32);
        /// All that has been pressed.
        422 BOTLIB_EA_GET_INPUT fn input(client: i32, think_time: f32, out: Place<'_, BotInput>);
        /// Lets go of everything.
        423 BOTLIB_EA_RESET_INPUT fn release(client: i32);
    }
}

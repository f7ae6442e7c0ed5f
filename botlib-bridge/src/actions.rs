//! The calls for elementary actions.

use q3_abi::bot::{ActionFlags, BotInput};
use q3_abi::syscalls::BotActionCalls;
use q3_abi::{Place, Result};
use q3_base::{BString, Vec3};
use q3_botlib::actions::{Controls, bot_client};

use crate::{Context, Engine};

impl<E> Context<'_, E> {
    fn operate(&mut self, client: i32, action: impl FnOnce(&mut Controls)) -> Result {
        if let Some(client) = bot_client(client) {
            action(self.bots.actions.controls(client));
        }
        Ok(())
    }

    fn type_command(&mut self, client: i32, parts: &[&[u8]]) -> Result {
        if let Some(client) = bot_client(client) {
            self.bots.actions.command(client, parts.concat());
        }
        Ok(())
    }
}

impl<E: Engine> BotActionCalls for Context<'_, E> {
    fn say(&mut self, client: i32, text: BString) -> Result {
        self.type_command(client, &[b"say ", &text])
    }

    fn say_to_team(&mut self, client: i32, text: BString) -> Result {
        self.type_command(client, &[b"say_team ", &text])
    }

    fn command(&mut self, client: i32, text: BString) -> Result {
        self.type_command(client, &[&text])
    }

    fn press(&mut self, client: i32, actions: ActionFlags) -> Result {
        self.operate(client, |controls| controls.press(actions))
    }

    fn gesture(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::GESTURE)
    }

    fn talk(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::TALK)
    }

    fn attack(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::ATTACK)
    }

    fn use_item(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::USE)
    }

    fn respawn(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::RESPAWN)
    }

    fn crouch(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::CROUCH)
    }

    fn move_up(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_UP)
    }

    fn move_down(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_DOWN)
    }

    fn move_forward(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_FORWARD)
    }

    fn move_back(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_BACK)
    }

    fn move_left(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_LEFT)
    }

    fn move_right(&mut self, client: i32) -> Result {
        self.press(client, ActionFlags::MOVE_RIGHT)
    }

    fn select_weapon(&mut self, client: i32, weapon: i32) -> Result {
        self.operate(client, |controls| controls.select_weapon(weapon))
    }

    fn jump(&mut self, client: i32) -> Result {
        self.operate(client, Controls::jump)
    }

    fn jump_later(&mut self, client: i32) -> Result {
        self.operate(client, Controls::jump_later)
    }

    fn push(&mut self, client: i32, direction: Vec3, speed: f32) -> Result {
        self.operate(client, |controls| controls.push(direction, speed))
    }

    fn look(&mut self, client: i32, angles: Vec3) -> Result {
        self.operate(client, |controls| controls.look(angles))
    }

    fn end_thought(&mut self, _client: i32, _think_time: f32) -> Result {
        Ok(())
    }

    fn input(&mut self, client: i32, think_time: f32, out: Place<'_, BotInput>) -> Result {
        self.operate(client, |controls| out.set(controls.input(think_time)))
    }

    fn release(&mut self, client: i32) -> Result {
        self.operate(client, Controls::release)
    }
}

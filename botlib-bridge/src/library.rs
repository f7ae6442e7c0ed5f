//! The calls that set the library up and keep it in step with the game.

use q3_abi::bot::{EntityUpdate, Status};
use q3_abi::syscalls::BotLibraryCalls;
use q3_abi::{Buffer, Pointer, Result};
use q3_base::BString;
use q3_botlib::chat::Chat;
use q3_botlib::weapons::Weapons;

use crate::mind::refuse;
use crate::{Context, Engine};

impl<E: Engine> BotLibraryCalls for Context<'_, E> {
    fn set_up(&mut self) -> Result<Status> {
        let variables = &self.bots.variables;
        let file = |variable, default| variables.text_or(variable, default);
        self.bots.mind.weapons =
            match Weapons::load(self.loader(), file("weaponconfig", "weapons.c")) {
                Ok(weapons) => weapons,
                Err(error) => return refuse(&error, Status::BadWeapons),
            };
        self.bots.mind.chat = Chat::new(variables);
        Ok(Status::Done)
    }

    fn shut_down(&mut self) -> Result<Status> {
        self.bots.shut_down();
        Ok(Status::Done)
    }

    fn set_variable(&mut self, name: BString, value: BString) -> Result {
        self.bots.set_variable(name, value);
        Ok(())
    }

    fn variable(&mut self, name: BString, out: Buffer<'_>) -> Result {
        out.set_text(self.bots.variables.text_or(name, ""));
        Ok(())
    }

    fn start_frame(&mut self, _time: f32) -> Result<Status> {
        Ok(Status::Done)
    }

    fn load_map(&mut self, _name: Option<BString>) -> Result<Status> {
        Ok(Status::NoNavigationFile)
    }

    fn update_entity(&mut self, _entity: i32, _update: Option<EntityUpdate>) -> Result<Status> {
        Ok(Status::Done)
    }

    /// A dedicated server has no renderer, so there is nothing to draw on.
    fn draw_areas(&mut self, _: i32, _: Pointer<'_>, _: Pointer<'_>, _: Pointer<'_>) -> Result {
        Ok(())
    }
}

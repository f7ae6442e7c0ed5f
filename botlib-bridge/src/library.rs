//! The calls that set the library up and keep it in step with the game.

use std::io::ErrorKind;

use q3_abi::bot::{EntityUpdate, Status};
use q3_abi::syscalls::{BotGoalCalls, BotLibraryCalls};
use q3_abi::{Buffer, EntityNum, Pointer, Result};
use q3_base::BString;
use q3_base::text::Escaped;
use q3_botlib::chat::Chat;
use q3_botlib::goals::{Catalogue, Items};
use q3_botlib::navigation::LoadError;
use q3_botlib::weapons::Weapons;

use crate::mind::refuse;
use crate::{Context, Engine, Supply};

impl<E: Engine> BotLibraryCalls for Context<'_, E> {
    fn set_up(&mut self) -> Result<Status> {
        self.bots.is_set_up = false;
        let (variables, loader) = (&self.bots.variables, self.loader());
        let weapons = match Weapons::load(loader, variables.text_or("weaponconfig", "weapons.c")) {
            Ok(weapons) => weapons,
            Err(error) => return refuse(&error, Status::BadWeapons),
        };
        let catalogue = match Catalogue::load(loader, variables.text_or("itemconfig", "items.c")) {
            Ok(catalogue) => catalogue,
            Err(error) => return refuse(&error, Status::BadItems),
        };
        self.bots.mind.weapons = weapons;
        self.bots.mind.items = Items::new(catalogue, variables);
        self.bots.mind.chat = Chat::new(variables);
        self.bots.is_set_up = true;
        Ok(Status::Done)
    }

    fn shut_down(&mut self) -> Result<Status> {
        let status = if self.bots.is_set_up { Status::Done } else { Status::NotSetUp };
        self.bots.shut_down();
        Ok(status)
    }

    fn set_variable(&mut self, name: BString, value: BString) -> Result {
        self.bots.set_variable(name, value);
        Ok(())
    }

    fn variable(&mut self, name: BString, out: Buffer<'_>) -> Result {
        out.set_text(self.bots.variables.text_or(name, ""));
        Ok(())
    }

    fn start_frame(&mut self, time: f32) -> Result<Status> {
        if !self.bots.is_set_up {
            return Ok(Status::NotSetUp);
        }
        self.bots.navigation.start_frame(time);
        Ok(Status::Done)
    }

    fn load_map(&mut self, name: Option<BString>) -> Result<Status> {
        if !self.bots.is_set_up {
            return Ok(Status::NotSetUp);
        }
        let Some(name) = name else { return Ok(Status::Done) };
        let path = [b"maps/", &name[..], b".aas"].concat();
        let file = self.engine.read(&path);
        let loaded =
            self.bots.navigation.load(file.as_deref().ok(), self.engine, &self.bots.variables);
        self.bots.navigation_problem = None;
        self.find_items()?;
        let Err(error) = loaded else {
            tracing::info!(
                "loaded {}, with {} items",
                Escaped(&path),
                self.bots.mind.items.count()
            );
            return Ok(Status::Done);
        };
        let cause = match file {
            Err(unreadable) if unreadable.kind() != ErrorKind::NotFound => unreadable.to_string(),
            _ => error.to_string(),
        };
        let problem = format!("{}: {cause}", Escaped(&path));
        match self.bots.load_supplied(self.engine) {
            Supply::Loaded => return Ok(Status::Done),
            Supply::WhenWanted => {
                tracing::info!("{problem}. One is compiled when a bot is wanted.")
            }
            Supply::Never => tracing::warn!("bots cannot play on this map: {problem}"),
        }
        self.bots.navigation_problem = Some(problem);
        Ok(match error {
            LoadError::Missing => Status::NoNavigationFile,
            LoadError::NotAas => Status::NotNavigation,
            LoadError::Version(_) | LoadError::Stale { .. } => Status::StaleNavigation,
            _ => Status::CorruptNavigation,
        })
    }

    fn update_entity(&mut self, entity: i32, update: Option<EntityUpdate>) -> Result<Status> {
        if !self.bots.is_set_up {
            return Ok(Status::NotSetUp);
        }
        let Some(entity) = EntityNum::new(entity) else {
            tracing::error!("the game told bots about entity {entity}, which does not exist");
            return Ok(Status::BadEntity);
        };
        self.bots.navigation.update_entity(self.engine, entity, update.as_ref());
        Ok(Status::Done)
    }

    /// A dedicated server has no renderer, so there is nothing to draw on.
    fn draw_areas(&mut self, _: i32, _: Pointer<'_>, _: Pointer<'_>, _: Pointer<'_>) -> Result {
        Ok(())
    }
}

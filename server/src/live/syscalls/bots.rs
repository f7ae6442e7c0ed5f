//! A bot is a client with no connection: the game reads its commands and its view from the server,
//! and hands in its input. The bot library sees the world through [`Surroundings`].

use std::cell::RefCell;
use std::io;

use q3_abi::syscalls::BotClientCalls;
use q3_abi::{
    Arguments, Buffer, ClientNum, Contents, EntityNum, Pointer, Result, Trace, UserCommand,
};
use q3_base::{Bounds, Vec3, Words};
use q3_botlib_bridge::{Bots, Engine, Files, Supply};
use q3_collision::{Shape, Sweep};
use q3_fs::Error;

use super::clients::slot;
use crate::clients::{Driver, Sight};
use crate::env::Env;
use crate::feature::Features;
use crate::level::Level;
use crate::live::Live;
use crate::parts::Parts;
use crate::world::World;

impl Live<'_> {
    /// Runs a call that only the bot library can know, and then what the bots have typed.
    #[inline(never)]
    pub(super) fn ask_bot_library(&mut self, call: &impl Arguments) -> Result<i32> {
        let (bots, surroundings) = self.bots_and_surroundings();
        let outcome = bots.syscall(&surroundings, call);
        let value = outcome.ok_or_else(|| super::unknown(call.number()))??;
        if self.level.bots.has_client_commands() {
            self.run_bot_commands()?;
        }
        Ok(value)
    }

    /// Gives the bot library any navigation that has been made since the map was loaded.
    pub(crate) fn retry_navigation(&mut self) {
        let (bots, surroundings) = self.bots_and_surroundings();
        bots.retry_navigation(&surroundings);
    }

    #[inline]
    fn bots_and_surroundings(&mut self) -> (&mut Bots, Surroundings<'_>) {
        let (Level { bots, world, map_checksum, .. }, Parts { env, features, .. }) =
            (&mut *self.level, &mut *self.parts);
        (
            bots,
            Surroundings {
                world,
                env,
                features: RefCell::new(features),
                map_checksum: *map_checksum,
            },
        )
    }

    #[cold]
    fn run_bot_commands(&mut self) -> Result {
        while let Some((number, text)) = self.level.bots.next_client_command() {
            let Parts { env, clients, .. } = &mut *self.parts;
            if let Some(words) = clients.screen_command(env, number, Words::parse(text)) {
                self.pass_command(number, words)?;
            }
        }
        Ok(())
    }
}

impl BotClientCalls for Live<'_> {
    fn allocate_bot(&mut self) -> Result<i32> {
        let Some(number) = self.parts.clients.slots.first_free(0) else { return Ok(-1) };
        self.parts.clients.seat_bot(number);
        self.level.number_entity(number);
        Ok(number.get())
    }

    fn free_bot(&mut self, client: i32) -> Result {
        let Parts { env, outputs, clients, .. } = &mut *self.parts;
        let number = slot(&clients.slots, client)?;
        if clients.slots.get(number).is_some_and(|client| client.is_bot()) {
            clients.free(env, outputs, number, b"disconnected");
        }
        self.level.unmark_bot(number);
        Ok(())
    }

    /// A dedicated server draws nothing, so it never has a polygon to give.
    fn create_debug_polygon(
        &mut self,
        _colour: i32,
        _count: i32,
        _points: Pointer<'_>,
    ) -> Result<i32> {
        Ok(0)
    }

    fn delete_debug_polygon(&mut self, _id: i32) -> Result {
        Ok(())
    }

    fn bot_snapshot_entity(&mut self, client: i32, index: i32) -> Result<i32> {
        let level = &mut *self.level;
        let driver = ClientNum::new(client)
            .and_then(|number| self.parts.clients.slots.get_mut(number))
            .map(|client| &mut client.driver);
        let Some(Driver::Bot(sight)) = driver else { return Ok(-1) };
        if let Sight::From(viewer) = *sight {
            *sight =
                Sight::Seen(level.snapshots.scene.look(viewer, &level.world).entities.to_vec());
        }
        let Sight::Seen(entities) = sight else { return Ok(-1) };
        Ok(usize::try_from(index)
            .ok()
            .and_then(|index| entities.get(index))
            .map_or(-1, |entity| entity.get()))
    }

    fn bot_server_command(&mut self, client: i32, out: Buffer<'_>) -> Result<bool> {
        let command = ClientNum::new(client)
            .and_then(|number| self.parts.clients.slots.get_mut(number))
            .filter(|client| client.is_bot())
            .and_then(|bot| bot.reliable.pop())
            .filter(|command| !command.is_empty());
        Ok(command.inspect(|command| out.set_text(command)).is_some())
    }

    fn bot_user_command(&mut self, client: i32, command: UserCommand) -> Result {
        self.parts.clients.slots.number(client).map_or(Ok(()), |number| self.think(number, command))
    }
}

/// What the bot library can ask about.
struct Surroundings<'a> {
    world: &'a World,
    env: &'a Env,
    features: RefCell<&'a mut Features>,
    map_checksum: i32,
}

impl Engine for Surroundings<'_> {
    fn supply_navigation(&self, load: &mut dyn FnMut(&[u8]) -> bool) -> Supply {
        self.features.borrow_mut().supply_navigation(self.map_checksum, self.env, load)
    }
}

/// A query fails only on an entity with a model that the map lacks. The bot is then told that it is
/// blocked, and the game's own next trace reports the error.
impl q3_botlib_bridge::World for Surroundings<'_> {
    fn trace(&self, start: Vec3, size: Bounds, end: Vec3, ignore: i32, mask: Contents) -> Trace {
        self.world
            .trace(&Sweep { start, end, size, mask, shape: Shape::Box }, ignore)
            .unwrap_or_default()
    }

    fn trace_entity(
        &self,
        start: Vec3,
        size: Bounds,
        end: Vec3,
        entity: EntityNum,
        mask: Contents,
    ) -> Trace {
        self.world
            .trace_entity(&Sweep { start, end, size, mask, shape: Shape::Box }, entity)
            .unwrap_or_default()
    }

    fn point_contents(&self, point: Vec3) -> Contents {
        self.world.contents(point, -1).unwrap_or(Contents::SOLID)
    }

    fn entity_contents(&self, entity: EntityNum) -> Contents {
        self.world
            .data
            .entities()
            .get(entity)
            .map_or_else(Contents::empty, |entity| entity.field(|e| &e.shared.contents).get())
    }

    fn model_bounds(&self, model: i32) -> Option<Bounds> {
        self.world.map.model(model).map(|model| self.world.map.model_bounds(model))
    }

    fn entity_text(&self) -> &[u8] {
        self.world.map.entity_text()
    }

    fn map_checksum(&self) -> i32 {
        self.map_checksum
    }
}

impl Files for Surroundings<'_> {
    fn read(&self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.env.files.read(path).map_err(|error| match error {
            Error::NotFound(_) => io::ErrorKind::NotFound.into(),
            error => io::Error::other(error),
        })
    }
}

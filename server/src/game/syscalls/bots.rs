//! A bot is a client with no connection: the game reads its commands and its view from the server,
//! and hands in its input. The bot library sees the world through [`Surroundings`].

use std::io;

use q3_abi::syscalls::BotClientCalls;
use q3_abi::{
    Arguments, Buffer, ClientNum, Contents, EntityFlags, EntityNum, Pointer, Result, Trace,
    UserCommand,
};
use q3_base::{Bounds, Vec3, Words};
use q3_botlib_bridge::{Engine, Files};
use q3_collision::{Shape, Sweep};
use q3_fs::{Error, FileSystem};

use crate::Server;
use crate::client::{Client, Driver, Sight};
use crate::world::World;

impl Server {
    /// Runs a call that only the bot library can know, and then what the bots have typed.
    #[inline(never)]
    pub(super) fn ask_bot_library(&mut self, call: &impl Arguments) -> Result<i32> {
        let level = self.level.get_mut()?;
        let surroundings = Surroundings {
            world: &level.world,
            files: &self.files,
            map_checksum: level.map_checksum,
        };
        let outcome = level.bots.syscall(&surroundings, call);
        let value = outcome.ok_or_else(|| super::unknown(call.number()))??;
        if level.bots.has_client_commands() {
            self.run_bot_commands()?;
        }
        Ok(value)
    }

    #[cold]
    fn run_bot_commands(&mut self) -> Result {
        while let Some((number, text)) = self.level.get_mut()?.bots.next_client_command() {
            self.run_client_command(number, Words::parse(text))?;
        }
        Ok(())
    }

    /// Empties a slot if a bot has it.
    pub(crate) fn free_bot_slot(&mut self, number: ClientNum) {
        if self.clients.get(number).is_some_and(Client::is_bot) {
            self.clients.free(number);
        }
        if let Some(entity) =
            self.level.get().ok().and_then(|level| level.world.data.entities().get(number.into()))
        {
            let flags = entity.field(|e| &e.shared.flags);
            flags.set(flags.get() - EntityFlags::BOT);
        }
    }

    fn bot(&mut self, client: i32) -> Option<&mut Client> {
        self.clients.get_mut(ClientNum::new(client)?).filter(|client| client.is_bot())
    }
}

impl BotClientCalls for Server {
    fn allocate_bot(&mut self) -> Result<i32> {
        let Some(number) = self.clients.first_free(0) else { return Ok(-1) };
        self.clients.occupy(number, Client::bot());
        self.number_entity(number).map(|()| number.get())
    }

    fn free_bot(&mut self, client: i32) -> Result {
        self.slot(client).map(|number| self.free_bot_slot(number))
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
        let level = self.level.get_mut()?;
        let driver = ClientNum::new(client)
            .and_then(|number| self.clients.get_mut(number))
            .map(|client| &mut client.driver);
        let Some(Driver::Bot(sight)) = driver else { return Ok(-1) };
        if let Sight::From(viewer) = *sight {
            *sight = Sight::Seen(level.snapshots.entities_seen(viewer, &level.world).to_vec());
        }
        let Sight::Seen(entities) = sight else { return Ok(-1) };
        Ok(usize::try_from(index)
            .ok()
            .and_then(|index| entities.get(index))
            .map_or(-1, |entity| entity.get()))
    }

    fn bot_server_command(&mut self, client: i32, out: Buffer<'_>) -> Result<bool> {
        let command = self
            .bot(client)
            .and_then(|bot| bot.reliable.pop())
            .filter(|command| !command.is_empty());
        Ok(command.inspect(|command| out.set_text(command)).is_some())
    }

    fn bot_user_command(&mut self, client: i32, command: UserCommand) -> Result {
        self.clients.number(client).map_or(Ok(()), |number| self.think(number, command))
    }
}

/// What the bot library can ask about.
struct Surroundings<'a> {
    world: &'a World,
    files: &'a FileSystem,
    map_checksum: i32,
}

impl Engine for Surroundings<'_> {}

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
        self.files.read(path).map_err(|error| match error {
            Error::NotFound(_) => io::ErrorKind::NotFound.into(),
            error => io::Error::other(error),
        })
    }
}

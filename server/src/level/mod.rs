//! The level: one map and the state of the match on it, from `map` to the next `map`.

mod configstrings;
pub mod info;
pub mod map_file;
mod paks;
mod terms;

use q3_abi::{ClientNum, EntityFlags};
use q3_base::{BString, Info};
use q3_botlib_bridge::Bots;
use q3_fs::GameFiles;
use rand::Rng;

pub use configstrings::{Configstrings, SERVERINFO, SYSTEMINFO, WARMUP};
pub use terms::{Terms, snapshot_flags};

use crate::env::Env;
use crate::settings::G_GAMETYPE;
use crate::snapshot::Snapshots;
use crate::world::{Entity, World};
use map_file::MapFile;

/// The value of `g_gametype` for a game that nobody else may see or join.
pub const SINGLE_PLAYER: i32 = 2;
/// What `nextmap` holds until something sets it.
pub const NO_ROTATION: &[u8] = b"map_restart 0";

/// How far a level has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The game is starting for the first time. Nobody has a gamestate of this level yet.
    Loading,
    /// The game is starting again, with the players watching.
    Restarting,
    /// The match is on.
    Running,
}

/// A map, and what the game has made of it.
pub struct Level {
    /// The map's name.
    pub name: BString,
    /// How far it has come.
    pub progress: Progress,
    /// The game's clock, in milliseconds since the map was loaded.
    pub time: i32,
    /// The map and its entities.
    pub world: World,
    /// The checksum of the map's file.
    pub map_checksum: i32,
    /// The files that the game has open.
    pub game_files: GameFiles,
    /// How much of the map's entity text the game has read.
    pub entity_text_read: usize,
    /// The bot library.
    pub bots: Bots,
    /// The strings that all clients keep a copy of.
    pub configstrings: Configstrings,
    /// The serverinfo as it was last published.
    pub serverinfo: Option<Info>,
    /// What the clients' snapshots share.
    pub snapshots: Snapshots,
    /// What it demands of clients.
    pub terms: Terms,
    /// The `g_gametype` that it began with. A restart cannot change that.
    pub game_type: i32,
    /// The time at which the game last finished starting.
    pub started_at: i32,
    /// The time of a restart that has been announced.
    pub restart_at: Option<i32>,
    /// Whether the game has failed on something that a player chose to send.
    pub is_failure_provoked: bool,
}

impl Level {
    /// A map with nothing on it yet, which clients will know by the server id `id`.
    pub fn new(env: &mut Env, file: MapFile, id: i32) -> Self {
        let terms = Terms::new(env, id);
        Self {
            name: file.name,
            progress: Progress::Loading,
            time: 0,
            world: World::new(file.map),
            map_checksum: file.checksum,
            game_files: GameFiles::default(),
            entity_text_read: 0,
            bots: Bots::new(env.random.random()),
            configstrings: Configstrings::default(),
            serverinfo: None,
            snapshots: Snapshots::new(),
            terms,
            game_type: env.cvars.get(G_GAMETYPE),
            started_at: 0,
            restart_at: None,
            is_failure_provoked: false,
        }
    }

    /// The map as it was read.
    pub fn into_map_file(self) -> MapFile {
        MapFile { name: self.name, map: self.world.map, checksum: self.map_checksum }
    }

    /// A client's entity, once the game has said where those are.
    pub fn entity_of(&self, client: ClientNum) -> Option<Entity<'_>> {
        self.world.data.entities().get(client.into())
    }

    /// Writes a client's number into its entity, which games leave to the engine.
    pub fn number_entity(&self, client: ClientNum) {
        if let Some(entity) = self.entity_of(client) {
            entity.field(|e| &e.state.number).set(client.get());
        }
    }

    /// Takes the mark of a bot off a slot's entity, so that a person can have the slot next.
    /// Says whether it had the mark.
    pub fn unmark_bot(&self, client: ClientNum) -> bool {
        let flags = self.entity_of(client).map(|it| it.field(|e| &e.shared.flags));
        let marked = flags.filter(|flags| flags.get().contains(EntityFlags::BOT));
        marked.map(|flags| flags.set(flags.get() - EntityFlags::BOT)).is_some()
    }

    /// Whether the game wants changes to the serverinfo kept from a client.
    pub fn withholds_serverinfo(&self, client: ClientNum) -> bool {
        self.entity_of(client).is_some_and(|entity| {
            entity.field(|e| &e.shared.flags).get().contains(EntityFlags::NO_SERVERINFO)
        })
    }
}

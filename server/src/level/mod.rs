//! The level: one map with one game running on it, from `map` to the next `map`.

mod change;
mod configstrings;
mod info;
mod map_file;
mod recovery;
mod restart;

use std::rc::Rc;

use q3_abi::{GameError, Result};
use q3_base::{BString, Info};
use q3_botlib_bridge::Bots;
use q3_fs::{Downloads, GameFiles, PureRules};
use q3_net::SnapshotFlags;

pub use change::Change;
pub use configstrings::{Configstrings, SERVERINFO};
pub use recovery::Recovery;

use crate::game::Game;
use crate::snapshot::Snapshots;
use crate::world::World;

/// The value of `g_gametype` for a game that nobody else may see or join.
pub const SINGLE_PLAYER: i32 = 2;
/// What `nextmap` holds until something sets it.
const NO_ROTATION: &[u8] = b"map_restart 0";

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

/// A map and the game on it.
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
    /// The game. It is absent only while a native one is being loaded again.
    pub game: Option<Rc<Game>>,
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
    /// The server id that it began with.
    pub first_id: i32,
    /// Salts the pure checksums and the keys of input.
    pub checksum_feed: i32,
    /// What clients must prove, if the level began pure.
    pub pure_rules: Option<PureRules>,
    /// The pk3s that clients may download.
    pub downloads: Downloads,
    /// The server id since the last restart.
    id: i32,
    /// The `g_gametype` that it began with. A restart cannot change that.
    game_type: i32,
    /// The time at which the game last finished starting.
    started_at: i32,
    /// The time of a restart that has been announced.
    restart_at: Option<i32>,
}

impl Level {
    /// Whether a client that sent `server_id` has this level's gamestate.
    pub fn knows_id(&self, server_id: i32) -> bool {
        (self.first_id..=self.id).contains(&server_id)
    }
}

/// The place of the running level, and the little that carries over from one to the next.
pub struct Stage {
    level: Option<Level>,
    last_id: i32,
}

impl Stage {
    /// With no level. Ids start at random, so that none is left over from an earlier process.
    pub fn new(random: u32) -> Self {
        Self { level: None, last_id: (random >> 3) as i32 }
    }

    /// Whether there is a level.
    pub fn is_running(&self) -> bool {
        self.level.is_some()
    }

    /// The level.
    #[inline]
    pub fn get(&self) -> Result<&Level> {
        self.level.as_ref().ok_or_else(no_level)
    }

    /// The level.
    #[inline]
    pub fn get_mut(&mut self) -> Result<&mut Level> {
        self.level.as_mut().ok_or_else(no_level)
    }

    /// The snapshot flag that flips at each start, by which clients know not to interpolate.
    pub fn count_flag(&self) -> SnapshotFlags {
        if self.last_id % 2 == 0 { SnapshotFlags::empty() } else { SnapshotFlags::SERVER_COUNT }
    }

    /// A number that goes up by one each time that a game starts.
    pub fn starts(&self) -> i32 {
        self.last_id
    }

    fn next_id(&mut self) -> i32 {
        self.last_id += 1;
        self.last_id
    }
}

#[cold]
fn no_level() -> GameError {
    GameError::new("no map is running")
}

//! The stream of a match: one frame after another, each as its difference from the one before.
//!
//! Both ends keep a [`State`]. A key frame is the difference from a blank one, so a reader can start
//! there. Nothing here is private: a frame may go to any viewer or relay. `docs/match-format.md`
//! gives the bytes.

mod read;
pub(crate) mod wire;
mod words;
mod write;

use q3_abi::{ClientNum, EntityNum, EntityState, MAX_CLIENTS, MAX_ENTITIES, PlayerState};
use q3_base::{BString, Info, Vec3};
use q3_net::SnapshotFlags;
use q3_server::{Configstrings, EntitySet, History, ServerCommand};

pub use q3_server::Outlook;
pub use wire::Damage;
pub use write::Picture;

/// The longest frame. Every configstring at its longest takes half of this.
pub const MAX_FRAME: usize = 16 << 20;
/// The most public commands in one frame, and the most in one answer to `score`.
pub const MAX_COMMANDS: usize = 256;
/// Clients and games keep a player's name in 32 bytes, and a map's in 64.
const MAX_NAME: usize = 255;

/// The bits of a frame's first byte.
mod has {
    pub const KEY: u8 = 1;
    pub const SCORES: u8 = 2;
}

/// The bits of the byte before a [`Outlook`].
mod sight {
    pub const SEES_NEWCOMERS: u8 = 1;
    pub const ENTITIES: u8 = 2;
    pub const AREAS: u8 = 4;
}

/// What stays the same from a map's load to the next.
#[derive(Clone, Debug, Default)]
pub struct Level {
    /// The server id that it began with.
    pub id: i32,
    /// The map's name.
    pub map: BString,
    /// Its checksum feed.
    pub checksum_feed: i32,
    /// The server's settings that viewers must agree with, such as the protocol's number.
    pub settings: Info,
    /// Where viewers are while there is nobody to follow, and the angles of their view.
    pub camera: [Vec3; 2],
    /// What each entity's delta starts from when it comes into a client's view.
    pub baselines: Vec<EntityState>,
}

/// A player who is in the world.
#[derive(Clone, Debug, Default)]
pub struct Seat {
    /// Tells it from others who have had its slot.
    pub serial: u64,
    /// Its name, with colour codes.
    pub name: BString,
    /// Its state.
    pub player: PlayerState,
    /// What it sees.
    pub sight: Outlook,
}

/// The match as of one frame.
pub struct State {
    /// The frame's number. There is none before the first key frame, or after damage.
    number: Option<u32>,
    /// The level.
    pub level: Level,
    /// The server id since the last restart.
    pub match_id: i32,
    /// The game's clock.
    pub time: i32,
    /// The configstrings.
    pub strings: Configstrings,
    /// The players, by slot.
    pub seats: Vec<Option<Seat>>,
    /// What the level's camera sees.
    pub overview: Outlook,
    /// The game's latest answer to `score`.
    pub scores: Vec<ServerCommand>,
    /// The slots that are in use, a bit each.
    occupied: u64,
    present: EntitySet,
    entities: Vec<EntityState>,
}

/// What a frame has brought, besides the new [`State`].
#[derive(Debug, Default)]
pub struct News {
    /// The configstrings that have changed.
    pub strings: Vec<usize>,
    /// The commands that everyone may see.
    pub commands: Vec<ServerCommand>,
    /// Whether the scores are new.
    pub has_scores: bool,
}

impl Default for State {
    fn default() -> Self {
        Self {
            number: None,
            level: Level::default(),
            match_id: 0,
            time: 0,
            strings: Configstrings::default(),
            seats: vec![None; MAX_CLIENTS],
            overview: Outlook::default(),
            scores: Vec::new(),
            occupied: 0,
            present: EntitySet::default(),
            entities: vec![EntityState::default(); MAX_ENTITIES],
        }
    }
}

/// Whether a reader can start at this frame.
pub fn is_key(frame: &[u8]) -> bool {
    frame.first().is_some_and(|first| first & has::KEY != 0)
}

impl State {
    /// Whether it holds a whole frame.
    pub fn is_whole(&self) -> bool {
        self.number.is_some()
    }

    /// The players who are in the world.
    pub fn players(&self) -> impl Iterator<Item = (ClientNum, &Seat)> {
        let slots = ClientNum::first(MAX_CLIENTS).zip(&self.seats);
        slots.filter_map(|(slot, seat)| Some((slot, seat.as_ref()?)))
    }

    /// The player in a slot.
    pub fn seat(&self, slot: ClientNum) -> Option<&Seat> {
        self.seats[slot.index()].as_ref()
    }

    /// The entities that are in the world.
    pub fn entities(&self) -> impl Iterator<Item = (EntityNum, EntityState)> {
        self.present.iter().map(|entity| (entity, self.entities[entity.index()]))
    }

    /// The flags that every snapshot of this frame carries.
    pub fn flags(&self) -> SnapshotFlags {
        q3_server::snapshot_flags(self.match_id)
    }
}

impl Level {
    /// A history that has this level's baselines, and no frame yet.
    pub fn history(&self) -> History {
        let mut history = History::default();
        for baseline in &self.baselines {
            if let Some(entity) = EntityNum::new(baseline.number) {
                history.set_baseline(entity, *baseline);
            }
        }
        history
    }
}

/// How the entities have changed in a frame, from which each sight's next entities are guessed.
struct Turnover {
    present: EntitySet,
    newcomers: EntitySet,
}

impl Turnover {
    fn guess(&self, old: &Outlook, sees_newcomers: bool) -> EntitySet {
        let kept = old.entities & self.present;
        if sees_newcomers { kept | self.newcomers } else { kept }
    }
}

/// The entities that are in one set but not in both.
fn either(a: EntitySet, b: EntitySet) -> EntitySet {
    (a | b) - (a & b)
}

/// What an entity's first delta starts from.
fn blank(entity: EntityNum) -> EntityState {
    EntityState { number: entity.get(), ..EntityState::default() }
}

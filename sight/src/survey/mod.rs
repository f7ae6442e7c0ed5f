//! Works out a map's [`Rooms`] and [`Devices`], on a thread of its own.
//!
//! | Module | Finds |
//! |---|---|
//! | `shaders` | which surfaces are opaque |
//! | `carve` | the air between the solid brushes, as convex leaves |
//! | `cover` | which sides of those brushes are drawn opaque |
//! | `join` | rooms, by joining the leaves that lie close together |

mod carve;
mod cover;
mod join;
mod shaders;

use std::cell::Cell;
use std::io;
use std::sync::mpsc::{self, Receiver, RecvError, TryRecvError};
use std::sync::{Arc, Weak};
use std::thread;

use q3_base::{BString, ByteSlice};
use q3_botlib::navigation::MapEntities;
use q3_collision::{Map, MapError};
use q3_fs::{FileSystem, Layout, Summing};
use q3_server::Sightlines;

use crate::devices::Devices;
use crate::rooms::Rooms;
use cover::Cover;

/// This bounds time and memory. A step takes about as long as holding one shape against one plane,
/// and OpenArena's most intricate map needs a fifth of them.
const MAX_STEPS: usize = 800_000_000;

/// What is known of a map.
pub struct Survey {
    pub rooms: Rooms,
    pub devices: Devices,
}

/// Why there is no survey. Each message is written to follow the map's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no thread can be started for it: {0}")]
    NoThread(io::Error),
    #[error(transparent)]
    Files(#[from] q3_fs::Error),
    #[error(transparent)]
    Map(#[from] MapError),
    #[error("its file has changed since it was loaded")]
    Changed,
    #[error("it needs more than {MAX_STEPS} steps of work")]
    TooIntricate,
    #[error("its survey was stopped")]
    Stopped,
}

/// A survey under way. Dropping this stops it.
pub struct Job {
    outcome: Receiver<Result<Survey, Error>>,
    _wish: Arc<()>,
}

impl Job {
    pub fn start(world: &Sightlines<'_>, afterwards: fn()) -> Self {
        let (layout, checksum) = (world.env.files.layout().clone(), world.map_checksum);
        let path = BString::from([b"maps/", world.map.as_bytes(), b".bsp"].concat());
        let (wish, (sender, outcome)) = (Arc::new(()), mpsc::channel());
        let (budget, spare) =
            (Budget { spent: Cell::new(0), wish: Arc::downgrade(&wish) }, sender.clone());
        let work = move || {
            _ = sender.send(survey(layout, &path, checksum, &budget));
            afterwards();
        };
        if let Err(error) = thread::Builder::new().name("sight".into()).spawn(work) {
            _ = spare.send(Err(Error::NoThread(error)));
        }
        Self { outcome, _wish: wish }
    }

    /// How it ended, if it has.
    pub fn outcome(&self, waits: bool) -> Option<Result<Survey, Error>> {
        let outcome = match self.outcome.try_recv() {
            Err(TryRecvError::Empty) if waits => self.outcome.recv(),
            Err(TryRecvError::Empty) => return None,
            sent => sent.map_err(|_| RecvError),
        };
        Some(outcome.unwrap_or(Err(Error::Stopped)))
    }
}

/// Counts the work, and ends it once it is too much or nobody wants it.
struct Budget {
    spent: Cell<usize>,
    wish: Weak<()>,
}

impl Budget {
    fn spend(&self, steps: usize) -> Result<(), Error> {
        self.spent.update(|spent| spent.saturating_add(steps));
        match self.spent.get() {
            _ if self.wish.strong_count() == 0 => Err(Error::Stopped),
            0..=MAX_STEPS => Ok(()),
            _ => Err(Error::TooIntricate),
        }
    }
}

/// It opens the files anew, since the server's own belong to the game's thread.
fn survey(layout: Layout, path: &[u8], checksum: i32, budget: &Budget) -> Result<Survey, Error> {
    let files = FileSystem::survey(layout)?;
    let mut reader = files.peek(path)?;
    let length = reader.len();
    let mut summing = Summing::new(&mut reader);
    let (map, drawing) = Map::read_drawn(&mut summing, length)?;
    if summing.finish() != checksum {
        return Err(Error::Changed);
    }
    let entities = MapEntities::parse(map.entity_text());
    let is_opaque = shaders::judge(&drawing.shaders, &files, &entities, budget)?;
    let cover = Cover::new(drawing.triangles, &is_opaque);
    let rooms = join::rooms(carve::carve(&map, &cover, budget)?);
    Ok(Survey { rooms, devices: Devices::read(&entities, &map) })
}

//! Compiles a map into the navigation file that bots need: version 5 of id's AAS format.
//!
//! | Module | Makes |
//! |---|---|
//! | `scene` | volumes: the map's brushes, curves and triggers, grown by a player's size |
//! | `space` | the tree of planes that tells what is at any point |
//! | `areas` | floors and pools that a bot can cross in a straight line |
//! | `links` | the ways between them, each tried by a simulated player |
//! | `clusters` | groups of areas, and the portals between them |
//! | `file` | the bytes |
//! | `survey` | what the bot library makes of them |
//!
//! The same map gives the same bytes on every platform, with any number of threads. The crate
//! knows nothing of files or of the server.

mod areas;
mod clusters;
mod file;
mod limits;
mod links;
mod player;
mod scene;
mod space;
mod survey;

use q3_collision::Map;
use q3_convex::{DVec3, narrow};

pub use limits::Error;
pub use survey::{Place, Survey};

use crate::limits::Budget;
use crate::scene::Sketch;
use crate::space::{partition, skin};

/// It goes up whenever a map's file would change, so that a cache can tell old results.
pub const REVISION: u32 = 1;

/// Building the tree recurses once for each of its levels.
const STACK_BYTES: usize = 8 << 20;

/// A step that has just been finished, with what it made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Its number, from 1 to [`Self::STEPS`].
    pub step: usize,
    /// How many things it made.
    pub count: usize,
    /// What those are.
    pub what: &'static str,
}

impl Progress {
    /// How many steps there are.
    pub const STEPS: usize = 6;
}

/// The navigation file of the map with this checksum. With 0 `threads` it uses every core.
pub fn compile(
    map: &Map,
    checksum: i32,
    threads: usize,
    mut report: impl FnMut(Progress) + Send,
) -> Result<Vec<u8>, Error> {
    let steps = &Budget::new(limits::STEPS);
    let (sketch, interior) = (Sketch::read(map, steps)?, map.interior());
    let is_inside = &|point: DVec3| interior(narrow(point));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::NoThreads(error.to_string()))?.install(|| {
        let mut finished = |step, count, what| report(Progress { step, count, what });
        let scene = sketch.finish()?;
        finished(1, scene.volumes.len(), "volumes");
        let shards = skin::find(&scene, is_inside, steps)?;
        finished(2, shards.len(), "surfaces");
        let mut space = partition::build(&scene, &shards, is_inside, steps)?;
        finished(3, space.nodes.len(), "nodes");
        let areas = areas::build(&mut space, &shards, steps)?;
        finished(4, areas.len(), "areas");
        let links = links::find(&space, &areas, &scene.entities, steps)?;
        finished(5, links.iter().map(Vec::len).sum(), "links");
        let clusters = clusters::find(&areas, &links, steps)?;
        finished(6, clusters.all.len(), "clusters");
        Ok(file::write(checksum, &space, &areas, &links, &clusters, &scene.entities))
    })
}

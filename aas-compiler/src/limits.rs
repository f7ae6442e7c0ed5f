//! What bounds a compilation, and the errors that it can end in.
//!
//! The limits count things and not seconds, so a map is accepted or refused on every machine alike.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Why a map has no navigation. Each message is written to follow the map's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It passes one of the compiler's limits.
    #[error("it needs more than {limit} {what}")]
    TooMany {
        /// What it has too many of.
        what: &'static str,
        /// How many it may have.
        limit: u64,
    },
    /// It is all solid, or all empty.
    #[error("it has no floor that a player can get to")]
    NoFloor,
    /// The system would start no thread.
    #[error("no thread can be started for it: {0}")]
    NoThreads(String),
    /// The bot library refuses the result.
    #[error("its navigation cannot be used: {0}")]
    Unusable(#[from] q3_botlib::navigation::LoadError),
}

/// No coordinate of a map is further from zero. Anything beyond is left out.
pub const WORLD_EDGE: f64 = q3_collision::WORLD_EDGE as f64;

#[derive(Clone, Copy)]
pub struct Limit {
    what: &'static str,
    most: u64,
}

/// These bound memory.
pub const VOLUMES: Limit = Limit { what: "brushes and facets of curves", most: 400_000 };
pub const SHARDS: Limit = Limit { what: "pieces of surface", most: 3_000_000 };
pub const NODES: Limit = Limit { what: "nodes in its tree", most: 1_000_000 };
/// The bot library's own limit is 1,024, and the tree grows a little after it has been built.
pub const DEPTH: Limit = Limit { what: "levels in its tree", most: 900 };
/// ioquake3 keeps area numbers in 16 bits while it routes.
pub const AREAS: Limit = Limit { what: "areas", most: 65_535 };
pub const LINKS: Limit = Limit { what: "links", most: 1_000_000 };
/// This bounds time. A step takes about as long as holding one polygon against one plane.
pub const STEPS: Limit = Limit { what: "steps of work", most: 3_000_000_000 };

impl Limit {
    pub fn check(self, count: usize) -> Result<(), Error> {
        self.check_wide(count as u64)
    }

    fn check_wide(self, count: u64) -> Result<(), Error> {
        let Self { what, most } = self;
        if count > most { Err(Error::TooMany { what, limit: most }) } else { Ok(()) }
    }
}

/// A count towards a limit, which threads share.
pub struct Budget {
    limit: Limit,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(limit: Limit) -> Self {
        Self { limit, spent: AtomicU64::new(0) }
    }

    pub fn spend(&self, count: usize) -> Result<(), Error> {
        self.limit.check_wide(self.spent.fetch_add(count as u64, Relaxed) + count as u64)
    }
}

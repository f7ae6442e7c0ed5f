//! A whole server and its clients, joined in memory on a clock that tests can jump.
//!
//! ```
//! use q3_tests::{Setup, seconds};
//!
//! let mut arena = Setup::qvm().command("map oa_dm1").start();
//! let player = arena.join(arena.config("Sarge"));
//! arena.run_for(seconds(1));
//! assert!(arena.console("status").contains("Sarge"));
//! assert!(arena[player].snapshot().is_some());
//! ```

mod arena;
mod bot_match;
mod log;
mod puppet;
mod setup;
mod shelf;
mod witness;
mod yardstick;

use std::time::Duration;

pub use arena::{Arena, Network, Player, PlayerId};
pub use bot_match::BotMatch;
pub use log::Log;
pub use puppet::{PUPPET_ENTITIES, Puppet, Value, tiny_map, walled_map};
pub use setup::{QVM_MOD, Setup};
pub use shelf::Shelf;
pub use witness::{Testimony, Witness};
pub use yardstick::{Routes, Score, Yardstick};

/// A number of seconds.
pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// A number of milliseconds.
pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

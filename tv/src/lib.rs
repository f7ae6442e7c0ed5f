//! One stream of the match, with three uses: a file, demos made from that, and TV.
//!
//! ```text
//! the game's thread                    the station's thread
//! Frame ─► Tv ─► a frame of the stream ─► delay ─► Station ─► viewers
//!                  │                       ▲  ▲       └─► feed ─► a relay's Station
//!                  └─► .q3m file ─► replay ┘  └── feed, at a relay
//!                          └─► export ─► an ordinary demo
//! ```
//!
//! [`Tv`] is the server's feature. It writes each frame once, as a [`stream`] that holds nothing
//! private. Only the [`file`](mod@file) also gets each player's own commands, for the [`export`].
//!
//! A [`Station`] serves viewers with the server's own door and links. Like the server it has no
//! sockets and no clock. It shares no memory with the game's thread: [`Order`]s go to it, and
//! [`Report`]s come back.

mod camera;
mod capture;
pub mod export;
mod feature;
pub mod feed;
pub mod file;
mod gate;
mod messages;
mod privacy;
mod recorder;
mod roles;
mod stamp;
mod station;
pub mod stream;
mod words;

/// Typed handles for the settings that `src/settings.toml` declares.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

pub use feature::{Role, Tv};
pub use messages::{Control, Order, Pace, Report, Settings, Status, ViewerId, ViewerRow};
pub use stamp::Stamp;
pub use station::{Source, Station};

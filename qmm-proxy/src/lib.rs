//! QMM for other engines: a library that the engine takes for the game, and that runs the real game
//! behind the plugins. The hooks, helpers, command and log are the `qmm` crate's.
//!
//! ```text
//! engine ─▶ entry ─▶ session ─▶ hooks ─▶ a QVM, or native ─▶ game
//! engine ◀─ connection ◀─ bridge (guard, supplied) ◀─ hooks ◀─ game
//! ```
//!
//! Nothing in the code names a game: each is a [`table`]. A *connection* lasts from when the engine
//! loads the library, and a *level* from `GAME_INIT` to `GAME_SHUTDOWN`.

#![allow(unsafe_code, reason = "the engine and the game are C")]

mod bridge;
mod connection;
mod detect;
mod entry;
mod games;
mod guard;
mod load;
mod native;
mod place;
mod questions;
mod session;
mod shim;
mod structs;
mod supplied;
pub mod table;

pub use games::tables;

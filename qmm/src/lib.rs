//! Runs QMM plugins: native libraries that see every call between the engine and the game.
//!
//! For each level, [`Qmm::find_config`] looks for `qmm2.json`. If there is none, this crate has no more
//! to do. Otherwise the caller loads the game that [`Config::game_files`] names, gets [`Plugins`]
//! from [`Qmm::start`], sends every game call through [`Plugins::call`], and finishes with
//! [`Plugins::stop`]. The engine is only a [`q3_vm::Host`] here.
//!
//! A plugin is trusted as a native game is. The game's bytecode is not, so nothing that it could
//! have written is ever loaded.

#![allow(unsafe_code, reason = "plugins are C libraries")]

mod calls;
mod changes;
mod command;
mod engine;
mod error;
mod helpers;
mod interface;
mod level;
mod log;
mod plugin;
mod setup;
mod usage;

pub use changes::Qmm;
pub use command::Authority;
pub use error::{Error, PathError};
pub use level::Plugins;
pub use setup::{Config, Flags, Folders, GameFile, is_proxy};

/// The release of QMM whose behaviour this follows, as the `qmm_version` cvar shows it.
pub const VERSION: &str = "v2.6.0";

//! Runs QMM plugins: native libraries that see every call between the engine and the game.
//!
//! For each level, [`Qmm::find_config`] looks for `qmm2.json`. If there is none, this crate has no more
//! to do. Otherwise the caller loads the game that [`Config::game_files`] names, gets [`Plugins`]
//! from [`Qmm::start`], sends every game call through [`Plugins::call`], and finishes with
//! [`Plugins::stop`]. The engine is only a [`q3_vm::Host`] here.
//!
//! Inside another engine, a [`ForeignLevel`] does the same for a [`ForeignEngine`]. What differs
//! between games is a [`Dialect`].
//!
//! A plugin is trusted as a native game is. The game's bytecode is not, so nothing that it could
//! have written is ever loaded.

#![allow(unsafe_code, reason = "plugins are C libraries")]

mod calls;
mod changes;
mod command;
mod dialect;
mod engine;
mod error;
mod foreign;
mod helpers;
mod hosted;
mod interface;
mod level;
mod log;
mod plugin;
mod setup;
mod usage;

pub use calls::{Args, forget_visits};
pub use changes::Qmm;
pub use command::{Authority, changes_plugins};
pub use dialect::{CallInfo, Dialect, Parameter};
pub use error::{Error, PathError};
pub use foreign::{Caller, Enter, ForeignEngine, ForeignLevel, Raise};
pub use level::{Game, Plugins};
pub use setup::{Config, Flags, Folders, GameFile, is_proxy};

/// Between pointers and the words that C passes for them.
pub mod words {
    pub use crate::engine::{address, c_string, copy_text, pointer, text_at};
}

/// The release of QMM whose behaviour this follows, as the `qmm_version` cvar shows it.
pub const VERSION: &str = "v2.6.0";

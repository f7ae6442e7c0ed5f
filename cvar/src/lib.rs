//! The settings system and the command buffer.
//!
//! To an operator or a mod, every cvar is a name and some text. Underneath, each subsystem declares
//! its settings in a file beside its code, whose keys the `q3_cvar_codegen` crate lists:
//!
//! ```toml
#![doc = include_str!("../example/server.toml")]
//! ```
//!
//! One line in `build.rs` turns a file, or a folder of them, into a module of the same name. The
//! number tells apart the tables of different crates.
//!
//! ```text
//! q3_cvar_codegen::build(0, "src/server.toml");
//! ```
//!
//! ```
//! use q3_cvar::{CommandBuffer, Cvars, Flags, Origin, accept_all};
//!
//! mod settings {
//!     include!(concat!(env!("OUT_DIR"), "/server.rs"));
//! }
//! use settings::{Engine, SV_FPS, SV_HOSTNAME, SV_MAXCLIENTS, VM_GAME};
//!
//! let mut cvars = Cvars::new(&[&settings::TABLE]);
//! // The environment, `+set` and the automatic configs go here.
//! cvars.finish_startup();
//!
//! let mut buffer = CommandBuffer::new();
//! buffer.append("sv_fps 40; set sv_maxclients 12", Origin::CONSOLE)?;
//! while let Some(command) = buffer.next() {
//!     let reply = cvars.execute(&command.words, command.origin.source(), &accept_all);
//!     assert!(reply.is_some(), "otherwise it is for the server or the game");
//! }
//! assert_eq!(cvars.get(SV_FPS), 40);
//! assert_eq!(cvars.get(VM_GAME), Engine::Compiler);
//!
//! assert_eq!(cvars.get(SV_MAXCLIENTS), 8);
//! cvars.apply_pending(SV_MAXCLIENTS);
//! assert_eq!(cvars.get(SV_MAXCLIENTS), 12);
//!
//! cvars.set(SV_HOSTNAME, b"Arena");
//! assert!(cvars.take_changed(Flags::SERVERINFO));
//! # Ok::<(), q3_cvar::BufferError>(())
//! ```

mod buffer;
mod commands;
mod declaration;
mod export;
mod flags;
mod game;
mod help;
mod listing;
mod outside;
mod setting;
mod store;
mod suggest;
mod variable;
mod write;

pub use buffer::{
    Author, BufferError, Callee, Command, CommandBuffer, Hint, Origin, ScriptId, decode_text,
    is_set_command, operator_words, without_equals,
};
pub use commands::{COMMANDS, Checks, CommandHelp, Reply, accept_all};
pub use declaration::{Correction, Declaration, Kind, Table, Variant};
pub use export::{InfoString, Saved, Scope};
pub use flags::Flags;
pub use help::Values;
pub use setting::{Choice, Setting, SettingType, Text};
pub use store::{Cvars, MAX_TABLES};
pub use suggest::nearest;
pub use variable::{Maker, Value, Variable, names_a_password};
pub use write::{Outcome, Refusal, Source, Written};

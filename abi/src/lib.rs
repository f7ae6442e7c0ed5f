//! The structs and calls that the engine and the game module share.
//!
//! Every struct has one layout for bytecode and for 64-bit native code. [`GameCall`] lists what the
//! engine asks of the game, and [`syscalls`] what the game asks of the engine. This crate does not
//! know who implements either side.

mod arguments;
pub mod bot;
mod entity;
mod error;
mod extent;
mod game_call;
mod memory;
mod numbers;
mod player;
mod records;
pub mod syscalls;
mod trace;

pub use arguments::{Argument, ArgumentReader, Arguments, Pointer, Record, Slot};
pub use entity::{EntityFlags, EntityShared, EntityState, SharedEntity, Trajectory};
pub use error::{GameError, Result};
pub use extent::Extent;
pub use game_call::GameCall;
pub use memory::{Buffer, Place, SharedMemory};
pub use numbers::{ClientNum, EntityNum, MAX_CLIENTS, MAX_CONFIGSTRINGS, MAX_ENTITIES};
pub use player::{PlayerState, UserCommand};
pub use records::{CalendarTime, CvarCopy};
pub use trace::{Contents, Plane, Trace};

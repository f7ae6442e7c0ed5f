//! The structs that the game shares with the bot library.

mod mind;
mod navigation;
mod navigation_flags;

pub use mind::*;
pub use navigation::*;
pub use navigation_flags::*;

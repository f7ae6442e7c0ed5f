//! The structs that the game shares with the bot library.

mod mind;
mod navigation;

pub use mind::*;
pub use navigation::*;

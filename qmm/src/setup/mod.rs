//! What the operator has put on disk: the config, the game and the plugins' files.

mod check;
mod config;
mod folders;
mod game;
mod keys;
mod syntax;

pub use config::{Config, Flags};
pub(crate) use config::{GAME_CODE, LastGood};
pub use folders::Folders;
pub use game::{GameFile, is_proxy};

//! What the operator has put on disk: the config, the game and the plugins' files.

mod check;
mod config;
mod folders;
mod game;

pub(crate) use config::GAME_CODE;
pub use config::{Config, Flags};
pub use folders::Folders;
pub use game::{GameFile, is_proxy};

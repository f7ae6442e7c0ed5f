//! What the operator has put on disk: the config, the game and the plugins' files.

mod check;
mod config;
mod folders;
mod game;
mod keys;
mod syntax;

pub(crate) use config::LastGood;
pub use config::{Config, Flags};
pub use folders::Folders;
pub use game::{GameFile, is_proxy};

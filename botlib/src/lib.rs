//! Navigation, movement, goals, weapons and chat for bots.

pub mod actions;
pub mod characters;
pub mod chat;
mod decimal;
mod files;
pub mod goals;
mod handles;
pub mod movement;
pub mod navigation;
mod random;
pub mod script;
mod variables;
pub mod weapons;
pub mod weights;
pub mod world;

pub use files::Files;
pub use handles::Handles;
pub use random::Random;
pub use variables::Variables;

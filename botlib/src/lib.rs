//! Navigation, movement, goals, weapons and chat for bots.

pub mod actions;
mod files;
mod handles;
pub mod movement;
pub mod navigation;
mod random;
mod variables;
pub mod world;

pub use files::Files;
pub use handles::Handles;
pub use random::Random;
pub use variables::Variables;

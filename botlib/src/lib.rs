//! Navigation, movement, goals, weapons and chat for bots.

pub mod actions;
pub mod movement;
pub mod navigation;
pub mod world;

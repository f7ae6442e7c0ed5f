//! States sent as their difference from one that the other end already has.

mod arena;
pub mod entity;
mod fields;
pub mod player;
#[cfg(test)]
mod tests;
pub mod user_command;

pub use arena::{DeltaArena, EncodedBits};
pub use user_command::CommandKey;

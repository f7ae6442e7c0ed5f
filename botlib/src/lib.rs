//! Navigation, movement, goals, weapons and chat for bots.
//!
//! The game module decides what a bot is doing: fighting, fleeing, following an order. This library
//! answers the questions that it asks on the way.
//!
//! | Module | Answers |
//! |---|---|
//! | [`navigation`] | where can a player be, and how long does it take to get there? |
//! | [`movement`] | which [`actions`] take this bot there? |
//! | [`goals`] | which item is worth going for? |
//! | [`weapons`] | which weapon suits this fight? |
//! | [`weights`] | how much does this bot want each of those? |
//! | [`characters`] | how skilled, bold and talkative is it? |
//! | [`chat`] | what did that player say, and what is there to say back? |
//! | [`script`] | what do the bot's files say? |
//!
//! It meets the server only through [`world::World`] and [`Files`], and knows nothing of syscalls.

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

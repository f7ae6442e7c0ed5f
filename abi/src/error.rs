//! The error that ends a game.

use std::fmt;

/// The result of anything that can end the running game.
pub type Result<T = ()> = std::result::Result<T, GameError>;

/// The game cannot go on: it said so itself, trapped, or passed the engine something impossible.
///
/// It is one pointer wide, because every syscall returns a `Result` with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    stack: Vec<String>,
}

impl GameError {
    /// An error with this cause.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), stack: Vec::new() }))
    }

    /// The guest functions that were running, innermost first.
    pub fn stack(&self) -> &[String] {
        &self.0.stack
    }

    /// Adds the guest functions of one call that the error is leaving, innermost first.
    pub fn extend_stack(&mut self, frames: impl IntoIterator<Item = String>) {
        self.0.stack.extend(frames);
    }
}

impl fmt::Display for GameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for GameError {}

//! The traffic between engine, plugins and game.
//!
//! ```text
//! engine ── game call ──▶ pre hooks ─▶ game ─▶ post hooks                    routing, game
//! game ──── syscall ────▶ pre hooks ─▶ engine ─▶ post hooks                  routing, syscalls, quick
//! plugin ── shim.c ─────▶ the engine, the game or a helper, past the hooks   callbacks
//! ```

mod activation;
mod attach;
mod callbacks;
mod escape;
mod game;
mod game_log;
mod hook;
mod lengths;
mod quick;
mod routing;
mod syscalls;

pub use activation::forget_visits;
pub(crate) use activation::{Activation, stand_by, without_engine};
pub(crate) use attach::prepare_attach;
pub use routing::Args;
pub(crate) use routing::{Cells, Side};

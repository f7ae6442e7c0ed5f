//! The traffic between engine, plugins and game.
//!
//! ```text
//! engine ── game call ──▶ pre hooks ─▶ game ─▶ post hooks                    routing
//! game ──── syscall ────▶ pre hooks ─▶ engine ─▶ post hooks                  routing, syscalls
//! plugin ── shim.c ─────▶ the engine, the game or a helper, past the hooks   callbacks
//! ```

mod activation;
mod attach;
mod callbacks;
mod escape;
mod game_log;
mod hook;
mod lengths;
mod routing;
mod signatures;
mod syscalls;

pub(crate) use activation::{Activation, without_engine};
pub(crate) use attach::prepare_attach;
pub(crate) use routing::{Args, Cells, Side};
pub(crate) use signatures::{game_call_name, syscall_name};

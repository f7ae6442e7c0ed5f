//! Whole-server scenarios on the simulated clock.

mod play;
mod plugins;

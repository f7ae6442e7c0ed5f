//! Whole-server scenarios on the simulated clock.

mod demos;
mod play;
mod plugins;
mod report;

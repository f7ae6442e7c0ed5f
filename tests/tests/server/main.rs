//! Whole-server scenarios on the simulated clock.

mod bots;
mod demos;
mod maps;
mod operators;
mod play;
mod plugins;
mod report;
mod robustness;

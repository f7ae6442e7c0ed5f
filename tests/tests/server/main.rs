//! Whole-server scenarios on the simulated clock.

mod bots;
mod demos;
mod maps;
mod navigation;
mod operators;
mod pacing;
mod play;
mod plugins;
mod report;
mod robustness;
mod seams;
mod sight;
mod tv;

//! Real plugins between a small game and a small engine. `fixtures/c/probe.c` explains the rules
//! that the plugins are given.

mod arguments;
mod commands;
mod config;
mod dispatch;
mod header;
mod helpers;
mod interfaces;
mod lifetime;
mod rig;

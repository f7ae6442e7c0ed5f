//! The built program, run as an operator would run it: on loopback, with OpenArena's data and
//! ioquake3's game.

mod admin;
mod command_line;
mod console;
mod crash;
mod demos;
mod games;
#[cfg(target_arch = "x86_64")]
mod handover;
mod harness;
mod http;
mod logging;
mod navigation;
mod network;
// An emulator has its own appetite for memory and time.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod scarcity;
mod secrets;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod terminal;
mod tv;
mod web;
#[cfg(windows)]
mod windows;

//! The proxy, as the library that an engine loads.

mod bytecode;
mod calls;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod engines;
mod guard;
mod lifetime;
mod rig;
mod setup;
mod supplied;

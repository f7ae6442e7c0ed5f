//! Fuzz targets: each takes any bytes, and panics if the server does wrong with them.
//!
//! Most start a whole server with a [`q3_tests::Puppet`] as its game, so an input reaches the code
//! under test by the same road as it would in use, and replays exactly. `tests/` runs each target
//! briefly on seeded mutations; `libfuzzer/` runs one for as long as you like.

mod bots;
mod bsp;
mod choices;
mod config;
mod connectionless;
mod matches;
mod messages;
mod pk3;
mod qvm;
mod sight;
mod syscalls;

use q3_tests::Arena;

/// One thing to fuzz.
pub struct Target {
    /// Its name.
    pub name: &'static str,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Runs an input, and says whether it got past the first checks.
    pub run: fn(&[u8]) -> bool,
}

/// Every target.
pub const TARGETS: [Target; 12] = [
    Target { name: "connectionless", seeds: connectionless::seeds, run: connectionless::run },
    Target { name: "messages", seeds: messages::seeds, run: messages::run },
    Target { name: "pk3", seeds: pk3::seeds, run: pk3::run },
    Target { name: "bsp", seeds: bsp::seeds, run: bsp::run },
    Target { name: "sight", seeds: sight::seeds, run: sight::run },
    Target { name: "aas", seeds: bots::aas_seeds, run: bots::run_aas },
    Target { name: "scripts", seeds: bots::script_seeds, run: bots::run_script },
    Target { name: "config", seeds: config::seeds, run: config::run },
    Target { name: "qvm", seeds: qvm::seeds, run: qvm::run },
    Target { name: "syscalls", seeds: syscalls::seeds, run: syscalls::run },
    Target { name: "q3m", seeds: matches::seeds, run: matches::run_file },
    Target { name: "feed", seeds: matches::seeds, run: matches::run_feed },
];

/// The target with this name.
pub fn target(name: &str) -> Option<&'static Target> {
    TARGETS.iter().find(|target| target.name == name)
}

/// Whatever came in, nothing that could steer a terminal may reach the log.
fn assert_log_is_text(arena: &Arena) {
    let log = arena.log.text();
    let is_raw = |line: &&str| line.contains(|c: char| c.is_control() && c != '\t');
    assert_eq!(log.split('\n').find(is_raw), None, "a control character reached the log");
}

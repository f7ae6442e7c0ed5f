//! The `admin` word, and the events and reports behind the API.

mod chronicle;
mod moderation;
mod mutes;
mod rights;
mod seen;
mod timers;

use std::sync::Arc;

use q3_admin::{Admin, Hub, Role};
use q3_tests::{millis, seconds};
use serde_json::{Value, json};

use super::*;

/// A server that keeps events, as it does once the port is set.
fn listened() -> Setup {
    setup().set("sv_adminPort", 27961).set("sv_floodProtect", 0)
}

fn join(arena: &mut Arena, name: &str) -> PlayerId {
    arena.join(arena.config(name))
}

fn hub(arena: &mut Arena) -> Arc<Hub> {
    Arc::clone(arena.server.feature::<Admin>().unwrap().hub())
}

/// The events of one type that a role gets.
fn events(arena: &mut Arena, role: Role, kind: &str) -> Vec<Value> {
    let (hub, mut last, mut events) = (hub(arena), 0, Vec::new());
    while last < hub.latest() {
        let batch = hub.after(last);
        let seen = batch.entries.iter().filter_map(|entry| entry.json(role));
        events.extend(seen.map(|json| serde_json::from_str::<Value>(json).unwrap()));
        last = batch.last;
    }
    events.into_iter().filter(|event| event["type"] == kind).collect()
}

/// Has a player send a command, and waits until the others could have heard.
fn send(arena: &mut Arena, player: PlayerId, command: &str) {
    arena[player].command(command).unwrap();
    arena.run_for(millis(300));
}

/// Quits, which waits for the files, and reads one of them.
fn stored(arena: &mut Arena, name: &str) -> String {
    arena.type_line("quit");
    fs::read_to_string(arena.setup.home().join("q3ded-admin").join(name)).unwrap()
}

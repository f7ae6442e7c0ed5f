//! Recorded matches, the demos made of them, and TV: live, relayed and replayed.

mod access;
mod files;
mod privacy;
mod relays;
mod watching;

use std::io::Cursor;
use std::time::Duration;

use q3_abi::PlayerState;
use q3_base::ByteSlice;
use q3_client::{Config, Ending, Phase};
use q3_tests::{Arena, PlayerId, Setup, millis, seconds};
use q3_tv::file::MatchFile;
use q3_tv::{Role, Source};

const FOLLOWING: i32 = 4096;

/// A match on a small map, with TV `delay` seconds behind.
fn broadcast(setup: Setup, delay: u32) -> Arena {
    let mut arena = setup.set("sv_tvDelay", delay).command("map oa_dm1").start();
    arena.open_tv(Source::game());
    arena.run_for(millis(100));
    arena
}

fn play(arena: &mut Arena, name: &str) -> PlayerId {
    arena.join(Config { scripted: true, record: true, ..arena.config(name) })
}

#[track_caller]
fn watch(arena: &mut Arena) -> PlayerId {
    try_to_watch(arena, Config { record: true, ..arena.config("Viewer") }).unwrap()
}

/// Gives the reason if the viewer is refused, and it then gives up.
#[track_caller]
fn try_to_watch(arena: &mut Arena, config: Config) -> Result<PlayerId, String> {
    let viewer = arena.add_viewer(config);
    arena.run_until("the viewer is in or refused", |arena| {
        arena[viewer].phase() == Phase::Active || !arena[viewer].prints().is_empty()
    });
    let Some(reason) = arena[viewer].prints().first() else { return Ok(viewer) };
    let reason = reason.to_string().trim_end().to_owned();
    arena[viewer].disconnect();
    Err(reason)
}

fn seen(arena: &Arena, viewer: PlayerId) -> PlayerState {
    arena[viewer].snapshot().unwrap().player
}

fn time_seen(arena: &Arena, viewer: PlayerId) -> i32 {
    arena[viewer].snapshot().unwrap().header.server_time
}

fn map_seen(arena: &Arena, viewer: PlayerId) -> String {
    arena[viewer].view().configstrings().serverinfo().get("mapname").to_string()
}

/// How many of the commands that a client has run hold `text`.
fn heard(arena: &Arena, client: PlayerId, text: &str) -> usize {
    arena[client].view().commands().iter().filter(|command| command.contains_str(text)).count()
}

/// Sends a command, and waits long enough for the next to pass a flood limit.
fn command(arena: &mut Arena, client: PlayerId, text: &str) {
    arena[client].command(text).unwrap();
    arena.run_for(millis(1200));
}

/// The files whose names end like this, oldest first.
fn files(arena: &Arena, ending: &str) -> Vec<Vec<u8>> {
    let demos = arena.setup.shelf.demos.borrow();
    let named = demos.iter().filter(|(demo, _)| demo.path.to_str().unwrap().ends_with(ending));
    named.map(|(_, bytes)| bytes.clone()).collect()
}

/// A server that shows a recorded match.
fn replay(file: &[u8]) -> Arena {
    let length = MatchFile::open(Cursor::new(file)).unwrap().duration;
    let mut arena = Setup::qvm().role(Role::Replay { file: "a.q3m".into(), length }).start();
    arena.open_tv(Source::replay(Cursor::new(file.to_vec())).unwrap());
    arena
}

/// The answer to a query at the TV port.
fn query(arena: &mut Arena, request: &str) -> String {
    let station = arena.station.as_mut().unwrap();
    station.receive(
        "203.0.113.9:1".parse().unwrap(),
        &[b"\xff\xff\xff\xff", request.as_bytes()].concat(),
    );
    let answers = station.outbox().iter().map(|(_, bytes)| bytes[4..].to_str_lossy().into_owned());
    let answer = answers.collect();
    station.outbox().clear();
    answer
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

//! What operators and their tools rely on.

mod admin;
mod admission;
mod bans;
mod check;
mod clients;
mod configs;
mod console;
mod downloads;
mod filters;
mod masters;
mod mods;
mod rcon;
mod reference;
mod rights;
mod samples;
mod saved;
mod status;
mod stored;
mod truth;
mod voice;

use std::fs;
use std::net::SocketAddr;

use q3_base::ByteSlice;
use q3_client::{Config, Phase};
use q3_tests::{Arena, PlayerId, Puppet, Setup};

/// A server without bots, which starts sooner.
fn setup() -> Setup {
    Setup::qvm().set("bot_enable", 0)
}

/// A server whose game does nothing, on the maps `1` to `3`.
fn puppet() -> Setup {
    Puppet::default().setup()
}

/// Adds a small map to the command line, and starts.
fn serve(setup: Setup) -> Arena {
    setup.command("map oa_dm1").start()
}

fn address(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

/// A file in the game's folder.
fn read(arena: &Arena, name: &str) -> String {
    fs::read_to_string(arena.setup.game_folder().join(name)).unwrap()
}

fn heard(arena: &Arena, player: PlayerId, text: &str) -> bool {
    arena[player].view().commands().iter().any(|command| command.contains_str(text))
}

/// Has a client try to join from `from`. If it is refused it gives up, and the reason is returned.
fn knock(arena: &mut Arena, config: Config, from: &str) -> Result<PlayerId, String> {
    let player = arena.add_at(config, address(from));
    arena.run_until("the client is in or refused", |arena| {
        arena[player].phase() == Phase::Active || !arena[player].prints().is_empty()
    });
    let Some(reason) = arena[player].prints().first() else { return Ok(player) };
    let reason = reason.to_string().trim_end().to_owned();
    arena[player].disconnect();
    Err(reason)
}

/// Why an ordinary client from `from` is refused, if it is.
fn refusal(arena: &mut Arena, from: &str) -> Option<String> {
    knock(arena, arena.config("Visitor"), from).err()
}

/// A text as different editors save it.
fn as_saved(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Checks that there is one problem for each of `parts`, which holds it.
#[track_caller]
fn assert_problems(problems: &[String], parts: &[&str]) {
    let each_fits = problems.iter().zip(parts).all(|(problem, part)| problem.contains(part));
    assert!(problems.len() == parts.len() && each_fits, "{problems:#?} are not {parts:#?}");
}

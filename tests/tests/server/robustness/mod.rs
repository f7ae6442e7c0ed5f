//! The server keeps serving, and says what happened, whatever games, files and strangers do.

mod crowds;
mod fallback;
mod floods;
mod growth;
mod limits;
mod recovery;
mod rotation;
mod strangers;
mod text;
mod uptime;

use std::net::{Ipv4Addr, SocketAddr};

use q3_client::Config;
use q3_tests::{Arena, PlayerId, Setup};

/// Maps 1, 2 and 3 in turn.
const ROTATION: &str =
    "set d1 \"map 1; set nextmap vstr d2\"; set d2 \"map 2; set nextmap vstr d3\"
    set d3 \"map 3; set nextmap vstr d1\"; vstr d1";

/// Starts a puppet's rotation, with one player in it.
fn rotating(setup: Setup) -> (Arena, PlayerId) {
    let mut arena = setup.file("rotation.cfg", ROTATION).command("exec rotation").start();
    let player = arena.join(Config::new("Player", 1));
    (arena, player)
}

fn stranger(number: u32) -> SocketAddr {
    (Ipv4Addr::from_bits(0x6440_0000 + number), 27960).into()
}

#[track_caller]
fn assert_logged(arena: &Arena, text: &str) {
    assert!(arena.log.contains(text), "no line of the log holds {text:?}");
}

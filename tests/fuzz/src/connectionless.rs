//! Packets from strangers. An input is a row of sender, form and text.

use std::net::SocketAddr;

use q3_base::{ByteSlice, Info};
use q3_net::connectionless::{MARKER, Request};
use q3_tests::{Puppet, Value, millis, values};

use crate::choices::{Choices, counted};

const SENDERS: [&str; 4] = ["198.18.0.1:1", "198.18.0.1:2", "[2001:db8::1]:1", "127.0.0.1:1"];
const PLAIN: u8 = 0;
/// The text is the userinfo of a `connect` that answers the latest challenge.
const CONNECT: u8 = 1;
const UNMARKED: u8 = 2;

pub fn seeds() -> Vec<Vec<u8>> {
    let packet = |form, text: &str| [&[0, form][..], &counted(text.as_bytes())].concat();
    let connect = |text| [packet(PLAIN, "getchallenge 7 Quake3Arena"), packet(CONNECT, text)];
    let compressed = Request::Connect { userinfo: Info::parse(r"\protocol\68") }.to_packet();
    let queries = ["getinfo x", "getstatus y\n", "rcon secret status", "ipAuthorize 1 accept x"];
    vec![
        queries.map(|query| packet(PLAIN, query)).concat(),
        [packet(PLAIN, "rcon \"wrong one\" quit"), packet(PLAIN, "getinfo")].concat(),
        connect(r"\protocol\71\qport\1\name\^1a\rate\1\snaps\9\handicap\5").concat(),
        [connect(r"\protocol\68\ip\b\password\c").concat(), packet(PLAIN, "getstatus")].concat(),
        [&[0, UNMARKED][..], &counted(&compressed)].concat(),
    ]
}

pub fn run(input: &[u8]) -> bool {
    let scratch = Value::At("scratch", 0);
    let game = (Puppet::default().on("GAME_CLIENT_CONNECT"))
        .call("G_GET_USERINFO", values![Value::Subject, scratch.clone(), 1024])
        .call("G_PRINT", values![scratch]);
    let mut arena = game.setup().set("rconPassword", "secret").command("map 1").start();
    let (mut choices, mut challenge) = (Choices(input), Vec::new());
    let mut was_answered = false;
    while choices.remain() {
        let from: SocketAddr = choices.pick(&SENDERS).parse().expect("an address");
        let datagram = match (choices.byte() % 4, choices.bytes()) {
            (UNMARKED, bytes) => bytes.to_vec(),
            (CONNECT, text) => {
                let userinfo = Info::parse([b"\\challenge\\", &challenge[..], text].concat());
                Request::Connect { userinfo }.to_packet()
            }
            (_, text) => [&MARKER, text].concat(),
        };
        arena.server.receive(from, &datagram, arena.now());
        arena.run_for(millis(20));
        for (_, answer) in arena.strays.drain(..) {
            was_answered = true;
            if let Some(rest) = answer[4..].strip_prefix(b"challengeResponse ") {
                challenge = rest.split_str(" ").next().unwrap_or_default().into();
            }
        }
    }
    if !arena.log.contains("Rcon from") {
        assert_eq!((arena.log.problems(), &arena.events), (vec![], &vec![]));
    }
    crate::assert_log_is_text(&arena);
    was_answered
}

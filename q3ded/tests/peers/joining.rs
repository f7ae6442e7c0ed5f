//! The real client plays.

use std::collections::HashSet;
use std::path::Path;

use q3_base::ByteSlice;
use q3_testkit::{qagame_qvm, write_pk3};

use crate::harness::Running;
use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

/// The client runs forward, then says something that comes back to it through the game.
fn moves_and_chats(server: &mut Running, client: &mut RealClient, word: &str) {
    let start = client.position();
    // It may have spawned facing a wall, so it turns as it runs.
    client.run("+forward; +left; wait 40; -left; wait 20; -forward");
    let end = client.position();
    assert!((0..2).any(|axis| (start[axis] - end[axis]).abs() > 8.0), "it stayed at {start:?}");

    client.type_line(&format!("say {word}"));
    server.expect(&format!("say: Tester: {word}"));
    client.expect(&format!("^2{word}"));
}

#[test]
fn the_real_client_plays_through_a_restart_and_a_change_of_map() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let mut server =
        network.server(Q3DED, home.path(), "+set sv_pure 1 +set sv_floodProtect 0 +map oa_dm1");
    server.expect("InitGame:");
    let mut client = RealClient::start(&network, "+connect 127.0.0.1");
    server.expect("ClientBegin: 0");
    client.await_map();
    moves_and_chats(&mut server, &mut client, "hello");

    // A menu, a loading screen or the void outside a map has far fewer colours than a lit room.
    let picture = client.screenshot();
    std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join("real-client.tga"), &picture)
        .unwrap();
    let colours: HashSet<&[u8]> = picture[18..].chunks(3).collect();
    assert!(colours.len() > 1000, "{} colours", colours.len());

    server.type_line("map_restart 0");
    server.expect("ClientBegin: 0");
    client.run("wait 20");
    moves_and_chats(&mut server, &mut client, "restarted");

    server.type_line("map oa_dm2");
    server.expect("ClientBegin: 0");
    client.await_map();
    moves_and_chats(&mut server, &mut client, "changed");

    server.type_line("quit");
    client.await_drop("Server quit");
    let log = server.exits_with(0);
    assert!(
        !log.contains("WARNING") && !log.contains("ERROR") && !log.contains("ClientDisconnect"),
        "{log}"
    );
}

/// OpenArena's client can show a match of Quake III's game, if that gives OpenArena's name.
#[test]
fn the_real_client_plays_on_the_jit() {
    let game = qagame_qvm().replace("baseq3-1", "baseoa-1");
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    write_pk3(&home.path().join(".openarena/baseoa/zzz.pk3"), &[("vm/qagame.qvm", &game)]);
    let mut server = network.server(Q3DED, home.path(), "+set sv_pure 0 +map oa_dm1");
    server.expect("compiled on load");
    let mut client = RealClient::start(&network, "+connect 127.0.0.1");
    server.expect("ClientBegin: 0");
    client.await_map();
    moves_and_chats(&mut server, &mut client, "hello");
}

#[test]
fn a_real_client_whose_modules_come_from_a_foreign_pak_is_refused() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    // The server's cgame is in a pk3 that the client lacks, so the client loads another.
    let cgame = q3_testkit::OpenArena::open().read("vm/cgame.qvm").unwrap();
    write_pk3(&home.path().join(".openarena/baseoa/zzz.pk3"), &[("vm/cgame.qvm", &cgame)]);
    let mut server = network.server(Q3DED, home.path(), "+set sv_pure 1 +map oa_dm1");
    server.expect("InitGame:");
    let mut client = RealClient::start(&network, "+set cl_allowDownload 0 +connect 127.0.0.1");
    server.expect("is not pure");
    client.await_drop("Unpure Client");
    assert!(!server.output.contains("ClientBegin"));
}

#[test]
fn the_flags_are_those_of_debians_wrapper() {
    let script = std::fs::read_to_string("/usr/games/openarena-server").unwrap();
    let flags = script.lines().filter_map(|line| line.strip_prefix("CVARS=\"")?.strip_suffix('"'));
    let flags: Vec<_> = flags.map(|flag| flag.trim_start_matches("$CVARS ")).collect();
    assert_eq!(
        flags.join(" ").replace("$FS_BASEPATH", q3_testkit::OPENARENA),
        crate::namespace::OPENARENA_FLAGS
    );
}

//! The real client keeps only 64 server commands, and runs them well after it has acknowledged them.

use std::env;

use q3_client::load::{Formats, Load, Options};

use crate::harness::{PATIENCE, Running};
use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

/// Set in a second run of the test, inside the namespace, which plays the other 63.
const CROWD: &str = "Q3DED_TEST_CROWD";

fn play_the_crowd() {
    let options = Options {
        clients: 63,
        packets: 10,
        snaps: 10,
        format: Formats::Openarena,
        join_timeout_s: PATIENCE.as_secs() as u16,
        ..Options::new(([127, 0, 0, 1], 27960).into())
    };
    Load::join(&options).unwrap().run(PATIENCE * 3).unwrap();
}

#[test]
fn the_real_client_comes_through_restarts_with_64_players() {
    if env::var_os(CROWD).is_some() {
        return play_the_crowd();
    }
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let commands = "+set sv_maxclients 64 +set sv_pure 0 +set fraglimit 0 +map oa_dm1";
    let mut server = network.server(Q3DED, home.path(), commands);
    server.expect("InitGame:");
    // This nudge makes it run commands as late as it can.
    let mut client =
        RealClient::start(&network, "+set cg_draw2D 0 +set cl_timeNudge 30 +connect 127.0.0.1");
    server.expect("ClientBegin: 0");
    client.await_map();
    let await_entrances = |client: &mut RealClient, count| {
        (0..count).for_each(|_| drop(client.expect("entered the game")));
    };

    let mut crowd = network.command(env::current_exe().unwrap());
    crowd.env(CROWD, "1").arg("restarts_with_64_players");
    let _crowd = Running::start(&mut crowd);
    await_entrances(&mut client, 63);
    for _ in 0..3 {
        server.type_line("map_restart 0");
        await_entrances(&mut client, 64);
        client.run("wait 20");
    }

    client.type_line("say still here");
    server.expect("say: Tester: still here");
    assert!(!server.output.contains("ClientDisconnect"), "{}", server.output);
}

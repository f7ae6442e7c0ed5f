//! The real client watches TV: live, through a relay and from a replay. It plays an export too.

use std::fs;

use crate::demos::play_through;
use crate::harness::{Running, assert_holds, eventually};
use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

/// Two bots that stand still, so that the camera's place tells who is followed.
const MATCH: &str = "+set sv_matchRecord 1 +set sv_tvPort 27970 +set sv_tvDelay 1 \
    +set sv_tvSecret correct-horse +devmap oa_dm1 +set bot_nochat 1 \
    +addbot Sarge 1 +addbot Grism 1 +bot_pause 1";

fn changes_view(client: &mut RealClient) {
    let is_near = |a: [f32; 3], b: [f32; 3]| (a[0] - b[0]).hypot(a[1] - b[1]) < 32.0;
    let first = client.position();
    client.run("+attack; wait 8; -attack; wait 8");
    eventually(|| (!is_near(client.position(), first)).then_some(()));
    client.run("+moveup; wait 8; -moveup; wait 8");
    eventually(|| is_near(client.position(), first).then_some(()));
}

#[test]
fn the_real_client_watches_live_relayed_and_replayed_and_plays_an_export() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let start = |commands: &str| network.server(Q3DED, home.path(), commands);
    let mut game = start(MATCH);
    game.expect("relays can connect");
    let mut relay =
        start("--relay 127.0.0.1:27970 +set net_port 27971 +set sv_tvSecret correct-horse");
    relay.expect("TV: relaying");
    let mut client = RealClient::start(&network, "+connect 127.0.0.1:27970");
    client.await_map();
    changes_view(&mut client);
    game.type_line("tell 0 secret words; say open words");
    client.expect("open words");

    client.type_line("connect 127.0.0.1:27971");
    client.await_map();
    game.type_line("bot_pause 0; devmap oa_dm2; addbot Sarge 1; addbot Grism 1; bot_pause 1");
    client.await_map();
    client.type_line("configstrings");
    assert_holds(&client.expect(r"\mapname\"), "oa_dm2");
    changes_view(&mut client);
    game.type_line("quit");
    game.exits_with(0);

    let folder = fs::read_dir(home.path().join(".openarena/baseoa/demos/matches")).unwrap();
    let file = folder.map(|it| it.unwrap().path()).min().unwrap();
    let mut replay =
        start(&format!("--replay {} +set net_port 27972 +pause +seek 2", file.display()));
    replay.expect("viewers can connect");
    client.type_line("connect 127.0.0.1:27972");
    client.await_map();
    changes_view(&mut client);
    replay.type_line("seek 0; speed 4; resume");
    client.expect("open words");
    assert!(
        !client.output.contains("secret words") && !client.output.contains("ERROR"),
        "{}",
        client.output
    );
    client.run("disconnect");

    let (mut export, demo) = (network.command(Q3DED), home.path().join("Sarge.dm_71"));
    export
        .arg("--export-demo")
        .arg(file)
        .args(["--player", "Sarge", "--to", "5", "--out"])
        .arg(&demo);
    assert_holds(Running::start(&mut export).exits_with(0), "Wrote");
    play_through(&mut client, "Sarge.dm_71", &fs::read(demo).unwrap());
}

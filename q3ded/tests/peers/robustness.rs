//! The real client keeps only 64 server commands, and runs them well after it has acknowledged them.

use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

#[test]
fn the_real_client_comes_through_63_bots_at_once_and_a_restart_with_64_players() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let commands = "+set sv_maxclients 64 +set fraglimit 0 +devmap oa_dm1 +bot_pause 1";
    let mut server = network.server(Q3DED, home.path(), commands);
    server.expect("InitGame:");
    let mut client = RealClient::start(&network, "+set r_drawentities 0 +connect 127.0.0.1");
    server.expect("ClientBegin: 0");
    client.await_map();

    let bots: String =
        (1..64).map(|number| format!("addbot Sarge 1 free 0 bot{number};")).collect();
    for line in [&bots, "map_restart 0"] {
        server.type_line(line);
        for number in 1..64 {
            client.expect(&format!("bot{number}^7 entered the game"));
        }
    }
    client.type_line("say still here");
    server.expect("say: Tester: still here");
    assert!(!server.output.contains("ClientDisconnect"), "{}", server.output);
}

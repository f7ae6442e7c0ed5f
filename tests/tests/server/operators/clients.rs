//! Clients whose packets are late, lost, or come from another port.

use super::*;
use q3_tests::{millis, seconds};

#[test]
fn one_that_loads_through_a_restart_enters_without_loading_twice() {
    let mut arena = serve(setup());
    let player = arena.add(arena.config("Slow"));
    arena[player].controls().withhold_moves = true;
    arena.run_until("it is loading", |arena| arena[player].phase() == Phase::Primed);
    arena[player].controls().silent = true;
    let old_id = arena[player].view().configstrings().server_id();

    arena.console("map_restart 0");
    arena.run_for(seconds(2));
    assert_ne!(arena.cvar("sv_serverid"), old_id.to_string());
    *arena[player].controls() =
        q3_client::Controls { server_id: Some(old_id), ..Default::default() };
    arena.run_until("it is in the world", |arena| arena[player].phase() == Phase::Active);
    arena[player].controls().server_id = None;
    arena.run_for(seconds(1));
    arena.assert_all_playing();
    assert_eq!(arena[player].stats().gamestates, 1);
}

#[test]
fn a_lost_connect_response_is_sent_again() {
    let mut arena = serve(setup());
    let mut is_first = true;
    arena.network.lose_from_server = Some(Box::new(move |_, bytes| {
        bytes.contains_str("connectResponse") && std::mem::take(&mut is_first)
    }));
    let start = arena.now();
    arena.join(Config { resend_interval: seconds(1), ..arena.config("Sarge") });
    assert!((seconds(1)..seconds(2)).contains(&(arena.now() - start)));
    assert_eq!(arena.log.count("ClientConnect:"), 1);
}

#[test]
fn a_new_source_port_is_followed_once_a_packet_validates() {
    let mut arena = serve(setup().set("sv_statusLayout", "id"));
    let config = arena.config("Sarge");
    let player = knock(&mut arena, config, "203.0.113.1:1000").unwrap();
    let qport = arena[player].qport().to_le_bytes();
    let forged = [&100_000_u32.to_le_bytes()[..], &qport, &[0x55; 20]].concat();
    arena.server.receive(address("203.0.113.1:666"), &forged, arena.now());
    assert_holds(&arena.console("status"), "203.0.113.1:1000");

    arena.players[player.0].address = address("203.0.113.1:2000");
    arena.run_for(millis(100));
    let before = arena[player].stats().snapshots;
    arena.run_for(seconds(1));
    assert_holds(&arena.console("status"), "203.0.113.1:2000");
    assert!(arena[player].stats().snapshots >= before + 19);
}

//! Heartbeats, and what the log says of them.

use q3_server::Event;
use q3_tests::{millis, seconds};

use super::*;

fn listed(config: &str) -> Arena {
    serve(setup().set("dedicated", 2).file("a.cfg", config).command("exec a.cfg"))
}

/// Where heartbeats go in the next moments.
fn beats(arena: &mut Arena) -> Vec<String> {
    arena.run_for(millis(200));
    let destination = |(to, bytes): (SocketAddr, Vec<u8>)| {
        assert_eq!(bytes.as_bstr(), b"\xff\xff\xff\xffheartbeat QuakeArena-1\n".as_bstr());
        to.to_string()
    };
    arena.strays.drain(..).map(destination).collect()
}

#[test]
fn a_config_names_masters_with_any_number_and_port() {
    let mut arena = listed("set sv_master1 127.0.0.1:27955\nset sv_master6 \" 192.0.2.6 \"\n");
    let both = ["127.0.0.1:27955", "192.0.2.6:27950"];
    assert_eq!(beats(&mut arena), both);
    assert_problems(&arena.log.problems(), &[]);
    arena.jump(seconds(290));
    assert!(beats(&mut arena).is_empty());
    arena.jump(seconds(10));
    assert_eq!(beats(&mut arena), both);

    arena.console("sv_master1 \"\"");
    arena.console("heartbeat");
    arena.run_for(seconds(5));
    assert_eq!(beats(&mut arena), both[1..]);
    arena.console("killserver");
    assert_eq!(beats(&mut arena), [both[1]; 2]);
}

#[test]
fn a_lan_server_tells_no_master() {
    let mut arena =
        serve(setup().set("sv_master1", "192.0.2.1").set("sv_master2", "master.example"));
    arena.console("heartbeat");
    assert!(beats(&mut arena).is_empty());
    arena.console("killserver");
    assert!(beats(&mut arena).is_empty() && arena.events.is_empty());
}

#[test]
fn the_log_says_which_master_has_queried_and_which_never_does() {
    let mut arena = listed("sv_master1 192.0.2.1; sv_master2 192.0.2.2");
    beats(&mut arena);
    let answer = arena.query(address("192.0.2.1:27950"), "getinfo A_challenge").concat();
    for pair in [r"\challenge\A_challenge", r"\protocol\68", r"\sv_maxclients\8", r"\clients\0"] {
        assert_holds(&answer, pair);
    }
    arena.run_for(seconds(40));
    assert_eq!(arena.log.count("Master 192.0.2.1 has queried this server"), 1);
    assert_problems(&arena.log.problems(), &["master 192.0.2.2 has not queried this server"]);
}

#[test]
fn a_name_that_fails_is_retried_soon_and_one_that_moves_is_followed() {
    let mut arena = listed("sv_master1 master.example:5");
    let mut answer = |wait: u64, found: &[&str]| {
        arena.jump(seconds(wait));
        beats(&mut arena);
        assert_eq!(
            std::mem::take(&mut arena.events),
            [Event::Resolve { host: "master.example".into() }]
        );
        arena
            .server
            .resolved("master.example", found.iter().map(|it| it.parse().unwrap()).collect());
        beats(&mut arena)
    };
    assert!(answer(0, &[]).is_empty());
    assert_eq!(answer(5, &["192.0.2.1", "2001:db8::1"]), ["192.0.2.1:5", "[2001:db8::1]:5"]);
    assert_eq!(answer(600, &["192.0.2.2"]), ["192.0.2.2:5"]);
}

#[test]
fn net_restart_asks_for_new_sockets_and_keeps_the_players() {
    let mut arena = listed("sv_master1 192.0.2.1");
    arena.join(arena.config("Sarge"));
    arena.run_for(seconds(11));
    beats(&mut arena);
    arena.console("net_restart");
    assert_eq!(arena.events, [Event::RestartNetwork]);
    assert_eq!(beats(&mut arena), ["192.0.2.1:27950"]);
    arena.assert_all_playing();
}

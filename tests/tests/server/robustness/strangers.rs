//! Strangers cannot take the server, and secrets stay secret.

use std::net::SocketAddr;

use q3_client::{Config, Phase};
use q3_tests::{Arena, Puppet, Setup, millis, seconds};

use super::stranger;

fn start() -> Arena {
    Puppet::default().setup().set("rconPassword", "right").command("map 1").start()
}

fn at_port(port: u16) -> SocketAddr {
    (stranger(1).ip(), port).into()
}

/// Fills the server with clients that fall silent once they have come as far as `phase`.
fn squat(arena: &mut Arena, phase: Phase, address: impl Fn(u16) -> SocketAddr) {
    for port in 1..=8 {
        let player = arena.add_at(Config::new("Squatter", port.into()), address(port));
        arena.run_until("it has a slot", |arena| match phase {
            Phase::Active => arena[player].phase() == phase,
            _ => arena.server.human_count() == usize::from(port),
        });
        arena.players.clear();
    }
}

#[test]
fn slots_that_are_not_used_go_to_an_honest_player() {
    let own_address = |port| stranger(u32::from(port) + 1);
    let cases: [(_, &dyn Fn(u16) -> SocketAddr); 3] = [
        (Phase::Connecting, &at_port),
        (Phase::Connecting, &own_address),
        (Phase::Active, &at_port),
    ];
    for (phase, address) in cases {
        let mut arena = start();
        squat(&mut arena, phase, address);
        let start = arena.now();
        arena.join(Config::new("Honest", 99));
        assert!(arena.now() - start < seconds(10), "{phase:?}");
    }
}

#[test]
fn a_party_behind_one_address_keeps_its_slots_even_while_it_loads_a_map() {
    let mut arena = start();
    for port in 1..=8 {
        arena.add_at(Config::new("Guest", port.into()), at_port(port));
    }
    arena.run_for(seconds(10));
    arena.assert_all_playing();
    arena.console("map 2");
    let party = std::mem::take(&mut arena.players);
    let latecomer = arena.add(Config::new("Late", 99));
    arena.run_for(seconds(30));
    assert_eq!(arena[latecomer].prints()[0], "Server is full\n");
    arena.players = party;
    arena.run_for(seconds(3));
    arena.assert_all_playing();
}

#[test]
fn a_tool_with_an_old_password_does_not_lock_the_admin_out() {
    let mut arena = start();
    for second in 0..300 {
        arena.query(at_port(1), "rcon old status");
        arena.run_for(millis(500));
        assert_eq!(arena.query(at_port(1000 + second), "rcon right echo hi"), ["print\nhi\n"]);
        arena.run_for(millis(500));
    }
}

#[test]
fn guessing_stays_slow_and_is_logged_while_a_proven_socket_is_heard() {
    let mut arena = start();
    arena.query(at_port(2), "rcon right echo");
    let mut judged = 0;
    for guess in 0..600 {
        judged += arena.query(at_port(1), format!("rcon guess{guess} status")).len();
        assert_eq!(arena.query(at_port(2), "rcon right echo hi").len(), 1);
        arena.run_for(millis(100));
    }
    assert!(judged <= 11 && arena.log.contains("which is now ignored for 16 s"), "{judged}");
    assert_eq!(arena.query(at_port(2), "rcon forged status").len(), 1);
    assert_eq!(arena.query(at_port(2), "rcon right status").len(), 0);
}

#[test]
fn no_password_reaches_the_log_or_the_players() {
    let setup = Setup::qvm().set("bot_enable", 0).set("rconPassword", "right");
    let mut arena = setup.set("g_password", "hunter2").command("map oa_dm1").start();
    let player = arena.join(arena.config("Sarge").with("password", "hunter2"));
    arena.type_line("set ref_password hunter2; set g_adminPass hunter2");
    for line in [
        "g_password",
        "ref_password",
        "print g_adminPass",
        "cvarlist",
        "cvar_modified",
        "help g_password",
        "vstr g_password",
        "dumpuser 0",
    ] {
        arena.type_line(line);
    }
    for command in [
        "echo a; set rconPassword hunter2",
        "say bye;rconPassword hunter2",
        "set lock \"say locked; g_password hunter2\"",
        "seta \"g_password\" hunter2",
        "g_password=hunter2",
        "set server_password hunter2",
    ] {
        assert_eq!(arena.query(at_port(1), format!("rcon right {command}")).len(), 1);
    }
    arena.run_for(seconds(1));
    assert!(!arena.log.contains("hunter2"), "{}", arena.log.text());
    assert!(!format!("{:?}", arena[player].view().commands()).contains("hunter2"));
    assert_eq!(arena.cvar("lock"), "say locked; g_password hunter2");
    assert!(arena.console("g_needpass").contains("is:\"1"));
}

//! Sockets.

use std::fs;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use crate::harness::*;

#[test]
fn both_families_are_served() {
    let home = Home::new();
    let mut server =
        home.start(&format!("+set net_enabled 11 +set net_ip6 ::1 +set net_port6 0 {MAP}"));
    let (v4, v6) = (server.address(), server.address());
    assert!(v4.is_ipv4() && v6.is_ipv6());
    assert_serves(v4);
    assert_serves(v6);
    server.type_line("net_port6");
    server.expect(&format!("is:\"{}^7", v6.port()));
}

#[test]
fn a_port_in_use_is_explained() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let home = Home::new();
    let mut server = home.start(&format!("+set net_port {} {MAP}", address.port()));
    let expected = format!("ERROR: cannot listen on UDP {address}: the port is in use");
    let output = server.exits_with(1);
    assert_holds(output, &expected);
    assert_holds(output, "choose another port with +set net_port NUMBER");
}

#[test]
fn a_second_server_is_refused_the_port_of_the_first() {
    let home = Home::new();
    let mut first = home.start(MAP);
    let address = first.address();
    let mut second = home.start(&format!("+set net_port {} {MAP}", address.port()));
    assert_holds(second.exits_with(1), "the port is in use");
    assert_serves(address);
}

#[test]
fn a_vacant_server_goes_on_with_its_match_and_wakes_for_players() {
    let home = Home::new();
    let mut server = home.start(FOR_PLAYERS);
    let address = server.address();
    server.type_line("wait 5; map_restart 3");
    server.expect("ShutdownGame");
    let report = join(address, 2, 0).run(Duration::from_millis(200)).unwrap();
    assert_eq!((report.problems, report.drops), (vec![], 0));
}

#[test]
fn net_restart_moves_the_server_or_keeps_it_where_it_was() {
    let home = Home::new();
    let mut server = home.start(MAP);
    let first = server.address();
    server.type_line("net_ip 127.0.0.2; net_restart");
    let second = server.address();
    assert_eq!(second, SocketAddr::from(([127, 0, 0, 2], first.port())));
    assert_serves(second);

    let taken = UdpSocket::bind("127.0.0.2:0").unwrap();
    server.type_line(&format!("net_port {}; net_restart", taken.local_addr().unwrap().port()));
    server.expect("the port is in use");
    assert_eq!(server.address(), second);
    assert_serves(second);
}

#[test]
fn players_are_served_through_a_flood() {
    let home = Home::new();
    let mut server = home.start(FOR_PLAYERS);
    let mut players = join(server.address(), 6, 5000);
    let mut snapshots = 0;
    eventually(|| {
        let report = players.run(Duration::from_millis(500)).unwrap();
        assert_eq!(report.problems, [""; 0]);
        snapshots += report.snapshots_received;
        (snapshots >= 120).then_some(())
    });
}

#[test]
fn junk_and_vanished_senders_do_no_harm() {
    let home = Home::new();
    let mut server = home.start(MAP);
    let address = server.address();
    assert_serves(address);
    let sender = UdpSocket::bind("127.0.0.3:0").unwrap();
    let junk = [0x55; 60_000];
    for length in (0..20_000).map(|count| count % 64).chain([16_384, 16_385, junk.len()]) {
        // A full buffer is part of the test.
        let _ = sender.send_to(&junk[..length], address);
    }
    let _ = sender.send_to(b"\xff\xff\xff\xffgetstatus", address);
    drop(sender);
    assert_serves(address);
}

/// A port that is free now, where possible on a loopback address that no other test binds.
fn free_address(host: u8) -> SocketAddr {
    // Under Wine, `--health` gets no answer from any other loopback address.
    let host = if cfg!(windows) { [127, 0, 0, 1] } else { [127, 0, 1, host] };
    UdpSocket::bind(SocketAddr::from((host, 0))).unwrap().local_addr().unwrap()
}

fn run_config(home: &Home, config: &str, arguments: &[&str]) -> Running {
    fs::write(home.file("server.cfg"), config).unwrap();
    Running::start(home.without_address(&[]).args(arguments))
}

#[test]
fn a_config_chooses_the_address_and_check_and_health_agree() {
    let (home, address) = (Home::new(), free_address(1));
    let (host, port) = (address.ip(), address.port());
    fs::write(home.file("net.cfg"), format!("net_ip {host}\r\nNET_PORT \"{port}\"\r\n")).unwrap();
    for config in [
        format!("set net_ip {host}\nset net_port {port}\nmap oa_dm1"),
        format!("map oa_dm1\nset net_ip {host}; set net_port {port}; wait; set sv_fps 20"),
        "exec net.cfg\nmap oa_dm1".into(),
    ] {
        let mut server = run_config(&home, &config, &["+exec", "server.cfg"]);
        assert_eq!(server.address(), address, "{config}");
        assert_serves(address);
        let mut check = run_config(&home, &config, &["--check", "+exec", "server.cfg"]);
        assert_holds(check.exits_with(0), &format!("would listen on UDP {address}"));
        let mut health = run_config(&home, &config, &["--health"]);
        assert_holds(health.exits_with(0), &format!("{address} is serving oa_dm1"));
        server.type_line("quit");
        let output = server.exits_with(0);
        assert_eq!(output.matches(" socket: ").count(), 1, "{output}");
        assert!(!output.contains("upon restarting"), "{output}");
    }
}

#[test]
fn a_config_can_turn_on_ipv6() {
    let config = "set net_enabled 10; set net_ip6 ::1; set net_port6 0; map oa_dm1";
    let home = Home::new();
    let mut server = run_config(&home, config, &["+exec", "server.cfg"]);
    let address = server.address();
    assert!(address.is_ipv6());
    assert_serves(address);
}

#[test]
fn a_script_that_runs_at_the_start_moves_the_port_and_one_that_does_not_leaves_it() {
    let (home, address) = (Home::new(), free_address(2));
    let config = format!(
        "set net_ip {}; set net_port 0\nset used \"set net_port {}; map oa_dm1\"\n\
         set unused \"set net_ip 127.0.1.9; map oa_dm2\"\nvstr used",
        address.ip(),
        address.port()
    );
    let mut server = run_config(&home, &config, &["+exec", "server.cfg"]);
    assert_eq!(server.address().ip(), address.ip());
    assert_eq!(server.address(), address);
    assert_serves(address);
}

#[test]
fn a_port_on_the_command_line_wins_over_a_shared_config() {
    let (home, address) = (Home::new(), free_address(3));
    let config = format!("set net_ip {}; set net_port 27970; map oa_dm1", address.ip());
    let arguments = format!("+set net_port {} +exec server.cfg", address.port());
    let mut server = run_config(&home, &config, &[&arguments]);
    assert_eq!(server.address(), address);
    assert_serves(address);
    let mut check = run_config(&home, &config, &["--check", &arguments]);
    assert_holds(check.exits_with(0), &format!("would listen on UDP {address}"));
}

#[test]
fn check_finds_what_a_start_would_get_wrong_in_the_programs_settings() {
    let home = Home::new();
    for (line, problem) in [
        ("set net_ip ::1", "net_ip is \"::1\", which is not an address of that family"),
        ("set net_enabled 0", "nobody can connect"),
        ("set sv_httpPort 27960; set sv_httpHost http://a", "is not HOST or HOST:PORT"),
        ("set com_pipefile ../outside", "com_pipefile: cannot create"),
    ] {
        let config = format!("set net_ip 127.0.0.1\n{line}\nmap oa_dm1");
        let mut check = run_config(&home, &config, &["--check", "+exec", "server.cfg"]);
        assert_holds(check.exits_with(1), problem);
    }
}

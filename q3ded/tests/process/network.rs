//! Sockets.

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

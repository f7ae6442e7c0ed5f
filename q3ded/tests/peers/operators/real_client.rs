//! The real client finds the server, and fetches what it lacks.

use std::collections::BTreeSet;
use std::fs;

use q3_testkit::{OpenArena, write_pk3};

use super::lan;
use crate::harness::assert_holds;
use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

#[test]
fn a_lan_scan_from_another_machine_finds_the_server_in_both_families() {
    let ([host, guest], home) = (lan(), tempfile::tempdir().unwrap());
    let mut server = host.server(Q3DED, home.path(), "+set net_enabled 3 +map oa_dm1");
    server.expect("InitGame:");
    let mut client = RealClient::start(&guest, "+set net_enabled 3 +set net_port6 27999");

    // Only its menus show the list. In developer mode it logs each answer, and each that it rejects.
    client.type_line("developer 1; localservers");
    let mut found = BTreeSet::new();
    while found.len() < 2 {
        found.insert(client.expect(": infoResponse"));
    }
    client.run("wait 5");
    let found = Vec::from_iter(found);
    assert_holds(&found[0], " 10.7.0.1:27960: ");
    assert_holds(&found[1], "]:27960: ");
    assert!(!client.output.contains("info packet"), "{}", client.output);
}

#[test]
fn a_missing_map_is_downloaded_over_udp_and_played() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let pak = home.path().join(".openarena/baseoa/custom.pk3");
    write_pk3(&pak, &[("maps/custom.bsp", &OpenArena::open().read("maps/oa_dm1.bsp").unwrap())]);
    let commands = "+set sv_pure 1 +set sv_allowDownload 1 +set sv_dlRate 0 +map custom";
    let mut server = network.server(Q3DED, home.path(), commands);
    server.expect("InitGame:");

    let mut client = RealClient::start(&network, "+set cl_allowDownload 1 +connect 127.0.0.1");
    server.expect("file \"baseoa/custom.pk3\" completed");
    server.expect("ClientBegin: 0");
    client.await_map();
    assert!(fs::read(client.file("custom.pk3")).unwrap() == fs::read(pak).unwrap());
}

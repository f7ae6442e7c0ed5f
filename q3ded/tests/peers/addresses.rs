//! A host that has several addresses, or whose address changes.

use std::process::Stdio;

use crate::harness::{assert_holds, eventually};
use crate::namespace::{Namespace, Q3DED};

/// Runs `ip` commands, one a line.
fn ip(network: &Namespace, commands: &str) {
    for line in commands.lines() {
        assert!(network.command("ip").args(line.split_whitespace()).status().unwrap().success());
    }
}

/// A server's network and a player's, with a link between them.
fn linked() -> (Namespace, Namespace) {
    let host = Namespace::new();
    let player = host.neighbour();
    ip(&host, &format!("link add wire type veth peer name wire netns {}", player.pid()));
    ip(&host, "link set wire up\naddr add 198.51.100.1/24 dev wire");
    ip(&player, "link set wire up\naddr add 198.51.100.9/24 dev wire");
    (host, player)
}

/// The server's status. The socket is connected, so like a NAT it drops answers from elsewhere.
fn status(player: &Namespace, host: &str) -> String {
    let script = format!(
        r"exec 3<>/dev/udp/{host}/27960; printf '\377\377\377\377getstatus' >&3
          timeout 1 dd bs=4096 count=1 status=none <&3"
    );
    eventually(|| {
        let output = player.command("bash").args(["-c", &script]).stdout(Stdio::piped()).output();
        Some(String::from_utf8_lossy(&output.unwrap().stdout).into_owned())
            .filter(|answer| !answer.is_empty())
    })
}

#[test]
fn each_address_answers_for_itself() {
    let ((host, player), home) = (linked(), tempfile::tempdir().unwrap());
    ip(&host, "addr add 198.51.100.2/24 dev wire");
    for (network, last) in [(&host, 1), (&host, 2), (&player, 9)] {
        ip(network, &format!("addr add 2001:db8::{last}/64 dev wire nodad"));
    }
    let _server = host.server(Q3DED, home.path(), "+set net_enabled 3 +map oa_dm1");
    for address in ["198.51.100.1", "198.51.100.2", "2001:db8::1", "2001:db8::2"] {
        assert_holds(&status(&player, address), r"\mapname\oa_dm1");
    }
}

#[test]
fn the_download_address_follows_the_hosts_at_the_next_map() {
    let ((host, player), home) = (linked(), tempfile::tempdir().unwrap());
    let commands = "+set sv_httpPort 27960 +set sv_allowDownload 1 +map oa_dm1";
    let mut server = host.server(Q3DED, home.path(), commands);
    server.expect("Web address: http://198.51.100.1:27960");
    ip(&host, "addr del 198.51.100.1/24 dev wire\naddr add 198.51.100.2/24 dev wire");
    server.type_line("map oa_dm2");
    server.expect("Web address: http://198.51.100.2:27960");
    assert_holds(&status(&player, "198.51.100.2"), r"\sv_dlURL\http://198.51.100.2:27960");
}

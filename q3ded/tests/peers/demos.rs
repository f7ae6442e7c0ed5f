//! The real client plays the server's demos, and a real disk fills up.

use std::fs;
use std::path::{Path, PathBuf};

use q3_client::Playback;

use crate::harness::{Running, assert_holds};
use crate::namespace::{Namespace, OPENARENA_FLAGS, Q3DED};
use crate::real_client::RealClient;

fn only_file(folder: &Path) -> PathBuf {
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 1, "{paths:?}");
    paths[0].clone()
}

fn snapshots_in(demo: &[u8]) -> usize {
    let mut playback = Playback::new(demo);
    let _ = playback.finish();
    playback.snapshots()
}

/// Plays a demo at one frame for each snapshot, and gives the client's console meanwhile.
pub fn play_through(client: &mut RealClient, name: &str, demo: &[u8]) -> String {
    fs::create_dir_all(client.file("demos")).unwrap();
    fs::write(client.file(&format!("demos/{name}")), demo).unwrap();
    client.output.clear();
    client.type_line(&format!("timedemo 1; demo {name}"));
    let summary = client.expect(" frames ");
    let frames: usize = summary.split(' ').next().unwrap().parse().unwrap();
    // A restart skips 400 ms, which are eight frames without a snapshot.
    assert!(frames.abs_diff(snapshots_in(demo)) <= 10, "{summary} for {}", snapshots_in(demo));
    assert!(
        !client.output.contains("ERROR") && !client.output.contains("Delta"),
        "{}",
        client.output
    );
    client.output.clone()
}

#[test]
fn the_real_client_plays_a_demo_to_its_end_and_a_cut_one_to_the_cut() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let mut server = network.server(Q3DED, home.path(), "+map oa_dm1 +addbot Sarge 3");
    server.expect("ClientBegin: 0");
    let mut client = RealClient::start(&network, "+connect 127.0.0.1");
    client.await_map();
    server.type_line(
        "record Tester; wait 20; say first words; wait 20; map_restart 0; wait 40; \
         say last words; wait 10; stoprecord; quit",
    );
    server.exits_with(0);
    client.run("disconnect");

    let path = only_file(&home.path().join(".openarena/baseoa/demos"));
    let (name, demo) = (path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    assert!(name.ends_with("_oa_dm1_01_Tester.dm_71") && snapshots_in(&demo) > 40, "{name}");
    let console = play_through(&mut client, name, &demo);
    assert_holds(&console, "first words");
    assert_holds(&console, "last words");

    let cut = demo.len() - 11;
    assert_holds(&play_through(&mut client, "cut.dm_71", &demo[..cut]), "was truncated");
}

#[test]
fn a_full_disk_leaves_a_demo_that_plays_and_a_match_that_runs() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let demos = home.path().join(".openarena/baseoa/demos");
    fs::create_dir_all(&demos).unwrap();
    let mut command = network.command("unshare");
    command.args(["-m", "sh", "-c", r#"mount -t tmpfs -o size=16k none "$0" && exec "$@""#]);
    command.arg(&demos).arg(Q3DED).args(OPENARENA_FLAGS.split_whitespace());
    let mut server =
        Running::start(command.env("HOME", home.path()).arg("+map oa_dm1 +addbot Sarge 3"));
    server.expect("ClientBegin: 0");
    server.type_line("record 0");
    assert_holds(&server.expect("stopped recording client 0"), "the disk is nearly full");
    server.type_line("wait 20; status; echo still running");
    server.expect("still running");
    assert_holds(&server.output, "^7bot");

    let mounted = format!("/proc/{}/root{}", server.child.id(), demos.display());
    let demo = fs::read(only_file(Path::new(&mounted))).unwrap();
    assert!(demo.len() < 16 << 10, "no room is left for bans");
    assert!(snapshots_in(&demo) > 5);
}

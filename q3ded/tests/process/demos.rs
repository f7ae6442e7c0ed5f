//! Demos on a real disk.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use q3_client::Playback;

use crate::harness::*;
use crate::web::Player;

fn demo_of_sarge(folder: &Path) -> Option<PathBuf> {
    let mut paths = fs::read_dir(folder).ok()?.map(|entry| entry.unwrap().path());
    paths.find(|path| path.to_str().unwrap().ends_with("_oa_dm1_00_Sarge.dm_71"))
}

/// How many snapshots play, and whether the file ends properly.
fn play(path: &Path) -> (usize, bool) {
    let file = fs::read(path).unwrap();
    let mut playback = Playback::new(&file);
    let outcome = playback.finish();
    assert!(outcome.is_ok() || outcome == Err(q3_net::Error::Truncated.into()), "{outcome:?}");
    (playback.snapshots(), outcome.is_ok())
}

#[test]
fn quitting_ends_a_demo_and_a_kill_leaves_one_that_plays() {
    for is_killed in [false, true] {
        let home = Home::new();
        let mut server = home.start(FOR_PLAYERS);
        let mut player = Player::join(server.address(), "Sarge");
        server.type_line("record 0");
        let written = || demo_of_sarge(&home.file("demos")).map_or(0, |path| play(&path).0);
        while written() < 20 {
            player.play(5);
        }
        if is_killed {
            server.child.kill().unwrap();
        } else {
            server.type_line("quit");
        }
        server.finish();
        let (snapshots, is_whole) = play(&demo_of_sarge(&home.file("demos")).unwrap());
        assert!(snapshots >= 20 && is_whole != is_killed);
    }
}

#[test]
fn the_limit_prunes_the_oldest_automatic_demos_and_nothing_else() {
    let home = Home::new();
    fs::create_dir_all(home.file("demos/auto/20000101-000000_folder_00_A.dm_71")).unwrap();
    let oldest_first = [
        ("demos/20000101-000000_asked_00_A.dm_71", true),
        ("demos/auto/final.dm_71", true),
        ("demos/auto/20000101-000000_folder_00_A.dm_71/20000101-000000_in_00_A.dm_71", true),
        ("demos/auto/20000101-000003_old_00_A.dm_71", false),
        ("demos/auto/20000101-000002_old_00_A.dm_68", false),
        ("demos/auto/20000101-000001_new_00_A.dm_71", true),
    ];
    for (day, (name, _)) in (10_000..).zip(oldest_first) {
        let file = File::create(home.file(name)).unwrap();
        file.set_len(600 << 10).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_hours(24 * day)).unwrap();
    }
    let mut server =
        home.start(&format!("+set sv_autoRecord 1 +set sv_autoRecordLimit 1 {FOR_PLAYERS}"));
    Player::join(server.address(), "Sarge").play(5);
    server.type_line("quit");
    server.exits_with(0);
    assert_eq!(oldest_first.map(|(name, _)| (name, home.file(name).exists())), oldest_first);
    assert!(play(&demo_of_sarge(&home.file("demos/auto")).unwrap()).1);
}

#[test]
fn a_folder_that_cannot_be_made_is_named_and_the_match_goes_on() {
    let home = Home::new();
    fs::write(home.file("demos"), "a file is in the way").unwrap();
    let mut server = home.start(&format!("+set sv_autoRecord 1 {FOR_PLAYERS}"));
    let mut player = Player::join(server.address(), "Sarge");
    let warning = server.expect("WARNING: stopped recording client 0: cannot create");
    assert_holds(&warning, "_oa_dm1_00_Sarge.dm_71");
    player.play(5);
}

//! `sv_matchRecord`, and the demos that are exported from its files.

use q3_cvar::Origin;
use q3_tv::export::{Stay, find_stays, stays_of, write_demo};
use q3_tv::file::{Ending, Error};

use super::*;
use crate::demos::{played, snapshots};

const ALL: (Duration, Duration) = (Duration::ZERO, Duration::MAX);

fn open(file: &[u8]) -> Result<MatchFile<Cursor<&[u8]>>, Error> {
    MatchFile::open(Cursor::new(file))
}

fn stays(file: &[u8], times: (Duration, Duration)) -> Result<Vec<Stay>, Error> {
    let mut stays = Vec::new();
    find_stays(&mut open(file)?, times, &mut stays).map(|()| stays)
}

fn export(file: &[u8], player: &str, times: (Duration, Duration)) -> Vec<u8> {
    let (stays, mut demo) = (stays(file, times).unwrap(), Vec::new());
    let [stay] = stays_of(&stays, player.as_bytes())[..] else { panic!("{player}: {stays:?}") };
    write_demo(&mut open(file).unwrap(), stay, &mut demo).unwrap();
    demo
}

/// A match of two that lasts for 25 seconds, and so has three key frames.
fn recorded_match() -> Vec<u8> {
    let mut arena = Setup::qvm().set("sv_matchRecord", 1).command("map oa_dm1").start();
    for name in ["Sarge", "Doom"] {
        play(&mut arena, name);
    }
    arena.run_for(seconds(25));
    arena.console("quit");
    files(&arena, ".q3m").remove(0)
}

fn exports_are_the_demos_that_record_makes(setup: Setup) {
    let setup = setup.set("sv_matchRecord", 1).set("sv_autoRecord", 1).set("g_gametype", 3);
    let mut arena = setup.set("sv_fps", 40).command("map oa_dm1").start();
    let players = ["^1One", "Two", "Three"].map(|name| play(&mut arena, name));
    arena.console("addbot Sarge 4 red");
    arena.console("addbot Major 4 blue");
    for (player, line) in [
        (0, "team red"),
        (1, "team blue"),
        (2, "follow 0"),
        (0, "say_team cover me"),
        (1, "tell 0 psst"),
        (2, "score"),
        (1, "kill"),
    ] {
        command(&mut arena, players[player], line);
    }
    arena[players[2]].set_userinfo("name", "Tres").unwrap();
    arena.run_for(seconds(2));
    assert!(
        stays_of(&stays(&files(&arena, ".q3m")[0], ALL).unwrap(), b"tres")[0].names
            == ["Three", "Tres"]
    );
    arena.run_for(seconds(13));
    arena[players[1]].disconnect();
    arena.run_for(seconds(2));
    arena.console("quit");

    let [file] = &files(&arena, ".q3m")[..] else { panic!("not one file") };
    for name in ["One", "Two", "Three"] {
        let (recorded, exported) =
            (&files(&arena, &format!("_{name}.dm_68"))[0], export(file, name, ALL));
        assert!(snapshots(recorded).len() > 900);
        assert!(snapshots(recorded) == snapshots(&exported), "{name}");
        assert_eq!(played(recorded).view().commands(), played(&exported).view().commands());
        assert!(*recorded == exported, "{name}'s bytes differ");
    }
    assert!(
        played(&export(file, "0", ALL)).view().commands().iter().any(|it| it.contains_str("psst"))
    );
    assert!(snapshots(&export(file, "sarge", ALL)).len() > 900);
}

#[test]
fn an_export_is_the_demo_that_record_makes() {
    exports_are_the_demos_that_record_makes(Setup::qvm());
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn an_export_of_the_native_game_is_too() {
    exports_are_the_demos_that_record_makes(Setup::native());
}

#[test]
fn a_clip_has_the_frames_between_its_times() {
    let file = recorded_match();
    let whole = snapshots(&export(&file, "Doom", ALL));
    let clip = snapshots(&export(&file, "Doom", (seconds(12), seconds(22))));
    assert_eq!(clip.len(), 201);
    for (time, snapshot) in &clip {
        assert_eq!(
            (snapshot.player, &snapshot.entities),
            (whole[time].player, &whole[time].entities)
        );
    }
    let mut file = open(&file).unwrap();
    file.seek(seconds(12)).unwrap();
    assert_eq!(clip.keys().next(), Some(&file.state.time));
}

#[test]
fn each_match_has_one_file_however_it_was_started() {
    let setup = Setup::qvm().set("sv_matchRecord", 1).set("sv_matchRecordLimit", 3);
    let mut arena = setup.command("map oa_dm1").start();
    play(&mut arena, "Sarge");
    for line in ["map_restart 0", "map oa_dm2", "map_restart 1", "killserver"] {
        arena.run_for(seconds(2));
        // As rcon does it, just when a frame is due.
        arena.jump(millis(50));
        arena.server.run_command(line.as_bytes(), Origin::RCON);
    }
    arena.run_for(seconds(1));
    let describe = |bytes: &Vec<u8>| {
        let mut file = open(bytes).unwrap();
        file.seek(Duration::ZERO).unwrap();
        assert!(
            file.ending == Ending::Whole && file.duration >= millis(900),
            "{:?}",
            file.duration
        );
        file.state.level.map.to_string()
    };
    let maps: Vec<_> = files(&arena, ".q3m").iter().map(describe).collect();
    assert_eq!(maps, ["oa_dm1", "oa_dm1", "oa_dm2", "oa_dm2"]);
    let (demo, _) = &arena.setup.shelf.demos.borrow()[0];
    assert!(demo.path.ends_with("demos/matches/20300101-000000_oa_dm1.q3m"));
    assert_eq!(demo.folder_limit, Some(3 << 20));
}

#[test]
fn an_empty_server_fills_no_disk_and_a_full_disk_stops_no_match() {
    let mut arena = Setup::qvm().set("sv_matchRecord", 1).command("map oa_dm1").start();
    arena.run_for(seconds(1));
    let before = files(&arena, ".q3m");
    arena.run_for(seconds(60));
    assert_eq!(files(&arena, ".q3m"), before);

    play(&mut arena, "Sarge");
    arena.run_for(seconds(3));
    arena.setup.shelf.is_full.set(true);
    arena.run_for(seconds(2));
    arena.setup.shelf.is_full.set(false);
    arena.run_for(seconds(2));
    arena.assert_all_playing();
    assert_eq!(arena.log.count("stopped recording the match: the disk is full"), 1);
    let [file] = &files(&arena, ".q3m")[..] else { panic!("not one file") };
    assert!((40..=62).contains(&snapshots(&export(file, "Sarge", ALL)).len()));
}

#[test]
fn recording_and_tv_change_nothing_that_a_player_receives() {
    let received = |is_on: bool| {
        let setup = Setup::qvm().set("sv_matchRecord", u8::from(is_on));
        let mut arena = setup.command("map oa_dm1").start();
        if is_on {
            arena.open_tv(Source::game());
        }
        let player = play(&mut arena, "Sarge");
        arena.run_for(seconds(6));
        (arena[player].demo(), files(&arena, ".q3m").len())
    };
    let (plain, watched) = (received(false), received(true));
    assert_eq!((plain.1, watched.1), (0, 1));
    assert!(snapshots(&plain.0).len() > 100 && plain.0 == watched.0);
}

#[test]
fn a_file_that_is_cut_anywhere_plays_up_to_its_last_second() {
    let file = recorded_match();
    let (whole, mut lengths) = (snapshots(&export(&file, "Doom", ALL)), Vec::new());
    for cut in (0..file.len()).step_by(file.len() / 150).chain([file.len() - 1]) {
        match open(&file[..cut]) {
            Ok(part) => {
                assert_eq!(part.ending, Ending::CutShort);
                lengths.push(part.duration);
            }
            Err(cause) => assert!(matches!(cause, Error::Empty) && lengths.is_empty(), "{cause}"),
        }
    }
    assert!(lengths.windows(2).all(|pair| pair[1] - pair[0] <= seconds(1)), "{lengths:?}");
    assert_eq!(lengths.last(), Some(&open(&file).unwrap().duration));
    let half = snapshots(&export(&file[..file.len() / 2], "Doom", ALL));
    assert!(half.len() > 150 && half.iter().all(|(time, snapshot)| whole[time] == *snapshot));
}

#[test]
fn damage_is_named_and_the_rest_can_be_had() {
    let file = recorded_match();
    let problem = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut file = file.clone();
        change(&mut file);
        stays(&file, ALL).unwrap_err().to_string()
    };
    assert_holds(&problem(&|it| it[0] = b'P'), "not a match");
    assert_holds(&problem(&|it| it[4] = 2), "has version 2, and this q3ded reads up to version 1");
    assert_holds(&problem(&|it| it.truncate(20)), "ends before its first frame");
    assert_holds(&problem(&|it| it[file.len() / 2] ^= 1), "it is damaged at 0:1");

    let mut damaged = file.clone();
    damaged[file.len() / 2] ^= 1;
    let times = (seconds(20), seconds(24));
    assert!(export(&damaged, "Doom", times) == export(&file, "Doom", times));
    let mut arena = replay(&damaged);
    let viewer = watch(&mut arena);
    arena.run_until("the replay ends", |arena| arena.log.contains("The replay has ended, at 0:25"));
    assert_eq!((arena[viewer].phase(), arena.log.count("leaves out a part")), (Phase::Active, 1));
}

/// OpenArena's game wrote it, with two real clients that stood still and talked.
#[test]
fn a_stored_file_of_version_1_gives_the_same_demo() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/stored/1/20261231-045652_oa_dm1.q3m");
    let demo = export(&std::fs::read(path).unwrap(), "Bob", ALL);
    let playback = played(&demo);
    assert_eq!((demo.len(), playback.snapshots()), (11_704, 351));
    assert!(playback.view().commands().iter().any(|it| it.contains_str("openone")));
}

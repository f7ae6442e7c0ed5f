//! Server-side demos hold what the player saw, whatever the network does.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use q3_base::ByteSlice;
use q3_client::{Config, Playback};
use q3_demos::NewDemo;
use q3_net::{ServerItem, Snapshot};
use q3_tests::{Arena, PlayerId, Setup, Shelf, millis, seconds};

trait Contents {
    fn names(&self, arena: &Arena) -> Vec<String>;
    fn file(&self, index: usize) -> Vec<u8>;
}

impl Contents for Shelf {
    /// Each demo's path in the game's folder, without the time in its name.
    fn names(&self, arena: &Arena) -> Vec<String> {
        let name = |(demo, _): &(NewDemo, _)| {
            let path = demo.path.strip_prefix(arena.setup.game_folder()).unwrap();
            let path = path.to_str().unwrap().replace('\\', "/");
            let (folder, rest) = path.split_once("20300101-").unwrap();
            format!("{folder}{}", &rest["000000_".len()..])
        };
        self.demos.borrow().iter().map(name).collect()
    }

    fn file(&self, index: usize) -> Vec<u8> {
        self.demos.borrow()[index].1.clone()
    }
}

fn start(setup: Setup) -> (Arena, Shelf) {
    let shelf = setup.shelf.clone();
    (setup.command("map oa_dm1").start(), shelf)
}

fn join_playing(arena: &mut Arena, name: &str) -> PlayerId {
    arena.join(Config { scripted: true, record: true, ..arena.config(name) })
}

/// The snapshots of a finished demo, by time.
pub fn snapshots(demo: &[u8]) -> BTreeMap<i32, Snapshot> {
    let (mut playback, mut snapshots) = (Playback::new(demo), BTreeMap::new());
    while let Some(items) = playback.step().unwrap() {
        for item in items {
            if let ServerItem::Snapshot(snapshot) = item {
                snapshots.insert(snapshot.header.server_time, *snapshot);
            }
        }
    }
    snapshots
}

pub fn played(demo: &[u8]) -> Playback<'_> {
    let mut playback = Playback::new(demo);
    playback.finish().unwrap();
    playback
}

#[test]
fn a_demo_begun_in_mid_match_has_every_frame_despite_the_players_loss() {
    let (mut arena, shelf) = start(Setup::qvm());
    let players = ["^1Sarge", "Doom", "Anarki"].map(|name| join_playing(&mut arena, name));
    arena.run_for(seconds(3));
    arena.network.loss = 0.3;
    assert_eq!(arena.console("record 0"), "Client 0 will be recorded\n");
    arena.run_for(seconds(5));
    arena.console("say half time");
    arena.run_for(seconds(5));
    assert_eq!(arena.console("stoprecord"), "Stopped recording client 0\n");
    assert_eq!(shelf.names(&arena), ["demos/oa_dm1_00_Sarge.dm_68"]);

    let (demo, received) = (shelf.file(0), snapshots(&arena[players[0]].demo()));
    let recorded = snapshots(&demo);
    assert_eq!(recorded.len(), 200);
    let both: Vec<_> =
        recorded.iter().filter_map(|(at, it)| Some((it, received.get(at)?))).collect();
    assert!((100..170).contains(&both.len()), "the player got {}", both.len());
    for (recorded, received) in both {
        assert_eq!((recorded.player, &recorded.entities), (received.player, &received.entities));
    }
    let playback = played(&demo);
    let said = playback.view().commands().iter().filter(|it| it.contains_str("half time"));
    assert_eq!(said.count(), 1);
}

#[test]
fn recording_changes_nothing_that_players_receive() {
    let datagrams = |commands: [&str; 2]| {
        let (mut arena, shelf) = start(Setup::qvm());
        let sent = Rc::new(RefCell::new(Vec::new()));
        let seen = Rc::clone(&sent);
        arena.network.lose_from_server = Some(Box::new(move |to, bytes| {
            seen.borrow_mut().push((to, bytes.to_vec()));
            false
        }));
        arena.network.loss = 0.1;
        for name in ["Sarge", "Doom"] {
            join_playing(&mut arena, name);
        }
        for command in commands {
            arena.console(command);
            arena.run_for(seconds(3));
        }
        (sent.take(), shelf.names(&arena).len())
    };
    let (plain, recorded) = (datagrams(["echo"; 2]), datagrams(["record all", "stoprecord 1"]));
    assert_eq!((plain.1, recorded.1), (0, 2));
    assert!(plain.0.len() > 200 && plain.0 == recorded.0);
}

#[test]
fn automatic_demos_are_one_for_each_person_and_map() {
    let (mut arena, shelf) =
        start(Setup::qvm().set("sv_autoRecord", 1).set("sv_autoRecordLimit", 3));
    let [_, doom] = ["Sarge", "Doom"].map(|name| join_playing(&mut arena, name));
    arena.console("addbot Grism 1");
    for command in ["map_restart 0", "stoprecord Doom", "map oa_dm2"] {
        arena.run_for(seconds(2));
        arena.console(command);
    }
    arena.run_for(seconds(2));
    assert!(arena.console("status").contains("bot"));
    arena[doom].disconnect();
    arena.run_for(seconds(1));
    arena.console("quit");

    let mut names = shelf.names(&arena);
    names.sort();
    let expected = ["dm1_00_Sarge", "dm1_01_Doom", "dm2_00_Sarge", "dm2_01_Doom"];
    assert_eq!(names, expected.map(|name| format!("demos/auto/oa_{name}.dm_68")));
    for (demo, file) in shelf.demos.borrow().iter() {
        assert_eq!(demo.folder_limit, Some(3 << 20));
        let playback = played(file);
        let serverinfo = playback.view().configstrings().serverinfo();
        assert!(demo.path.to_str().unwrap().contains(&serverinfo.get("mapname").to_string()));
        assert!(playback.snapshots() > 30);
    }
}

#[test]
fn asking_takes_a_player_out_of_the_automatic_demos() {
    let (mut arena, shelf) = start(Setup::qvm().set("sv_autoRecord", 1));
    join_playing(&mut arena, "Sarge");
    for command in ["record Sarge", "set sv_autoRecord 0", "map oa_dm2"] {
        arena.console(command);
        arena.run_for(seconds(2));
    }
    let expected = ["auto/oa_dm1", "oa_dm1", "oa_dm2"];
    assert_eq!(shelf.names(&arena), expected.map(|it| format!("demos/{it}_00_Sarge.dm_68")));
    assert_eq!(shelf.demos.borrow()[1].0.folder_limit, None);
}

#[test]
fn a_bot_alone_can_be_recorded() {
    let (mut arena, shelf) = start(Setup::qvm());
    arena.console("addbot Grism 3");
    arena.run_for(seconds(1));
    arena.console("record all");
    arena.run_for(seconds(5));
    arena.console("kick allbots");
    let recorded: Vec<_> = snapshots(&shelf.file(0)).into_values().collect();
    assert_eq!(recorded.len(), 100);
    assert!(recorded.iter().all(|snapshot| !snapshot.entities.is_empty()));
    assert!((recorded[99].player.origin - recorded[0].player.origin).length() > 16.0);
}

#[test]
fn a_burst_of_commands_is_spread_within_the_clients_window() {
    let (mut arena, shelf) = start(Setup::qvm().set("sv_autoRecord", 1));
    join_playing(&mut arena, "Sarge");
    (0..300).for_each(|line| {
        drop(arena.server.run_command(format!("say {line}").as_bytes(), q3_cvar::Origin::CONSOLE))
    });
    arena.run_for(seconds(3));
    arena.console("stoprecord all");

    let demo = shelf.file(0);
    let (mut playback, mut counts) = (Playback::new(&demo), Vec::new());
    while let Some(items) = playback.step().unwrap() {
        counts.push(items.iter().filter(|it| matches!(it, ServerItem::Command(_))).count());
    }
    assert!(counts.windows(3).all(|window| window.iter().sum::<usize>() < 64), "{counts:?}");
    let commands = playback.view().commands();
    assert_eq!(commands.iter().filter(|it| it.starts_with(b"chat \"console")).count(), 300);
}

#[test]
fn a_full_disk_stops_the_demo_and_not_the_match() {
    let (mut arena, shelf) = start(Setup::qvm().set("sv_autoRecord", 1));
    join_playing(&mut arena, "Sarge");
    arena.run_for(seconds(3));
    shelf.is_full.set(true);
    arena.run_for(millis(1100));
    shelf.is_full.set(false);
    arena.run_for(seconds(3));
    arena.assert_all_playing();
    assert_eq!(arena.log.count("stopped recording client 0: the disk is full"), 1);
    assert_eq!(shelf.names(&arena).len(), 1);

    let demo = shelf.file(0);
    let mut playback = Playback::new(&demo);
    assert_eq!(playback.finish(), Err(q3_net::Error::Truncated.into()));
    assert!((40..70).contains(&playback.snapshots()), "{}", playback.snapshots());
}

#[test]
fn mistakes_are_answered() {
    let (mut arena, shelf) = start(Setup::qvm());
    assert_eq!(arena.console("record all"), "Nobody is on the server\n");
    join_playing(&mut arena, "Sarge");
    assert!(arena.console("record").starts_with("Usage: record <"));
    assert_eq!(arena.console("record 99"), "Player 99 is not on the server\n");
    assert_eq!(arena.console("stoprecord 0"), "Not recording\n");
    arena.console("record 0");
    assert_eq!(arena.console("record 0"), "Client 0 is already being recorded\n");
    arena.run_for(seconds(1));
    assert_eq!(shelf.names(&arena).len(), 1);
}

//! Downloads over UDP.

use std::cell::Cell;
use std::fs::OpenOptions;
use std::io::{Seek, SeekFrom, Write};
use std::rc::Rc;

use q3_client::{BlockNumbers, Ending};
use q3_tests::{millis, seconds};

use super::*;

const PAK: &str = "qvm/extra.pk3";

/// A server whose mod has a pk3 of just over `size` bytes.
fn offering(size: usize, rate: u32) -> Arena {
    let setup = setup().set("sv_allowDownload", 1).set("sv_dlRate", rate);
    let arena = serve(setup.pk3("extra.pk3", &[("readme.txt", b"hello")]));
    // The server sends the file as it is now, and never looks inside.
    let mut file = OpenOptions::new().append(true).open(pak_path(&arena)).unwrap();
    file.write_all(&(0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>()).unwrap();
    arena
}

fn pak_path(arena: &Arena) -> std::path::PathBuf {
    arena.setup.home().join(PAK)
}

/// The real client sends a packet every 50 ms while it downloads.
fn wanting(arena: &Arena, name: &str) -> Config {
    Config { downloads: vec![name.into()], packet_interval: millis(50), ..arena.config("Sarge") }
}

fn begin(arena: &mut Arena) -> PlayerId {
    let player = arena.add(wanting(arena, PAK));
    arena.run_until("data arrives", |arena| {
        arena[player].partial_download().is_some_and(|file| !file.data.is_empty())
    });
    player
}

#[track_caller]
fn finish(arena: &mut Arena, player: PlayerId) {
    arena.run_until("it is in the world", |arena| {
        matches!(arena[player].phase(), Phase::Active | Phase::Ended)
    });
    assert_eq!(arena[player].ending(), None);
    assert!(arena[player].downloads()[0].data == fs::read(pak_path(arena)).unwrap());
}

fn refusal_of(arena: &mut Arena, name: &str) -> String {
    let player = arena.add(wanting(arena, name));
    arena.run_until("it is refused", |arena| arena[player].ending().is_some());
    match arena[player].ending() {
        Some(Ending::DownloadRefused(reason)) => reason.to_string(),
        other => panic!("{name}: {other:?}"),
    }
}

#[test]
fn a_restart_leaves_a_downloader_out_of_the_world_until_it_is_done() {
    let mut arena = offering(300_000, 100);
    let player = begin(&mut arena);
    arena.console("map_restart 0");
    arena.run_for(seconds(1));
    assert_eq!(arena[player].phase(), Phase::Downloading);
    assert!(!arena.log.contains("ClientBegin"));
    finish(&mut arena, player);
    assert_eq!(arena[player].stats().gamestates, 2);
    assert_eq!(
        arena[player].view().configstrings().server_id().to_string(),
        arena.cvar("sv_serverid")
    );
}

#[test]
fn a_download_goes_on_through_a_change_of_map() {
    let mut arena = offering(300_000, 100);
    let player = begin(&mut arena);
    arena.console("map oa_dm2");
    finish(&mut arena, player);
    assert_eq!(arena.log.count("beginning"), 1);
    assert_eq!(arena[player].view().configstrings().serverinfo().get("mapname"), "oa_dm2");
}

#[test]
fn a_gamestate_that_is_lost_after_a_download_is_sent_again() {
    let mut arena = offering(20_000, 100);
    let player = begin(&mut arena);
    arena.run_until("it has the file", |arena| !arena[player].downloads().is_empty());
    let lost = Rc::new(Cell::new(0));
    let count = Rc::clone(&lost);
    arena.network.lose_from_server = Some(Box::new(move |_, bytes| {
        let is_lost = bytes.len() > 1200 && count.get() == 0;
        count.set(count.get() + u32::from(is_lost));
        is_lost
    }));
    finish(&mut arena, player);
    assert_eq!((lost.get(), arena[player].stats().gamestates), (1, 2));
}

#[test]
fn ids_client_can_download_33_mebibytes() {
    let mut arena = offering(33 << 20, 0);
    let player = arena.add(Config { block_numbers: BlockNumbers::Signed, ..wanting(&arena, PAK) });
    finish(&mut arena, player);
    assert_problems(&arena.log.problems(), &[]);
}

#[test]
fn a_file_that_no_block_size_can_serve_to_ids_client_is_named() {
    let mut arena = offering(0, 100);
    let mut file = OpenOptions::new().write(true).open(pak_path(&arena)).unwrap();
    file.seek(SeekFrom::Start(400 << 20)).and_then(|_| file.write_all(b"end")).unwrap();
    begin(&mut arena);
    assert_problems(&arena.log.problems(), &["qvm/extra.pk3 is too large for id's client"]);
}

#[test]
fn the_rate_is_kept_and_nearly_reached_at_two_percent_loss() {
    for (loss, least) in [(0.0, 0.95), (0.02, 0.8)] {
        let mut arena = offering(2000 << 10, 100);
        arena.network.loss = loss;
        let player = begin(&mut arena);
        let start = arena.now();
        finish(&mut arena, player);
        let share = 20.0 / (arena.now() - start).as_secs_f64();
        assert!((least..=1.01).contains(&share), "{share} of the rate at a loss of {loss}");
    }
}

#[test]
fn downloaders_share_the_rate() {
    let mut arena = offering(1 << 20, 100);
    let players = [begin(&mut arena), begin(&mut arena)];
    arena.run_for(seconds(4));
    for player in players {
        let received = arena[player].partial_download().unwrap().data.len() >> 10;
        assert!((190..230).contains(&received), "{received} KiB");
    }
}

#[test]
fn only_needed_pk3s_are_sent_and_only_when_allowed() {
    let mut arena = offering(0, 100);
    for name in ["qvm/q3config_server.cfg", "qvm/../qvm/extra.pk3", "baseoa/pak2-players.pk3"] {
        assert_holds(&refusal_of(&mut arena, name), "is not referenced");
    }
    for mode in [0, 5] {
        arena.console(&format!("sv_allowDownload {mode}"));
        assert_holds(&refusal_of(&mut arena, PAK), "autodownloading is disabled");
    }
}

#[test]
fn an_excluded_pk3_is_neither_listed_nor_sent() {
    let mut arena = offering(0, 100);
    assert_holds(&arena.cvar("sv_referencedPakNames"), "qvm/extra");
    arena.type_line("fs_excludeReference \"qvm/other qvm/Extra\"; map oa_dm1");
    let names = arena.cvar("sv_referencedPakNames");
    assert!(names.contains("qvm/game") && !names.contains("qvm/extra"), "{names}");
    assert_holds(&refusal_of(&mut arena, PAK), "is not referenced");
}

#[test]
fn a_file_that_shrinks_costs_only_its_downloader() {
    let mut arena = offering(300_000, 100);
    let bystander = arena.join(arena.config("Bystander"));
    begin(&mut arena);
    OpenOptions::new().write(true).open(pak_path(&arena)).unwrap().set_len(1000).unwrap();
    arena.run_for(seconds(1));
    assert_problems(&arena.log.problems(), &["cannot read qvm/extra.pk3"]);
    assert_eq!((arena.server.human_count(), arena[bystander].phase()), (1, Phase::Active));
}

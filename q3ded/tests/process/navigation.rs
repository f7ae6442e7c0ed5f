//! `--compile-aas`, and the server's own compiling.

use std::fs;
use std::path::PathBuf;

use q3_testkit::{OpenArena, write_pk3};

use crate::harness::{Home, Running, assert_holds, join};

const WITH_BOTS: &str = "+set bot_enable 1 +set sv_pure 0 +set g_doWarmup 0";

/// A small map, which has navigation only under its own name.
fn small_map() -> Vec<u8> {
    OpenArena::open().read("maps/fan.bsp").unwrap()
}

/// A home with that map as `fresh`, and a version of it with another checksum as `other`.
fn home() -> Home {
    let (home, map) = (Home::new(), small_map());
    write_pk3(
        &home.file("fresh.pk3"),
        &[("maps/fresh.bsp", &map), ("maps/other.bsp", &[&map[..], b"1234"].concat())],
    );
    home
}

fn cache(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.path().join("aas-cache")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn compile(home: &Home, arguments: &[&str], code: i32) -> String {
    let mut command = home.command(&[], "");
    command.current_dir(home.path()).arg("--compile-aas").args(arguments);
    Running::start(&mut command).exits_with(code).into()
}

#[test]
fn a_name_a_bsp_and_a_pk3_give_the_same_file() {
    let home = home();
    let output = compile(&home, &["fresh"], 0);
    assert_holds(&output, "[6/6] clusters");
    assert_holds(&output, "spawn points");
    let (path, file) =
        (home.file("maps/fresh.aas"), fs::read(home.file("maps/fresh.aas")).unwrap());
    assert!(file.starts_with(b"EAAS\x05\0\0\0"));

    fs::write(&path, "mine").unwrap();
    assert_holds(&compile(&home, &["fresh"], 1), "exists; --force replaces it");
    assert_eq!(fs::read(&path).unwrap(), b"mine");
    fs::write(home.path().join("fresh.BSP"), small_map()).unwrap();
    compile(&home, &["fresh.BSP", "--force"], 0);
    assert!(fs::read(&path).unwrap() == file);

    compile(&home, &["baseoa/fresh.pk3", "--out", "made/"], 0);
    assert!(fs::read(home.path().join("made/fresh.aas")).unwrap() == file);
    assert!(home.path().join("made/other.aas").exists());
}

#[test]
fn what_cannot_be_compiled_is_named() {
    let home = home();
    fs::write(home.path().join("short.bsp"), &small_map()[..5000]).unwrap();
    assert_holds(&compile(&home, &["short.bsp"], 1), "cannot compile short.bsp: ");
    assert_holds(&compile(&home, &["frush"], 1), "Did you mean fresh?");
    assert_holds(&compile(&home, &["baseoa/zzz.pk3"], 1), "it holds no maps/NAME.bsp");
    assert_holds(&compile(&home, &["baseoa/fresh.pk3", "--out", "one.aas"], 1), "must be a folder");
    assert!(!home.file("maps").exists());
}

#[test]
fn addbot_is_the_only_step_and_the_result_is_kept() {
    let home = home();
    let start = || home.start(&format!("{WITH_BOTS} +map fresh +addbot Sarge 3"));
    let mut server = start();
    server.expect("Compiling navigation for bots on fresh");
    server.expect("ClientBegin: 0");
    server.expect("Item: 0");
    // The bot follows to a map that has no navigation either.
    server.type_line("map other");
    server.expect("Compiled navigation for other");
    server.expect("ClientBegin: 0");
    drop(server);
    assert_eq!(cache(&home).len(), 2);

    let mut server = start();
    server.expect("loaded compiled navigation");
    server.expect("ClientBegin: 0");
    server.type_line("quit");
    assert!(!server.exits_with(0).contains("Compiling"));

    cache(&home).iter().for_each(|path| fs::write(path, "damaged").unwrap());
    let mut server = start();
    server.expect("Compiled navigation for fresh");
    server.expect("ClientBegin: 0");
}

#[test]
fn a_stale_file_is_left_alone_even_if_the_cache_cannot_be_written() {
    let (home, stale) = (home(), OpenArena::open().read("maps/oa_dm1.aas").unwrap());
    write_pk3(&home.file("stale.pk3"), &[("maps/fresh.aas", &stale)]);
    fs::write(home.path().join("aas-cache"), "in the way").unwrap();
    let mut server = home.start(&format!("{WITH_BOTS} +set bot_minplayers 1 +map fresh"));
    server.expect("it was compiled for a map with checksum");
    server.expect("Compiled navigation for fresh");
    server.expect("loaded compiled navigation");
    server.type_line("map oa_dm1");
    server.expect("loaded maps/oa_dm1.aas");
    server.type_line("map fresh");
    server.expect("loaded compiled navigation");
}

#[test]
fn a_match_is_not_interrupted_and_a_change_of_map_forgets_the_bots() {
    let home = home();
    // The player joins on this name, and the navigation that comes with it does not match.
    write_pk3(&home.file("changed.pk3"), &[("maps/oa_dm1.bsp", &small_map())]);
    let mut server = home.start(&format!("{WITH_BOTS} +map oa_dm1"));
    let _player = join(server.address(), 1, 0);
    server.expect("ClientBegin: 0");
    server.type_line("addbot Sarge 3");
    server.expect("bots can play from the next match there");
    server.type_line("echo still the first");
    server.expect("still the first");
    server.type_line("map_restart 0");
    server.expect("ClientBegin: 1");
    server.type_line("kickbots; map other; addbot Grunt 3; map oa_dm2; wait 10; quit");
    let output = server.exits_with(0);
    assert_eq!(output.matches("InitGame:").count(), 4);
    assert!(!output.contains("n\\Grunt"), "{output}");
}

#[test]
fn a_failure_is_remembered_and_the_setting_turns_it_off() {
    let (home, mut map) = (home(), small_map());
    // With no contents in any shader, nothing is solid.
    let [start, length] =
        [16, 20].map(|at| u32::from_le_bytes(map[at..at + 4].try_into().unwrap()) as usize);
    map[start..start + length].fill(0);
    write_pk3(&home.file("void.pk3"), &[("maps/void.bsp", &map)]);
    for again in ["", ", as an earlier attempt found"] {
        let mut server = home.start(&format!("{WITH_BOTS} +map void +addbot Sarge"));
        server.expect(&format!(
            "bots cannot play on void: it has no floor that a player can get to{again}"
        ));
        server.type_line(
            "addbot Sarge; set bot_autoCompile 0; map fresh; addbot Sarge; wait 5; quit",
        );
        let output = server.exits_with(0);
        assert_holds(output, "Bots cannot play on void: it has no floor");
        assert_holds(output, "bots cannot play on this map: maps/fresh.aas: there is no such file");
        assert_eq!(output.matches("Compiling").count(), 1);
    }
}

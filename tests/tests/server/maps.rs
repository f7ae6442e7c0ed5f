//! Maps that load, and maps and games that cannot.

use q3_server::Event;
use q3_testkit::{OpenArena, qagame_qvm};
use q3_tests::{Setup, millis};

#[test]
fn every_openarena_map_loads_and_runs() {
    let maps = OpenArena::open().maps_with("bsp");
    assert!(maps.len() >= 85, "only {} maps are installed", maps.len());
    let mut arena = Setup::qvm().set("bot_enable", 0).start();
    for map in maps {
        arena.type_line(&format!("map {map}"));
        arena.run_for(millis(200));
        assert_eq!((arena.map(), arena.log.problems()), (map, Vec::new()));
    }
}

/// Starts a server that cannot load its map, and gives its one error.
fn only_error(setup: Setup, map: &str) -> String {
    let arena = setup.command(&format!("map {map}")).start();
    assert_eq!(arena.events, [Event::Exit { success: false }]);
    let [error] = &arena.log.problems()[..] else { panic!("not one problem") };
    error.clone()
}

#[test]
fn a_retail_map_without_retail_data_is_explained() {
    let error = only_error(Setup::qvm(), "q3dm17");
    assert!(
        ["maps/q3dm17.bsp", "retail", "pak0.pk3", "wrackdm17"]
            .iter()
            .all(|part| error.contains(part)),
        "{error}"
    );
}

#[test]
fn a_mistyped_map_gets_the_nearest_name() {
    assert!(only_error(Setup::qvm(), "am_thornsh").ends_with("Did you mean am_thornish?"));
}

#[test]
fn a_corrupt_map_or_game_is_named() {
    let map = OpenArena::open().read("maps/oa_dm1.bsp").unwrap();
    let error =
        only_error(Setup::qvm().pk3("cut.pk3", &[("maps/cut.bsp", &map[..map.len() / 2])]), "cut");
    assert!(error.contains("maps/cut.bsp") && error.contains("cut.pk3"), "{error}");

    let error = only_error(Setup::with_bytecode(&qagame_qvm()[..1000]), "oa_dm1");
    assert!(error.contains("vm/qagame.qvm") && error.contains("game.pk3"), "{error}");
}

#[test]
fn without_game_data_the_searched_folders_are_listed() {
    let empty = tempfile::tempdir().unwrap();
    let setup = Setup::native().set("fs_basepath", empty.path().display());
    let error = setup.try_start().err().unwrap().to_string();
    assert!(
        error.contains(empty.path().join("baseoa").to_str().unwrap())
            && error.contains("fs_basepath"),
        "{error}"
    );
}

//! A map that cannot be loaded never stops the one that runs, nor the rotation.

use std::fs;

use q3_server::Event;
use q3_tests::{Puppet, seconds, tiny_map};

use super::{assert_logged, rotating};

fn version_47() -> Vec<u8> {
    [b"IBSP\x2f", &tiny_map()[5..]].concat()
}

#[test]
fn the_old_map_runs_on_and_the_error_is_named() {
    let (mut arena, player) = rotating(Puppet::default().setup().file("maps/2.bsp", version_47()));
    assert!(arena.console("map 2").contains("version 47"));
    assert!(arena.console("map 9").contains("Can't find map maps/9.bsp"));
    fs::write(arena.setup.game_folder().join("vm/qagame.qvm"), [7; 99]).unwrap();
    assert!(arena.console("map 3").contains("this is not a QVM"));
    arena.run_for(seconds(1));

    arena.assert_all_playing();
    assert_eq!((&*arena.map(), &*arena.cvar("nextmap")), ("1", "vstr d2"));
    assert_eq!(arena[player].stats().gamestates, 1);
}

#[test]
fn a_rotation_moves_past_a_bad_or_missing_map() {
    let (mut arena, _) = rotating(Puppet::default().setup().file("maps/2.bsp", version_47()));
    arena.type_line("vstr nextmap");
    arena.run_for(seconds(1));
    assert_eq!(arena.map(), "3");

    fs::remove_file(arena.setup.game_folder().join("maps/1.bsp")).unwrap();
    arena.type_line("vstr nextmap");
    arena.run_for(seconds(1));
    arena.assert_all_playing();
    assert_eq!((arena.log.count("Server: 3"), &*arena.cvar("nextmap")), (2, "vstr d1"));
    assert_logged(&arena, "Can't find map maps/1.bsp");
}

#[test]
fn with_no_map_left_the_match_starts_again_where_it_is() {
    let (mut arena, player) = rotating(Puppet::default().setup());
    fs::remove_dir_all(arena.setup.game_folder().join("maps")).unwrap();
    arena.type_line("vstr nextmap");
    arena.run_for(seconds(1));
    arena.assert_all_playing();
    assert!(arena[player].view().commands().contains(&"map_restart\n".into()));
    assert!(arena.log.count("Can't find map") < 10);
}

#[test]
fn at_start_up_a_rotation_finds_its_first_good_map_or_the_process_ends() {
    let (arena, _) = rotating(Puppet::default().setup().file("maps/1.bsp", ""));
    assert_eq!(arena.map(), "2");
    drop(arena);

    let mut arena = Puppet::default().setup().command("map 9").start();
    arena.run_for(seconds(1));
    assert_eq!(arena.events, [Event::Exit { success: false }]);
}

//! While one map can run, the server runs.

use std::fs;

use q3_base::ByteSlice;
use q3_client::{Config, Ending};
use q3_server::{Event, MatchEventKind};
use q3_testkit::{qagame_qvm, write_pk3};
use q3_tests::{Arena, Puppet, QVM_MOD, Setup, seconds, tiny_map, values};

use super::{assert_logged, rotating};

#[track_caller]
fn assert_serves(arena: &mut Arena, map: &str) {
    arena.run_for(seconds(3));
    assert_eq!((arena.map().as_str(), &arena.events), (map, &vec![]), "{}", arena.log.text());
    arena.assert_all_playing();
}

/// A game that fails at the console command, whatever it is.
fn fragile() -> Puppet {
    Puppet::default().on("GAME_CONSOLE_COMMAND").call("G_ERROR", values!["it broke"])
}

fn file_of(setup: &Setup, name: &str) -> Vec<u8> {
    fs::read(setup.game_folder().join(name)).unwrap()
}

#[test]
fn a_map_that_fails_only_with_players_gives_way_to_the_last_that_worked() {
    let game = Puppet::default().on("GAME_CLIENT_BEGIN").when("mapname", 2);
    let mut arena =
        game.call("G_ERROR", values!["no spawn point"]).setup().command("map 1").start();
    arena.join(Config::new("Player", 1));
    arena.type_line("set nextmap \"map 3\"; g_gametype 4; sv_maxclients 4; map 2");
    assert_serves(&mut arena, "1");
    let settings = ["g_gametype", "sv_maxclients", "nextmap"].map(|name| arena.cvar(name));
    assert_eq!(settings, ["0", "8", "map 3"]);
    assert_logged(
        &arena,
        "2 is set aside for 10 min, because the game failed on it: no spawn point",
    );
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_stock_map_without_team_spawn_points_does_not_end_the_process() {
    let setup = Setup::native().set("g_gametype", 4).set("g_teamAutoJoin", 1).set("bot_enable", 0);
    let mut arena = setup.command("map oasago2").start();
    for name in ["Red", "Blue"] {
        arena.join(arena.config(name));
    }
    arena.type_line("map am_galmevish2");
    assert_serves(&mut arena, "oasago2");
    assert_logged(&arena, "Couldn't find a spawn point");
}

#[test]
fn votes_for_a_bad_map_never_add_up_and_it_is_tried_again_later() {
    let game = Puppet::default().when("mapname", 2).call("G_ERROR", values!["bad map"]);
    let game = game.on("GAME_CLIENT_COMMAND").call("G_SEND_CONSOLE_COMMAND", values![2, "map 2\n"]);
    let mut arena = game.setup().command("map 1").start();
    let voter = arena.join(Config::new("Voter", 1));
    for (pause, failures) in [(0, 1), (0, 1), (601, 2)] {
        arena.run_for(seconds(pause));
        arena[voter].command("callvote map 2").unwrap();
        assert_serves(&mut arena, "1");
        assert_eq!(arena.log.count("failed: bad map"), failures);
    }
    (0..20).for_each(|_| arena.type_line("map 2"));
    assert_serves(&mut arena, "1");
    assert_eq!(arena.log.count("failed: bad map"), 22);
}

#[test]
fn a_map_without_a_worldspawn_is_refused_before_the_running_one_ends() {
    let broken = tiny_map().replace("worldspawn", "info_null ");
    let (mut arena, player) = rotating(Puppet::default().setup().file("maps/4.bsp", broken));
    assert!(arena.console("map 4").contains("its first entity is not worldspawn"));
    assert_serves(&mut arena, "1");
    assert_eq!(arena[player].stats().gamestates, 1);
}

#[test]
fn a_failure_after_the_maps_file_has_gone_leads_to_the_next_map_or_to_the_one_in_memory() {
    for (nextmap, expected) in [("map 2", "2"), ("", "mine")] {
        let setup = fragile().setup().pk3("mine.pk3", &[("maps/mine.bsp", &tiny_map())]);
        let mut arena = setup.command("map mine").start();
        arena.console(&format!("set nextmap \"{nextmap}\""));
        fs::remove_file(arena.setup.game_folder().join("mine.pk3")).unwrap();
        arena.type_line("fail");
        assert_serves(&mut arena, expected);
    }
}

#[test]
fn a_failure_after_the_games_file_has_gone_bad_revives_the_game_in_memory() {
    let (mut arena, _) = rotating(fragile().setup());
    fs::write(arena.setup.game_folder().join("vm/qagame.qvm"), "junk").unwrap();
    for _ in 0..2 {
        arena.type_line("fail");
        assert_serves(&mut arena, "1");
    }
    assert_logged(&arena, "going on with the game that is in memory");
}

#[test]
fn a_new_build_that_cannot_start_gives_way_to_the_old_one() {
    let (mut arena, _) = rotating(Puppet::default().setup());
    let broken = Puppet::default().call("G_ERROR", values!["bad build"]).setup();
    fs::write(arena.setup.game_folder().join("vm/qagame.qvm"), file_of(&broken, "vm/qagame.qvm"))
        .unwrap();
    for map in ["2", "3", "1"] {
        arena.type_line("vstr nextmap");
        assert_serves(&mut arena, map);
    }
    assert_eq!(arena.log.count("failed: bad build"), 3);
}

#[test]
fn bytecode_whose_second_half_is_zeros_stops_nothing() {
    let mut arena = Setup::qvm().set("bot_enable", 0).command("map oa_dm1").start();
    let mut damaged = qagame_qvm();
    let half = damaged.len() / 2;
    damaged[half..].fill(0);
    fs::create_dir(arena.setup.game_folder().join("vm")).unwrap();
    fs::write(arena.setup.game_folder().join("vm/qagame.qvm"), damaged).unwrap();
    assert!(arena.console("map oa_dm2").starts_with("ERROR: "));
    assert_serves(&mut arena, "oa_dm1");
}

#[test]
fn a_mod_whose_pk3_is_damaged_or_gone_is_never_replaced_by_the_base_game() {
    let code =
        file_of(&Puppet::default().call("G_PRINT", values!["the mod\n"]).setup(), "vm/qagame.qvm");
    let modded = || {
        let setup = Puppet::default().setup().set("fs_game", QVM_MOD);
        let path = setup.home().join(QVM_MOD).join("game.pk3");
        write_pk3(&path, &[("vm/qagame.qvm", &code)]);
        (setup.command("map 1"), path)
    };
    let (setup, path) = modded();
    let (mut arena, whole) = (setup.start(), fs::read(&path).unwrap());
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    assert!(arena.console("map 2").contains("game.pk3 cannot be read"));
    fs::remove_file(&path).unwrap();
    assert!(arena.console("map 2").contains("game.pk3 has gone"));
    assert_serves(&mut arena, "1");
    fs::write(&path, &whole).unwrap();
    assert!(arena.console("map 2").contains("the mod\n"));
    drop(arena);

    let (setup, path) = modded();
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(setup.start().events, [Event::Exit { success: false }]);
}

#[test]
fn a_map_that_fails_leaves_the_old_one_its_bots() {
    // The first has no navigation, and fails only when a player needs a spawn point.
    let unknown_model = tiny_map().replace("model *1", "model *9");
    for map in [tiny_map(), unknown_model] {
        let mut arena =
            Setup::qvm().set("sv_pure", 0).file("maps/bad.bsp", map).command("map oa_dm1").start();
        arena.join(Config::new("Player", 1));
        arena.type_line("addbot sarge; addbot grism; map bad");
        assert_serves(&mut arena, "oa_dm1");
        assert_logged(&arena, "bad is set aside");
        let status = arena.console("status");
        assert!(status.contains("Sarge") && status.contains("Grism"), "{status}");
    }
}

#[test]
fn a_player_who_can_make_the_game_fail_cannot_end_the_process() {
    let game = Puppet::default().on("GAME_CLIENT_COMMAND").call("G_ERROR", values!["it broke"]);
    let setup = game.setup().set("sv_floodProtect", 0).set("sv_maxclients", 32);
    let (mut arena, _) = rotating(setup);
    for seed in 2..12 {
        let vandal = arena.join(Config::new("Vandal", seed));
        for _ in 0..3 {
            arena[vandal].command("crash").unwrap();
            arena.run_for(seconds(1));
        }
        assert!(matches!(arena[vandal].ending(), Some(Ending::Dropped(_))));
    }
    arena.players.truncate(1);
    let map = arena.map();
    assert_serves(&mut arena, &map);
    assert_eq!(arena.log.count("failed: it broke"), 30);
}

#[test]
fn a_match_that_ends_with_no_map_to_follow_starts_again() {
    let game = Puppet::default().on("GAME_CONSOLE_COMMAND");
    let (mut arena, _) =
        rotating(game.call("G_SEND_CONSOLE_COMMAND", values![2, "vstr nextmap\n"]).setup());
    arena.type_line("set nextmap \"vstr typo\"; end");
    assert_serves(&mut arena, "1");
    assert_logged(&arena, "the match has ended, but nextmap loaded no map");
    assert!(
        arena
            .match_events
            .contains(&MatchEventKind::LevelStarted { map: "1".into(), restart: true })
    );
    arena.type_line("set nextmap \"map 9; wait 20; set nextmap vstr d3\"; end");
    assert_serves(&mut arena, "3");
}

#[test]
fn adverts_that_wait_hold_up_neither_the_start_nor_the_rotation_nor_the_console() {
    let game = Puppet::default().on("GAME_CONSOLE_COMMAND");
    let setup = game.call("G_SEND_CONSOLE_COMMAND", values![2, "vstr nextmap\n"]).setup();
    let setup =
        setup.file("ads.cfg", "set a \"say Hi; wait 200; vstr a\"; vstr a").command("exec ads");
    let (mut arena, _) = rotating(setup);
    arena.type_line("end");
    assert_serves(&mut arena, "2");
    arena.run_for(seconds(30));
    assert_eq!(arena.log.count("console: Hi"), 3);
}

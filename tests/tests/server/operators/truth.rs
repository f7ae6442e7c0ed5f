//! A server that is not what was asked for says so, and `--check` finds that and nothing else.

use q3_server::Event;
use q3_tests::{seconds, tiny_map, values};

use super::*;

fn check(setup: Setup, config: &str) -> Vec<String> {
    setup.file("server.cfg", config).command("exec server.cfg").check()
}

#[test]
fn a_mod_that_is_not_installed_does_not_start() {
    for name in ["fs_game", "fs_basegame"] {
        let left_by_earlier_runs =
            puppet().file("../cpma/q3config_server.cfg", "").file("../cpma/games.log", "");
        let error = left_by_earlier_runs.set(name, "cpma").try_start().err().unwrap().to_string();
        assert_holds(&error, "the mod cpma is not installed: there is no pk3, game or config in ");
    }
    let only_configs = puppet().file("../ctf/server.cfg", "").set("fs_game", "ctf");
    assert_eq!(only_configs.command("map 1").start().map(), "1");
}

#[test]
fn several_base_games_are_searched_with_the_last_first() {
    let setup = ["a", "b", "c"].iter().fold(puppet(), |setup, name| {
        setup
            .file(&format!("../{name}/{name}.cfg"), format!("set {name} 1"))
            .file(&format!("../{name}/all.cfg"), format!("set all {name}"))
    });
    let mut arena = setup.set("fs_basegame", "a/b/c").start();
    arena.type_line("exec a; exec b; exec c; exec all");
    assert_eq!(["a", "b", "c", "all"].map(|name| arena.cvar(name)), ["1", "1", "1", "c"]);
}

#[test]
fn check_knows_the_games_settings_from_the_game() {
    let expected =
        ["g_pasword is not a setting of the server or the game. Did you mean g_password?"];
    assert_problems(
        &check(setup(), "set g_pasword x; set g_friendlyFire 1; map oa_dm1"),
        &expected,
    );

    let osp = || {
        Puppet::default()
            .call("G_CVAR_REGISTER", values![0, "ref_password", "", 0])
            .setup()
            .set("sv_pure", 0)
    };
    assert_problems(&check(osp(), "set ref_password x; map 1; ref_password y"), &[]);
    let arena = osp().file("a.cfg", "set ref_password x; map 1").command("exec a").start();
    assert_problems(&arena.log.problems(), &[]);
}

#[test]
fn check_and_a_start_agree_on_a_games_setting_that_comes_too_early() {
    let config = "g_gravity 400\nmap oa_dm1\ng_speed 400";
    let expected = ["server.cfg:1: \"g_gravity\" is unknown until a map runs"];
    assert_problems(&check(setup(), config), &expected);
    let arena = setup().file("server.cfg", config).command("exec server.cfg").start();
    assert_problems(&arena.log.problems(), &expected);
}

#[test]
fn check_finds_a_rotation_that_nothing_starts() {
    let rotation = "set d1 \"map 1; set nextmap vstr d2\"\nset d2 \"map 2; set nextmap vstr d1\"\n";
    for ending in ["", "map 3", "set nextmap vstr d1; map 3"] {
        let problems = check(puppet(), &format!("{rotation}{ending}"));
        assert_problems(
            &problems,
            &["server.cfg:1: nothing starts this rotation. End the config with vstr d1"],
        );
    }
    for ending in ["vstr d2", "map 3; set nextmap vstr d1", "set go \"vstr d1\"; vstr go"] {
        assert_problems(&check(puppet(), &format!("{rotation}{ending}")), &[]);
    }
}

#[test]
fn check_and_a_start_agree_on_a_map_that_is_damaged_or_loose() {
    let pure = || {
        puppet()
            .set("sv_pure", 1)
            .file("maps/2.bsp", "IBSP")
            .pk3("a.pk3", &[("maps/3.bsp", &tiny_map())])
    };
    let expected = ["maps/1.bsp is not in a pk3", "cannot load maps/2.bsp"];
    assert_problems(&check(pure(), "map 1; map 2; map 3"), &expected);
    let mut arena = pure().start();
    arena.type_line("map 1; map 2; map 3");
    let mut problems = arena.log.problems();
    problems.retain(|problem| problem.contains(".bsp"));
    assert_problems(&problems, &expected);
}

#[test]
fn a_game_from_before_the_point_release_is_refused() {
    let asking_for_input = |client: i32, command: i32| {
        let code = format!(
            "const 0; arg 8; const entities; const {client}; add; load4; const {command}; add; arg 12; syscall 36; pop"
        );
        Puppet::default().on("GAME_CLIENT_THINK").code(&code).setup().command("map 1")
    };
    assert_problems(&asking_for_input(516, 472).check(), &[]);
    assert_problems(
        &asking_for_input(308, 448).check(),
        &["is from before the 1.32 point release"],
    );
    assert_eq!(asking_for_input(308, 448).start().events, [Event::Exit { success: false }]);
}

#[test]
fn only_a_retail_map_is_called_one() {
    let mut arena = puppet().start();
    for (name, is_retail) in [
        ("q3dm17", true),
        ("Pro-Q3DM6", true),
        ("q3dmp15", false),
        ("q3dm20", false),
        ("q3ctfx", false),
    ] {
        assert_eq!(arena.console(&format!("map {name}")).contains("retail"), is_retail, "{name}");
    }
}

#[test]
fn the_games_commands_are_not_denied_and_a_bot_that_cannot_come_is_explained() {
    let map = q3_testkit::OpenArena::open().read("maps/oa_dm1.bsp").unwrap();
    let mut arena =
        Setup::qvm().pk3("a.pk3", &[("maps/plain.bsp", &map)]).set("bot_autoCompile", 0).start();
    assert_holds(&arena.console("help addbot"), "Adds a bot.");
    assert_holds(&arena.console("help callvote_ref"), "It may be one of the mod's.");
    assert_holds(&arena.console("map plain"), "AAS initialized without navigation");
    assert_holds(&arena.console("addbot sarge"), "lacks navigation: maps/plain.aas");
    assert_holds(&arena.console("map oa_dm1"), "\nAAS initialized.\n");
}

#[test]
fn words_that_a_command_does_not_know_are_refused() {
    let mut arena = puppet().command("map 1").start();
    arena.run_for(seconds(1));
    arena.match_events.clear();
    for line in [
        "drain soon",
        "killserver later",
        "kickall but me",
        "flushbans 10.0.0.1",
        "map_restart soon",
        "map 2 ctf",
        "game_restart a b",
    ] {
        assert_holds(&arena.console(line), "Usage: ");
    }
    arena.run_for(seconds(10));
    assert_eq!((&arena.events, &arena.match_events), (&vec![], &vec![]));
}

#[test]
fn writeconfig_says_when_it_has_saved_nothing() {
    let mut arena = puppet().file("copy.cfg/in the way", "").start();
    let answer = arena.console("writeconfig copy");
    assert!(answer.contains("nothing was saved") && !answer.contains("Writing"), "{answer}");
}

#[test]
fn a_server_without_public_slots_is_not_said_to_be_listed() {
    let setup =
        puppet().set("dedicated", 2).set("sv_master1", "203.0.113.1").set("sv_privateClients", 8);
    let mut arena = setup.command("map 1").start();
    arena.run_for(seconds(1));
    arena.query(address("203.0.113.1:27950"), "getinfo x");
    assert_problems(&arena.log.problems(), &["will not list one with no public slots"]);
    assert!(!arena.log.contains("so it can list it"));
}

#[test]
fn the_version_passes_the_test_that_mods_make_of_it() {
    let version = puppet().start().cvar("version");
    assert!(q3_base::number::atof(version.strip_prefix("Q3 ").unwrap().as_bytes()) >= 1.32);
}

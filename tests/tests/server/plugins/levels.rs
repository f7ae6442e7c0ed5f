//! Plugins through starts, restarts and the operator's commands.

use q3_qmm_fixtures::{file_name, library, probe};
use q3_tests::{Setup, millis, seconds};

use super::{assert_has, probe_lines, probed, real_games, restart, with_plugins};

const LIFE: &str =
    "attach: text 'attach; game 0: int arg2; game_post 1: int arg0; detach: text 'detach";

#[test]
fn without_a_config_nothing_is_created_logged_or_advertised() {
    let mut arena = Setup::qvm().command("map oa_dm1").start();
    restart(&mut arena);
    assert!(!arena.log.text().to_lowercase().contains("qmm"));
    assert!(!arena.console("serverinfo").contains("qmm"));
    assert!(!arena.setup.game_folder().join("qmm2.log").exists());
    assert_has(arena.console("qmm list"), "Plugins are off");
}

#[test]
fn restarts_and_map_changes_do_the_whole_shutdown_and_start() {
    for setup in real_games() {
        let mut arena = probed(setup.file("qmmexec.cfg", "echo P: exec"), LIFE);
        assert_eq!(probe_lines(&arena), ["attach", "0", "exec"]);
        arena.join(arena.config("Ann"));
        for (command, is_restart) in [("map_restart 0", "1"), ("map oa_dm2", "0")] {
            arena.type_line(command);
            arena.run_for(seconds(2));
            assert_eq!(probe_lines(&arena), [is_restart, "detach", "attach", is_restart, "exec"]);
            arena.assert_all_playing();
        }
        arena.type_line("quit");
        assert_eq!(probe_lines(&arena), ["0", "detach"]);
    }
}

#[test]
fn the_version_is_advertised_while_there_is_a_config() {
    let mut arena = probed(Setup::qvm(), "");
    arena.console("set qmm_version v9");
    let status = arena.query(([198, 18, 9, 9], 27960).into(), "getstatus").concat();
    assert_has(status, r"\qmm_version\v2.6.0");
    std::fs::remove_file(arena.setup.game_folder().join("qmm2.json")).unwrap();
    restart(&mut arena);
    assert!(!arena.console("serverinfo").contains("qmm"));
}

#[test]
fn a_plugin_cannot_make_the_server_call_a_game_that_is_not_running() {
    let rules = "detach: engine 16 0 'bye; game 5: text 'leaving";
    let mut arena = probed(Setup::qvm(), rules);
    let player = arena.join(arena.config("Ann"));
    restart(&mut arena);
    arena.run_for(seconds(1));
    assert!(arena[player].ending().is_some() && !arena.log.contains("ClientDisconnect"));
    assert_eq!(probe_lines(&arena), [""; 0]);
}

#[test]
fn neither_plugins_nor_the_game_see_the_qmm_command() {
    let mut arena = probed(Setup::qvm(), "game 9: helper 20 0, text last");
    for line in ["qmm list", "/qmm list", "SV Qmm list"] {
        arena.type_line(line);
    }
    arena.type_line("sv other");
    assert_eq!(arena.log.count("(QMM)  1 - P [1.2]"), 3);
    assert_eq!(probe_lines(&arena), ["sv"]);
}

#[test]
fn plugins_come_and_go_between_frames_with_players_connected() {
    for setup in real_games() {
        let rules = format!("{LIFE}; sys 15: keep arg3; game_post 8: poke kept+396 77");
        let setup = setup.file(&file_name("late"), probe("4.3", "P", &rules));
        let mut arena = with_plugins(setup, &[], "").command("map oa_dm1").start();
        let player = arena.join(arena.config("Ann"));
        arena.console(&format!("qmm load {}", file_name("late")));
        arena.run_for(millis(300));
        assert_eq!(arena[player].snapshot().unwrap().player.ammo[5], 77);

        arena.console("qmm pause 1");
        arena.run_for(millis(100));
        let details = arena.console("qmm plugin 1");
        arena.run_for(millis(300));
        let calls = details.lines().find(|line| line.contains("Calls")).unwrap();
        assert_has(arena.console("qmm plugin 1"), &format!("Paused\n{calls}\n"));

        arena.console("qmm unload 1");
        arena.run_for(millis(300));
        assert_eq!(probe_lines(&arena), ["attach", "0", "0", "detach"]);
        arena.assert_all_playing();
    }
}

#[test]
fn the_server_carries_on_without_a_bad_plugin_or_a_bad_config() {
    let plugins = [library("5.0"), probe("3.1", "P", LIFE)];
    let mut arena = with_plugins(Setup::qvm(), &plugins, "").command("map oa_dm1").start();
    assert!(arena.log.contains("is not loaded: it is built for plugin interface 5:0"));
    assert_eq!(probe_lines(&arena), ["attach", "0"]);

    arena.join(arena.config("Ann"));
    for (config, command, complaint) in [
        ("{\n\n\"plugins\" [] }", "map oa_dm2", "on line 3"),
        (r#"{"game": "WET"}"#, "map oa_dm1", "\"WET\" belongs to another engine"),
        (r#"{"game": "WET"}"#, "map_restart 0", "restarting without plugins"),
    ] {
        std::fs::write(arena.setup.game_folder().join("qmm2.json"), config).unwrap();
        assert_has(arena.console(command), complaint);
        arena.run_for(seconds(2));
        assert_eq!(arena.map(), "oa_dm2");
        arena.assert_all_playing();
    }
}

#[test]
fn a_check_names_each_plugin_that_would_not_load() {
    let plugins = [library("5.0"), probe("4.3", "P", LIFE), b"not a library".into(), Vec::new()];
    let setup = with_plugins(Setup::qvm(), &plugins, r#""loglevel": 3"#);
    std::fs::remove_file(setup.game_folder().join(file_name("p4"))).unwrap();
    let problems = setup.check();
    let expected = [
        "\"loglevel\" is 3, but must be",
        "will not load: it is built for plugin interface 5:0",
        "will not load: the system cannot load it",
        "was not found; looked for",
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    problems.iter().zip(expected).for_each(|(problem, part)| assert_has(problem, part));
    assert!(!setup.game_folder().join("qmm2.log").exists());

    for (config, complaint) in
        [("{\n\n\"plugins\" [] }", "on line 3"), (r#"{"mod": "x.qvm"}"#, "no game in x.qvm")]
    {
        assert_has(Setup::qvm().file("qmm2.json", config).check().concat(), complaint);
    }
}

#[test]
fn a_check_names_a_config_that_would_be_misread_or_missed() {
    for (name, config, complaint) in [
        ("qmm2.json", r#"{"plugin": ["a.so"]}"#, r#"write it as "plugins""#),
        ("qmm2.json", r#"{"plugins": ["a.so"], "plugins": []}"#, "is given twice"),
        ("qmm2.json.txt", "{}", "rename it to qmm2.json"),
    ] {
        assert_has(Setup::qvm().file(name, config).check().concat(), complaint);
    }
}

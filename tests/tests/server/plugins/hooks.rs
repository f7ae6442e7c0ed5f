//! Hooks between the real server and real games.

use q3_client::{Ending, Phase};
use q3_qmm_fixtures::{INTERFACES, probe};
use q3_tests::{Setup, seconds};

use super::{assert_has, heard, probe_lines, probed, real_games, with_plugins};

#[test]
fn a_plugin_refuses_a_client_with_its_own_text() {
    for setup in real_games() {
        let mut arena = probed(setup, "game 2: write buffer 'Members~only, return 2 buffer");
        let player = arena.add(arena.config("Ann"));
        arena.run_until("it is told", |arena| !arena[player].prints().is_empty());
        assert_has(arena[player].prints()[0].to_string(), "Members only");
        assert_ne!(arena[player].phase(), Phase::Active);
    }
}

#[test]
fn a_plugin_writes_to_a_player_through_the_pointer_that_the_game_gave() {
    // The ammunition of weapon 5 is at byte 396 of a player's state.
    let rules =
        "sys 15: keep arg3; game_post 3: poke kept+396 77; game 6: engine 17 arg0 'print~seen";
    for setup in real_games() {
        let mut arena = probed(setup, rules);
        let player = arena.join(arena.config("Ann"));
        arena[player].command("score").unwrap();
        arena.run_for(seconds(1));
        assert_eq!(arena[player].snapshot().unwrap().player.ammo[5], 77);
        assert!(heard(&arena, player, "print seen"));
    }
}

#[test]
fn dropping_a_client_from_a_hook_makes_a_hooked_game_call() {
    let rules =
        "game 6: engine -100, engine 16 arg0 last, text 'dropped, return 2; game 5: text 'leaving";
    for setup in real_games() {
        let mut arena = probed(setup, rules);
        let player = arena.join(arena.config("Ann"));
        arena[player].command("say good bye").unwrap();
        arena.run_for(seconds(1));
        assert_eq!(probe_lines(&arena), ["leaving", "dropped"]);
        assert_eq!(arena[player].ending(), Some(&Ending::Dropped("good bye".into())));
    }
}

#[test]
fn a_match_of_bots_goes_the_same_under_plugins_of_every_interface() {
    let play = |setup: Setup| {
        let mut arena = setup.set("fraglimit", 0).command("map oa_dm1").start();
        for name in ["sarge", "major", "grism"] {
            arena.console(&format!("addbot {name} 5"));
        }
        arena.run_for(seconds(20));
        arena.log.text()
    };
    let events = |log: &str| -> Vec<String> {
        let is_event = |line: &&str| line.starts_with("Kill: ") || line.starts_with("Item: ");
        log.lines().filter(is_event).map(Into::into).collect()
    };
    let mut plugins = INTERFACES.map(|interface| probe(interface, "P", ""));
    plugins[0] = probe(INTERFACES[0], "P", "sys 206: helper 3 number, text last, text arg0");
    let (plain, hooked) = (play(Setup::qvm()), play(with_plugins(Setup::qvm(), &plugins, "")));
    assert_has(&hooked, &format!("Successfully loaded {} plugin(s)", INTERFACES.len()));
    assert_has(&hooked, "P: BOTLIB_LOAD_MAP\nP: oa_dm1");
    assert!(events(&plain).len() > 5);
    assert_eq!(events(&plain), events(&hooked));
}

#[test]
fn g_error_from_a_plugin_reloads_the_map_with_its_players() {
    let rules =
        "game 6: engine 1 'gave~up, text 'resumed; attach: text 'attach; detach: text 'detach";
    for setup in real_games() {
        let mut arena = probed(setup, rules);
        let player = arena.join(arena.config("Ann"));
        arena[player].command("say x").unwrap();
        arena.run_for(seconds(3));
        assert!(arena.log.contains("failed: gave up"));
        assert_eq!(probe_lines(&arena), ["attach", "detach", "attach"]);
        arena.assert_all_playing();
    }
}

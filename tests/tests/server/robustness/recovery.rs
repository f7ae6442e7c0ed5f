//! A game that fails is reported and reloaded, and its players stay.

use std::time::Duration;

use q3_client::{Config, Ending};
use q3_server::Event;
use q3_tests::{Arena, Puppet, Value, seconds, values};

use super::{assert_logged, rotating, stranger};

/// A game that fails in `call` whenever the cvar `armed` has been set.
fn failing_once_in(call: &str) -> Puppet {
    (Puppet::default().on(call).when("armed", 1))
        .call("G_CVAR_SET", values!["armed", "0"])
        .call("G_ERROR", values!["it broke\n"])
}

#[track_caller]
fn assert_recovers(arena: &mut Arena, map: &str) {
    arena.run_for(seconds(1));
    arena.assert_all_playing();
    assert_eq!((arena.map().as_str(), &arena.events), (map, &vec![]));
}

#[test]
fn each_kind_of_failure_is_logged_with_a_stack_trace_and_the_map_reloads() {
    let game = || Puppet::default().on("GAME_CONSOLE_COMMAND");
    let failures = [
        (game().call("G_ERROR", values!["bad \x1b[2J"]), "bad \\x1b[2J"),
        (game().call("G_ERROR", &[Value::Bytes(vec![1; 20_000])]), "failed: \\x01\\x01"),
        (game().call("G_PRINT", values![0]), "argument 1 of G_PRINT is null"),
        (game().call("G_GET_USERINFO", values![70, "x", 1]), "it named client 70"),
        (game().code("syscall 999; pop"), "syscall 999, which Quake III does not have"),
        (game().code("const result; const 1; const scratch; load4; divi; store4"), "by zero"),
        (game().code("const on_game_console_command; call; pop"), "overflowed its stack"),
        (game().call("G_SEND_CONSOLE_COMMAND", values![0, "fail"]), "each other too deeply"),
    ];
    for (game, cause) in failures {
        for engine in [1, 2] {
            let (mut arena, player) = rotating(game.setup().set("vm_game", engine));
            arena.type_line("fail");
            assert_recovers(&mut arena, "1");
            for text in ["ERROR: vm/qagame.qvm in ", cause, "    in on_game_console_command"] {
                assert_logged(&arena, text);
            }
            assert!(arena.cvar("com_errorMessage").contains(cause.trim_start_matches("failed: ")));
            assert_eq!((arena[player].stats().gamestates, &*arena.cvar("nextmap")), (2, "vstr d2"));
        }
    }
}

#[test]
fn a_failure_in_any_game_call_costs_no_other_player() {
    for call in q3_abi::GameCall::NAMES {
        let (mut arena, _) = rotating(failing_once_in(call).setup().set("sv_floodProtect", 0));
        arena.console("set armed 1");
        let visitor = arena.join(Config::new("Visitor", 2));
        arena[visitor].command("say hello").unwrap();
        arena[visitor].set_userinfo("name", "Guest").unwrap();
        for line in ["anything", "map_restart 0", "kick Guest"] {
            arena.run_for(seconds(1));
            arena.type_line(line);
        }
        arena.run_for(seconds(1));

        assert_eq!(arena.log.count("failed: it broke"), 1, "{call}");
        assert_eq!(arena[visitor].ending(), Some(&Ending::Dropped("was kicked".into())), "{call}");
        arena.players.pop();
        assert_recovers(&mut arena, "1");
    }
}

#[test]
fn a_failure_under_rcon_is_part_of_its_answer() {
    let setup = failing_once_in("GAME_CONSOLE_COMMAND").setup().set("rconPassword", "x");
    let (mut arena, _) = rotating(setup.set("armed", 1));
    let answer = arena.query(stranger(1), "rcon x fail").concat();
    assert!(answer.contains("it broke") && answer.contains("in vmMain"), "{answer}");
    assert_recovers(&mut arena, "1");
}

#[test]
fn a_loop_without_syscalls_is_stopped() {
    assert!(q3_vm::limits::TIME_LIMIT < Duration::from_secs(3));
    let game = Puppet::default().on("GAME_CONSOLE_COMMAND").code("again: const again; jump");
    let (mut arena, _) = rotating(game.setup());
    arena.type_line("spin");
    assert_recovers(&mut arena, "1");
    assert_logged(&arena, "stopped as a runaway");
}

/// id's game does this if the only spawn point has `nobots`. ioquake3's, which tests have, does not.
#[test]
fn an_endless_search_for_a_bots_spawn_point_is_stopped_and_the_bot_goes() {
    let scratch = || Value::At("scratch", 0);
    let game = (Puppet::default().on("GAME_CONSOLE_COMMAND"))
        .call("G_BOT_ALLOCATE_CLIENT", &[])
        .call("G_SET_USERINFO", values![Value::Result, "\\name\\Sarge"])
        .code("again:")
        .call("G_ENTITIES_IN_BOX", values![scratch(), scratch(), scratch(), 16])
        .code("const again; jump");
    let (mut arena, _) = rotating(game.setup());
    arena.type_line("addbot Sarge");
    assert_recovers(&mut arena, "1");
    assert_logged(&arena, "stopped as a runaway");
    assert!(!arena.console("status").contains("Sarge"));
}

#[test]
fn a_map_that_keeps_failing_gives_way_to_the_next() {
    let game = Puppet::default().on("GAME_CLIENT_THINK").when("mapname", 2);
    let (mut arena, _) = rotating(game.call("G_ERROR", values!["bad map"]).setup());
    for round in 1..=3 {
        arena.type_line("vstr d2");
        arena.run_for(seconds(2));
        assert_recovers(&mut arena, "3");
        assert_eq!(arena.log.count("failed: bad map"), 3 * round);
        arena.run_for(seconds(125));
    }
}

#[test]
fn a_map_on_which_the_game_cannot_start_is_passed_over() {
    let game = Puppet::default().when("mapname", 2).call("G_ERROR", values!["bad map"]);
    let (mut arena, _) = rotating(game.setup());
    arena.type_line("vstr nextmap");
    assert_recovers(&mut arena, "3");
    arena.type_line("map 2");
    assert_recovers(&mut arena, "3");
    assert_eq!(arena.log.count("failed: bad map"), 2);
}

#[test]
fn a_game_that_fails_everywhere_ends_the_process_and_the_players_are_told() {
    for call in ["GAME_INIT", "GAME_RUN_FRAME", "GAME_CLIENT_THINK"] {
        let game = Puppet::default().on(call).when("armed", 1).call("G_ERROR", values!["broken"]);
        let (mut arena, player) = rotating(game.setup());
        arena.type_line("set armed 1; vstr nextmap");
        arena.run_for(seconds(10));
        assert_eq!(arena.events, [Event::Exit { success: false }], "{call}");
        assert!(matches!(arena[player].ending(), Some(Ending::Dropped(_))), "{call}");
    }
}

#[test]
fn a_game_that_loads_maps_without_end_leaves_the_operator_a_way_in() {
    let game = Puppet::default().when("armed", 1);
    let game = game.call("G_SEND_CONSOLE_COMMAND", values![2, "map 1\n"]);
    let (mut arena, _) = rotating(game.setup().set("rconPassword", "x"));
    arena.type_line("set armed 1; map 1");
    arena.query(stranger(1), "rcon x set armed 0");
    assert_recovers(&mut arena, "1");
    assert!((8..50).contains(&arena.log.count("Server: 1")));
}

#[test]
fn a_game_that_answers_each_command_with_another_gets_only_a_part_of_each_frame() {
    let game = (Puppet::default().on("GAME_CONSOLE_COMMAND"))
        .call("G_PRINT", values!["once more\n"])
        .call("G_SEND_CONSOLE_COMMAND", values![2, "again\n"]);
    let (mut arena, _) = rotating(game.setup());
    arena.type_line("again");
    arena.run_for(seconds(1));
    assert!((19 * 256..=22 * 256).contains(&arena.log.count("once more")));
    arena.type_line("set heard 1");
    arena.run_for(seconds(1));
    assert_eq!(arena.cvar("heard"), "1");
    arena.assert_all_playing();
}

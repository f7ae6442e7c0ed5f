//! Changing the mod, and what a mod may ask of the console.

use q3_client::Ending;
use q3_server::Event;
use q3_tests::{seconds, values};

use super::*;

#[test]
fn game_restart_starts_over_with_another_mod() {
    let setup =
        setup().set("sv_maxclients", 5).file("../other/autoexec.cfg", "set a 1; wait 3; set b 2");
    let mut arena = serve(setup.with_game_in("other"));
    let player = arena.join(arena.config("Sarge"));
    arena.type_line("g_gravity 100; set mine 1; rconPassword secret; banaddr 10.0.0.1");
    arena.type_line("game_restart other; map oa_dm2");
    arena.run_for(seconds(1));

    assert_eq!(arena[player].ending(), Some(&Ending::Dropped("Game directory changed".into())));
    assert_eq!(arena.events, [Event::RestartNetwork]);
    let names =
        ["fs_game", "mapname", "a", "b", "g_gravity", "mine", "sv_maxclients", "rconPassword"];
    assert_eq!(
        names.map(|it| arena.cvar(it)),
        ["other", "oa_dm2", "1", "2", "800", "", "5", "secret"]
    );
    assert_eq!(arena.console("listbans"), "");
    let player = arena.join(arena.config("Sarge"));
    assert_eq!(arena[player].view().configstrings().systeminfo().get("fs_game"), "other");
    assert_problems(&arena.log.problems(), &[]);
}

#[test]
fn a_mods_name_is_checked() {
    let mut arena = serve(setup().with_game_in("baseoa"));
    assert_holds(&arena.console("game_restart ../up"), "cannot be a game folder");
    assert_eq!([arena.cvar("fs_game"), arena.cvar("sv_running")], ["qvm", "1"]);
    assert_holds(&arena.console("game_restart qvn"), "Did you mean qvm?");
    arena.console("game_restart baseoa");
    assert_eq!(arena.cvar("fs_game"), "");
}

#[test]
fn an_autoexec_that_restarts_the_game_does_not_loop() {
    let arena = setup().file("autoexec.cfg", "game_restart qvm\nset done 1\n").start();
    assert_eq!(arena.cvar("done"), "1");
    assert_problems(&arena.log.problems(), &["autoexec.cfg:1: game_restart has just run"]);
}

/// Clients must load the models of the items that the new rule brings.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn openarenas_game_can_turn_a_restart_into_a_reload() {
    let mut arena = serve(Setup::native().set("bot_enable", 0));
    for (change, loads) in [("g_gravity 400", 1), ("g_instantgib 1", 2), ("g_gravity 800", 2)] {
        arena.console(change);
        arena.run_for(seconds(1));
        arena.type_line("map_restart 0");
        assert_eq!(arena.log.count("Server Initialization"), loads, "{change}");
    }
}

enum Argument {
    Int(i32),
    Text(&'static str),
    /// One buffer of 64 bytes, which all calls share.
    Buffer,
}
use Argument::{Buffer, Int, Text};

const PRINT: i32 = 0;
const CVAR_SET: i32 = 5;
const CVAR_TEXT: i32 = 7;
const CONSOLE_TEXT: i32 = 14;
const DESCRIBE: i32 = 582;
const GET_VALUE: i32 = 700;

/// Starts a game that makes these syscalls, with a line break printed after each, whenever it is
/// called.
fn calling(calls: &[(i32, &[Argument])]) -> Arena {
    let (enter, leave, call, pop, constant, argument) = (3, 4, 5, 7, 8, 33);
    let with = |opcode: u8, operand: i32| [&[opcode], &operand.to_le_bytes()[..]].concat();
    let (mut code, mut data) = (vec![with(enter, 32)], vec![0; 68]);
    for (number, arguments) in calls.iter().flat_map(|it| [*it, (PRINT, &[Text("\n")])]) {
        for (value, offset) in arguments.iter().zip((8..).step_by(4)) {
            let value = match value {
                Int(value) => *value,
                Buffer => 4,
                Text(text) => {
                    data.extend(text.bytes().chain([0]));
                    (data.len() - text.len() - 1) as i32
                }
            };
            code.extend([with(constant, value), vec![argument, offset]]);
        }
        code.extend([with(constant, -1 - number), vec![call], vec![pop]]);
    }
    code.extend([with(constant, 0), with(leave, 32)]);
    let (count, code) = (code.len(), code.concat());
    let header = [0x1272_1444, count, 32, code.len(), 32 + code.len(), 0, data.len(), 1 << 16];
    let header: Vec<u8> = header.iter().flat_map(|&field| (field as u32).to_le_bytes()).collect();
    let setup = Setup::with_bytecode(&[header, code, data].concat());
    serve(setup.set("bot_enable", 0).set("rconPassword2", "hunter2").set("note", 1))
}

#[test]
fn a_mod_finds_and_uses_quake3es_extensions() {
    let mut arena = calling(&[
        (CVAR_TEXT, &[Text("//trap_GetValue"), Buffer, Int(64)]),
        (PRINT, &[Buffer]),
        (GET_VALUE, &[Buffer, Int(64), Text("SVF_SELF_PORTAL2_Q3E")]),
        (PRINT, &[Buffer]),
        (GET_VALUE, &[Buffer, Int(64), Text("trap_Cvar_SetDescription_Q3E")]),
        (PRINT, &[Buffer]),
        (DESCRIBE, &[Text("note"), Text("What the mod says of it")]),
    ]);
    assert_holds(&arena.log.text().replace("\n\n", "\n"), "\n700\n131072\n582\n");
    assert_holds(&arena.console("help note"), "What the mod says of it");
}

#[test]
fn a_mod_cannot_reach_what_is_the_operators() {
    let arena = calling(&[
        (CVAR_TEXT, &[Text("rconPassword2"), Buffer, Int(64)]),
        (PRINT, &[Buffer]),
        (CVAR_SET, &[Text("sv_banFile"), Text("server.cfg")]),
        (CONSOLE_TEXT, &[Int(0), Text("set sv_filter server.cfg")]),
        (CONSOLE_TEXT, &[Int(0), Text("writeconfig copy")]),
        (CONSOLE_TEXT, &[Int(0), Text("game_restart other")]),
    ]);
    let values = ["sv_banFile", "sv_filter", "fs_game"].map(|name| arena.cvar(name));
    assert_eq!(values, ["serverbans.dat", "filter.txt", "qvm"]);
    assert!(!arena.log.contains("hunter2") && !arena.setup.game_folder().join("copy.cfg").exists());
    assert!(arena.log.contains("a mod cannot run writeconfig"));
}

/// ExcessivePlus shows its message of the day this way, and DeFRaG the result of a vote.
#[test]
fn what_a_mod_says_around_a_change_of_map_reaches_the_players() {
    let say = |game: Puppet, text: &str| game.call("G_SEND_SERVER_COMMAND", values![-1, text]);
    let game = say(Puppet::default().on("GAME_CONSOLE_COMMAND"), "print passed")
        .call("G_SET_CONFIGSTRING", values![20, "old"])
        .call("G_SEND_CONSOLE_COMMAND", values![2, "map 2\n"]);
    let game = say(game.on("GAME_CLIENT_CONNECT").when("mapname", 2), "print welcome");
    let mut arena = game.setup().command("map 1").start();
    let player = arena.join(Config::new("Sarge", 1));
    arena.type_line("vote");
    arena.run_for(seconds(2));
    arena.assert_all_playing();
    assert!(heard(&arena, player, "passed") && heard(&arena, player, "welcome"));
    assert!(!heard(&arena, player, "cs 20"));
}

#[test]
fn a_mods_command_that_resembles_the_servers_is_no_typo() {
    let game = Puppet::default().call("G_PRINT", values!["status2"]);
    let mut arena = game.setup().command("map 1").start();
    assert!(!arena.console("status2").contains("Did you mean"));
    assert_holds(&arena.console("status3"), "Did you mean status?");
}

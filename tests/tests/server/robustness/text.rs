//! What a player types stays text: in the log, in info strings, in commands and in file names.

use q3_base::Info;
use q3_client::Config;
use q3_tests::{Puppet, Setup, Value, millis, seconds, values};

use super::{assert_logged, rotating, stranger};

#[test]
fn a_name_or_chat_can_neither_steer_a_terminal_nor_forge_a_line() {
    let setup = Setup::qvm().set("sv_floodProtect", 0).set("bot_enable", 0).set("g_logSync", 1);
    let mut arena = setup.command("map oa_dm1").start();
    let player = arena.join(arena.config("a\x1b[2J\x07b"));
    arena[player].command("userinfo \"\\name\\\x1b]0;c\nKill: 1\r;quit\"").unwrap();
    arena[player].command("say \"\x1b[31m\nKill: 2\rKill: 3\"").unwrap();
    arena.run_for(seconds(1));
    assert_eq!(arena.query(stranger(1), "getstatus").concat().lines().count(), 3);
    arena.type_line("status; dumpuser 0; kick 0");

    assert_logged(&arena, "\\x1b[31m Kill: 2 Kill: 3");
    assert!(!arena.log.text().contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    let games_log = std::fs::read_to_string(arena.setup.game_folder().join("games.log")).unwrap();
    for log in [games_log, arena.log.text()] {
        assert!(log.contains("Kill: 2"));
        assert!(!log.split(['\n', '\r']).any(|line| line.starts_with("Kill:")));
    }
}

#[test]
fn a_game_that_pastes_a_players_words_into_the_console_runs_only_one_command() {
    let word = || Value::At("scratch", 0);
    let paste = |game: Puppet, index: i32| {
        (game.call("G_ARGV", values![index, word(), 1024]))
            .call("G_SEND_CONSOLE_COMMAND", values![2, word()])
    };
    let game = Puppet::default().on("GAME_CLIENT_COMMAND");
    let game = (0..2).fold(game.call("G_SEND_CONSOLE_COMMAND", values![2, "echo "]), paste);
    let game = game.call("G_SEND_CONSOLE_COMMAND", values![2, "\n"]);
    let (mut arena, player) = rotating(game.setup().set("sv_floodProtect", 0));
    for separator in [";", "\n", "\r"] {
        arena[player].command(format!("callvote \"x{separator}quit\"")).unwrap();
        arena[player].command(format!("\"x{separator}quit\"")).unwrap();
    }
    arena.run_for(seconds(1));
    assert_eq!((arena.log.count("callvotex quit"), &arena.events), (3, &vec![]));
}

#[test]
fn the_address_in_a_userinfo_is_the_true_one_or_the_client_goes() {
    let (mut arena, _) = rotating(Puppet::default().setup());
    let forger = arena.join(Config::new("Forger", 2).with("ip", "localhost"));
    let userinfo = arena.console("dumpuser Forger");
    assert!(userinfo.contains("198.18.0.2") && !userinfo.contains("localhost"), "{userinfo}");
    arena[forger].command(format!("userinfo \\a\\{}", "x".repeat(1008))).unwrap();
    arena.run_for(seconds(1));
    assert!(arena[forger].ending().unwrap().to_string().contains("userinfo string length"));
}

#[test]
fn a_querys_challenge_cannot_add_keys_to_the_answer() {
    let (mut arena, _) = rotating(Puppet::default().setup());
    for query in ["getinfo", "getstatus"] {
        let answer = arena.query(stranger(1), format!("{query} x\\mapname\\forged")).concat();
        assert_eq!(Info::parse(answer.lines().nth(1).unwrap()).get("mapname"), "1");
    }
}

#[test]
fn a_name_cannot_widen_the_filter_that_is_made_from_it() {
    for name in ["*", "a drop } name != a {", "$sv_hostname", "// x"] {
        let (mut arena, _) = rotating(Puppet::default().setup());
        let named = arena.join(Config::new(name, 2));
        arena.console("filter 1 name");
        arena.join(Config::new("noname", 3));
        assert!(arena[named].ending().is_some(), "{name}");
        assert_eq!(arena.log.problems(), [""; 0], "{name}");
    }
}

#[test]
fn a_request_for_a_download_never_becomes_a_path() {
    let setup = Puppet::default().setup().set("sv_allowDownload", 1).pk3("x.pk3", &[("a", b"b")]);
    let (mut arena, _) = rotating(setup);
    for (seed, name) in
        (2..).zip(["baseoa/rotation.cfg", "baseoa/../baseoa/x.pk3", "\"a\x1bb.pk3\""])
    {
        let downloads = vec![name.into()];
        let thief = arena.add(Config { downloads, ..Config::new("Thief", seed) });
        arena.run_for(millis(500));
        assert!(arena[thief].ending().unwrap().to_string().contains("is not referenced"));
    }
    assert_logged(&arena, "a\\x1bb.pk3");
}

//! What does not fit is left out or refused, and named.

use std::fs;

use q3_base::{ByteSlice, Info};
use q3_client::{Config, Ending};
use q3_tests::{Puppet, Setup, Value, seconds, values};

use super::{assert_logged, rotating, stranger};

#[test]
fn a_crowded_serverinfo_keeps_its_essential_keys() {
    let (mut arena, player) = rotating(Puppet::default().setup());
    for number in 1..=5 {
        arena.console(&format!("sets Info{number} {}", "x".repeat(200)));
    }
    arena.run_for(seconds(1));
    let challenge = "c".repeat(128);
    let status = arena.query(stranger(1), format!("getstatus {challenge}")).concat();
    let status = Info::parse(status.lines().nth(1).unwrap());
    assert_eq!(status.get("challenge"), &challenge);
    for info in [status, arena[player].view().configstrings().serverinfo()] {
        assert_eq!(["g_gametype", "sv_hostname"].map(|key| info.get(key)), ["0", "noname"]);
    }
    let problems = arena.log.problems();
    assert!(problems.iter().any(|line| line.starts_with("WARNING: Info")), "{problems:?}");
    assert_eq!(arena.query(stranger(1), format!("getstatus {challenge}c")), [""; 0]);
}

#[test]
fn a_pure_server_with_300_pk3s_can_be_joined_and_says_what_clients_will_see() {
    let setup = Setup::qvm().set("sv_pure", 1).set("bot_enable", 0);
    for number in 0..300 {
        let path = setup.home().join(format!("baseoa/a-long-name-for-a-map-{number}.pk3"));
        q3_testkit::write_pk3(&path, &[("readme.txt", path.as_os_str().as_encoded_bytes())]);
    }
    let mut arena = setup.command("map oa_dm1").start();
    let player = arena.join(arena.config("Player"));

    let info = arena[player].view().configstrings().systeminfo();
    assert_eq!(["sv_pure", "fs_game"].map(|key| info.get(key)), ["1", "qvm"]);
    assert_eq!(info.get("sv_serverid"), &arena.cvar("sv_serverid"));
    assert!(info.get("sv_referencedPakNames").contains_str("qvm/game"));
    assert!(info.get("sv_paks").split_str(" ").count() > 300);
    assert_logged(&arena, "pk3s are too many to list in the systeminfo. Their names are left out");
}

#[test]
fn a_gamestate_that_is_too_large_is_never_sent_cut_off() {
    // Too much text for a client's memory, and then too many bits for one message.
    let coded_length = |byte: &u8| {
        let mut message = q3_net::BitWriter::default();
        (0..8).for_each(|_| message.u8(*byte));
        message.finish().unwrap().len()
    };
    for (count, byte) in [(20, b'a'), (15, (b'A'..=b'~').max_by_key(coded_length).unwrap())] {
        let game = (100..100 + count).fold(Puppet::default(), |game, index| {
            game.call("G_SET_CONFIGSTRING", values![index, Value::Bytes(vec![byte; 990])])
        });
        let mut arena = game.setup().command("map 1").start();
        let player = arena.add(Config::new("Player", 1));
        arena.run_until("it is told", |arena| arena[player].ending().is_some());

        let ending = arena[player].ending();
        assert!(matches!(ending, Some(Ending::Dropped(why)) if why.contains_str("too large")));
        assert_eq!((arena[player].stats().gamestates, &arena.client_errors), (0, &vec![]));
        assert_logged(&arena, "the largest are configstring 100 (990 bytes");
    }
}

#[test]
fn a_server_command_over_1022_bytes_is_never_queued() {
    let [fits, long] = [1022, 1023].map(|length| vec![b'x'; length]);
    let game = (Puppet::default().on("GAME_CONSOLE_COMMAND"))
        .call("G_SEND_SERVER_COMMAND", values![-1, Value::Bytes(long)])
        .call("G_SEND_SERVER_COMMAND", values![-1, Value::Bytes(fits.clone())]);
    let (mut arena, player) = rotating(game.setup());
    arena.type_line("send");
    arena.run_for(seconds(1));
    assert_eq!(arena[player].take_commands(), [fits]);
}

#[test]
fn an_unwritable_home_costs_one_warning_and_one_for_each_ban() {
    let log = Value::At("scratch", 0);
    let game = Puppet::default().call("G_FS_FOPEN_FILE", values!["games.log", log, 2]);
    let setup = game.setup().file("file", "");
    let home = setup.game_folder().join("file/home");
    let (mut arena, _) = rotating(setup.set("fs_homepath", home.display()));
    arena.type_line("seta kept 1; banaddr 192.0.2.1; vstr nextmap");
    arena.run_for(seconds(5));

    arena.assert_all_playing();
    let problems = arena.log.problems();
    let [home, ban] = &problems[..] else { panic!("{problems:?}") };
    assert!(home.contains("fs_homepath") && ban.contains("could not be saved"), "{problems:?}");
}

#[test]
fn a_mod_writes_no_code_and_nothing_outside_its_folder() {
    let names = ["x.so", "qagame.dll", "vm/x.qvm", "x.pk3", "qmm2.json", "../x", "autoexec.cfg"];
    let game = names.iter().chain(&["allowed.txt"]).fold(Puppet::default(), |game, name| {
        game.call("G_FS_FOPEN_FILE", values![*name, Value::At("scratch", 0), 1])
    });
    let (arena, _) = rotating(game.call("G_CVAR_SET", values!["fs_homepath", "x"]).setup());
    let exists = |name: &str| arena.setup.game_folder().join(name).exists();
    assert!(exists("allowed.txt") && !names.into_iter().any(exists));
    assert_eq!(arena.log.count("is refused"), names.len());
    assert_ne!(arena.cvar("fs_homepath"), "x");
}

#[test]
fn pk3s_beyond_the_formats_limits_are_skipped_and_named() {
    let setup = Puppet::default().setup().pk3("good.pk3", &[("a", b"b")]);
    let good = fs::read(setup.game_folder().join("good.pk3")).unwrap();
    let (body, end) = good.split_at(good.len() - 22);
    let huge = [body, &end[..12], &(17_u32 << 20).to_le_bytes(), &end[16..]].concat();
    let zip64 = [body, b"PK\x06\x07", &[0; 16], end].concat();
    let (arena, _) = rotating(setup.file("huge.pk3", huge).file("64.pk3", zip64).file("0.pk3", ""));
    assert_logged(&arena, "huge.pk3: its directory is larger than 16777216 bytes");
    assert_logged(&arena, "64.pk3: it uses the Zip64 format");
    assert_logged(&arena, "0.pk3: the file is empty");
}

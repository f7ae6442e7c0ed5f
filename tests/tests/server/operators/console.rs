//! Commands about players, help and completion.

use q3_client::Ending;
use q3_tests::seconds;

use super::*;

#[test]
fn chat_goes_to_everyone_or_to_one() {
    let mut arena = serve(setup());
    let players = ["^1Red Baron", "Blue"].map(|name| arena.join(arena.config(name)));
    for line in ["say to all", "tell 1 by number", "sayto \"red baron\" by name"] {
        arena.console(line);
    }
    arena.run_for(seconds(1));
    let hearers = |text| players.map(|player| heard(&arena, player, text));
    assert_eq!(hearers("chat \"console: to all\""), [true, true]);
    assert_eq!(hearers("chat \"console_tell: by number\""), [false, true]);
    assert_eq!(hearers("chat \"console_sayto: by name\""), [true, false]);
}

#[test]
fn each_kick_drops_whom_it_names() {
    let mut arena = serve(Setup::qvm());
    let players = ["^1Red", "Blue", "Green"].map(|name| arena.join(arena.config(name)));
    arena.console("addbot sarge");
    let steps = [("kickbots", 0), ("kick red", 1), ("clientkick 1", 2), ("kick all", 3)];
    for (command, gone) in steps {
        arena.console(command);
        arena.run_for(seconds(3));
        let kicked = Ending::Dropped("was kicked".into());
        let outcome = players.map(|player| arena[player].ending() == Some(&kicked));
        assert_eq!(outcome, [0, 1, 2].map(|index| index < gone), "{command}");
        assert_eq!(arena.console("status").lines().count(), 7 - gone, "{command}");
    }
}

#[test]
fn dumpuser_and_fdir_have_the_form_that_b3_reads() {
    let mut arena = serve(setup());
    arena.join(arena.config("Sarge"));
    let dump = arena.console("dumpuser 0");
    let pairs =
        dump.strip_prefix("userinfo\n--------\n").unwrap().lines().map(|line| line.split_at(20));
    let pairs: Vec<_> = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
    assert!(pairs.contains(&("name", "Sarge")) && pairs.contains(&("ip", "198.18.0.1")), "{dump}");
    assert_holds(&arena.console("fdir *.bsp"), "\nmaps/oa_dm1.bsp\n");
}

#[test]
fn help_explains_any_name_or_offers_the_nearest() {
    let mut arena = serve(setup());
    arena.console("sv_maxclients 12");
    let cases = [
        ("help", "help NAME explains"),
        ("help MAP_RESTART", "map_restart [seconds]\nStarts the match again"),
        ("help seta", "saves it for the next start"),
        ("help sv_maxclients", "latched: \"12\"\nPlayer slots: "),
        ("help g_gravity", "It belongs to the game module."),
        ("help com_hunkMegs", "has no effect"),
        ("help unbindall", "has no effect"),
        ("help meminfo", "meminfo is not available: "),
        ("help sv_maxclient", "Did you mean sv_maxclients?"),
        ("help stauts", "Did you mean status?"),
        ("sv_fps fast", "sv_fps must be "),
    ];
    cases.into_iter().for_each(|(line, part)| assert_holds(&arena.console(line), part));
}

#[test]
fn completion_knows_commands_settings_and_values() {
    let mut arena = serve(setup().file("duel-night.cfg", ""));
    arena.join(arena.config("^1Red Baron"));
    let cases: [(&str, &[&str]); 10] = [
        ("MAP", &["map", "map_restart", "mapname"]),
        ("say hi; g_grav", &["g_gravity"]),
        ("map oa_bases3p", &["oa_bases3p3ta", "oa_bases3plus3"]),
        ("exec duel", &["duel-night.cfg"]),
        ("set  sv_hostn", &["sv_hostname"]),
        ("sv_statusLayout i", &["id", "ioquake3"]),
        ("seta sv_pure ", &["0", "1"]),
        ("kick re", &["\"Red Baron\""]),
        ("game_restart q", &["qvm"]),
        ("help kickb", &["kickbots"]),
    ];
    for (line, expected) in cases {
        assert_eq!(arena.server.complete(line), expected, "{line}");
    }
}

#[test]
fn a_start_without_a_map_says_once_that_nobody_can_join() {
    const ADVICE: &str = "No map is running, so nobody can join";
    let mut arena = setup().command("exec typo.cfg").start();
    assert!(arena.log.take().contains(ADVICE));
    assert!(!arena.console("echo again").contains(ADVICE));

    let mut arena = setup().command("wait 5").command("map oa_dm1").start();
    arena.run_for(seconds(1));
    assert_eq!(arena.map(), "oa_dm1");
    assert!(!arena.log.contains(ADVICE));
}

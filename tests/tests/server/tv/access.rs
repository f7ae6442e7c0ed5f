//! Who may watch: passwords, bans, limits, pure checks and downloads.

use std::fs;
use std::rc::Rc;

use q3_client::PureChecksums;

use super::*;

pub fn admits(arena: &mut Arena, password: &str) -> bool {
    let config = arena.config("Viewer").with("password", password);
    let outcome = try_to_watch(arena, config);
    assert!(outcome.as_ref().err().is_none_or(|it| it == "Invalid password"), "{outcome:?}");
    outcome.is_ok()
}

#[test]
fn viewers_need_the_games_password_or_their_own() {
    let mut arena = broadcast(Setup::qvm(), 5);
    arena.run_for(seconds(5));
    let viewer = watch(&mut arena);
    let mut tried = |line: &str, wait| {
        arena.console(line);
        arena.run_for(millis(wait));
        ["", "game", "tv"].map(|password| admits(&mut arena, password))
    };
    assert_eq!(tried("g_password game", 100), [false, true, false]);
    assert_eq!(tried("sv_tvPassword tv", 100), [false, false, true]);
    assert_eq!(tried("sv_tvPassword \"\"", 100), [false, true, false]);
    // What was played behind the password is still to be shown.
    assert_eq!(tried("g_password none", 100), [false, true, false]);
    assert_eq!(tried("echo", 6000), [true; 3]);
    assert_eq!(arena[viewer].ending(), Some(&Ending::Dropped("TV now needs a password".into())));
}

#[test]
fn bans_filters_and_limits_hold_at_the_tv_port() {
    let setup = Setup::qvm().set("rconPassword", "pw").set("sv_maxclientsPerIP", 1);
    let mut arena = broadcast(setup, 0);
    arena.console("banaddr 198.18.0.1");
    arena.console("filtercmd name \"Rude\" drop");
    let mut refusal = |name| {
        let config = arena.config(name);
        try_to_watch(&mut arena, config).err()
    };
    assert_eq!(refusal("Banned").as_deref(), Some("You are banned from this server."));
    assert_eq!(refusal("Rude").as_deref(), Some("Banned."));
    let viewer = watch(&mut arena);
    let twin = arena.add_viewer(arena.config("Twin"));
    arena.players[twin.0].address = (arena.players[viewer.0].address.ip(), 1).into();
    arena.run_for(seconds(1));
    assert_eq!(arena[twin].prints()[0], "Too many connections.\n");
    arena[viewer].set_userinfo("name", "Rude").unwrap();
    arena.run_for(seconds(1));
    assert_eq!(arena[viewer].ending(), Some(&Ending::Dropped("Banned.".into())));

    assert_eq!((0..50).filter(|_| !query(&mut arena, "getinfo x").is_empty()).count(), 10);
    assert_eq!(query(&mut arena, "rcon pw set proof 1"), "");
    arena.run_for(seconds(1));
    assert_eq!(arena.cvar("proof"), "");
}

#[test]
fn an_impure_viewer_is_dropped_and_one_that_lacks_a_pk3_downloads_it() {
    let mut arena =
        broadcast(Setup::qvm().set("sv_allowDownload", 1).pk3("extra.pk3", &[("a", b"b")]), 0);
    let pure = Some(Rc::new(|_| PureChecksums::default()) as _);
    let impure = arena.add_viewer(Config { pure, ..arena.config("Impure") });
    let [fetcher, thief] = ["qvm/extra.pk3", "qvm/server.cfg"].map(|name| {
        arena.add_viewer(Config { downloads: vec![name.into()], ..arena.config("Fetcher") })
    });
    arena.run_for(seconds(3));
    assert_holds(&arena[impure].ending().unwrap().to_string(), "Unpure Client");
    assert!(matches!(arena[thief].ending(), Some(Ending::DownloadRefused(_))));
    assert_eq!(arena[fetcher].phase(), Phase::Active);
    let pk3 = fs::read(arena.setup.game_folder().join("extra.pk3")).unwrap();
    assert_eq!(arena[fetcher].downloads()[0].data, pk3);
}

//! Which game it is, and where its library is.

use std::fs;

use q3_qmm_fixtures::{file_name, library};

use crate::rig::{PROCESSOR, Rig, assert_has, game, games, install_proxy, proxy};

const START: &str = "load\ncall  game  GAME_INIT";

#[test]
fn each_game_is_known_by_the_names_that_its_engines_use() {
    let known = [
        ("Q3A", "ioq3ded.x86_64", "qagame{}"),
        ("Q3A", "quake3e.ded.x64", "qagame{}"),
        ("STVOYHM", "stvoyHM", "qagame{}"),
        ("RTCWMP", "iowolfded.x86_64", "qagame.mp.{}"),
        ("RTCWMP", "WolfMP", "qagame_mp_{}"),
        ("RTCWSP", "WolfSP", "qagame{}"),
        ("RTCWSP", "iowolfsp.x86_64", "qagame.sp.{}"),
        ("WET", "etded.x86", "qagame.mp.{}"),
        ("WET", "etlded", "qagame_mp_{}"),
        ("JK2MP", "jk2mvded", "jk2mpgame_{}"),
        ("JAMP", "linuxjampded", "jampgame{}"),
        ("JAMP", "openjkded.x86_64", "jampgame{}"),
        ("MOHAA", "mohaa_lnxded", "fgameded"),
        ("MOHAA", "MOHAA_server", "game{}"),
        ("MOHSH", "moh_spearhead_server", "game{}"),
        ("MOHBT", "moh_Breakthrough_server", "game{}"),
        ("STEF2", "EF2", "game{}"),
        ("QUAKE2", "q2ded", "game"),
        ("QUAKE2", "quake2", "game{}"),
    ];
    for table in games() {
        let own: Vec<_> = known.iter().filter(|(code, ..)| *code == table.code).collect();
        assert!(!own.is_empty(), "{}", table.code);
        for (code, program, library) in own {
            let text = Rig::named(table, program, &library.replace("{}", PROCESSOR)).run(START);
            assert_has(&text, &[&format!("attached to {code}\n"), "game GAME_INIT"]);
        }
    }
}

#[test]
fn an_unknown_engine_is_told_what_was_seen_and_what_to_set() {
    for (code, entry, first) in
        [("JAMP", "dllEntry", "JAMP, JK2MP"), ("QUAKE2", "GetGameAPI", "QUAKE2")]
    {
        let mut rig = Rig::named(game(code), "server", "mod");
        let seen = [
            "Cannot tell which game",
            "\"server",
            "\"mod.",
            entry,
            "Set \"game\" in qmm2.json",
            first,
        ];
        assert_has(&rig.run(START), &seen);
        assert_has(&fs::read_to_string(rig.path("qmm2.log")).unwrap(), &seen);

        rig.configure(&format!("\"game\": \" {} \"", code.to_lowercase()));
        assert_has(&rig.run(START), &[&format!("attached to {code}"), "game GAME_INIT"]);
        rig.configure("\"game\": \"DOOM\"");
        assert_has(&rig.run(START), &["\"DOOM\", which this QMM does not know", first]);
        rig.flags = vec!["--qmm_game".into(), code.into()];
        assert_has(&rig.run(START), &["game GAME_INIT"]);
    }
}

#[test]
fn a_game_that_does_not_suit_the_engine_is_refused() {
    let rig = Rig::new(game("Q3A"));
    rig.configure("\"game\": \"QUAKE2\"");
    assert_has(
        &rig.run(START),
        &["engine stops", "calls GetGameAPI, but this one called dllEntry"],
    );
    rig.configure("\"game\": \"STVOYHM\"");
    let wanted = if size_of::<usize>() == 4 { "attached to STVOYHM" } else { "no 64-bit engine" };
    assert_has(&rig.run(START), &[wanted]);
}

#[test]
fn the_mod_can_be_named_and_a_missing_one_is_explained() {
    for table in games() {
        let (rig, moved) = (Rig::new(table), file_name("real"));
        fs::rename(rig.real_game(), rig.path(&moved)).unwrap();
        let place = rig.real_game().file_name().unwrap().display().to_string();
        assert_has(
            &rig.run(START),
            &["engine stops: QMM: Cannot find the game", &place, "set \"mod\""],
        );
        rig.configure(&format!("\"mod\": {moved:?}"));
        assert_has(&rig.run(START), &[&moved, "game GAME_INIT"]);
    }
}

#[test]
fn the_wrong_library_in_the_games_place_is_named() {
    let rig = Rig::new(game("WET"));
    fs::write(rig.real_game(), library("quake2")).unwrap();
    assert_has(&rig.run(START), &["engine stops", "qmm_qagame", "does not export vmMain"]);
    fs::write(rig.real_game(), "").unwrap();
    assert_has(&rig.run(START), &["engine stops: QMM: Cannot load", "qmm_qagame"]);
    fs::remove_file(rig.real_game()).unwrap();
    install_proxy(&rig.real_game());
    assert_has(&rig.run(START), &["engine stops: QMM: Cannot find the game"]);
}

#[test]
fn a_proxy_in_the_home_path_finds_the_game_and_the_config_beside_the_program() {
    let mut rig = Rig::new(game("WET"));
    let (installed, name) = (rig.library.clone(), rig.library.file_name().unwrap().to_owned());
    fs::rename(rig.real_game(), &installed).unwrap();
    rig.library = rig.root.path().join("home/etmain").join(name);
    install_proxy(&rig.library);
    assert_has(&rig.run(START), &["Loaded Witness", "game GAME_INIT"]);
}

#[test]
fn without_a_config_the_game_runs_and_a_broken_one_is_named() {
    let rig = Rig::new(game("QUAKE2"));
    rig.write("qmm2.json", "{\n\"plugins\": [oops }");
    assert_has(
        &rig.run(START),
        &["qmm2.json", "line 2", "no plugins are loaded", "game GAME_INIT"],
    );
    fs::remove_file(rig.path("qmm2.json")).unwrap();
    assert_has(&rig.run(START), &["To load plugins, list them in", "game GAME_INIT"]);
}

#[test]
fn q3ded_knows_the_proxy_from_a_game() {
    assert!(q3_qmm::is_proxy(&proxy()));
    assert!(!q3_qmm::is_proxy(qmm_proxy_fixtures::GAME.as_ref()));
}

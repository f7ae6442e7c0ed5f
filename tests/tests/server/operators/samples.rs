//! The sample configs in `baseq3/`.

use super::*;

/// Each mode's config and game type.
const MODES: [(&str, &str); 4] = [("ffa", "0"), ("duel", "1"), ("team", "3"), ("ctf", "4")];

/// Copies the samples, and edits the last lines of `server.cfg` as its comments say to.
fn with_samples(setup: Setup, rotation: &str, mode: &str) -> Setup {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../baseq3")).unwrap();
    files.map(|file| file.unwrap().path()).fold(setup, |setup, path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let text = text.replace("\nexec rotation.cfg", &format!("\nexec {rotation}"));
        let text = text.replace("\nexec ffa.cfg", &format!("\nexec {mode}.cfg"));
        if name.ends_with(".cfg") { setup.file(name, text) } else { setup }
    })
}

/// Quake III's own maps are not free, so a tiny one goes by all their names.
fn with_stand_ins(setup: Setup) -> Setup {
    let series = [("q3dm", 19), ("q3tourney", 6), ("q3ctf", 4)].into_iter();
    let names: Vec<_> = series
        .flat_map(|(name, last)| (1..=last).map(move |it| format!("maps/{name}{it}.bsp")))
        .collect();
    let map = q3_tests::tiny_map();
    setup.pk3("maps.pk3", &names.iter().map(|name| (name.as_str(), &*map)).collect::<Vec<_>>())
}

/// Checks `server.cfg`, starts it, and goes once round its rotation.
#[track_caller]
fn play_through(setup: Setup, game_type: &str) {
    let setup = setup.command("exec server.cfg");
    assert_problems(&setup.check(), &[]);
    let mut arena = setup.start();
    let mut maps = Vec::new();
    while !maps.contains(&arena.map()) {
        assert_eq!(arena.cvar("g_gametype"), game_type);
        maps.push(arena.map());
        arena.type_line("vstr nextmap");
    }
    assert!(maps.len() == 3 && arena.map() == maps[0], "{maps:?}");
    assert_eq!(arena.cvar("sv_hostname"), "A q3ded server");
    assert_problems(&arena.log.problems(), &[]);
}

#[test]
fn each_mode_rotates_on_quake3s_maps() {
    for (mode, game_type) in MODES {
        play_through(with_samples(with_stand_ins(setup()), "rotation.cfg", mode), game_type);
    }
}

#[test]
fn each_mode_rotates_on_openarena() {
    for (mode, game_type) in MODES {
        let setup = if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            Setup::native()
        } else {
            setup()
        };
        let setup = setup.set("bot_enable", 0);
        play_through(with_samples(setup, "rotation-openarena.cfg", mode), game_type);
    }
}

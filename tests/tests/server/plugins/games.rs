//! Which game runs when there is a `qmm2.json`, or what the original QMM has left behind.

use q3_base::LIBRARY_NAMES;
use q3_qmm_fixtures::{file_name, library};
use q3_testkit::qagame_qvm;
use q3_tests::Setup;

use super::{assert_has, restart};

fn running(setup: Setup) -> String {
    let arena = setup.command("map oa_dm1").start();
    arena.server.module_description().unwrap_or_else(|| arena.log.problems().concat())
}

fn with_proxy() -> Setup {
    Setup::qvm().set("vm_game", 0).file(LIBRARY_NAMES[0], library("proxy"))
}

#[test]
fn a_leftover_proxy_is_passed_over_and_the_qvm_is_compiled() {
    for setup in [with_proxy(), with_proxy().file("qmm2.json", "{}")] {
        assert_has(running(setup), "game.pk3 (compiled on load)");
    }
}

#[test]
fn the_library_that_a_proxy_replaced_is_found() {
    let (proxy, renamed) = (LIBRARY_NAMES[0], format!("qmm_{}", LIBRARY_NAMES[0]));
    for config in [None, Some(format!(r#"{{"mod": "{proxy}"}}"#))] {
        // This mod has no QVM, which would come first.
        let setup = Setup::qvm().set("vm_game", 0).set("fs_game", "old");
        let file = |name: &str| format!("../old/{name}");
        let setup =
            setup.file(&file(proxy), library("proxy")).file(&file(&renamed), library("puppet"));
        let setup = config.into_iter().fold(setup, |setup, it| setup.file(&file("qmm2.json"), it));
        assert_has(running(setup), &format!("{renamed} (native)"));
    }
}

#[test]
fn the_mod_key_chooses_the_game_and_the_flag_replaces_it() {
    let setup = || {
        Setup::qvm()
            .pk3("other.pk3", &[("vm/other.qvm", &qagame_qvm())])
            .file(&file_name("puppet"), library("puppet"))
            .file(&file_name("quake2"), library("quake2"))
            .file("qmm2.json", r#"{"mod": "vm/other.qvm"}"#)
    };
    assert_eq!(running(setup()), "vm/other.qvm (compiled on load)");
    for (flag, outcome) in [
        (file_name("puppet"), "(native)"),
        (file_name("quake2"), "a game for another engine"),
        ("vm/absent.qvm".into(), "there is no game in vm/absent.qvm"),
    ] {
        assert_has(running(setup().set("qmm_mod", flag)), outcome);
    }
}

#[test]
fn a_restart_follows_a_change_of_the_mod_key() {
    let setup = Setup::qvm().file("vm/other.qvm", qagame_qvm()).file("qmm2.json", "{}");
    let mut arena = setup.command("map oa_dm1").start();
    std::fs::write(arena.setup.game_folder().join("qmm2.json"), r#"{"mod": "vm/other.qvm"}"#)
        .unwrap();
    restart(&mut arena);
    assert_has(arena.server.module_description().unwrap(), "other.qvm");
}

#[test]
fn a_damaged_game_fails_the_check_and_leaves_the_running_map_alone() {
    let native = library("puppet");
    for (name, game, engine) in [("vm/own.qvm", qagame_qvm(), 2), (LIBRARY_NAMES[0], native, 0)] {
        let config = format!(r#"{{"mod": "{name}"}}"#);
        let setup = || Setup::qvm().set("vm_game", engine).file("qmm2.json", &config);
        let mut arena = setup().file(name, &game).command("map oa_dm1").start();
        let mut damaged = game.clone();
        damaged[game.len() / 2..].fill(0);
        // Windows does not let a loaded library be written.
        if engine == 2 || cfg!(unix) {
            std::fs::write(arena.setup.game_folder().join(name), &damaged).unwrap();
            assert_has(arena.console("map oa_dm2"), "corrupt");
            arena.run_for(q3_tests::seconds(1));
            assert_eq!(arena.map(), "oa_dm1");
            assert_has(setup().file(name, &damaged).check().concat(), "corrupt");
        }
    }
}

//! A mod cannot bring in a plugin. A probe stands in for it, since its syscalls have a mod's rights.

use q3_qmm_fixtures::{file_name, probe};
use q3_tests::{Setup, seconds};

use super::{assert_has, probe_lines, probed};

#[test]
fn nothing_comes_from_a_pk3() {
    let (name, plugin) = (file_name("packed"), probe("4.3", "P", "attach: text 'attach"));
    let config = format!(r#"{{"plugins": ["{name}"]}}"#);
    let files = [("qmm2.json", config.as_bytes()), (&name, &plugin)];
    let setup = || Setup::qvm().pk3("z.pk3", &files).command("map oa_dm1");
    assert!(!setup().start().log.contains("(QMM)"));
    let arena = setup().file("qmm2.json", &config).start();
    assert_has(arena.log.text(), &format!("Plugin \"{name}\" was not found"));
}

#[test]
fn every_name_that_can_be_loaded_is_one_that_a_mod_cannot_write() {
    let libraries = ["a.so", "A.SO", "sub/a.so.1.2", "a.dll", "a.dylib"];
    let others = ["a", "a.dat", "a.so.txt", "a.dll.1", "a.so1", "so"];
    let names = || libraries.iter().chain(&others);
    let write = |name: &&str| format!("game 0: engine 10 '{name} buffer 1;");
    let rules: String = names().chain(&["qmm2.json", "sub/QMM2.JSON"]).map(write).collect();
    let mut arena = probed(Setup::qvm(), &rules);
    let folder = arena.setup.game_folder();
    assert!(folder.join("qmm2.json").metadata().unwrap().len() > 0 && !folder.join("sub").exists());
    std::fs::create_dir(folder.join("sub")).unwrap();
    for name in names() {
        let mod_wrote_it = folder.join(name).exists();
        std::fs::write(folder.join(name), "").unwrap();
        let can_load = arena.console(&format!("qmm load {name}")).contains("Will load");
        assert_eq!(
            (can_load, mod_wrote_it),
            (libraries.contains(name), others.contains(name)),
            "{name}"
        );
        std::fs::remove_file(folder.join(name)).unwrap();
    }
}

#[test]
fn a_mod_can_neither_set_the_flags_nor_change_the_plugins() {
    let script = "qmm unload 1; sv qmm pause 1; set qmm_config evil.txt; set qmm_mod evil.so";
    let rules = "game 0: engine 5 'qmm_game 'WET, engine 14 0 'qmm~unload~1; detach: text 'detach";
    let mut arena = probed(Setup::qvm().pk3("a.pk3", &[("qmmexec.cfg", script.as_bytes())]), rules);
    arena.run_for(seconds(1));
    assert_eq!(arena.log.count("Only the operator can"), 3);
    assert_eq!(["qmm_config", "qmm_game", "qmm_mod"].map(|name| arena.cvar(name)), [""; 3]);
    assert_eq!(probe_lines(&arena), [""; 0]);
}

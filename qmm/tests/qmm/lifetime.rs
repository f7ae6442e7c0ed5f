//! Finding, attaching and detaching plugins, and refusing them.

use q3_qmm_fixtures::{INTERFACES, file_name, library, probe};
use q3_vm::Backend;
use q3_vm::testing::{OTHER_WIDTH, for_other_width};

use crate::rig::{BACKENDS, Rig, assert_has};

const LIFE: &str = "attach: text 'attach; game 0: word arg0 arg1; game_post 1: text 'shutdown; detach: text 'detach";

#[test]
fn each_level_attaches_and_detaches_in_load_order() {
    for backend in BACKENDS {
        let mut rig = Rig::with_probes(backend, &[("2.0", LIFE), ("4.3", LIFE)]);
        for _level in 0..2 {
            rig.start().unwrap();
            assert_eq!(rig.probe_lines(), ["A: attach", "B: attach", "A: 400 5", "B: 400 5"]);
            assert_eq!(std::mem::take(&mut rig.engine.commands), ["2 exec \"qmmexec.cfg\"\n"]);
            rig.stop();
            assert_eq!(
                rig.probe_lines()[1..],
                ["A: shutdown", "B: shutdown", "A: detach", "B: detach"]
            );
            assert_eq!(
                rig.log().matches("Successfully loaded").count(),
                1,
                "the log starts afresh"
            );
        }
    }
}

#[test]
fn a_new_level_has_fresh_globals_and_the_current_config() {
    let rules = "attach: int kept, helper 5 'abc, keep last";
    let mut rig = Rig::running(Backend::Jit, &[("4.3", rules), ("4.3", rules)]);
    rig.stop();
    rig.list(&[file_name("B")]);
    rig.lines();
    rig.start().unwrap();
    assert_eq!(rig.probe_lines(), ["B: 0"]);
}

#[test]
fn the_game_cannot_be_called_while_attaching_or_detaching() {
    let refusal =
        "[Error] (QMM) A plugin called the game while attaching or detaching; the call gave 0";
    for backend in BACKENDS {
        let rules = "attach: game 3 1, int last; detach: helper 19 0 2 pair, game 3 1, int last";
        let mut rig = Rig::with_probes(backend, &[("4.3", rules)]);
        rig.start().unwrap();
        assert_eq!(rig.probe_lines(), [refusal, "A: 0"]);
        rig.abandon();
        let mut lines = rig.lines();
        lines.dedup();
        assert_eq!(lines, [refusal, "A: 0"]);
    }
}

#[test]
fn a_plugin_that_declines_is_detached_and_ends_the_search() {
    for interface in INTERFACES {
        let rules = "attach: return 0 0; detach: text 'detach; game: text 'hooked";
        let mut rig = Rig::with_probes(Backend::Jit, &[(interface, rules)]);
        rig.write(&format!("base/mod/{}", file_name("A")), probe("4.3", "Base", LIFE));
        rig.start().unwrap();
        let lines = rig.probe_lines();
        assert_eq!((&*lines[0], lines.len()), ("A: detach", 2));
        assert_has(&lines[1], "is not loaded: it declined to attach");
    }
}

#[test]
fn an_error_while_attaching_or_detaching_still_detaches_everyone() {
    let fail = "attach: engine 1 'fatal; detach: engine 1 'again, text 'resumed";
    let mut rig = Rig::with_probes(Backend::Jit, &[("4.3", LIFE), ("4.3", fail), ("4.3", LIFE)]);
    assert_eq!(rig.start().unwrap_err().to_string(), "fatal");
    assert_eq!(
        rig.probe_lines(),
        ["A: attach", "A: detach", "[Error] (QMM) While detaching: again"]
    );
}

/// What is said about a listed name, while the plugin after it loads as usual.
#[track_caller]
fn refusal(mut rig: Rig, name: &str) -> String {
    rig.list(&[name.into(), rig.install("good", &probe("4.3", "Good", LIFE))]);
    rig.start().unwrap();
    let lines = rig.probe_lines();
    assert_eq!(lines[1..], ["Good: attach", "Good: 400 5"]);
    assert!(lines[0].starts_with("[Error] (QMM) Plugin "), "{}", lines[0]);
    lines[0].clone()
}

#[test]
fn a_file_that_is_no_plugin_for_this_server_is_named_with_its_cause() {
    let half = if cfg!(windows) { "the system cannot load it" } else { "cut short" };
    for (file, cause) in [
        #[cfg(not(target_arch = "x86"))]
        (library("1.0"), "interface 1:0 needs the plugin's build for 32-bit x86"),
        (library("4.5"), "built for plugin interface 4:5, and this server supports"),
        (library("5.0"), "no QMM was released with interface 5"),
        (library("6.1"), "built for plugin interface 6:1"),
        (library("no-structs"), "no place for the helpers"),
        (library("puppet"), "does not export QMM_Query"),
        (library("query-only"), "does not export QMM_Attach"),
        (for_other_width(library("idle")), OTHER_WIDTH),
        (library("idle")[..5000].to_vec(), half),
        (b"<html>404</html>".to_vec(), "the system cannot load it"),
        (Vec::new(), "the system cannot load it"),
    ] {
        let rig = Rig::new(Backend::Jit);
        let name = rig.install("bad", &file);
        let line = refusal(rig, &name);
        assert_has(&line, &name);
        assert_has(&line, cause);
    }
}

#[test]
fn a_missing_plugin_is_named_with_each_place_tried_and_no_suffix_is_added() {
    let rig = Rig::new(Backend::Jit);
    rig.install("bare", &library("idle"));
    let [home, base] = ["home/mod/bare", "base/mod/bare"].map(|path| rig.path(path));
    let places = format!("was not found; looked for {} and {}", home.display(), base.display());
    assert_has(refusal(rig, "bare"), &places);
}

#[test]
fn a_file_that_a_mod_could_have_written_is_never_loaded() {
    for name in ["plugin", "plugin.dat", "plugin.so.txt", "plugin.dll.1", "so"] {
        for is_absolute in [false, true] {
            let rig = Rig::new(Backend::Jit);
            rig.write(&format!("home/mod/{name}"), probe("4.3", "Bad", LIFE));
            let absolute = rig.path(&format!("home/mod/{name}")).display().to_string();
            let line = refusal(rig, if is_absolute { &absolute } else { name });
            assert_has(line, "a mod could write a file with such a name");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_the_file_behind_it() {
    let rig = Rig::new(Backend::Jit);
    rig.write("home/mod/notes.txt", probe("4.3", "Bad", LIFE));
    std::os::unix::fs::symlink("notes.txt", rig.path("home/mod/link.so")).unwrap();
    assert_has(refusal(rig, "link.so"), "notes.txt, and a mod could write");
}

#[test]
fn a_relative_path_cannot_leave_its_root() {
    let rig = Rig::new(Backend::Jit);
    rig.write(&file_name("outside"), library("idle"));
    assert_has(refusal(rig, &file_name("../../outside")), "leads out of the home path");
}

#[test]
fn plugins_come_from_the_home_path_then_the_base_path_or_from_an_absolute_path() {
    let mut rig = Rig::new(Backend::Jit);
    for (path, name) in [
        ("home/mod/both", "Home"),
        ("base/mod/both", "Hidden"),
        ("base/mod/addons/only", "Base"),
        ("base/common/beside", "Beside"),
        ("base/mod/broken", "Fallback"),
        ("far", "Far"),
    ] {
        rig.write(&file_name(path), probe("4.3", name, "attach: int 1"));
    }
    rig.install("broken", b"junk");
    let far = rig.path("far").display().to_string();
    rig.list(&["both", "addons/only", "../common/beside", "broken", &far, "./both"].map(file_name));
    rig.start().unwrap();
    let (errors, loaded): (Vec<_>, Vec<_>) =
        rig.probe_lines().into_iter().partition(|line| line.starts_with("[Error]"));
    assert_eq!(loaded, ["Home: 1", "Base: 1", "Beside: 1", "Fallback: 1", "Far: 1"]);
    assert_eq!(errors.len(), 2);
    assert_has(&errors[1], "it is already loaded");
}

#[test]
fn an_unwritable_log_is_reported_once() {
    let mut rig = Rig::with_probes(Backend::Jit, &[("4.3", "game 0: log 2 'still~heard")]);
    std::fs::create_dir(rig.path("home/mod/qmm2.log")).unwrap();
    rig.start().unwrap();
    let lines = rig.probe_lines();
    assert_has(&lines[0], "this level logs to the console only");
    assert_eq!(lines[1..], ["(A) still heard"]);
}

#[cfg(target_os = "linux")]
#[test]
fn writing_over_a_plugin_leaves_the_level_alone_and_the_next_has_the_new_build() {
    let build = |name: &str| probe("4.3", name, "game 3: text 'here, return 2");
    let mut rig = Rig::running(Backend::Jit, &[("4.3", "game 3: text 'here, return 2")]);
    for file in [Vec::new(), build("New")] {
        rig.install("A", &file);
        rig.begin();
        assert_eq!(rig.lines(), ["A: here"]);
    }
    rig.command(&format!("qmm load {}", file_name("A")));
    rig.between_frames();
    assert_has(rig.lines().concat(), "it is already loaded");
    rig.stop();
    rig.start().unwrap();
    rig.lines();
    rig.begin();
    assert_eq!(rig.lines(), ["New: here"]);
}

#[test]
fn the_lines_of_earlier_levels_are_kept() {
    let mut rig = Rig::new(Backend::Jit);
    rig.list(&[]);
    rig.write("home/mod/qmm2.log", "before the crash\n");
    for _level in 0..3 {
        rig.start().unwrap();
        rig.stop();
    }
    let history = |rig: &Rig, name| std::fs::read_to_string(rig.path(name)).unwrap();
    let recent = history(&rig, "home/mod/qmm2.log.1");
    assert!(recent.starts_with("before the crash\n"), "{recent}");
    assert_eq!(recent.matches("Successfully loaded").count(), 2);

    rig.write("home/mod/qmm2.log", vec![b'x'; 8 << 20]);
    rig.start().unwrap();
    assert_eq!(history(&rig, "home/mod/qmm2.log.2"), recent);
    assert_eq!(history(&rig, "home/mod/qmm2.log.1").len(), 8 << 20);
}

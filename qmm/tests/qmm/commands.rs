//! The `qmm` command.

use q3_qmm::Authority;
use q3_qmm_fixtures::{file_name, library, probe};
use q3_vm::Backend;

use crate::rig::{Arg, BACKENDS, Rig, assert_has};

const WATCH: &str = "attach: text 'attach; game 0: word arg0 arg1; sys 15: word arg1 arg2; game_post 0: text 'ready; game 3: text 'begin; game 1: text 'shutdown; detach: text 'detach";
const INTRODUCTION: [&str; 3] = ["400 5", "1 516", "ready"];

fn from<const N: usize>(name: &str, lines: [&str; N]) -> Vec<String> {
    lines.map(|line| format!("{name}: {line}")).into()
}

#[test]
fn the_command_has_three_spellings_in_any_case() {
    let rig = Rig::running(Backend::Jit, &[("2.0", ""), ("4.0", "")]);
    let list = "(QMM) id - plugin [version]\n(QMM) ---------------------\n(QMM)  1 - A [1.2]\n(QMM)  2 - B [1.2]";
    for line in ["qmm list", "/QMM List", "SV qmm list"] {
        assert_eq!(rig.command(line), list);
    }
    for line in ["qmmx list", "sv", "say qmm", ""] {
        assert_eq!(rig.command_by(Authority::Operator, line), None);
    }
}

#[test]
fn it_describes_the_layer_and_each_plugin() {
    let rig = Rig::running(Backend::Interpreter, &[("2.0", ""), ("4.0", "")]);
    for (line, part) in [
        ("qmm status", "Plugins loaded: 2\n(QMM) Loaded mod: puppet.qvm (interpreted)"),
        ("qmm info", "QVM memory size: 262144"),
        (
            "qmm plugin 1",
            "Name: A\n(QMM) Version: 1.2\n(QMM) URL: none\n(QMM) Author: Tests\n(QMM) Desc: Probes",
        ),
        ("qmm info 1", "Interface version: 2:0"),
        ("qmm plugininfo b", "Logtag: OWN-TAG"),
        ("qmm plugin 3", "Unable to find plugin #3"),
        ("qmm pause 0", "Unable to find plugin #0"),
        ("qmm credits", "Kevin Masterson"),
        ("qmm", "Usage: qmm"),
        ("qmm load", "Usage: qmm"),
        ("qmm frob 1", "Usage: qmm"),
    ] {
        assert_has(rig.command(line), part);
    }
}

#[test]
fn it_counts_a_plugins_calls_and_gives_its_share_of_the_time() {
    let mut rig = Rig::running(Backend::Jit, &[("4.3", "")]);
    for _ in 0..600 {
        rig.begin();
    }
    let details = rig.command("qmm plugin 1");
    assert_has(&details, "Calls: 1202\n");
    let percent: f64 = details.split([',', '%']).nth_back(1).unwrap().trim().parse().unwrap();
    assert!(percent > 0.0 && percent <= 100.0, "{details}");
}

#[test]
fn reload_changes_values_but_not_plugins_and_keeps_them_after_a_mistake() {
    let mut rig =
        Rig::running(Backend::Jit, &[("4.3", "game 3: helper 11 'own/int, int last, return 2")]);
    for (text, reply) in [(r#"{"own": {"int": 8}}"#, "reloaded"), ("{\n\"own\" 9}", "on line 2")] {
        rig.write("home/mod/qmm2.json", text);
        assert_has(rig.command("qmm reload"), reply);
        rig.between_frames();
        rig.begin();
        assert_eq!(rig.lines(), ["A: 8"]);
    }
}

#[test]
fn a_plugin_loaded_later_is_shown_the_start_and_stays_for_later_levels() {
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[]);
        let name =
            rig.install("late", &probe("4.3", "L", &format!("{WATCH}; sys 106: return 2 7")));
        rig.command(&format!("qmm load {name}"));
        rig.begin();
        assert_eq!(rig.lines(), ["engine: milliseconds"], "nothing changes within a frame");
        rig.between_frames();
        let arrival = [from("L", ["attach"]), from("L", INTRODUCTION)].concat();
        assert_eq!(rig.probe_lines(), arrival);
        assert_eq!(rig.syscall(106, &[Arg::Int(0)]), 7);
        rig.stop();
        rig.lines();
        rig.start().unwrap();
        assert_eq!(rig.probe_lines(), arrival);
    }
}

#[test]
fn an_unloaded_plugin_is_shown_the_end_and_can_be_replaced_on_disk() {
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[("4.3", WATCH), ("3.0", "game 1: text 'shutdown")]);
        rig.command("qmm unload 1");
        rig.between_frames();
        assert_eq!(rig.lines(), ["A: shutdown", "A: detach", "(QMM) Unloaded A"]);
        rig.stop();
        rig.start().unwrap();
        assert_eq!(rig.probe_lines(), ["B: shutdown", "engine: milliseconds"]);

        rig.command(&format!(
            "qmm load {}",
            rig.install("A", &probe("4.3", "New", "attach: int kept, helper 5 'x, keep last"))
        ));
        rig.between_frames();
        rig.command("qmm unload new");
        rig.command(&format!("qmm load {}", file_name("A")));
        rig.between_frames();
        assert_eq!(rig.probe_lines(), ["New: 0", "New: 0"]);
    }
}

#[test]
fn a_paused_plugin_gets_no_calls_or_messages_until_it_resumes() {
    for backend in BACKENDS {
        let sender = ("4.3", "game 3: helper 16 'hello, int last, return 2");
        let mut rig = Rig::running(backend, &[("4.3", WATCH), sender]);
        rig.command("qmm pause 1");
        rig.between_frames();
        rig.begin();
        assert_eq!(rig.probe_lines(), ["B: 0"]);
        assert_has(rig.command("qmm list"), "1 - A [1.2] (paused)");

        rig.stop();
        rig.start().unwrap();
        assert_eq!(rig.probe_lines()[1..], from("A", ["shutdown", "detach", "attach"]));
        rig.command("qmm resume 1");
        rig.between_frames();
        assert_eq!(rig.probe_lines(), from("A", INTRODUCTION));
        rig.begin();
        assert_eq!(rig.lines(), ["A: begin", "B: 1"]);
    }
}

#[test]
fn load_takes_only_libraries_in_the_mods_folder_and_only_from_the_operator() {
    let mut rig = Rig::running(Backend::Jit, &[("4.3", "")]);
    let (outside, inside) = (file_name("home/idle"), rig.install("idle", &library("idle")));
    rig.write(&outside, library("idle"));
    rig.write("home/mod/idle.txt", library("idle"));
    for (name, cause) in [
        (rig.path(&outside).display().to_string(), "is not in the mod's folder"),
        (file_name("../idle"), "is not in the mod's folder"),
        ("idle.txt".into(), "a mod could write"),
        ("absent.so".into(), "was not found"),
    ] {
        assert_has(rig.command(&format!("qmm load \"{name}\"")), cause);
    }
    for line in [&format!("qmm load {inside}"), "qmm unload 1", "qmm pause 1"] {
        assert_has(rig.command_by(Authority::Game, line).unwrap(), "Only the operator");
    }
    rig.between_frames();
    assert_eq!(rig.lines(), [""; 0]);
}

#[test]
fn a_load_that_fails_is_not_tried_again() {
    let mut rig = Rig::running(Backend::Jit, &[]);
    rig.command(&format!("qmm load {}", rig.install("old", &library("5.0"))));
    rig.between_frames();
    assert_has(rig.lines().concat(), "interface 5:0");
    rig.stop();
    rig.start().unwrap();
    assert_eq!(rig.probe_lines(), ["engine: milliseconds"]);
}

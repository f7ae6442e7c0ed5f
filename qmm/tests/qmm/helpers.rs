//! The helper table, with and without the plugin's id.

use q3_abi::GameCall;
use q3_base::Words;
use q3_qmm_fixtures::INTERFACES;
use q3_vm::Backend;

use crate::rig::{BACKENDS, Rig, assert_has, client};

/// What steps print, for each interface from `since` on.
#[track_caller]
fn check(since: &str, backend: Backend, steps: &[(&str, &str)]) {
    let rules: String = steps.iter().map(|(step, _)| format!("game 3: {step};")).collect();
    let expected: Vec<_> = steps.iter().map(|(_, line)| format!("A: {line}")).collect();
    for interface in INTERFACES.into_iter().filter(|interface| *interface >= since) {
        let mut rig = Rig::running(backend, &[(interface, &format!("{rules} game 3: return 2"))]);
        rig.engine.words = Words::parse("kick Sarge");
        rig.begin();
        assert_eq!(rig.lines(), expected, "{interface}");
    }
}

#[test]
fn the_helpers_of_every_interface() {
    for backend in BACKENDS {
        check(
            "1.0",
            backend,
            &[
                ("helper 1 '%s=%03d 'x 7, text last", "x=007"),
                ("helper 2, int last", if backend == Backend::Native { "0" } else { "1" }),
                ("helper 3 0, text last", "G_PRINT"),
                ("helper 3 200, text last", "BOTLIB_SETUP"),
                ("helper 3 -100, text last", "G_ARGS"),
                ("helper 3 99, text last", "unknown"),
                ("helper 4 10, text last", "BOTAI_START_FRAME"),
                ("helper 4 -1, text last", "unknown"),
                ("helper 5 'four, word last", "-4"),
                ("helper 5 0, word last", "0"),
                ("helper 6 'x, text last", "value of x"),
                ("helper 6 0, text last", ""),
                ("helper 6 ', text last", ""),
            ],
        );
        check(
            "2.0",
            backend,
            &[
                ("helper 7, text last", "Q3A"),
                ("helper 8 1 buffer 4, helper 8 0 0 9, text buffer", "Sar"),
                (r"helper 9 '\Name\a\name\b\x\c 'name, text last", "b"),
                (r"helper 9 '\name\b\x\c 'x, text last", "c"),
                (r"helper 9 '\name\b 'NAME, text last", ""),
                ("helper 9 0 0, text last", ""),
            ],
        );
    }
}

#[test]
fn the_config_helpers() {
    check(
        "3.1",
        Backend::Jit,
        &[
            ("helper 10 'own/text, text last", "hi"),
            ("helper 10 '/own/text, text last", "hi"),
            ("helper 10 'own/int, text last", ""),
            ("helper 10 0, text last", ""),
            ("helper 11 'own/int, int last", "7"),
            ("helper 11 'own/text/deeper, int last", "-1"),
            ("helper 12 'own/on, int last", "1"),
            ("helper 12 'own/int, int last", "1"),
            ("helper 12 'absent, int last", "0"),
            ("helper 13 'own/texts, texts last", "[a] [b c]"),
            ("helper 14 'own/ints, ints last", "2 4 -5"),
            ("helper 14 'own/texts, ints last", "0"),
            ("helper 15 12 buffer 64, text buffer", "string 12"),
        ],
    );
}

#[test]
fn the_latest_helpers() {
    check(
        "4.2",
        Backend::Jit,
        &[
            ("helper 20 1, text last", "Sarge"),
            ("helper 20 2, text last", ""),
            ("helper 21 3, text last", "string 3"),
            ("helper 22, text last", "mod"),
        ],
    );
}

#[test]
fn an_answer_outlasts_fifteen_more_from_its_helper_and_any_from_others() {
    let more = "helper 6 'b, helper 1 'c, helper 1 'd, ".repeat(15);
    check(
        "4.3",
        Backend::Jit,
        &[
            (&format!("helper 6 'a, keep last, {more}text kept"), "value of a"),
            ("helper 1 '%2000d 1, helper 5 last, int last", "-1023"),
        ],
    );
}

#[test]
fn a_helper_whose_syscall_fails_does_not_return() {
    let mut rig = Rig::running(Backend::Jit, &[("4.3", "game 3: helper 21 -1, text 'resumed")]);
    let error = rig.try_call(GameCall::ClientBegin(client(0))).unwrap_err();
    assert_eq!((error.to_string(), rig.lines()), ("bad configstring".into(), vec![]));
}

#[test]
fn each_interface_logs_in_its_own_argument_order() {
    let rules =
        "game 3: log dirty:4 '%d%% 50, log 0 'trace, log 99 'odd, log -1 'odd, log 2 0, return 2";
    for interface in INTERFACES.into_iter().filter(|interface| *interface != "1.0") {
        let mut rig = Rig::running(Backend::Jit, &[(interface, rules)]);
        rig.begin();
        let text = if matches!(interface, "4.3" | "4.4" | "6.0") { "50%" } else { "%d%%" };
        let tag = match interface {
            "2.0" | "3.0" | "3.1" => "Given",
            "4.0" => "OWN-TAG",
            _ => "A",
        };
        let odd = format!("({tag}) odd");
        assert_eq!(rig.lines(), [format!("[Warning] ({tag}) {text}"), odd.clone(), odd]);
    }
}

#[test]
fn the_file_has_a_threshold_and_the_console_starts_at_info() {
    let rules = "game 3: log 1 'debug, log 2 'info%c 10, log 6 'fatal%cforged 10, return 2";
    let mut rig = Rig::running(Backend::Jit, &[("4.3", rules)]);
    for level in ["DEBUG", "fatal"] {
        rig.command(&format!("qmm loglevel {level}"));
        rig.begin();
        assert_eq!(rig.lines(), ["(A) info", "[Fatal] (A) fatalforged"]);
    }
    let log = rig.log();
    assert!(log.lines().all(|line| line.starts_with("2026-03-09 08:00:00.")), "{log}");
    let entries: Vec<_> =
        log.lines().map(|line| &line[24..]).filter(|it| it.contains("(A)")).collect();
    let fatal = ["[Fatal] (A) fatal", "[Fatal] (A) forged"];
    assert_eq!(entries, [["[Debug] (A) debug", "[Info] (A) info"], fatal, fatal].concat());
    assert_has(rig.command("qmm loglevel loud"), "Log level set to Info");
}

#[test]
fn messages_reach_every_other_plugin_that_can_receive() {
    let receive = "message: text arg1, word arg2 arg3 arg4";
    for backend in BACKENDS {
        let mut rig = Rig::running(
            backend,
            &[
                ("4.0", receive),
                ("4.3", &format!("game 3: helper 16 'all 0 260, int last, return 2; {receive}")),
                ("3.1", receive),
                (
                    "4.1",
                    "message: helper 17 arg0 'reply 8 9, int last, helper 17 self 'x, int last, helper 17 64 'x, int last",
                ),
            ],
        );
        rig.begin();
        let lines =
            ["A: all", "A: 0 260 -1", "B: reply", "B: 8 9 0", "D: 1", "D: 0", "D: 0", "B: 2"];
        assert_eq!(rig.lines(), lines);
    }
}

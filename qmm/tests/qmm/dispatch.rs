//! Verdicts, order and nesting.

use q3_abi::GameCall;
use q3_qmm_fixtures::INTERFACES;
use q3_vm::Backend;

use crate::rig::{Arg, BACKENDS, MILLISECONDS, Rig, SERVER_COMMAND, assert_has, client};

/// Runs rules for `pre` and `post` as game hooks and as syscall hooks, on every backend. The real
/// function gives 1000 and prints "real".
#[track_caller]
fn check(probes: &[(&str, &str)], value: i32, lines: &[&str]) {
    for backend in BACKENDS {
        for (pre, post) in [("game 3:", "game_post 3:"), ("sys 2:", "sys_post 2:")] {
            let rules: Vec<_> =
                probes.iter().map(|it| it.1.replace("pre:", pre).replace("post:", post)).collect();
            let probes: Vec<_> =
                probes.iter().zip(&rules).map(|(it, rules)| (it.0, &**rules)).collect();
            let mut rig = Rig::running(backend, &probes);
            let given = match pre {
                "game 3:" => rig.call(GameCall::ClientBegin(client(0))),
                _ => rig.syscall(MILLISECONDS, &[]),
            };
            let printed = rig.lines().join("|").replace("engine: milliseconds", "real");
            assert_eq!((given, printed), (value, lines.join("|")), "{backend:?}, {pre}");
        }
    }
}

#[test]
fn every_interface_runs_side_by_side_in_load_order_before_and_after() {
    let probes = INTERFACES.map(|interface| (interface, "pre: text 'pre; post: text 'post"));
    let each = |what: &'static str| {
        ('A'..).take(INTERFACES.len()).map(move |name| format!("{name}: {what}"))
    };
    let lines: Vec<_> = each("pre").chain(["real".into()]).chain(each("post")).collect();
    check(&probes, 1000, &lines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn an_ignored_hooks_value_is_dropped() {
    check(
        &[("4.3", "pre: return 0 5; post: return 0 6, vars")],
        1000,
        &["real", "A: chosen 1000 real 1000 highest 0"],
    );
}

#[test]
fn override_runs_the_real_function_and_the_last_one_wins() {
    let probes = [
        ("4.3", "pre: return 1 5"),
        ("4.3", "pre: vars, return 1 6"),
        ("4.3", "pre: vars; post: vars"),
    ];
    let lines = [
        "B: chosen 5 real 0 highest 1",
        "C: chosen 6 real 0 highest 1",
        "real",
        "C: chosen 6 real 1000 highest 1",
    ];
    check(&probes, 6, &lines);
    check(&[probes[0], ("6.0", probes[1].1), probes[2]], 6, &lines);
    check(&[("6.0", probes[0].1), probes[1], ("6.0", probes[2].1)], 6, &lines);
}

#[test]
fn supersede_skips_only_the_real_function() {
    let probes = [("4.3", "pre: return 2 5; post: vars"), ("4.3", "pre: vars, return 1 6")];
    check(&probes, 6, &["B: chosen 5 real 0 highest 2", "A: chosen 6 real 0 highest 2"]);
}

#[test]
fn every_interface_can_supersede() {
    for interface in INTERFACES {
        check(&[(interface, "pre: return 2 -5")], -5, &[]);
    }
}

#[test]
fn a_post_hook_replaces_the_value_but_not_the_highest_verdict() {
    let probes =
        [("4.0", "post: return 1 5"), ("4.3", "post: vars, return 2 6"), ("4.3", "post: vars")];
    check(
        &probes,
        6,
        &["real", "B: chosen 5 real 1000 highest 0", "C: chosen 6 real 1000 highest 0"],
    );
}

#[test]
fn older_interfaces_have_no_say_afterwards_and_see_no_choice_before() {
    let probes = [
        ("2.0", "pre: return 1 5; post: return 2 6"),
        ("3.0", "pre: vars; post: vars, return 1 7"),
        ("3.1", "post: return 2 8"),
        (INTERFACES[0], "post: return 2 9"),
    ];
    check(&probes, 5, &["B: chosen 0", "real", "B: chosen 5"]);
}

#[test]
fn error_and_no_verdict_are_logged_and_count_as_ignored() {
    for backend in BACKENDS {
        let rules = "game 3: return -1 5; game_post 3: return -2 6; sys 2: return -2 7; sys_post 2: return -1 8";
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        assert_eq!(rig.begin(), 1001);
        assert_eq!(
            rig.lines(),
            [
                "[Error] (QMM) vmMain(GAME_CLIENT_BEGIN): Plugin \"A\" set result flag QMM_ERROR",
                "[Warning] (QMM) syscall(G_MILLISECONDS): Plugin \"A\" did not set result flag",
                "engine: milliseconds",
                "[Error] (QMM) syscall(G_MILLISECONDS): Plugin \"A\" set result flag QMM_ERROR",
            ]
        );
        for _ in 0..100 {
            rig.begin();
        }
        let complaints: Vec<_> =
            rig.lines().into_iter().filter(|it| it.contains("Plugin")).collect();
        assert_eq!(complaints.len(), 97);
        assert_has(&complaints[96], "no more of its results are reported");
    }
}

#[test]
fn hooks_share_writable_arguments_that_the_real_function_reads() {
    for backend in BACKENDS {
        let mut rig = Rig::running(
            backend,
            &[
                (
                    "2.0",
                    "game 3: set 0 40, set 8 9; sys 17: set 0 3, write buffer 'outside, set 1 buffer, set 17 4",
                ),
                ("4.3", "game 3: word arg0 arg8; sys 17: word arg17; sys_post 17: text arg1"),
            ],
        );
        assert_eq!(rig.begin(), 1040);
        rig.syscall(SERVER_COMMAND, &[Arg::Int(1), Arg::Text("inside")]);
        let lines =
            ["B: 40 9", "engine: milliseconds", "B: 4", "engine: to 3: outside", "B: outside"];
        assert_eq!(rig.lines(), lines);
    }
}

#[test]
fn a_post_hook_rewrites_the_games_buffer() {
    for backend in BACKENDS {
        let mut rig =
            Rig::running(backend, &[("4.3", "sys_post 19: text arg1, write arg1 'edited")]);
        rig.syscall(19, &[Arg::Int(4), Arg::At(900), Arg::Int(32)]);
        rig.syscall(0, &[Arg::At(900)]);
        assert_eq!(rig.lines(), ["A: string 4", "edited"]);
    }
}

const WATCH: &str = "game 5: text 'disconnect; game_post 5: text 'disconnected; sys 2: text 'syscall; sys 6: text 'cvar; sys 16: text 'drop";

#[test]
fn a_plugins_own_calls_skip_the_hooks_and_what_they_cause_does_not() {
    for backend in BACKENDS {
        let mut rig = Rig::running(
            backend,
            &[
                (
                    "4.3",
                    "game 3: engine 2, helper 5 'x, game 5 7, int last, engine 16 2 'why, return 2 0",
                ),
                ("3.1", WATCH),
            ],
        );
        rig.begin();
        let real = "engine: milliseconds";
        let dropped = ["B: disconnect", "B: syscall", real, "B: disconnected"];
        assert_eq!(rig.lines(), [&[real, "B: syscall", real, "A: 1007"], &dropped[..]].concat());
    }
}

#[test]
fn a_nested_call_inherits_the_highest_verdict_and_restores_every_cell() {
    for backend in BACKENDS {
        let mut rig = Rig::running(
            backend,
            &[
                ("4.3", "game 3: vars, return 1 5; game 5: vars, return 2 77"),
                (
                    "4.3",
                    "game 3: return 1 6, engine 16 2 'why, vars; game_post 3: engine 16 2 'why, vars",
                ),
            ],
        );
        assert_eq!(rig.begin(), 6, "the verdict given before the nested call stands");
        assert_eq!(
            rig.lines(),
            [
                "A: chosen 0 real 0 highest -2",
                "A: chosen 0 real 0 highest 1",
                "B: chosen 5 real 0 highest 1",
                "engine: milliseconds",
                "A: chosen 0 real 1001 highest 1",
                "B: chosen 6 real 1001 highest 1",
            ]
        );
    }
}

#[test]
fn g_error_never_returns_to_a_plugin() {
    let fail = "engine 1 'fatal, text 'resumed";
    for backend in BACKENDS {
        for rules in [
            format!("game 3: {fail}"),
            format!("game_post 3: {fail}"),
            format!("sys 2: {fail}"),
            format!("sys_post 2: {fail}"),
            format!("game 3: engine 16 2 'why, text 'resumed; game 5: {fail}"),
            format!("game 3: game 5 0, text 'resumed; sys 2: {fail}"),
            "game 3: helper 16 'hello 0 0, text 'resumed".into(),
        ] {
            let later =
                format!("game_post 3: text 'resumed; message: {fail}; detach: text 'detach");
            let mut rig = Rig::running(backend, &[("4.3", &rules), ("4.3", &later)]);
            let error = rig.try_call(GameCall::ClientBegin(client(0))).unwrap_err();
            assert_eq!(error.to_string(), "fatal", "{rules}");
            rig.abandon();
            let lines: Vec<_> =
                rig.lines().into_iter().filter(|it| !it.starts_with("engine")).collect();
            assert_eq!(lines, ["B: detach"], "{backend:?}, {rules}");
        }
    }
}

#[test]
fn the_games_own_g_error_is_seen_before_but_not_after() {
    for backend in BACKENDS {
        let mut rig =
            Rig::running(backend, &[("4.3", "sys 1: text arg0; sys_post 1: text 'after")]);
        assert_eq!(rig.try_syscall(1, &[Arg::Text("broken")]).unwrap_err().to_string(), "broken");
        assert_eq!(rig.lines(), ["A: broken"]);
    }
}

#[test]
fn plugins_that_answer_each_other_for_ever_end_the_game() {
    let echo = ("4.3", "game 3: helper 16 'ping 0 0; message: helper 16 'ping 0 0");
    let mut rig = Rig::running(BACKENDS[0], &[echo, echo]);
    let error = rig.try_call(GameCall::ClientBegin(client(0))).unwrap_err();
    assert_has(error.to_string(), "more than 100 levels deep");
}

/// The plugin's hook enters the game, which makes a hooked syscall, and only then fails.
#[test]
fn a_lone_plugins_error_leaves_the_hook_that_made_it() {
    for backend in BACKENDS {
        for hook in ["sys", "sys_post"] {
            let rules = format!("{hook} 17: game 3 0, engine 1 'broken, text 'went~on");
            let mut rig = Rig::running(backend, &[("4.3", &rules)]);
            let error =
                rig.try_syscall(SERVER_COMMAND, &[Arg::Int(0), Arg::Text("hi")]).unwrap_err();
            assert_has(error.to_string(), "broken");
            assert_eq!(rig.lines().last().unwrap(), "engine: milliseconds");
        }
    }
}

/// A native game's syscalls take the general path, and a QVM's with one plugin take their own.
#[test]
fn the_path_for_a_lone_plugin_agrees_with_the_general_one() {
    let verdicts = [-2, -1, 0, 1, 2];
    for (pre, post) in verdicts.into_iter().flat_map(|pre| verdicts.map(|post| (pre, post))) {
        for interface in ["3.1", "4.3"] {
            let rules = format!(
                "sys 2: vars, return {pre} 7; sys_post 2: vars, return {post} 8; game_post 8: vars"
            );
            let run = |backend| {
                let mut rig = Rig::running(backend, &[(interface, &rules)]);
                [(); 2].map(|()| (rig.syscall(MILLISECONDS, &[]), rig.lines()))
            };
            assert_eq!(run(Backend::Jit), run(Backend::Native), "{interface}: {rules}");
        }
    }
}

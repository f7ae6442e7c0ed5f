//! What only the oldest and the newest interface have.

use q3_abi::GameCall;
use q3_qmm_fixtures::INTERFACES;

use crate::rig::{Arg, BACKENDS, Rig, client};

#[test]
fn every_interface_is_shown_every_argument() {
    let rules = "game 2: word arg0 arg1 arg2; sys 24: word arg5 arg6, text arg4, return 2";
    for interface in INTERFACES {
        for backend in BACKENDS {
            let mut rig = Rig::running(backend, &[(interface, rules)]);
            rig.call(GameCall::ClientConnect {
                client: client(5),
                first_time: false,
                is_bot: true,
            });
            let at = || Arg::At(700);
            rig.syscall(24, &[at(), at(), at(), at(), Arg::Text("end"), Arg::Int(-6), Arg::Int(7)]);
            assert_eq!(rig.lines(), ["A: 5 0 1", "A: -6 7", "A: end"], "{interface}");
        }
    }
}

#[test]
fn an_error_leaves_a_hook_of_every_interface() {
    for interface in INTERFACES {
        for when in ["game 3", "game_post 3", "sys 2", "sys_post 2"] {
            for backend in BACKENDS {
                let rules = format!("{when}: return 1 5, engine 1 'fatal, text 'resumed");
                let mut rig = Rig::running(backend, &[(interface, &rules)]);
                let error = rig.try_call(GameCall::ClientBegin(client(0))).unwrap_err();
                assert_eq!(error.to_string(), "fatal", "{interface}, {when}");
                assert!(!rig.lines().concat().contains("resumed"));
            }
        }
    }
}

#[test]
fn interface_6_calls_the_engine_and_the_game_with_arrays() {
    let rules = "game 4: engine_array 17 3 'hello, engine_array 2, int last, game_array 3 7, int last, \
        engine_array 9999 1, int last, return 2";
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[("6.0", rules)]);
        rig.call(GameCall::ClientUserinfoChanged(client(0)));
        let time = "engine: milliseconds";
        assert_eq!(rig.lines(), ["engine: to 3: hello", time, "A: 1000", time, "A: 1007", "A: 0"]);
    }
}

#[test]
fn interface_6_has_results_of_its_own_in_a_nested_call() {
    let rules = "game 3: return 1 5; game_post 3: return 1 6, game 4 0, vars; sys 2: vars";
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[("6.0", rules)]);
        assert_eq!(rig.begin(), 6);
        let inner = ["A: chosen 0 real 0 highest -2", "engine: milliseconds"];
        assert_eq!(
            rig.lines(),
            [&inner[..], &inner, &["A: chosen 5 real 1001 highest 1"]].concat()
        );
    }
}

#[cfg(target_arch = "x86")]
mod first {
    use q3_qmm_fixtures::probe;
    use q3_vm::Backend;

    use super::*;
    use crate::rig::assert_has;

    #[test]
    fn it_writes_to_the_log_that_the_game_has_open() {
        let rules = "game 3: helper 0 'whole -1, helper 0 'partly 4, int last, return 2";
        let open = |path, mode| [Arg::Text(path), Arg::At(900), Arg::Int(mode)];
        for backend in BACKENDS {
            let mut rig = Rig::running(backend, &[]);
            rig.syscall(10, &open("VALUE of g_log", 3));
            rig.syscall(10, &open("value of g_log", 0));
            rig.syscall(10, &open("other.log", 2));
            rig.command(&format!("qmm load {}", rig.install("A", &probe("1.0", "A", rules))));
            rig.between_frames();
            rig.syscall(13, &[Arg::Int(2)]);
            rig.lines();
            rig.begin();
            assert_eq!(rig.lines(), ["engine: file 1: whole", "engine: file 1: part", "A: 0"]);
            rig.syscall(13, &[Arg::Int(1)]);
            rig.begin();
            assert_eq!(rig.lines(), ["A: -1"]);
        }
    }

    #[test]
    fn it_is_told_whether_a_command_loads_or_unloads_it() {
        let rules = "attach: int number; detach: int number";
        let mut rig = Rig::with_probes(Backend::Jit, &[("1.0", rules)]);
        rig.start().unwrap();
        for line in ["qmm unload 1", &format!("qmm load {}", q3_qmm_fixtures::file_name("A"))] {
            rig.command(line);
            rig.between_frames();
        }
        rig.stop();
        let said: Vec<_> = rig.lines().into_iter().filter(|it| it.starts_with("A:")).collect();
        assert_eq!(said, ["A: 0", "A: 1", "A: 1", "A: 0"]);
    }

    #[test]
    fn it_can_forbid_the_commands() {
        let mut rig = Rig::running(Backend::Jit, &[("1.0-fixed", "game 3: return 2 5")]);
        assert_has(rig.command("qmm pause 1"), "A does not allow \"qmm pause\"");
        assert_has(rig.command("qmm unload 1"), "A does not allow \"qmm unload\"");
        let other = rig.install("B", &probe("1.0-fixed", "B", "game 3: return 2 6"));
        rig.command(&format!("qmm load {other}"));
        rig.between_frames();
        assert_has(rig.lines().concat(), "it does not allow loading by command");
        assert_eq!(rig.begin(), 5);
    }
}

//! Pointers, integers and functions on their way between a game and a plugin.

use q3_abi::syscalls::{Row, extent, rows};
use q3_abi::{Extent, GameCall, Slot};
use q3_base::Words;
use q3_qmm_fixtures::{INTERFACES, PUPPET_FUNCTION};
use q3_vm::Backend;

use crate::rig::{Arg, BACKENDS, BYTECODE, FIRST_TEXT, Rig, SERVER_COMMAND, client};

fn words(line: &str) -> Vec<i64> {
    line.split(' ').skip(1).map(|word| word.parse().unwrap()).collect()
}

/// The positions of a syscall's lengths, which from a QVM are never negative.
fn lengths(row: &Row) -> Vec<usize> {
    let of_argument = |index| match extent(row.number, index) {
        Extent::Kept { count_at, stride_at, .. } => vec![count_at.into(), stride_at.into()],
        other => other.counted(index).map(|(at, _)| at).into_iter().collect(),
    };
    (0..row.slots().count()).flat_map(of_argument).collect()
}

#[test]
fn a_qvm_cannot_send_a_plugin_past_the_end_of_its_memory() {
    let rules =
        "sys 9: word arg2, return 2; sys 32: word arg3, return 2; sys 100: word arg2, return 2";
    for backend in BYTECODE {
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        let (last, huge) = (|| Arg::At(-8), || Arg::Int(i32::MAX));
        rig.syscall(9, &[Arg::Int(0), last(), huge()]);
        rig.syscall(32, &[last(), last(), last(), huge()]);
        rig.syscall(100, &[last(), Arg::Int(0), huge()]);
        rig.syscall(9, &[Arg::Int(0), last(), Arg::Int(5)]);
        let room = 8 + q3_vm::limits::MEMORY_TAIL;
        assert_eq!(rig.lines(), [room, room / 4, room, 5].map(|len| format!("A: {len}")));

        // On both sides of the length that needs no look at the pointer.
        let tail = q3_vm::limits::MEMORY_TAIL as i32;
        for count in [tail / 4, tail / 4 + 1] {
            rig.syscall(32, &[last(), last(), Arg::At(-1), Arg::Int(count)]);
            assert_eq!(rig.lines(), [format!("A: {}", tail / 4)]);
        }

        for [count, entity, player] in [[1, 1 << 20, 468], [1, 516, 1 << 20], [1 << 20, 516, 468]] {
            let args =
                [Arg::At(1024), Arg::Int(count), Arg::Int(entity), Arg::At(2048), Arg::Int(player)];
            let error = rig.try_syscall(15, &args).unwrap_err();
            assert!(error.to_string().contains("do not fit in its memory"), "{error}");
        }
    }
}

#[test]
fn an_edit_of_any_one_argument_reaches_the_engine() {
    let wanted =
        ["-bcde 5 6", "a-cde 5 6", "ab-de 5 6", "abc-e 5 6", "abcd- 5 6", "abcde 0 6", "abcde 5 0"];
    for backend in BYTECODE {
        for (index, wanted) in wanted.into_iter().enumerate() {
            let mut rig = Rig::running(backend, &[("4.3", &format!("sys 24: set {index} 0"))]);
            let pointers = ["a", "b", "c", "d", "e"].map(Arg::Text).into_iter();
            rig.syscall(24, &pointers.chain([5, 6].map(Arg::Int)).collect::<Vec<_>>());
            assert_eq!(rig.lines(), [format!("engine: trace {wanted}")]);
        }
    }
}

#[test]
fn every_interface_is_told_where_a_qvms_memory_is() {
    for interface in INTERFACES {
        for backend in BYTECODE {
            let mut rig =
                Rig::running(backend, &[(interface, "game 3: write memory+900 'poked, return 2")]);
            rig.begin();
            rig.syscall(0, &[Arg::At(900)]);
            assert_eq!(rig.lines(), ["poked"]);
        }
        let mut rig =
            Rig::running(Backend::Native, &[(interface, "game 3: word memory, return 2")]);
        rig.begin();
        assert_eq!(rig.lines(), ["A: 0"]);
    }
}

#[test]
fn every_syscall_shows_host_pointers_and_sign_extended_integers() {
    let show = "word arg0 arg1 arg2 arg3 arg4 arg5 arg6 arg7, return 2";
    for backend in BACKENDS {
        // The puppet reads its orders with syscall 11.
        for group in rows().filter(|row| row.number != 11).collect::<Vec<_>>().chunks(50) {
            let rule = |row: &&q3_abi::syscalls::Row| format!("sys {}: {show};", row.number);
            let rules: String = group.iter().map(rule).collect();
            let mut rig =
                Rig::with_probes(backend, &[("4.3", "sys 15: word arg0"), ("4.3", &rules)]);
            rig.start().unwrap();
            let memory = words(&rig.probe_lines()[0])[0] - 1024;
            for row in group {
                let arg = |slot| if slot == Slot::Pointer { Arg::At(700) } else { Arg::Int(-3) };
                let seen = |slot| if slot == Slot::Pointer { memory + 700 } else { -3 };
                rig.syscall(row.number, &row.slots().take(8).map(arg).collect::<Vec<_>>());
                let mut expected: Vec<_> = row.slots().map(seen).collect();
                for at in lengths(row).into_iter().filter(|_| backend != Backend::Native) {
                    expected[at] = 0;
                }
                expected.truncate(8);
                let shown = words(rig.lines().last().unwrap());
                assert_eq!(shown[..expected.len()], expected, "{backend:?}, {}", row.name);
            }
        }
    }
}

#[test]
fn capsule_pointers_are_translated_and_null_stays_null() {
    for backend in BACKENDS {
        let rules = "sys 43: text arg1, word arg2; sys 44: text arg2";
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        rig.syscall(43, &[Arg::At(700), Arg::Text("start"), Arg::At(0)]);
        rig.syscall(44, &[Arg::At(700), Arg::At(700), Arg::Text("entity")]);
        assert_eq!(rig.lines(), ["A: start", "A: 0", "A: entity"]);
    }
}

#[test]
fn a_wild_pointer_stays_inside_the_qvm() {
    for backend in BYTECODE {
        let mut rig = Rig::running(backend, &[("4.3", "sys 0: text arg0")]);
        rig.syscall(0, &[Arg::At(i32::MIN + 16)]);
        assert_eq!(rig.lines(), ["A: go away", "go away"]);
    }
}

#[test]
fn a_pointer_inside_a_struct_is_left_alone() {
    for backend in BYTECODE {
        // The order's second word counts 1 pointer, and that pointer follows it.
        let mut rig = Rig::running(backend, &[("4.3", "sys 30: ints memory+68, return 2")]);
        rig.syscall(30, &[Arg::At(700)]);
        assert_eq!(rig.lines(), ["A: 1 700"]);
    }
}

#[test]
fn only_the_low_half_of_a_plugins_integer_counts() {
    for backend in BACKENDS {
        let rules = "game 3: engine dirty:17 dirty:-1 'all, game dirty:5 dirty:-2, word last, return 2; sys 17: set 0 dirty:4";
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        rig.begin();
        rig.syscall(SERVER_COMMAND, &[Arg::Int(0), Arg::Text("one")]);
        let lines = ["engine: to -1: all", "engine: milliseconds", "A: 998", "engine: to 4: one"];
        assert_eq!(rig.lines(), lines);
    }
}

#[test]
fn maths_is_hooked_with_floats_as_bits_and_results_cut_to_32_bits() {
    for backend in BACKENDS {
        let rules = "sys 106: int arg0; sys_post 106: vars; sys 103: return 2 dirty:9";
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        let [nine, three] = [9f32, 3.0].map(|value| value.to_bits() as i32);
        assert_eq!(rig.syscall(106, &[Arg::Int(nine)]), three);
        assert_eq!(rig.syscall(103, &[Arg::Int(0)]), 9);
        assert_eq!(
            rig.lines(),
            [format!("A: {nine}"), format!("A: chosen {three} real {three} highest 0")]
        );
    }
}

#[test]
fn memory_calls_are_hooked_and_give_a_qvm_its_own_address() {
    for backend in BYTECODE {
        let rules = "sys 100: return 1 5; sys 101: set 1 'xyz; sys_post 102: text arg0";
        let mut rig = Rig::running(backend, &[("4.3", rules)]);
        assert_eq!(rig.syscall(100, &[Arg::At(900), Arg::Int(b'-'.into()), Arg::Int(4)]), 900);
        assert_eq!(rig.syscall(101, &[Arg::At(900), Arg::Text("abc"), Arg::Int(2)]), 900);
        assert_eq!(rig.syscall(102, &[Arg::Text(""), Arg::At(900), Arg::Int(9)]), FIRST_TEXT);
        assert_eq!(rig.lines(), ["A: xy--"]);

        // With plugins that only watch: overlapping, negative, overlong and null arguments.
        let mut rig = Rig::running(backend, &[("4.3", ""), ("4.3", "")]);
        rig.syscall(101, &[Arg::At(900), Arg::Text("abc"), Arg::Int(2)]);
        rig.syscall(101, &[Arg::At(901), Arg::At(900), Arg::Int(2)]);
        rig.syscall(100, &[Arg::At(900), Arg::Int(1), Arg::Int(-1)]);
        rig.syscall(0, &[Arg::At(900)]);
        assert_eq!(rig.lines(), ["aab"]);
        assert_eq!(rig.syscall(100, &[Arg::At(-4), Arg::Int(0), Arg::Int(i32::MAX)]), -4);
        assert!(rig.try_syscall(101, &[Arg::At(900), Arg::At(0), Arg::Int(2)]).is_err());
    }
}

#[test]
fn an_unknown_trap_gives_zero_and_reaches_no_hook() {
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[("4.3", "sys: int number")]);
        for trap in [99, 5000, 10000] {
            assert_eq!(rig.syscall(trap, &[Arg::Int(1)]), 0);
            assert_eq!(rig.lines(), ["A: 11"]);
        }
    }
}

#[test]
fn a_refusal_is_a_host_string_for_hooks_and_from_them() {
    let connect =
        |first_time| GameCall::ClientConnect { client: client(0), first_time, is_bot: false };
    for backend in BACKENDS {
        let mut rig = Rig::running(
            backend,
            &[("4.3", "game 3: game 2 0 1, text last, return 2; game_post 2: text chosen")],
        );
        assert_eq!(rig.try_call(connect(true)).unwrap().text().unwrap(), "go away");
        assert_eq!(rig.try_call(connect(false)).unwrap().text(), None);
        rig.begin();
        assert_eq!(rig.lines(), ["A: go away", "A: (null)", "A: go away"]);

        let mut rig =
            Rig::running(backend, &[("3.1", "game 2: write buffer 'banned, return 2 buffer")]);
        assert_eq!(rig.try_call(connect(false)).unwrap().text().unwrap(), "banned");
        let mut rig = Rig::running(backend, &[("4.3", "game_post 2: return 1 0")]);
        assert_eq!(rig.try_call(connect(true)).unwrap().text(), None);
    }
}

#[test]
fn g_args_joins_the_words_after_the_first() {
    for backend in BACKENDS {
        let mut rig = Rig::running(backend, &[("4.1", "game 3: engine -100, text last, return 2")]);
        for (line, joined) in [("say  a   \"b  c\" d", "A: a b  c d"), ("say", "A: "), ("", "A: ")]
        {
            rig.engine.words = Words::parse(line);
            rig.begin();
            assert_eq!(rig.lines(), [joined]);
        }
    }
}

#[test]
fn a_function_planted_in_a_qvm_gets_raw_arguments_and_no_hooks() {
    for backend in BYTECODE {
        let mut rig = Rig::with_probes(
            backend,
            &[
                ("4.1", "game 0: helper 18, int last"),
                (
                    "4.2",
                    "attach: helper 18, int last; game 0: helper 18, int last; handler: text 'wrong",
                ),
                (
                    "4.3",
                    "game 0: helper 18, poke memory+32 last; handler: word number arg0 arg1, return 0 42; sys 10001: text 'hooked",
                ),
            ],
        );
        rig.start().unwrap();
        assert_eq!(rig.call(GameCall::ClientThink(client(3))), 42);
        assert_eq!(rig.probe_lines(), ["B: 0", "A: 0", "B: -10001", "C: -10002 3 16"]);

        rig.command("qmm unload 3");
        rig.between_frames();
        assert_eq!(rig.call(GameCall::ClientThink(client(3))), 0, "its code has gone");
    }
}

#[test]
fn a_plugin_runs_a_qvm_function_from_inside_a_syscall() {
    for backend in BACKENDS {
        let rules = format!(
            "sys 17: helper 19 {PUPPET_FUNCTION} 2 pair, int last, helper 19 1 2 pair, int last, \
             helper 19 -1 0 0, int last; sys 2: return 2 500"
        );
        let mut rig = Rig::running(backend, &[("4.2", &rules)]);
        rig.syscall(SERVER_COMMAND, &[Arg::Int(1), Arg::Text("intact")]);
        let product = if backend == Backend::Native { "A: 0" } else { "A: 542" };
        assert_eq!(rig.lines(), [product, "A: 0", "A: 0", "engine: to 1: intact"]);
    }
}

#[test]
fn a_function_planted_in_a_native_game_can_call_the_engine_and_end_the_game() {
    let plant = "sys 15: poke arg0+-992 planted";
    let think = GameCall::ClientThink(client(3));
    let mut rig = Rig::running(Backend::Native, &[("4.3", &format!("{plant}; planted: engine 2"))]);
    assert_eq!(rig.call(think), 1000);

    let rules = format!("{plant}; planted: engine 1 'fatal, text 'resumed; sys 1: text 'hooked");
    let mut rig = Rig::running(Backend::Native, &[("4.3", &rules)]);
    assert_eq!(rig.try_call(think).unwrap_err().to_string(), "fatal");
    assert_eq!(rig.lines(), [""; 0]);
}

//! What real mods do that a stricter machine would not allow.

use q3_abi::Arguments;
use q3_vm::limits::MAX_COMPILED_FUNCTION;
use q3_vm::testing::{assemble, assert_engines_agree};
use q3_vm::{Backend, Module};

use crate::{host, on_both, silent_host};

fn result_of(source: &str, args: &[i32]) -> i32 {
    assert_engines_agree(&assemble(source), args).result.unwrap()
}

#[test]
fn an_address_out_of_range_wraps_around() {
    let source = "words cell 0
        enter 8; local 20; load4; const cell; add; const 42; store4; const cell; load4; leave";
    for far in [0x4000_0000, i32::MIN, -0x100_0000] {
        assert_eq!(result_of(source, &[far]), 42);
    }
}

#[test]
fn a_negative_index_reaches_back_from_a_low_address() {
    let source = "words table 11 22 33; enter 8; local 20; load4; const 12; add; load4; leave";
    assert_eq!(result_of(source, &[-8]), 11);
}

#[test]
fn an_access_may_straddle_the_end_of_memory() {
    let source = "enter 8; local 20; load4; const 0x11223344; store4
        local 20; load4; local 20; load4; block_copy 200; local 20; load4; load4; leave";
    assert_eq!(result_of(source, &[-1]), 0x1122_3344);
}

#[test]
fn a_mod_may_overrun_the_stack_that_it_declared() {
    let source = "words canary 5
        enter 110000; local 8; const 9; store4; local 8; arg 8; const poke; call; pop
        const canary; load4; local 8; load4; add; leave
        poke: enter 8; local 16; load4; const 70; store4; push; leave";
    assert_eq!(result_of(source, &[]), 75);
}

#[test]
fn computed_jumps_need_no_list_of_targets_and_ignore_a_wrong_one() {
    let program = assemble(
        "words table one two
        enter 16; local 8; const 100; store4; local 28; load4; const table; add; load4; jump
        one: local 8; const 200; store4
        two: local 8; load4; leave",
    );
    let mut version_2 = program.image.clone();
    version_2[0] += 1;
    version_2.splice(32..32, 4u32.to_le_bytes());
    version_2[8] += 4;
    version_2[16] += 4;
    version_2.extend(0x7fff_0000u32.to_le_bytes());
    for (version, image) in [(1, &program.image), (2, &version_2)] {
        let module = Module::from_bytecode("x.qvm", image, None, Backend::Jit).unwrap();
        assert_eq!((module.describe().version, module.backend()), (version, Backend::Jit));
        let results = [0, 4].map(|case| module.call(&mut silent_host(), 0, &[case]).unwrap().int());
        assert_eq!(results, [200, 100]);
    }
}

#[test]
fn a_field_of_a_local_struct_is_seen_through_a_pointer_to_the_struct() {
    let source =
        "enter 32; local 12; const 1; store4; local 16; const 2; store4; local 20; const 3; store4
        local 16; arg 8; const double_second; call; pop
        local 12; load4; local 20; load4; add; leave
        double_second: enter 8; local 16; load4; const 4; add
        local 16; load4; const 4; add; load4; const 2; muli; store4; push; leave";
    assert_eq!(result_of(source, &[]), 7);
}

#[test]
fn a_store_through_a_pointer_changes_a_local_that_was_just_read() {
    let source = "words pointer 0
        enter 16; const pointer; local 8; store4; local 8; const 1; store4
        local 8; load4; const pointer; load4; const 20; store4; local 8; load4; add; leave";
    assert_eq!(result_of(source, &[]), 21);
}

#[test]
fn a_variadic_function_finds_its_arguments_in_memory() {
    let source = "enter 24; const 3; arg 8; const 100; arg 12; const 20; arg 16; const 3; arg 20
        const sum; call; leave
        sum: enter 16; local 8; local 24; store4; local 12; const 0; store4
        next: local 8; local 8; load4; const 4; add; store4
        local 12; local 12; load4; local 8; load4; load4; add; store4
        local 24; local 24; load4; const 1; sub; store4; local 24; load4; const 0; gti next
        local 12; load4; leave";
    assert_eq!(result_of(source, &[]), 123);
}

#[test]
fn data_is_read_when_the_code_runs_and_never_folded() {
    let program = assemble(
        "words callee first
        enter 8; const callee; load4; call; leave
        first: enter 8; const 1; leave
        second: enter 8; const 2; leave",
    );
    for module in on_both(&program) {
        assert_eq!(module.call(&mut silent_host(), 0, &[]).unwrap().int(), 1);
        module.data()[program.address("callee") as usize].set(program.address("second") as u8);
        assert_eq!(module.call(&mut silent_host(), 0, &[]).unwrap().int(), 2);
    }
}

#[test]
fn patched_bytecode_that_the_jit_cannot_take_is_interpreted() {
    let into_another_function =
        "enter 8; const patch; jump; enter 8; push; leave; patch: const 7; leave";
    let operand_across_a_branch =
        "enter 8; const 7; const 1; const 1; eq end; pop; push; end: leave";
    let extra_operand = "enter 8; const f; call; leave; f: enter 8; const 1; const 7; leave";
    let enormous = format!("enter 8; {} const 7; leave", "ignore;".repeat(MAX_COMPILED_FUNCTION));
    for source in [into_another_function, operand_across_a_branch, extra_operand, &enormous] {
        let module = Module::from_bytecode("x.qvm", &assemble(source).image, None, Backend::Jit);
        let module = module.unwrap();
        assert_eq!(module.backend(), Backend::Interpreter);
        assert_eq!(module.call(&mut silent_host(), 0, &[]).unwrap().int(), 7);
    }
}

#[test]
fn any_function_can_be_called_by_its_index() {
    let program = assemble(
        "enter 8; push; leave
        subtract: enter 8; local 16; load4; local 20; load4; sub; leave",
    );
    let start = program.address("subtract");
    for module in on_both(&program) {
        assert_eq!(module.call_function(&mut silent_host(), start, &[50, 8]), Ok(42));
        for bad in [start + 1, -1, 1000] {
            assert!(!module.has_function(bad));
            assert!(module.call_function(&mut silent_host(), bad, &[]).is_err());
        }
    }
}

#[test]
fn a_negative_function_pointer_is_a_syscall() {
    let program = assemble("enter 12; const 5; arg 8; local 24; load4; call; leave");
    for module in on_both(&program) {
        let mut host = host(|call| Ok(call.number() - call.int(0)));
        assert_eq!(module.call(&mut host, 0, &[-10001]).unwrap().int(), 9995);
        assert_eq!(module.call(&mut host, 0, &[i32::MIN]).unwrap().int(), i32::MAX - 5);
    }
}

#[test]
fn arithmetic_at_the_edges_gives_what_mods_expect() {
    let bits = |float: f32| float.to_bits() as i32;
    for (code, a, b, expected) in [
        ("divi", i32::MIN, -1, i32::MIN),
        ("modi", i32::MIN, -1, 0),
        ("divi", -7, 2, -3),
        ("modi", -7, 2, -1),
        ("divu", -1, 2, i32::MAX),
        ("lsh", 1, 33, 2),
        ("rshi", -8, 33, -4),
        ("pop; cvfi", bits(3e9), 0, i32::MIN),
        ("pop; cvfi", bits(-3e9), 0, i32::MIN),
        ("pop; cvfi", bits(f32::NAN), 0, i32::MIN),
        ("pop; cvfi", bits(-2.9), 0, -2),
    ] {
        let forms = |offset, value| [format!("local {offset}; load4"), format!("const {value}")];
        for left in forms(20, a) {
            for right in forms(24, b) {
                let source = format!("enter 8; {left}; {right}; {code}; leave");
                assert_eq!(result_of(&source, &[a, b]), expected, "{source}");
            }
        }
    }
}

#[test]
fn only_not_equal_is_true_of_a_nan() {
    for branch in ["eqf", "nef", "ltf", "lef", "gtf", "gef"] {
        for otherwise in ["const 0; leave", "const no; jump"] {
            let source = format!(
                "enter 8; local 20; load4; const 1.0; {branch} yes; {otherwise}
                yes: const 1; leave; no: const 0; leave"
            );
            assert_eq!(result_of(&source, &[0x7fc0_0000]), i32::from(branch == "nef"), "{source}");
        }
    }
}

#[test]
fn every_register_survives_a_look_at_the_clock_and_a_hooked_square_root() {
    // Each slot is updated in place, so no temporary competes with the variables for a register.
    let kinds = [("1", "add", 20_000), ("1.0", "addf", 20_000f32.to_bits() as i32)];
    for (interruption, (one, add, total)) in ["", "const 4.0; arg 8; syscall 106; pop"]
        .into_iter()
        .flat_map(|interruption| kinds.map(|kind| (interruption, kind)))
    {
        let each = |code: &str| -> String {
            (16..112).step_by(4).map(|at| code.replace('@', &at.to_string())).collect()
        };
        let source = format!(
            "enter 112; local 12; const 20000; store4; {}
            again: {interruption}; {}
            local 12; local 12; load4; const 1; sub; store4; local 12; load4; const 0; gti again
            {} const 1; leave; wrong: const 0; leave",
            each("local @; const 0; store4;"),
            each(&format!("local @; local @; load4; const {one}; {add}; store4;")),
            each(&format!("local @; load4; const {total}; ne wrong;")),
        );
        assert_eq!(result_of(&source, &[]), 1, "{add} {interruption}");
    }
}

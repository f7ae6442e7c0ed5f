//! What the host and a plugin see of a QVM's syscalls.
#![allow(unsafe_code, reason = "the tests play the part of a plugin")]

use std::cell::Cell;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{Arguments, GameCall, Place};
use q3_base::Vec3;
use q3_vm::testing::{assemble, assert_engines_agree};
use q3_vm::{Call, Intrinsics, SYSCALL_ARGS};

use crate::{host, on_both, silent_host};

/// Makes syscall 3, `G_CVAR_REGISTER`, with its first three arguments.
const FORWARD: &str = "string greeting hello
    enter 20; local 32; load4; arg 8; local 36; load4; arg 12; local 40; load4; arg 16; syscall 3; leave";

fn bytes(cells: &[Cell<u8>]) -> Vec<u8> {
    cells.iter().map(Cell::get).collect()
}

#[test]
fn pointers_are_masked_and_cut_at_the_end_of_memory() {
    let program = assemble(FORWARD);
    for module in on_both(&program) {
        let size = module.data().len();
        let mut host = host(|call| {
            assert_eq!(call.text(0).unwrap(), "hello");
            assert!(call.text(1).is_none() && call.bytes(1, 0).is_none());
            assert!((4..size).contains(&call.bytes(2, usize::MAX).unwrap().len()));
            assert_eq!((call.pointer_size(), call.int(SYSCALL_ARGS)), (4, 0));
            Ok(-3)
        });
        let greeting = program.address("greeting") + size as i32;
        assert_eq!(module.call(&mut host, 0, &[greeting, 0, -4]).unwrap().int(), -3);
    }
}

#[test]
fn shared_memory_outlives_its_module() {
    let program = assemble(FORWARD);
    for module in on_both(&program) {
        let mut shared = None;
        let keep = |call: &Call<'_>| {
            shared = call.share(0, 5);
            Ok(0)
        };
        module.call(&mut host(keep), 0, &[program.address("greeting")]).unwrap();
        drop(module);
        assert_eq!(bytes(shared.unwrap().cells()), b"hello");
    }
}

#[test]
fn a_plugin_sees_host_pointers_and_cannot_widen_the_sandbox() {
    let program = assemble(FORWARD);
    for module in on_both(&program) {
        let base = module.data_base() as isize;
        let mut host = host(|call| {
            let mut args = call.host_args(0b011);
            assert_eq!(args[..3], [base + module.data().len() as isize - 1, 0, -7]);
            assert_eq!(call.raw_args()[..3], [-1, 0, -7]);
            args[1] = c"from the plugin".as_ptr() as isize;
            // SAFETY: the second argument is a C string, and the first came from the QVM.
            let changed = unsafe { call.with_host_args(&args) };
            let reach = |call: &Call<'_>| call.bytes(0, 1 << 30).unwrap().as_ptr_range();
            assert_eq!(reach(&changed), reach(call));
            assert_eq!(changed.text(1).unwrap(), "from the plugin");
            Ok(changed.pointer_size() as i32)
        });
        assert_eq!(module.call(&mut host, 0, &[-1, 0, -7]).unwrap().int(), 4);
    }
}

#[test]
fn only_a_refusal_is_translated_into_a_host_pointer() {
    let program = assemble("string refusal Banned.; enter 8; const refusal; leave");
    let address = program.address("refusal") as isize;
    for module in on_both(&program) {
        let raw = |number| module.call_raw(&mut silent_host(), number, &[]).unwrap();
        assert_eq!(raw(GameCall::CLIENT_CONNECT), module.data_base() as isize + address);
        assert_eq!(raw(9), address);
        assert_eq!(module.call(&mut silent_host(), 9, &[]).unwrap().text(), None);
    }
}

#[test]
fn a_nested_call_leaves_the_outer_frame_alone() {
    let program = assemble(
        "enter 24; local 20; local 36; load4; store4; local 16; local 36; load4; store1
        local 36; load4; const 0; eq done
        local 36; load4; const 1; sub; arg 8
        local 20; local 20; load4; syscall 0; add; store4
        done: local 20; load4; local 16; load1; add; leave",
    );
    fn nest(call: &Call<'_>) -> q3_abi::Result<i32> {
        Ok(call.module().call(&mut host(nest), 0, &[call.int(0)])?.int())
    }
    for module in on_both(&program) {
        assert_eq!(module.call(&mut host(nest), 0, &[10]).unwrap().int(), 110);
    }
}

#[test]
fn the_host_sees_every_intrinsic_once_inlining_is_off() {
    let calls: String = (100..=113).map(|number| format!("syscall {number}; pop; ")).collect();
    let arguments = "const 64; arg 8; const 128; arg 12; const 192; arg 16; const 0; arg 20";
    let [_, module] = on_both(&assemble(&format!("enter 24; {arguments}; {calls} push; leave")));
    for (inline, expected) in [(true, 0..0), (false, 100..114), (true, 0..0)] {
        module.set_inline_intrinsics(inline);
        let mut seen = Vec::new();
        let record = |call: &Call<'_>| {
            seen.push(call.number());
            Ok(0)
        };
        module.call(&mut host(record), 0, &[]).unwrap();
        assert_eq!(seen, expected.collect::<Vec<_>>());
    }
}

#[test]
fn the_string_intrinsics_act_as_c_does() {
    for (number, arguments, result, expected) in [
        (100, ["0x141", "3"], 0, b"AAAdefgh"),
        (101, ["6", "4"], 0, b"cdefefgh"),
        (101, ["0", "0"], 0, b"abcdefgh"),
        (102, ["short", "5"], 4, b"xy\0\0\0fgh"),
        (102, ["short", "1"], 4, b"xbcdefgh"),
        (102, ["short", "-1"], 4, b"abcdefgh"),
    ] {
        let [second, len] = arguments;
        let program = assemble(&format!(
            "string text abcdefgh; string short xy
            enter 20; const text; arg 8; const {second}; arg 12; const {len}; arg 16; syscall {number}; leave"
        ));
        let outcome = assert_engines_agree(&program, &[]);
        assert_eq!((outcome.result, &outcome.memory[4..12]), (Ok(result), &expected[..]));
    }
}

#[test]
fn a_null_pointer_to_an_intrinsic_is_an_error() {
    let source = "enter 20; const 8; arg 8; const 0; arg 12; const 4; arg 16; syscall 101; leave";
    let error = assert_engines_agree(&assemble(source), &[]).result.unwrap_err();
    assert!(error.to_string().contains("argument 2 of G_MEMCPY is null"), "{error}");
}

#[test]
fn the_vector_intrinsics_give_what_geometry_says() {
    let cells = vec![Cell::new(0); 108];
    let matrix = |index: usize| Place::<[Vec3; 3]>::at(&cells, 36 * index).unwrap();
    let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from_fn(|index| f32::from(index == axis)));
    matrix(0).set([y, z, x * 2.0]);
    matrix(1).set([x + y, y * 3.0, z]);
    Intrinsics.multiply_matrices(matrix(0), matrix(1), matrix(2)).unwrap();
    assert_eq!(matrix(2).get(), [y * 3.0, z, (x + y) * 2.0]);

    let (out, unit) = (Place::<Vec3>::at(&cells, 0).unwrap(), Vec3::new(0.8, 0.36, -0.48));
    Intrinsics.perpendicular(out, unit).unwrap();
    assert!(out.get().dot(unit).abs() < 1e-6 && out.get().y > 0.93, "{:?}", out.get());
    Intrinsics.angle_vectors(Vec3::new(0.0, 90.0, 0.0), Some(out), None, None).unwrap();
    assert!((out.get() - y).length() < 1e-6);
}

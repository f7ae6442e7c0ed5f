//! Each way that bytecode can go wrong ends in an error with a stack trace.

use std::time::Duration;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{GameError, Result};
use q3_vm::limits::{MAX_NESTING, MAX_TRACE_FRAMES};
use q3_vm::testing::{assemble, assert_engines_agree};
use q3_vm::{Backend, Call, Host, Intrinsics, Module};

use crate::{host, on_both, silent_host};

const SHORT_LIMIT: Duration = Duration::from_millis(40);

#[test]
fn a_trap_names_its_cause_and_the_functions_that_were_running() {
    for (code, argument, message) in [
        ("const 1; local 16; load4; divi; pop", 0, "the game divided by zero"),
        ("const 1; const 0; modu; pop", 0, "the game divided by zero"),
        ("local 16; load4; jump", -5, "the game jumped to -5,"),
        ("local 16; load4; jump", 1, "the game jumped to 1,"),
        ("local 16; load4; const middle; add; jump; push; middle: pop", 0, "the game jumped to"),
        ("local 16; load4; call; pop", 2, "the game called 2,"),
        ("const 99998; const 1; add; call; pop", 0, "the game called 99999,"),
    ] {
        let program = assemble(&format!(
            "enter 16; local 28; load4; arg 8; const outer; call; leave
            outer: enter 12; local 20; load4; arg 8; const inner; call; leave
            inner: enter 8; {code}; push; leave"
        ));
        let error = assert_engines_agree(&program, &[argument]).result.unwrap_err();
        assert!(error.to_string().starts_with(message), "{code}: {error}");
        assert_eq!(error.stack(), ["inner", "outer", "vmMain"]);
    }
}

#[test]
fn without_a_map_file_functions_go_by_their_index() {
    let program = assemble("enter 8; const f; call; leave; f: enter 8; push; push; divi; leave");
    let junk = Some(&b"0 zz f\n1 4 data\n0 5 middle\n0 fffffffe trap_Error\n\xff"[..]);
    let module = Module::from_bytecode("x.qvm", &program.image, junk, Backend::Jit).unwrap();
    let error = module.call(&mut silent_host(), 0, &[]).unwrap_err();
    assert_eq!(error.stack(), ["the function at instruction 4", "vmMain"]);
}

#[test]
fn endless_recursion_overflows_the_guest_stack_and_not_ours() {
    // The second keeps far more on the host's stack than on its own.
    let hoard = "const 4; load4; const 4; const 0; store1; ".repeat(50);
    for source in [
        "f: enter 8; const f; call; leave".to_owned(),
        format!("f: enter 8; {hoard} const f; call; {} leave", "add; ".repeat(50)),
        "enter 536870912; local 8; const 1; store1; push; leave".to_owned(),
    ] {
        let run = move || {
            for module in on_both(&assemble(&source)) {
                let error = module.call(&mut silent_host(), 0, &[]).unwrap_err();
                let message = error.to_string();
                assert!(message.contains("stack"), "{message}");
                assert!((1..=MAX_TRACE_FRAMES + 1).contains(&error.stack().len()));
            }
        };
        std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
    }
}

struct Reentering {
    levels: u32,
    stack_per_level: usize,
}

impl Host for Reentering {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        self.levels += 1;
        self.descend(call.module(), self.stack_per_level)
    }
}

impl Reentering {
    fn descend(&mut self, module: &Module, bytes: usize) -> Result<i32> {
        let ballast = [0u8; 1024];
        let result = match bytes.checked_sub(std::hint::black_box(&ballast).len()) {
            Some(rest) => self.descend(module, rest),
            None => module.call(self, 0, &[]).map(|returned| returned.int()),
        };
        std::hint::black_box(&ballast);
        result
    }
}

#[test]
fn endless_recursion_through_the_engine_is_bounded_by_depth_and_by_stack() {
    for module in on_both(&assemble("enter 8; syscall 0; leave")) {
        for (stack_per_level, levels) in [(0, 128..=MAX_NESTING), (64 << 10, 1..=8)] {
            let mut host = Reentering { levels: 0, stack_per_level };
            let error = module.call(&mut host, 0, &[]).unwrap_err();
            assert!(error.to_string().contains("called each other too deeply"), "{error}");
            assert!(levels.contains(&host.levels), "{}", host.levels);
            assert_eq!(error.stack().len(), host.levels as usize);
        }
    }
}

#[test]
fn a_failed_syscall_never_returns_and_the_module_can_be_called_again() {
    let program = assemble(
        "words resumed 0
        enter 8; const G_Error; call; leave
        G_Error: enter 8; syscall 1; pop; const resumed; const 1; store4; const 5; leave",
    );
    for module in on_both(&program) {
        let error = module.call(&mut host(|_| Err(GameError::new("no map"))), 0, &[]).unwrap_err();
        assert_eq!(error.to_string(), "no map");
        assert_eq!(error.stack(), ["G_Error", "vmMain"]);
        assert_eq!(module.data()[program.address("resumed") as usize].get(), 0);
        assert_eq!(module.call(&mut silent_host(), 0, &[]).unwrap().int(), 5);
    }
}

#[test]
fn a_panic_in_the_host_passes_through_the_game() {
    for module in on_both(&assemble("enter 8; syscall 0; leave")) {
        let mut host = host(|_| std::panic::resume_unwind(Box::new(7)));
        let call = std::panic::AssertUnwindSafe(|| module.call(&mut host, 0, &[]));
        assert_eq!(std::panic::catch_unwind(call).unwrap_err().downcast_ref(), Some(&7));
    }
}

#[test]
fn every_kind_of_runaway_is_stopped() {
    let doubling = |level: usize| {
        let next = level + 1;
        format!("f{level}: enter 8; const f{next}; call; const f{next}; call; add; leave\n")
    };
    let fill = "const 4; arg 8; const 1; arg 12; const 100000; arg 16; syscall 100; pop";
    for source in [
        "enter 8; again: const again; jump".to_owned(),
        "enter 8; again: const 1.0; const 2.0; ltf again; push; leave".to_owned(),
        "words target again; enter 8; again: const target; load4; jump".to_owned(),
        "enter 8; again: const 0; const 8; block_copy 100000; const again; jump".to_owned(),
        format!("enter 20; again: {fill}; const again; jump"),
        "enter 8; again: syscall 0; pop; const again; jump".to_owned(),
        (0..60).map(doubling).collect::<String>() + "f60: enter 8; push; leave",
    ] {
        for module in on_both(&assemble(&source)) {
            module.set_time_limit(SHORT_LIMIT);
            let mut host = host(|call| Intrinsics.dispatch(call).unwrap_or(Ok(0)));
            let error = module.call(&mut host, 0, &[]).unwrap_err();
            assert!(error.to_string().contains("40ms without returning"), "{source}: {error}");
        }
    }
}

#[test]
fn a_loop_of_slow_syscalls_is_stopped_after_few_of_them() {
    for module in on_both(&assemble("enter 8; again: syscall 0; pop; const again; jump")) {
        module.set_time_limit(SHORT_LIMIT);
        let mut calls = 0;
        let mut host = host(|_| {
            calls += 1;
            std::thread::sleep(SHORT_LIMIT / 2);
            Ok(0)
        });
        assert!(module.call(&mut host, 0, &[]).unwrap_err().to_string().contains("runaway"));
        drop(host);
        assert!(calls < 12, "{calls}");
    }
}

#[test]
fn one_long_syscall_is_not_a_runaway_and_each_call_has_its_own_budget() {
    let source =
        format!("enter 8; syscall 0; pop; {} const 1; leave", "syscall 1; pop; ".repeat(9));
    let limit = 3 * SHORT_LIMIT;
    for module in on_both(&assemble(&source)) {
        module.set_time_limit(limit);
        let mut host = host(|call| {
            if q3_abi::Arguments::number(call) == 0 {
                std::thread::sleep(limit + SHORT_LIMIT);
            }
            Ok(0)
        });
        for _ in 0..3 {
            assert_eq!(module.call(&mut host, 0, &[]).unwrap().int(), 1);
        }
    }
}

#[test]
fn the_interpreter_checks_what_patched_code_does_with_its_operands() {
    for (source, message) in [
        ("enter 8; add; leave", "unbalanced its operand stack"),
        ("enter 8; again: push; const again; jump", "unbalanced its operand stack"),
        ("enter 8; const end; jump; end: ignore", "undefined instruction"),
        ("enter 8; const 77; ignore; jump", "jumped to 77"),
    ] {
        let module = Module::from_bytecode("x.qvm", &assemble(source).image, None, Backend::Jit);
        let error = module.unwrap().call(&mut silent_host(), 0, &[]).unwrap_err();
        assert!(error.to_string().contains(message), "{source}: {error}");
    }
}

//! Runs a program on the interpreter and on the JIT.

use std::cell::Cell;
use std::time::Duration;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{Arguments, Result};

use super::Assembled;
use crate::bytecode::memory::STACK_MARGIN;
use crate::limits::STACK_SIZE;
use crate::{Backend, Call, Host, Intrinsics, Module};

/// The interpreter must not pass for a runaway just because it runs under an emulator.
const PATIENCE: Duration = Duration::from_secs(120);

/// All that one call of a program has shown.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What `vmMain` gave.
    pub result: Result<i32>,
    /// The number and first three arguments of each syscall that is not an intrinsic.
    pub syscalls: Vec<[i32; 4]>,
    /// The memory afterwards, without the stack, where the JIT does not keep every local.
    pub memory: Vec<u8>,
}

/// Answers a syscall with the sum of its second and third arguments, and writes that to the first.
struct Recorder(Vec<[i32; 4]>);

impl Host for Recorder {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        if let Some(result) = Intrinsics.dispatch(call) {
            return result;
        }
        self.0.push([call.number(), call.int(0), call.int(1), call.int(2)]);
        let sum = call.int(1).wrapping_add(call.int(2));
        if let Some([first, ..]) = call.bytes(0, 1) {
            first.set(sum as u8);
        }
        Ok(sum)
    }
}

/// Calls a bytecode module's `vmMain` with the number 0 and these arguments.
pub fn run(module: &Module, args: &[i32]) -> Outcome {
    let mut host = Recorder(Vec::new());
    let result = module.call(&mut host, 0, args).map(|returned| returned.int());
    let (rest, margin) = module.data().split_at(module.data().len() - STACK_MARGIN);
    let statics = &rest[..rest.len() - STACK_SIZE - STACK_MARGIN];
    let memory = statics.iter().chain(margin).map(Cell::get).collect();
    Outcome { result, syscalls: host.0, memory }
}

/// Runs a program on the interpreter, and on the JIT with and without its inline intrinsics.
///
/// # Panics
/// If it does not load, the JIT does not take it, or the outcomes differ.
pub fn assert_engines_agree(program: &Assembled, args: &[i32]) -> Outcome {
    let [interpreter, jit] = [Backend::Interpreter, Backend::Jit].map(|backend| {
        let map = Some(program.map.as_bytes());
        let module = Module::from_bytecode("test.qvm", &program.image, map, backend);
        let module = module.unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(module.backend(), backend);
        module.set_time_limit(PATIENCE);
        module
    });
    let expected = run(&interpreter, args);
    for inline in [true, false] {
        jit.reset();
        jit.set_inline_intrinsics(inline);
        let found = run(&jit, args);
        assert_eq!(found.result, expected.result, "the JIT gave another result");
        assert_eq!(found.syscalls, expected.syscalls, "the JIT made other syscalls");
        let differs = |&at: &usize| found.memory[at] != expected.memory[at];
        let first = || (0..found.memory.len()).find(differs);
        assert!(found.memory == expected.memory, "the JIT left another byte at {:?}", first());
    }
    expected
}

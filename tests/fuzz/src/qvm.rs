//! Bytecode. An input that begins like a QVM file is one; any other steers the program generator.

use std::time::Duration;

use q3_vm::testing::{self, assemble, assert_engines_agree, generate};
use q3_vm::{Backend, Module};

use crate::choices::noise;

/// An outcome holds a copy of the memory, so a larger one is only loaded.
const MAX_MEMORY: usize = 4 << 20;

pub fn seeds() -> Vec<Vec<u8>> {
    let forms = |entropy: Vec<u8>| [assemble(&generate(&entropy)).image, entropy];
    (1..6).flat_map(|seed| forms(noise(seed, 40 << seed))).collect()
}

pub fn run(input: &[u8]) -> bool {
    if input.get(1..4) != Some(b"\x14\x72\x12") {
        assert_engines_agree(&assemble(&generate(input)), &[3, input.len() as i32]);
        return true;
    }
    // Such a program may read its stack, where the engines differ, so only the sandbox is checked.
    let modules = [Backend::Interpreter, Backend::Jit]
        .map(|backend| Module::from_bytecode("input.qvm", input, None, backend));
    assert_eq!(modules[0].is_ok(), modules[1].is_ok());
    for module in modules.iter().flatten().filter(|it| it.describe().memory_size <= MAX_MEMORY) {
        module.set_time_limit(Duration::from_millis(5));
        if let Err(error) = testing::run(module, &[3, 4]).result {
            assert!(!error.stack().is_empty(), "no stack trace for: {error}");
        }
    }
    modules[0].is_ok()
}

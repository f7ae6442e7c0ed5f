//! The crate as the server uses it.

mod generated;
mod hazards;
mod images;
mod native;
mod real_game;
mod syscalls;
mod traps;

use q3_abi::Result;
use q3_vm::testing::Assembled;
use q3_vm::{Backend, Call, Host, Module};

const ENGINES: [Backend; 2] = [Backend::Interpreter, Backend::Jit];

struct Answering<F>(F);

impl<F: FnMut(&Call<'_>) -> Result<i32>> Host for Answering<F> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        self.0(call)
    }
}

fn host(answer: impl FnMut(&Call<'_>) -> Result<i32>) -> impl Host {
    Answering(answer)
}

fn silent_host() -> impl Host {
    host(|_| Ok(0))
}

/// The program on each engine.
fn on_both(program: &Assembled) -> [Module; 2] {
    ENGINES.map(|backend| {
        let map = Some(program.map.as_bytes());
        let module = Module::from_bytecode("test.qvm", &program.image, map, backend).unwrap();
        assert_eq!(module.backend(), backend);
        module
    })
}

//! A QVM's code, ready to run. It holds no state, so one map's game can pass it on to the next.

use std::hash::{BuildHasher, RandomState};

use super::image::Image;
use super::verify::{Functions, Instruction, verify};
use super::{Entry, Memory, Stopped, interpreter::Interpreter};
use crate::jit::Compiled;
use crate::{Backend, BytecodeError};

pub(super) struct Program {
    pub functions: Functions,
    engine: Engine,
    /// A hash of the code and the literals that were verified, which are too large to keep. The key
    /// is random, so nobody can craft a second file with the same hash.
    digest: (RandomState, u64),
    layout: (usize, usize),
}

enum Engine {
    Interpreter(Vec<Instruction>),
    Jit(Compiled),
}

fn digest(key: &RandomState, image: &Image<'_>, backend: Backend) -> u64 {
    let is_interpreted = backend == Backend::Interpreter;
    key.hash_one((image.code, image.instruction_count, image.literals, is_interpreted))
}

/// All that compiled code assumes of a memory.
fn layout(memory: &Memory) -> (usize, usize) {
    (memory.size(), memory.mirrored_len())
}

impl Program {
    pub fn new(
        name: &str,
        image: &Image<'_>,
        memory: &Memory,
        backend: Backend,
    ) -> Result<Self, BytecodeError> {
        let code = verify(image)?;
        let engine = match (backend != Backend::Interpreter).then(|| Compiled::new(&code, memory)) {
            Some(Ok(compiled)) => Engine::Jit(compiled),
            Some(Err(reason)) => {
                tracing::warn!("{name} will be interpreted, which is much slower: {reason}");
                Engine::Interpreter(code.instructions)
            }
            None => Engine::Interpreter(code.instructions),
        };
        let key = RandomState::new();
        let digest = digest(&key, image, backend);
        Ok(Self {
            functions: code.functions,
            engine,
            digest: (key, digest),
            layout: layout(memory),
        })
    }

    /// Whether [`Self::new`] would give this program again.
    pub fn suits(&self, image: &Image<'_>, memory: &Memory, backend: Backend) -> bool {
        self.layout == layout(memory) && self.digest.1 == digest(&self.digest.0, image, backend)
    }

    /// # Safety
    /// The program must suit the machine's memory, and the frame must lie in its stack.
    #[inline]
    pub unsafe fn run<'a>(&'a self, entry: Entry<'a>) -> Result<i32, Stopped> {
        match &self.engine {
            Engine::Interpreter(code) => Interpreter::run(code, entry),
            // SAFETY: the caller vouches for both.
            Engine::Jit(compiled) => unsafe { compiled.run(entry) },
        }
    }

    pub fn backend(&self) -> Backend {
        match self.engine {
            Engine::Interpreter(_) => Backend::Interpreter,
            Engine::Jit(_) => Backend::Jit,
        }
    }

    pub fn size(&self) -> usize {
        match &self.engine {
            Engine::Interpreter(code) => size_of_val(&code[..]),
            Engine::Jit(compiled) => compiled.size(),
        }
    }
}

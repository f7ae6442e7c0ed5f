//! Stands in for the JIT on processors that it has no emitter for.

use crate::bytecode::verify::Code;
use crate::bytecode::{Entry, Memory, Stopped};

pub(crate) enum Compiled {}

impl Compiled {
    pub fn new(_code: &Code, _memory: &Memory) -> Result<Self, String> {
        Err(format!("there is no JIT for {}", std::env::consts::ARCH))
    }

    pub fn size(&self) -> usize {
        match *self {}
    }

    pub unsafe fn run(&self, _entry: Entry<'_>) -> Result<i32, Stopped> {
        match *self {}
    }
}

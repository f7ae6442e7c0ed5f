//! Bounds the recursion between the engine and the game, so that it cannot exhaust the host's stack.

use std::cell::Cell;

use crate::error::Trap;
use crate::limits::{MAX_HOST_STACK, MAX_NESTING};

/// The calls into one module that have not returned yet.
#[derive(Default)]
pub(crate) struct Nesting {
    depth: Cell<u32>,
    stack_floor: Cell<usize>,
}

/// One such call, until it is dropped.
pub(crate) struct Level<'a>(&'a Nesting);

impl Nesting {
    #[inline]
    pub fn enter(&self) -> Result<Level<'_>, Trap> {
        let marker = 0u8;
        let here = (&raw const marker).addr();
        match self.depth.get() {
            0 => self.stack_floor.set(here.saturating_sub(MAX_HOST_STACK)),
            depth if depth >= MAX_NESTING || here < self.stack_floor.get() => {
                return Err(Trap::NestedTooDeeply);
            }
            _ => {}
        }
        self.depth.update(|depth| depth + 1);
        Ok(Level(self))
    }
}

impl Level<'_> {
    /// How low the host's stack pointer may go.
    pub fn host_floor(&self) -> usize {
        self.0.stack_floor.get()
    }

    pub fn is_outermost(&self) -> bool {
        self.0.depth.get() == 1
    }
}

impl Drop for Level<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.depth.update(|depth| depth - 1);
    }
}

//! A *visit*: one call from the engine into this layer, until it returns.
//!
//! A plugin's calls carry no context, so they find the visit in a thread-local. They can come from a
//! hook, or from a function that the plugin has planted in a native game, so the visit lasts for the
//! whole game call and holds the engine in a cell that each of them borrows in turn.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use q3_abi::{GameError, Result};
use q3_vm::Host;

use super::escape::{self, Escape};
use super::routing::Cells;
use super::signatures::{SIGNATURES, Signature};
use crate::Plugins;
use crate::engine::Engine;
use crate::log::{Severity, TAG};
use crate::plugin::{Export, Plugin};

pub(crate) struct Activation<'a> {
    pub level: &'a Plugins,
    /// The plugins whose hooks run. Holding them keeps their code mapped until the visit ends.
    pub(super) hooked: Rc<[Rc<Plugin>]>,
    pub(super) cells: &'a Cells,
    pub(super) signatures: &'static [Signature],
    /// Where a QVM's memory starts, or 0 for a native game.
    pub(super) memory_base: usize,
    pub(super) memory_mask: usize,
    host: RefCell<&'a mut dyn Host>,
    /// How to jump out of the plugin export that is running, or null if none is.
    pub(super) escape: Cell<Escape>,
    /// The error of a plugin's call. It is stored here while a jump leaves the plugin's frames.
    pub(super) failure: RefCell<Option<GameError>>,
}

thread_local! {
    /// The innermost [`Activation`] of this thread, or null.
    static RUNNING: Cell<*const c_void> = const { Cell::new(ptr::null()) };
}

fn with_running<T>(activation: *const c_void, work: impl FnOnce() -> T) -> T {
    struct Restore(*const c_void);
    impl Drop for Restore {
        fn drop(&mut self) {
            RUNNING.set(self.0);
        }
    }
    let _outer = Restore(RUNNING.replace(activation));
    work()
}

/// Runs plugin code whose calls must reach nothing: initialisers, destructors and `QMM_Query`.
pub(crate) fn without_engine<T>(work: impl FnOnce() -> T) -> T {
    with_running(ptr::null(), work)
}

impl<'a> Activation<'a> {
    pub fn run<T>(level: &'a Plugins, host: &'a mut dyn Host, work: impl FnOnce(&Self) -> T) -> T {
        let activation = Self {
            level,
            hooked: level.hooked(),
            cells: &level.cells,
            signatures: &SIGNATURES,
            memory_base: level.module.data_base(),
            memory_mask: level.module.data().len().wrapping_sub(1),
            host: RefCell::new(host),
            escape: Cell::new(ptr::null_mut()),
            failure: RefCell::new(None),
        };
        with_running(ptr::from_ref(&activation).cast(), || work(&activation))
    }

    /// Whether this thread is somewhere inside a visit.
    pub fn is_running() -> bool {
        !RUNNING.get().is_null()
    }

    /// Gives `work` the innermost visit, if this thread is in one.
    pub(super) fn with_innermost<T>(work: impl FnOnce(&Activation<'_>) -> T) -> Option<T> {
        // SAFETY: a pointer in `RUNNING` is that of a `run` further up this thread's stack.
        unsafe { RUNNING.get().cast::<Activation<'_>>().as_ref() }.map(work)
    }

    /// Lends out the engine. An engine that calls the game through [`Plugins::call`] starts a new
    /// visit, with a loan of its own. One that calls the module directly could come back here while
    /// this loan lasts, and gets an error.
    #[inline]
    pub fn with_engine<T>(&self, work: impl FnOnce(&mut Engine<'_>) -> Result<T>) -> Result<T> {
        let Ok(mut host) = self.host.try_borrow_mut() else {
            return Err(GameError::new("a plugin called the engine while the engine was in use"));
        };
        work(&mut Engine { module: &self.level.module, host: &mut **host })
    }

    pub fn log(&self, severity: Severity, tag: &str, text: &[u8]) -> Result {
        self.with_engine(|engine| self.level.log.write(engine, severity, tag, text))
    }

    /// Logs a line of this layer's own.
    pub fn say(&self, severity: Severity, text: impl AsRef<str>) -> Result {
        self.log(severity, TAG, text.as_ref().as_bytes())
    }

    /// Calls an export that is not a hook, and gives the low 32 bits of its result.
    ///
    /// # Safety
    /// `export` must belong to an open plugin, and take `args` or the first few of them.
    pub unsafe fn enter(&self, export: Export, args: &[isize]) -> Result<i32> {
        // SAFETY: the caller vouches for both.
        let value = unsafe { escape::enter(export, args, &self.escape) };
        self.check().map(|()| value as i32)
    }

    /// Takes the error that stopped a plugin.
    pub fn check(&self) -> Result {
        self.failure.take().map_or(Ok(()), Err)
    }
}

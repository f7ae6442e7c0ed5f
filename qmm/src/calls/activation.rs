//! A *visit*: one call from the engine into this layer, until it returns.
//!
//! A plugin's calls carry no context, so they find the visit in a thread-local. They can come from a
//! hook, or from a function that the plugin has planted in a native game, so the visit lasts for the
//! whole game call.
//!
//! A foreign engine can also reach the game or a plugin by a way that this layer does not see, as
//! Quake II's movement code does. Calls that come from there start a visit to the level that stands by.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use q3_abi::{GameError, Result};

use super::escape::{self, Escape};
use super::routing::Cells;
use super::syscalls::Addresses;
use crate::dialect::{Numbers, Signature};
use crate::engine::Engine;
use crate::log::{Severity, TAG};
use crate::plugin::{Export, Plugin};
use crate::{ForeignLevel, Plugins};

pub(crate) struct Activation<'a> {
    pub level: &'a Plugins,
    pub engine: Engine<'a>,
    /// The plugins whose hooks run. Holding them keeps their code mapped until the visit ends.
    pub hooked: Rc<[Rc<Plugin>]>,
    pub(super) cells: &'a Cells,
    pub(super) signatures: &'static [Signature],
    pub(super) addresses: Addresses,
    /// How to jump out of the plugin export that is running, or null if none is.
    pub(super) escape: Cell<Escape>,
    /// The same for the hooks of a lone plugin on a QVM, which leave that cell empty.
    pub(super) lone_escape: Cell<Escape>,
    /// The error of a plugin's call. It is stored here while a jump leaves the plugin's frames.
    pub(super) failure: RefCell<Option<GameError>>,
    /// This thread's, since finding a thread-local from a library takes a call.
    current: &'a Current,
}

struct Current {
    /// The innermost [`Activation`], or null.
    visit: Cell<*const c_void>,
    /// The level that stands by, or null.
    standby: Cell<*const ForeignLevel>,
}

thread_local! {
    static CURRENT: Current =
        const { Current { visit: Cell::new(ptr::null()), standby: Cell::new(ptr::null()) } };
}

/// Gives a cell a value for a while.
#[inline(always)]
pub(super) fn with_value<V: Copy, T>(cell: &Cell<V>, value: V, work: impl FnOnce() -> T) -> T {
    struct Restore<'a, V: Copy>(&'a Cell<V>, V);
    impl<V: Copy> Drop for Restore<'_, V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _outer = Restore(cell, cell.replace(value));
    work()
}

/// Runs plugin code whose calls must reach nothing: initialisers, destructors and `QMM_Query`.
pub(crate) fn without_engine<T>(work: impl FnOnce() -> T) -> T {
    CURRENT.with(|Current { visit, standby }| {
        with_value(standby, ptr::null(), || with_value(visit, ptr::null(), work))
    })
}

/// Forgets the calls that are under way on this thread, which a jump is about to leave after a panic.
pub fn forget_visits() {
    CURRENT.with(|Current { visit, standby }| {
        visit.set(ptr::null());
        standby.set(ptr::null());
    });
}

/// Has a level stand by, or stand down.
///
/// # Safety
/// A level that stands by must stand down before it moves or is dropped.
pub(crate) unsafe fn stand_by(level: *const ForeignLevel, is_on: bool) {
    CURRENT.with(|Current { standby, .. }| {
        if is_on || standby.get() == level {
            standby.set(if is_on { level } else { ptr::null() });
        }
    });
}

impl<'a> Activation<'a> {
    pub fn run<T>(level: &'a Plugins, engine: Engine<'a>, work: impl FnOnce(&Self) -> T) -> T {
        // SAFETY: the thread-local has no destructor, so it outlasts every call on this thread.
        let current = unsafe { &*CURRENT.with(ptr::from_ref) };
        let activation = Self {
            level,
            engine,
            hooked: level.hooked(),
            cells: &level.cells,
            signatures: &level.dialect.signatures,
            addresses: Addresses {
                base: level.memory.start,
                mask: level.memory.len().wrapping_sub(1),
            },
            escape: Cell::new(ptr::null_mut()),
            lone_escape: Cell::new(ptr::null_mut()),
            failure: RefCell::new(None),
            current,
        };
        with_value(&level.visits, level.visits.get() + 1, || {
            with_value(&current.visit, ptr::from_ref(&activation).cast(), || work(&activation))
        })
    }

    /// Gives `work` the innermost visit, or else a new one to the level that stands by.
    #[inline(always)]
    pub(super) fn with_innermost<T>(work: impl FnOnce(&Activation<'_>) -> T) -> Option<T> {
        let (visit, standby) = CURRENT.with(|it| (it.visit.get(), it.standby.get()));
        // SAFETY: the first is that of a `run` further up this thread's stack, and whoever gave the
        // second to `stand_by` vouched for it.
        match unsafe { (visit.cast::<Activation<'_>>().as_ref(), standby.as_ref()) } {
            (Some(visit), _) => Some(work(visit)),
            (None, standby) => standby.map(|level| level.visit(work)),
        }
    }

    /// Runs code of a foreign engine, which may never return.
    #[inline(always)]
    pub fn outside<T>(&self, work: impl FnOnce() -> T) -> T {
        let visit = self.current.visit.replace(ptr::null());
        let value = work();
        self.current.visit.set(visit);
        value
    }

    #[inline]
    pub fn numbers(&self) -> &'static Numbers {
        &self.level.dialect.numbers
    }

    pub fn log(&self, severity: Severity, tag: &str, text: &[u8]) -> Result {
        self.level.log.write(self, severity, tag, text)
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

//! Passes one call through the hooks.
//!
//! Every pre hook runs, then the real function unless one of them superseded it, then every post
//! hook in the same order. The last hook to override or supersede chooses the value that the caller
//! gets. A hook gives its verdict in a cell that all plugins share, and reads the state of the call
//! from three more. Calls nest, so all four must survive an inner call: `route` restores `highest`
//! and `real`, and `keeping_verdict` restores the other two around a plugin's own calls. In
//! interface 6 each call of a hook has a struct of its own instead.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;

use q3_abi::Result;
use q3_vm::SYSCALL_ARGS;

use super::Activation;
use super::hook::Progress;
use crate::Dialect;
use crate::log::Severity;
use crate::plugin::{Hooks, Plugin};

/// The writable arguments that all hooks of one call share.
pub type Args = [isize; SYSCALL_ARGS];

/// A hook's verdicts. They are plain numbers because a plugin can write any.
pub(super) mod verdict {
    pub const UNUSED: i32 = -2;
    pub const ERROR: i32 = -1;
    pub const IGNORED: i32 = 0;
    pub const OVERRIDE: i32 = 1;
    pub const SUPERSEDE: i32 = 2;
}

/// How often in a level one plugin's bad verdicts are logged. There can be thousands in a frame.
const MAX_COMPLAINTS: u32 = 100;

/// Which way a call goes.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Game,
    Syscall,
}

impl Side {
    #[inline]
    fn hooks(self, plugin: &Plugin) -> &Hooks {
        match self {
            Self::Game => &plugin.game_hooks,
            Self::Syscall => &plugin.syscall_hooks,
        }
    }

    fn describe(self, dialect: &Dialect, number: i32) -> String {
        match self {
            Self::Game => format!("vmMain({})", dialect.game_calls.name(number).to_string_lossy()),
            Self::Syscall => {
                format!("syscall({})", dialect.syscalls.name(number).to_string_lossy())
            }
        }
    }
}

/// The memory that plugins keep pointers to.
pub(crate) struct Cells {
    pub(super) verdict: Cell<i32>,
    pub(super) chosen: Cell<isize>,
    pub(super) highest: Cell<i32>,
    pub(super) real: Cell<isize>,
    pub(super) vars: Cell<Vars>,
}

/// The struct that plugins are given. Interface 3 knows its first half.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Vars {
    memory_base: usize,
    chosen: *mut isize,
    real: *mut isize,
    highest: *mut i32,
}

impl Cells {
    pub fn new(memory_base: usize) -> Rc<Self> {
        let (chosen, real, highest) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        let cells = Rc::new(Self {
            verdict: Cell::new(verdict::UNUSED),
            chosen: Cell::new(0),
            highest: Cell::new(verdict::UNUSED),
            real: Cell::new(0),
            vars: Cell::new(Vars { memory_base, chosen, real, highest }),
        });
        let (chosen, real) = (cells.chosen.as_ptr(), cells.real.as_ptr());
        cells.vars.set(Vars { memory_base, chosen, real, highest: cells.highest.as_ptr() });
        cells
    }
}

/// One call on its way through the hooks.
#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub plugins: &'a [Rc<Plugin>],
    pub side: Side,
    pub number: i32,
    /// The time of its hooks is multiplied by this, to cover calls that are not timed. `None` means
    /// that this call is not timed.
    pub weight: Option<u32>,
}

impl Activation<'_> {
    /// Runs the hooks of `plugins` around `real`, which is given the arguments as they left them.
    ///
    /// # Safety
    /// `plugins` must be attached, and `args` must be right for the call.
    pub unsafe fn route_through(
        &self,
        plugins: &[Rc<Plugin>],
        (side, number): (Side, i32),
        mut args: Args,
        real: impl FnOnce(&Args) -> Result<isize>,
    ) -> Result<isize> {
        // SAFETY: the caller vouches for all of it.
        unsafe { self.route(Route { plugins, side, number, weight: Some(1) }, &mut args, real) }
    }

    /// Runs `work` for a plugin whose hook may already have given its verdict.
    pub fn keeping_verdict<T>(&self, work: impl FnOnce() -> T) -> T {
        let own = (self.cells.verdict.get(), self.cells.chosen.get());
        let value = work();
        self.cells.verdict.set(own.0);
        self.cells.chosen.set(own.1);
        value
    }

    /// # Safety
    /// As for [`Self::route_through`].
    #[inline(always)]
    pub(super) unsafe fn route(
        &self,
        route: Route<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<isize>,
    ) -> Result<isize> {
        // SAFETY: the caller vouches for all of it.
        unsafe { self.route_from(None, route, args, real) }
    }

    /// The same, given the verdict and value of the first pre hook if that has already run.
    ///
    /// # Safety
    /// As for [`Self::route_through`].
    #[inline(always)]
    pub(super) unsafe fn route_from(
        &self,
        first: Option<(i32, isize)>,
        route: Route<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<isize>,
    ) -> Result<isize> {
        let Cells { highest, real: real_value, .. } = self.cells;
        let outer = (highest.get(), real_value.get());
        // SAFETY: the caller vouches for all of it.
        let value = unsafe { self.run_steps(first, route, args, real) };
        highest.set(outer.0);
        real_value.set(outer.1);
        value
    }

    #[inline(always)]
    unsafe fn run_steps(
        &self,
        mut first: Option<(i32, isize)>,
        route: Route<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<isize>,
    ) -> Result<isize> {
        let cells = self.cells;
        let (mut chosen, mut highest) = (0, verdict::UNUSED);
        for plugin in route.plugins {
            let (said, value) = if let Some(answer) = first.take() {
                answer
            } else {
                plugin.usage.count_call();
                cells.chosen.set(if plugin.interface.is_modern() { chosen } else { 0 });
                let so_far = Progress { highest, chosen, real: 0 };
                // SAFETY: the caller vouches for the plugin and the arguments.
                unsafe { self.ask(route, plugin, route.side.hooks(plugin).pre, so_far, args) }
            };
            highest = highest.max(said);
            cells.highest.set(highest);
            if said != verdict::IGNORED {
                std::hint::cold_path();
                chosen =
                    self.weigh(route.side, route.number, plugin, said, value)?.unwrap_or(chosen);
            }
        }
        let real_value = if highest < verdict::SUPERSEDE { real(args)? } else { 0 };
        cells.real.set(real_value);
        if highest < verdict::OVERRIDE {
            chosen = real_value;
        }
        for plugin in route.plugins {
            cells.chosen.set(chosen);
            let hook = route.side.hooks(plugin).post;
            let so_far = Progress { highest, chosen, real: real_value };
            // SAFETY: as above; a plugin that rewrites arguments vouches for them itself.
            let (said, value) = unsafe { self.ask(route, plugin, hook, so_far, args) };
            if !matches!(said, verdict::IGNORED | verdict::UNUSED) {
                std::hint::cold_path();
                chosen = self
                    .weigh_post(route.side, route.number, plugin, said, value)?
                    .unwrap_or(chosen);
            }
        }
        Ok(chosen)
    }

    /// [`Self::weigh`] for a post hook, which need not give a verdict, and before interface 4 has no say.
    pub(super) fn weigh_post(
        &self,
        side: Side,
        number: i32,
        plugin: &Plugin,
        said: i32,
        value: isize,
    ) -> Result<Option<isize>> {
        if said == verdict::UNUSED {
            return Ok(None);
        }
        Ok(self.weigh(side, number, plugin, said, value)?.filter(|_| plugin.interface.is_modern()))
    }

    /// The value that a hook has chosen, if its verdict chooses one.
    #[inline(never)]
    fn weigh(
        &self,
        side: Side,
        number: i32,
        plugin: &Plugin,
        said: i32,
        value: isize,
    ) -> Result<Option<isize>> {
        self.check()?;
        let (severity, fault) = match said {
            verdict::OVERRIDE.. => return Ok(Some(value)),
            verdict::ERROR => (Severity::Error, "set result flag QMM_ERROR"),
            verdict::UNUSED => (Severity::Warning, "did not set result flag"),
            _ => return Ok(None),
        };
        plugin.complaints.update(|count| count.saturating_add(1));
        let ending = match plugin.complaints.get() {
            ..MAX_COMPLAINTS => "",
            MAX_COMPLAINTS => "; no more of its results are reported in this level",
            _ => return Ok(None),
        };
        let (call, name) = (side.describe(self.level.dialect, number), &plugin.info.name);
        self.say(severity, format!("{call}: Plugin \"{name}\" {fault}{ending}")).map(|()| None)
    }
}

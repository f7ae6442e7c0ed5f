//! Calls one hook, in the way that its plugin's interface wants.

use super::escape::{self, EXPORT_ARGS, enter_hook};
use super::routing::{Route, verdict};
use super::{Activation, Args};
use crate::engine::address;
use crate::interface::HookStyle;
use crate::plugin::{Export, Plugin};

/// How far a call has come when a hook is asked.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub highest: i32,
    pub chosen: isize,
    pub real: isize,
}

/// The first argument of a hook of interface 6.
#[repr(C)]
struct Results {
    verdict: i32,
    highest: i32,
    chosen: isize,
    real: isize,
}

impl Activation<'_> {
    /// One hook's verdict and value. If the hook was stopped by an error, its verdict is `ERROR`.
    ///
    /// # Safety
    /// `hook` must be the attached plugin's, and `args` must be right for the call.
    #[inline(always)]
    pub(super) unsafe fn ask(
        &self,
        route: Route<'_>,
        plugin: &Plugin,
        hook: Export,
        so_far: Progress,
        args: &mut Args,
    ) -> (i32, isize) {
        self.cells.verdict.set(verdict::UNUSED);
        let style = plugin.interface.hook_style();
        // SAFETY: the caller vouches for the hook and the arguments.
        let value = unsafe {
            match route.weight {
                None => self.run_hook(style, hook, route.number, so_far, args),
                Some(weight) => plugin
                    .usage
                    .time(weight, || self.run_hook(style, hook, route.number, so_far, args)),
            }
        };
        (self.cells.verdict.get(), value)
    }

    /// Leaves the hook's verdict in the shared cell.
    #[inline(always)]
    unsafe fn run_hook(
        &self,
        style: HookStyle,
        hook: Export,
        number: i32,
        Progress { highest, chosen, real }: Progress,
        args: &mut Args,
    ) -> isize {
        match style {
            // SAFETY: the caller vouches for the hook and the arguments.
            HookStyle::Array => unsafe { enter_hook(hook, number, args, &self.escape) },
            HookStyle::Flat => {
                let mut words = [number as isize; EXPORT_ARGS];
                words[1..].copy_from_slice(&args[..EXPORT_ARGS - 1]);
                // SAFETY: as above.
                unsafe { escape::enter(hook, &words, &self.escape) }
            }
            HookStyle::Results => {
                std::hint::cold_path();
                let mut results = Results { verdict: verdict::UNUSED, highest, chosen, real };
                let words =
                    [address(&raw mut results), number as isize, address(args.as_mut_ptr())];
                // SAFETY: as above, and `results` outlives the call.
                let value = unsafe { escape::enter(hook, &words, &self.escape) };
                if self.cells.verdict.get() != verdict::ERROR {
                    self.cells.verdict.set(results.verdict);
                }
                value
            }
        }
    }
}

//! The fast path for a QVM's syscalls, of which there are thousands in a frame. Whatever is unusual
//! goes on to [`Activation::any_syscall`], which gives the same results for all.

use std::hint::cold_path;
use std::ptr;
use std::rc::Rc;
use std::slice;

use q3_abi::{Arguments, Result};
use q3_vm::limits::MEMORY_TAIL;
use q3_vm::{Call, Host};

use super::escape::enter_hook;
use super::routing::{Route, verdict};
use super::{Activation, Args, Cells, Side};
use crate::dialect::Signature;
use crate::engine::{Engine, ask_host, pointer};
use crate::interface::HookStyle;
use crate::plugin::Plugin;

/// The C library of bytecode has the same numbers in every game.
mod number {
    pub const MEMSET: i32 = 100;
    pub const MEMCPY: i32 = 101;
    pub const SQRT: i32 = 106;
}

/// Most syscalls have at most three arguments, and traces have seven. Reading a fixed number, even too
/// many, is faster than looping over the exact count.
const FEW: usize = 3;
const SEVERAL: usize = 7;

/// The host of a QVM that has plugins.
pub(super) struct HookedBytecode<'a, 'b, H> {
    visit: &'a Activation<'b>,
    hooks: H,
    /// Kept from one syscall to the next, since clearing it costs as much as calling the hooks.
    args: Args,
    /// The first of `args`, before any hook had them.
    shown: [isize; SEVERAL],
}

impl<H: Hooks> Host for HookedBytecode<'_, '_, H> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        let visit = self.visit;
        // The call always comes from bytecode. Testing that once here lets the compiler drop the test
        // for each argument.
        if visit.count_syscall() || !call.is_from_bytecode() {
            return rarely(visit, call);
        }
        match call.number() {
            number::MEMCPY if is_short(call) => {
                let copy = |args: &Args| visit.memcpy(args);
                self.intrinsic::<3>(call, 0b011, copy).map(|_| call.int(0))
            }
            number::MEMSET if is_short(call) => {
                let fill = |args: &Args| visit.memset(args);
                self.intrinsic::<3>(call, 0b001, fill).map(|_| call.int(0))
            }
            number::SQRT => {
                let root = |args: &Args| f32::from_bits(args[0] as u32).sqrt().to_bits();
                self.intrinsic::<1>(call, 0, |args| Some(root(args) as i32))
            }
            other => match visit.signatures.get(other as usize) {
                Some(&it) if it.is_usual && has_safe_length(call, it) => {
                    match usize::from(it.count) {
                        count if count <= FEW => self.usual::<FEW>(call, it),
                        count if count <= SEVERAL => self.usual::<SEVERAL>(call, it),
                        _ => rarely(visit, call),
                    }
                }
                _ => rarely(visit, call),
            },
        }
    }
}

#[inline(always)]
fn rarely(visit: &Activation<'_>, call: &Call<'_>) -> Result<i32> {
    cold_path();
    visit.any_syscall(call)
}

/// Whether a `memcpy` or `memset` stays inside the QVM's mapping wherever it starts.
#[inline(always)]
fn is_short(call: &Call<'_>) -> bool {
    call.int(2).cast_unsigned() as usize <= MEMORY_TAIL
}

/// The same for any other syscall.
#[inline(always)]
fn has_safe_length(call: &Call<'_>, signature: Signature) -> bool {
    call.int(signature.length_at.into()).cast_unsigned() <= signature.safe_length
}

/// Volatile keeps the words apart. They are stored one by one, and a vector load of two would wait
/// for both stores to reach the cache.
#[inline(always)]
fn store(place: &mut isize, word: isize) {
    // SAFETY: the pointer comes from a mutable reference.
    unsafe { ptr::write_volatile(place, word) }
}

#[inline(always)]
fn load(place: &isize) -> isize {
    // SAFETY: the pointer comes from a reference.
    unsafe { ptr::read_volatile(place) }
}

impl<'a, 'b, H: Hooks> HookedBytecode<'a, 'b, H> {
    pub fn new(visit: &'a Activation<'b>, hooks: H) -> Self {
        Self { visit, hooks, args: Args::default(), shown: [0; SEVERAL] }
    }

    /// A syscall that `shortcut` can usually answer without the engine.
    #[inline(always)]
    fn intrinsic<const COUNT: usize>(
        &mut self,
        call: &Call<'_>,
        pointers: u32,
        shortcut: impl FnOnce(&Args) -> Option<i32>,
    ) -> Result<i32> {
        let (visit, signature) = (self.visit, Signature::new(COUNT as u8, pointers));
        for index in 0..COUNT {
            store(&mut self.args[index], visit.word(call, signature, index));
        }
        self.hooks.around(visit, call, &mut self.args, |args| match shortcut(args) {
            Some(value) => Ok(value),
            None => {
                cold_path();
                visit.ask_engine(call, args)
            }
        })
    }

    /// A syscall of at most `COUNT` arguments.
    #[inline(always)]
    fn usual<const COUNT: usize>(&mut self, call: &Call<'_>, signature: Signature) -> Result<i32> {
        let Self { visit, hooks, args, shown } = self;
        for index in 0..COUNT {
            let word = visit.word(call, signature, index);
            store(&mut args[index], word);
            store(&mut shown[index], word);
        }
        hooks.around(visit, call, args, |args| match &visit.engine {
            // q3ded reads a QVM's own arguments faster than addresses.
            Engine::Host(host, _) if (0..COUNT).all(|at| load(&args[at]) == load(&shown[at])) => {
                ask_host(host, call)
            }
            _ => visit.ask_engine(call, args),
        })
    }
}

/// The plugins of a visit.
pub(super) trait Hooks {
    /// Runs them around a syscall. `real` must do the same as [`Activation::ask_engine`].
    fn around(
        &self,
        visit: &Activation<'_>,
        call: &Call<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<i32>,
    ) -> Result<i32>;
}

impl Hooks for &[Rc<Plugin>] {
    #[inline(always)]
    fn around(
        &self,
        visit: &Activation<'_>,
        call: &Call<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<i32>,
    ) -> Result<i32> {
        visit.route_syscall(self, call, args, None, real)
    }
}

/// The only plugin, in a game call that it has ignored. While it ignores syscalls too, the highest
/// verdict stays as it is, and there is no choice to keep track of.
pub(super) struct Lone<'a> {
    plugin: &'a Rc<Plugin>,
    /// This and the next are copies, which spare a load at each use.
    hooks: crate::plugin::Hooks,
    cells: &'a Cells,
    /// The real value of the call that these syscalls are nested in.
    outer_real: isize,
}

impl<'a> Lone<'a> {
    pub fn of(visit: &'a Activation<'_>) -> Option<Self> {
        let ([plugin], cells) = (visit.hooked.as_array()?, visit.cells);
        let suits = plugin.interface.hook_style() == HookStyle::Array
            && cells.highest.get() == verdict::IGNORED;
        suits.then(|| Self {
            plugin,
            hooks: plugin.syscall_hooks,
            cells,
            outer_real: cells.real.get(),
        })
    }

    /// The rest of a syscall whose pre hook has given `value` and a verdict.
    #[cold]
    #[inline(never)]
    fn obey_pre_hook(
        &self,
        visit: &Activation<'_>,
        call: &Call<'_>,
        args: &mut Args,
        value: isize,
    ) -> Result<i32> {
        let (plugins, first) = (slice::from_ref(self.plugin), (self.cells.verdict.get(), value));
        let route = Route { plugins, side: Side::Syscall, number: call.number(), weight: None };
        let real = |args: &Args| Ok(visit.ask_engine(call, args)? as isize);
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        Ok(unsafe { visit.route_from(Some(first), route, args, real) }? as i32)
    }

    /// The result of a syscall whose post hook has given `value` and a verdict.
    #[cold]
    #[inline(never)]
    fn obey_post_hook(
        &self,
        visit: &Activation<'_>,
        number: i32,
        value: isize,
        real: i32,
    ) -> Result<i32> {
        let said = self.cells.verdict.get();
        let choice = visit.weigh_post(Side::Syscall, number, self.plugin, said, value)?;
        Ok(choice.map_or(real, |value| value as i32))
    }
}

impl Hooks for Lone<'_> {
    #[inline(always)]
    fn around(
        &self,
        visit: &Activation<'_>,
        call: &Call<'_>,
        args: &mut Args,
        real: impl FnOnce(&Args) -> Result<i32>,
    ) -> Result<i32> {
        self.plugin.usage.count_call();
        self.cells.verdict.set(verdict::UNUSED);
        self.cells.chosen.set(0);
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        let value = unsafe { enter_hook(self.hooks.pre, call.number(), args, &visit.escape) };
        if self.cells.verdict.get() != verdict::IGNORED {
            return self.obey_pre_hook(visit, call, args, value);
        }
        let result = real(args).inspect_err(|_| cold_path())?;
        let cells = self.cells;
        cells.verdict.set(verdict::UNUSED);
        cells.chosen.set(result as isize);
        cells.real.set(result as isize);
        // SAFETY: as above; a plugin that rewrites arguments vouches for them itself.
        let value = unsafe { enter_hook(self.hooks.post, call.number(), args, &visit.escape) };
        self.cells.real.set(self.outer_real);
        if self.cells.verdict.get() != verdict::IGNORED {
            return self.obey_post_hook(visit, call.number(), value, result);
        }
        Ok(result)
    }
}

impl Activation<'_> {
    #[inline(always)]
    fn memcpy(&self, &[to, from, len, ..]: &Args) -> Option<i32> {
        let (to, from) = (self.block(to, len)?, self.block(from, len)?);
        // SAFETY: both blocks lie in the QVM's memory, which is only ever borrowed as cells.
        unsafe { to.copy_from(from, len.cast_unsigned()) };
        Some(0)
    }

    #[inline(always)]
    fn memset(&self, &[to, byte, len, ..]: &Args) -> Option<i32> {
        let to = self.block(to, len)?;
        // SAFETY: as in `memcpy`.
        unsafe { to.write_bytes(byte as u8, len.cast_unsigned()) };
        Some(0)
    }

    /// The pointer to `len` bytes at a host address, if they all lie in the QVM's memory.
    #[inline(always)]
    fn block(&self, start: isize, len: isize) -> Option<*mut u8> {
        let offset = start.cast_unsigned().wrapping_sub(self.memory_base);
        (len.cast_unsigned() <= self.memory_mask.checked_sub(offset)?).then(|| pointer(start))
    }
}

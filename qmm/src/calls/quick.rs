//! The fast path for a QVM's syscalls, of which there are thousands in a frame. Whatever is unusual
//! goes on to [`Activation::any_syscall`], which gives the same results for all.

use std::cell::{Cell, RefCell};
use std::hint::cold_path;
use std::ptr;
use std::rc::Rc;
use std::slice;

use q3_abi::{Arguments, Result};
use q3_vm::limits::MEMORY_TAIL;
use q3_vm::{Call, Host};

use super::escape::Door;
use super::routing::{Route, verdict};
use super::syscalls::{Addresses, count_down};
use super::{Activation, Args, Cells, Side};
use crate::dialect::{FEW, Path, SEVERAL, Signature};
use crate::engine::{Engine, ask_host, pointer};
use crate::interface::HookStyle;
use crate::plugin::Plugin;
use crate::usage::Usage;

/// The C library of bytecode has the same numbers in every game.
mod number {
    pub const MEMSET: i32 = 100;
    pub const MEMCPY: i32 = 101;
    pub const SQRT: i32 = 106;
}

/// The host of a QVM that has plugins.
pub(super) struct HookedBytecode<'a, 'b, H> {
    visit: &'a Activation<'b>,
    hooks: H,
    /// This and the next three are copies from the visit. The path waits more for loads than for
    /// anything else, and each copy spares one.
    signatures: &'a [Signature],
    addresses: Addresses,
    until_sample: &'a Cell<u32>,
    host: Option<&'a RefCell<&'b mut dyn Host>>,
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
        if !call.is_from_bytecode() {
            return rarely(visit, call);
        }
        if count_down(self.until_sample) {
            return rarely(visit, call);
        }
        match call.number() {
            number::MEMCPY if is_short(call) && call.int(0) != 0 && call.int(1) != 0 => {
                let copy = |&[to, from, len, ..]: &Args| {
                    // SAFETY: both blocks lie in the QVM's mapping, which is only borrowed as cells.
                    unsafe { pointer::<u8>(to).copy_from(pointer(from), len.cast_unsigned()) };
                    Ok(0)
                };
                self.route::<3>(call, 0b011, copy).map(|_| call.int(0))
            }
            number::MEMSET if is_short(call) && call.int(0) != 0 => {
                let fill = |&[to, byte, len, ..]: &Args| {
                    // SAFETY: as above.
                    unsafe { pointer::<u8>(to).write_bytes(byte as u8, len.cast_unsigned()) };
                    Ok(0)
                };
                self.route::<3>(call, 0b001, fill).map(|_| call.int(0))
            }
            number::SQRT => {
                let root = |args: &Args| Ok(f32::from_bits(args[0] as u32).sqrt().to_bits() as i32);
                self.route::<1>(call, 0, root)
            }
            other => {
                let Some(&signature) = self.signatures.get(other as usize) else {
                    return rarely(visit, call);
                };
                let host = self.host;
                let ask = move |args: &Args| match host {
                    // q3ded reads a QVM's own arguments faster than addresses.
                    Some(host) => ask_host(host, call),
                    None => visit.ask_engine(call, args),
                };
                match signature.path {
                    Path::Few => self.route::<FEW>(call, signature.pointers, ask),
                    Path::Several if has_safe_length(call, signature) => {
                        self.route::<SEVERAL>(call, signature.pointers, ask)
                    }
                    _ => rarely(visit, call),
                }
            }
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
        Self {
            visit,
            hooks,
            signatures: visit.signatures,
            addresses: visit.addresses,
            until_sample: &visit.level.until_sample,
            host: match &visit.engine {
                Engine::Host(host, _) => Some(host),
                Engine::Foreign(_) => None,
            },
            args: Args::default(),
            shown: [0; SEVERAL],
        }
    }

    /// A syscall of at most `COUNT` arguments. `as_shown` runs it if no hook has edited them.
    #[inline(always)]
    fn route<const COUNT: usize>(
        &mut self,
        call: &Call<'_>,
        pointers: u32,
        as_shown: impl FnOnce(&Args) -> Result<i32>,
    ) -> Result<i32> {
        let Self { visit, hooks, addresses, args, shown, .. } = self;
        for index in 0..COUNT {
            let word = addresses.word(call, pointers, index);
            store(&mut args[index], word);
            store(&mut shown[index], word);
        }
        hooks.around(
            visit,
            call,
            args,
            #[inline(always)]
            |args| {
                if (0..COUNT).all(|at| load(&args[at]) == load(&shown[at])) {
                    return as_shown(args);
                }
                cold_path();
                visit.ask_engine(call, args)
            },
        )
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
    door: &'a Door,
    /// This and the next two are copies, which spare a load at each use.
    usage: &'a Usage,
    hooks: crate::plugin::Hooks,
    cells: &'a Cells,
    /// The real value of the call that these syscalls are nested in.
    outer_real: isize,
}

impl<'a> Lone<'a> {
    /// While it is in use, the visit's `lone_escape` must be the door's.
    pub fn of(visit: &'a Activation<'_>, door: &'a Door) -> Option<Self> {
        let ([plugin], cells) = (visit.hooked.as_array()?, visit.cells);
        let suits = plugin.interface.hook_style() == HookStyle::Array
            && cells.highest.get() == verdict::IGNORED;
        suits.then(|| Self {
            plugin,
            door,
            usage: &plugin.usage,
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
        self.usage.count_call();
        self.cells.verdict.set(verdict::UNUSED);
        self.cells.chosen.set(0);
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        let value = unsafe { self.door.enter(self.hooks.pre, call.number(), args, &visit.escape) };
        if self.cells.verdict.get() != verdict::IGNORED {
            return self.obey_pre_hook(visit, call, args, value);
        }
        let result = real(args).inspect_err(|_| cold_path())?;
        let cells = self.cells;
        cells.verdict.set(verdict::UNUSED);
        cells.chosen.set(result as isize);
        cells.real.set(result as isize);
        // SAFETY: as above; a plugin that rewrites arguments vouches for them itself.
        let value = unsafe { self.door.enter(self.hooks.post, call.number(), args, &visit.escape) };
        self.cells.real.set(self.outer_real);
        if self.cells.verdict.get() != verdict::IGNORED {
            return self.obey_post_hook(visit, call.number(), value, result);
        }
        Ok(result)
    }
}

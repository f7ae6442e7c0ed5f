//! The game's syscalls, on their way to the hooks. This runs thousands of times in a frame.
//!
//! Hooks see what a native game would pass: a QVM's pointers become addresses in this process, and
//! every other argument is sign-extended from its 32 bits.

use std::ops::Range;
use std::ptr;
use std::rc::Rc;

use q3_abi::{Arguments, Result};
use q3_vm::limits::MEMORY_TAIL;
use q3_vm::{Call, Host, Module, SYSCALL_ARGS};

use super::routing::Route;
use super::{Activation, Args, Side, lengths};
use crate::Caller;
use crate::dialect::Signature;
use crate::engine::{Engine, address, ask_host, pointer};
use crate::level::FIRST_FUNCTION_ID;
use crate::plugin::Plugin;
use crate::usage::SAMPLE_PERIOD;

/// Calling a plugin's function makes a syscall with a number from here up.
const FIRST_PLUGIN_TRAP: i32 = !FIRST_FUNCTION_ID;

/// The C library of bytecode has the same numbers in every game.
mod number {
    pub const MEMSET: i32 = 100;
    pub const MEMCPY: i32 = 101;
    pub const STRNCPY: i32 = 102;
    pub const SQRT: i32 = 106;
}

/// The host that sends every syscall through the hooks, for any kind of game.
struct Hooked<'a, 'b>(&'a Activation<'b>);

impl Host for Hooked<'_, '_> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        self.0.count_syscall();
        self.0.any_syscall(call)
    }
}

/// The host while q3ded has no plugin hooked. It goes straight to the engine, except to serve planted
/// functions and to remember `G_LOCATE_GAME_DATA` and the game's log for a plugin that is loaded later.
struct Unwatched<'a, 'b>(&'a Activation<'b>);

impl Host for Unwatched<'_, '_> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        let is_plain =
            call.number() < FIRST_PLUGIN_TRAP && !self.0.numbers().is_noted(call.number());
        match &self.0.engine {
            Engine::Host(host, _) if is_plain => ask_host(host, call),
            _ => self.0.any_syscall(call),
        }
    }
}

/// A faster [`Hooked`] for a QVM. When `Hooks` is an array of one plugin, the compiler removes the
/// loop over plugins.
struct HookedBytecode<'a, 'b, Hooks: ?Sized> {
    visit: &'a Activation<'b>,
    plugins: &'a Hooks,
    /// Kept from one syscall to the next, since clearing it costs as much as calling the hooks.
    args: Args,
}

impl<Hooks: AsRef<[Rc<Plugin>]> + ?Sized> Host for HookedBytecode<'_, '_, Hooks> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        let visit = self.visit;
        // The call always comes from bytecode. Testing that once here lets the compiler drop the test
        // for each argument.
        if visit.count_syscall() || !call.is_from_bytecode() {
            return visit.any_syscall(call);
        }
        match call.number() {
            number::MEMCPY if is_short(call) => {
                let copy = |args: &Args| visit.memcpy(args);
                self.route(call, Signature::new(3, 0b011), copy).map(|_| call.int(0))
            }
            number::MEMSET if is_short(call) => {
                let fill = |args: &Args| visit.memset(args);
                self.route(call, Signature::new(3, 0b001), fill).map(|_| call.int(0))
            }
            number::SQRT => {
                let root = |args: &Args| f32::from_bits(args[0] as u32).sqrt().to_bits();
                self.route(call, Signature::new(1, 0), |args| Some(root(args) as i32))
            }
            other => match visit.signatures.get(other as usize) {
                Some(signature) if signature.is_usual => self.route(call, *signature, |_| None),
                _ => visit.any_syscall(call),
            },
        }
    }
}

/// Whether a `memcpy` or `memset` stays inside the QVM's mapping wherever it starts.
#[inline(always)]
fn is_short(call: &Call<'_>) -> bool {
    call.int(2).cast_unsigned() as usize <= MEMORY_TAIL
}

impl<Hooks: AsRef<[Rc<Plugin>]> + ?Sized> HookedBytecode<'_, '_, Hooks> {
    #[inline(always)]
    fn route(
        &mut self,
        call: &Call<'_>,
        signature: Signature,
        shortcut: impl FnOnce(&Args) -> Option<i32>,
    ) -> Result<i32> {
        self.visit.read_bytecode(call, signature, &mut self.args);
        self.visit.route_syscall(self.plugins.as_ref(), call, &mut self.args, None, shortcut)
    }
}

impl Activation<'_> {
    /// Calls a module's `vmMain`, with its syscalls going to the hooks.
    pub(super) fn run_module(&self, module: &Module, number: i32, args: &[isize]) -> Result<isize> {
        let (visit, plugins, spare) = (self, &*self.hooked, Args::default());
        if plugins.is_empty() && matches!(self.engine, Engine::Host(..)) {
            module.call_raw(&mut Unwatched(self), number, args)
        } else if self.memory_base == 0 {
            module.call_raw(&mut Hooked(self), number, args)
        } else if let Some(plugins) = plugins.as_array::<1>() {
            module.call_raw(&mut HookedBytecode { visit, plugins, args: spare }, number, args)
        } else {
            module.call_raw(&mut HookedBytecode { visit, plugins, args: spare }, number, args)
        }
    }

    /// The same for a function inside a QVM.
    pub fn call_function(&self, module: &Module, instruction: i32, args: &[i32]) -> Result<i32> {
        module.call_function(&mut Hooked(self), instruction, args)
    }

    /// A syscall of a foreign engine's native game. Hooks see its words as they came, whatever its
    /// number, since such engines have calls that no table knows.
    ///
    /// # Safety
    /// `args` must be right for the syscall.
    #[inline(always)]
    pub(super) unsafe fn native_syscall(&self, number: i32, args: &mut Args) -> Result<isize> {
        let Engine::Foreign(engine) = self.engine else { return Ok(0) };
        self.count_syscall();
        let weight = self.take_sample();
        let route = Route { plugins: &self.hooked, side: Side::Syscall, number, weight };
        // SAFETY: hooked plugins are attached, and the caller vouches for the arguments.
        unsafe {
            let value = self.route(route, args, |args| {
                self.keep_in_step(engine)?;
                self.call_foreign(engine, Caller::NativeGame, number, args)
            })?;
            self.note(number, args).map(|()| value)
        }
    }

    /// The weight of this syscall's time, if the count has run out.
    #[inline(always)]
    fn take_sample(&self) -> Option<u32> {
        let until_sample = &self.level.until_sample;
        (until_sample.get() == 0).then(|| {
            until_sample.set(SAMPLE_PERIOD);
            SAMPLE_PERIOD
        })
    }

    /// Remembers what later plugins need of a syscall that has run.
    ///
    /// # Safety
    /// `args` must be right for the syscall.
    #[inline(always)]
    unsafe fn note(&self, number: i32, args: &Args) -> Result {
        if number == self.numbers().locate_game_data {
            self.level.game_data.set(Some(*args));
        } else if self.numbers().concerns_game_log(number) {
            // SAFETY: the caller vouches for the arguments.
            unsafe { self.follow_game_log(number, args) }?;
        }
        Ok(())
    }

    /// Says whether this syscall is one to be timed.
    #[inline(always)]
    fn count_syscall(&self) -> bool {
        let left = self.level.until_sample.get().wrapping_sub(1);
        self.level.until_sample.set(left);
        left == 0
    }

    /// The general path, which serves any syscall from any kind of game.
    #[inline(never)]
    fn any_syscall(&self, call: &Call<'_>) -> Result<i32> {
        let (number, weight) = (call.number(), self.take_sample());
        let Some(signature) = self.signature(number) else { return self.unknown_syscall(call) };
        let mut args = [0; SYSCALL_ARGS];
        match self.memory_base {
            0 => self.read_native(call, signature, &mut args)?,
            _ => {
                self.read_bytecode(call, signature, &mut args);
                let parameters = self.level.dialect.syscalls.parameters(number);
                lengths::confine(call, &mut args, parameters.unwrap_or_default());
                if number == self.numbers().locate_game_data {
                    lengths::check_game_data(call, &mut args)?;
                }
            }
        }
        let value = self.route_syscall(&self.hooked, call, &mut args, weight, |_| None)?;
        // SAFETY: the engine has just been given the same arguments.
        unsafe { self.note(number, &args) }?;
        // These give back their destination, which the game knows by its own address.
        Ok(if matches!(number, number::MEMSET..=number::STRNCPY) { call.int(0) } else { value })
    }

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

    #[inline(always)]
    fn signature(&self, number: i32) -> Option<Signature> {
        self.signatures.get(number as usize).copied().filter(|signature| signature.exists)
    }

    #[inline(always)]
    fn read_bytecode(&self, call: &Call<'_>, signature: Signature, args: &mut Args) {
        // Most syscalls have at most three arguments, and traces have seven. Reading a fixed number,
        // even too many, is faster than looping over the exact count.
        self.read_words(call, signature, args, 0..3);
        if signature.count > 3 {
            self.read_words(call, signature, args, 3..7);
            self.read_words(call, signature, args, 7..SYSCALL_ARGS.min(signature.count.into()));
        }
    }

    #[inline(always)]
    fn read_words(
        &self,
        call: &Call<'_>,
        signature: Signature,
        args: &mut Args,
        which: Range<usize>,
    ) {
        for index in which {
            let value = call.int(index) as isize;
            let is_pointer = (signature.pointers >> index & 1 == 1) & (value != 0);
            let on_host = self.memory_base + (value.cast_unsigned() & self.memory_mask);
            let word = std::hint::select_unpredictable(is_pointer, on_host.cast_signed(), value);
            // Volatile keeps the words apart. The game has just stored them one by one, and a vector
            // load of two would wait for both stores to reach the cache.
            // SAFETY: the pointer comes from a mutable reference.
            unsafe { ptr::write_volatile(&mut args[index], word) };
        }
    }

    #[inline]
    fn read_native(&self, call: &Call<'_>, signature: Signature, args: &mut Args) -> Result {
        // A plugin's function that the game calls directly has no escape. If one of its calls has
        // failed, the error ends the game here, at the game's next syscall.
        self.check()?;
        let words = call.host_args(signature.pointers).into_iter().take(signature.count.into());
        for (index, (arg, word)) in args.iter_mut().zip(words).enumerate() {
            *arg = if signature.pointers >> index & 1 == 1 { word } else { word as i32 as isize };
        }
        Ok(())
    }

    /// Runs the hooks around the engine's handler, or around `shortcut` if that has an answer.
    #[inline(always)]
    fn route_syscall(
        &self,
        plugins: &[Rc<Plugin>],
        call: &Call<'_>,
        args: &mut Args,
        weight: Option<u32>,
        shortcut: impl FnOnce(&Args) -> Option<i32>,
    ) -> Result<i32> {
        let route = Route { plugins, side: Side::Syscall, number: call.number(), weight };
        let real = |args: &Args| {
            if let Some(value) = shortcut(args) {
                return Ok(value as isize);
            }
            // SAFETY: each pointer is a native game's own, lies in the QVM's memory with its length
            // checked, or was put there by a plugin.
            unsafe {
                match &self.engine {
                    Engine::Host(host, _) => {
                        Ok(ask_host(host, &call.with_host_args(args))? as isize)
                    }
                    Engine::Foreign(engine) => {
                        self.call_foreign(*engine, Caller::Bytecode, call.number(), args)
                    }
                }
            }
        };
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        Ok(unsafe { self.route(route, args, real) }? as i32)
    }

    /// A number that the engine does not have: a plugin's function, or else nothing.
    #[cold]
    #[inline(never)]
    fn unknown_syscall(&self, call: &Call<'_>) -> Result<i32> {
        let id = !call.number();
        let Some(plugin) = self.level.function_owner(id) else { return Ok(0) };
        let Some(handler) = plugin.qvm_handler else { return Ok(0) };
        let mut args = call.raw_args();
        let args = [id as isize, address(args.as_mut_ptr())];
        plugin.usage.count_call();
        // SAFETY: the handler takes the id and a pointer to the arguments.
        plugin.usage.time(1, || unsafe { self.enter(handler, &args) })
    }
}

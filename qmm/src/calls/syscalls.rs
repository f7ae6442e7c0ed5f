//! The game's syscalls, on their way to the hooks. `quick` has a faster way for most of a QVM's.
//!
//! Hooks see what a native game would pass: a QVM's pointers become addresses in this process, and
//! every other argument is sign-extended from its 32 bits.

use std::cell::Cell;
use std::rc::Rc;

use q3_abi::{Arguments, Result};
use q3_vm::{Call, Host, Module, SYSCALL_ARGS};

use super::activation::with_value;
use super::escape::Door;
use super::quick::{HookedBytecode, Lone};
use super::routing::Route;
use super::{Activation, Args, Side, lengths};
use crate::Caller;
use crate::dialect::{GIVE_DESTINATION, Signature};
use crate::engine::{Engine, address, ask_host};
use crate::level::FIRST_FUNCTION_ID;
use crate::plugin::Plugin;
use crate::usage::SAMPLE_PERIOD;

/// Calling a plugin's function makes a syscall with a number from here up.
const FIRST_PLUGIN_TRAP: i32 = !FIRST_FUNCTION_ID;

/// Where a QVM's memory is.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    /// Its start, or 0 for a native game.
    pub base: usize,
    pub mask: usize,
}

impl Addresses {
    /// One of a QVM's arguments, as hooks see it. Bit `index` of `pointers` says whether it is one.
    #[inline(always)]
    pub fn word(self, call: &Call<'_>, pointers: u32, index: usize) -> isize {
        let value = call.int(index) as isize;
        let is_pointer = (pointers >> index & 1 == 1) & (value != 0);
        let on_host = self.base + (value.cast_unsigned() & self.mask);
        std::hint::select_unpredictable(is_pointer, on_host.cast_signed(), value)
    }
}

/// Counts a syscall, and says whether it is one to be timed.
#[inline(always)]
pub(super) fn count_down(until_sample: &Cell<u32>) -> bool {
    until_sample.update(|left| left.wrapping_sub(1));
    until_sample.get() == 0
}

/// The host that sends every syscall through the hooks, for any kind of game.
struct Hooked<'a, 'b>(&'a Activation<'b>);

impl Host for Hooked<'_, '_> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        count_down(&self.0.level.until_sample);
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

impl Activation<'_> {
    /// Calls a module's `vmMain`, with its syscalls going to the hooks.
    pub(super) fn run_module(&self, module: &Module, number: i32, args: &[isize]) -> Result<isize> {
        let door = Door::new();
        if self.hooked.is_empty() && matches!(self.engine, Engine::Host(..)) {
            module.call_raw(&mut Unwatched(self), number, args)
        } else if self.addresses.base == 0 {
            module.call_raw(&mut Hooked(self), number, args)
        } else if let Some(lone) = Lone::of(self, &door) {
            let mut host = HookedBytecode::new(self, lone);
            with_value(&self.lone_escape, door.escape(), || {
                module.call_raw(&mut host, number, args)
            })
        } else {
            module.call_raw(&mut HookedBytecode::new(self, &*self.hooked), number, args)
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
        count_down(&self.level.until_sample);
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

    /// The general path, which serves any syscall from any kind of game.
    #[inline(never)]
    pub(super) fn any_syscall(&self, call: &Call<'_>) -> Result<i32> {
        let (number, weight) = (call.number(), self.take_sample());
        let Some(signature) = self.signature(number) else { return self.unknown_syscall(call) };
        let mut args = [0; SYSCALL_ARGS];
        match self.addresses.base {
            0 => self.read_native(call, signature, &mut args)?,
            _ => {
                for (index, arg) in args.iter_mut().enumerate().take(signature.count.into()) {
                    *arg = self.addresses.word(call, signature.pointers, index);
                }
                let parameters = self.level.dialect.syscalls.parameters(number);
                lengths::confine(call, &mut args, parameters.unwrap_or_default());
                if number == self.numbers().locate_game_data {
                    lengths::check_game_data(call, &mut args)?;
                }
            }
        }
        let real = |args: &Args| self.ask_engine(call, args);
        let value = self.route_syscall(&self.hooked, call, &mut args, weight, real)?;
        // SAFETY: the engine has just been given the same arguments.
        unsafe { self.note(number, &args) }?;
        Ok(if GIVE_DESTINATION.contains(&number) { call.int(0) } else { value })
    }

    #[inline(always)]
    fn signature(&self, number: i32) -> Option<Signature> {
        self.signatures.get(number as usize).copied().filter(|signature| signature.exists)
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

    /// Runs the hooks around `real`.
    #[inline(always)]
    pub(super) fn route_syscall(
        &self,
        plugins: &[Rc<Plugin>],
        call: &Call<'_>,
        args: &mut Args,
        weight: Option<u32>,
        real: impl FnOnce(&Args) -> Result<i32>,
    ) -> Result<i32> {
        let real = |args: &Args| Ok(real(args)? as isize);
        let route = Route { plugins, side: Side::Syscall, number: call.number(), weight };
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        Ok(unsafe { self.route(route, args, real) }? as i32)
    }

    /// Gives the engine a syscall, with the arguments that the hooks have left.
    #[inline(never)]
    pub(super) fn ask_engine(&self, call: &Call<'_>, args: &Args) -> Result<i32> {
        // SAFETY: each pointer is a native game's own, lies in the QVM's memory with its length
        // checked, or was put there by a plugin.
        unsafe {
            match &self.engine {
                Engine::Host(host, _) => ask_host(host, &call.with_host_args(args)),
                Engine::Foreign(engine) => {
                    Ok(self.call_foreign(*engine, Caller::Bytecode, call.number(), args)? as i32)
                }
            }
        }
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

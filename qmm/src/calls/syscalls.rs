//! The game's syscalls, on their way to the hooks. This runs thousands of times in a frame.
//!
//! Hooks see what a native game would pass: a QVM's pointers become addresses in this process, and
//! every other argument is sign-extended from its 32 bits.

use q3_abi::{Arguments, Result};
use q3_vm::{Call, Host, SYSCALL_ARGS};

use super::routing::Route;
use super::signatures::Signature;
use super::{Activation, Args, Side};
use crate::engine::{address, number};
use crate::usage::SAMPLE_PERIOD;

/// The engine as the game sees it.
struct Hooked<'a, 'b>(&'a Activation<'b>);

impl Host for Hooked<'_, '_> {
    #[inline]
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        self.0.syscall(call)
    }
}

impl Activation<'_> {
    /// Calls the game. No hook sees that, but they do see the syscalls that it makes.
    pub fn call_unhooked(&self, number: i32, args: &[isize]) -> Result<isize> {
        let value = self.level.module.call_raw(&mut Hooked(self), number, args);
        self.check().and(value)
    }

    /// The same for a function inside a QVM.
    pub fn call_function(&self, instruction: i32, args: &[i32]) -> Result<i32> {
        self.level.module.call_function(&mut Hooked(self), instruction, args)
    }

    #[inline]
    fn syscall(&self, call: &Call<'_>) -> Result<i32> {
        let number = call.number();
        let Some(&signature) = self.signatures.get(number as usize).filter(|it| it.exists) else {
            return self.unknown_syscall(call);
        };
        if self.hooked.is_empty() && number != number::LOCATE_GAME_DATA {
            return self.with_engine(|engine| engine.host.syscall(call));
        }
        let mut args = [0; SYSCALL_ARGS];
        if self.memory_base == 0 {
            self.read_native(call, signature, &mut args)?;
        } else {
            self.read_bytecode(call, signature, &mut args);
        }
        let until_sample = self.level.until_sample.get().wrapping_sub(1);
        self.level.until_sample.set(until_sample);
        let value = if until_sample == 0 || number == number::LOCATE_GAME_DATA {
            self.route_rare(call, &mut args)
        } else {
            self.route_syscall(call, &mut args, None)
        }?;
        // These give back their destination, which the game knows by its own address.
        Ok(if matches!(number, number::MEMSET..=number::STRNCPY) { call.int(0) } else { value })
    }

    #[inline(always)]
    fn read_bytecode(&self, call: &Call<'_>, signature: Signature, args: &mut Args) {
        for (index, arg) in args.iter_mut().enumerate().take(signature.count.into()) {
            let value = call.int(index) as isize;
            let is_pointer = signature.pointers >> index & 1 == 1 && value != 0;
            let on_host = self.memory_base + (value.cast_unsigned() & self.memory_mask);
            *arg = std::hint::select_unpredictable(is_pointer, on_host.cast_signed(), value);
        }
    }

    #[inline(never)]
    fn read_native(&self, call: &Call<'_>, signature: Signature, args: &mut Args) -> Result {
        // A function planted in the game leaves it by making a syscall, after one of its own failed.
        self.check()?;
        let words = call.host_args(signature.pointers).into_iter().take(signature.count.into());
        for (index, (arg, word)) in args.iter_mut().zip(words).enumerate() {
            *arg = if signature.pointers >> index & 1 == 1 { word } else { word as i32 as isize };
        }
        Ok(())
    }

    #[inline(always)]
    fn route_syscall(&self, call: &Call<'_>, args: &mut Args, weight: Option<u32>) -> Result<i32> {
        let route =
            Route { plugins: &self.hooked, side: Side::Syscall, number: call.number(), weight };
        let real = |args: &Args| {
            // SAFETY: each pointer is a native game's own, lies in the QVM's memory where the engine
            // checks it, or was put there by a plugin.
            let call = unsafe { call.with_host_args(args) };
            Ok(self.with_engine(|engine| engine.host.syscall(&call))? as isize)
        };
        // SAFETY: hooked plugins are attached, and the arguments were read by the call's signature.
        Ok(unsafe { self.route(route, args, real) }? as i32)
    }

    /// A syscall that is timed, or that plugins which come later must be told of.
    #[cold]
    #[inline(never)]
    fn route_rare(&self, call: &Call<'_>, args: &mut Args) -> Result<i32> {
        let is_sample = self.level.until_sample.get() == 0;
        if is_sample {
            self.level.until_sample.set(SAMPLE_PERIOD);
        }
        if call.number() == number::LOCATE_GAME_DATA {
            self.level.game_data.set(Some(*args));
        }
        self.route_syscall(call, args, is_sample.then_some(SAMPLE_PERIOD))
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

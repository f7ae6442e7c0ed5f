//! The game's syscalls, on their way to the hooks. This runs thousands of times in a frame.
//!
//! Hooks see what a native game would pass: a QVM's pointers become addresses in this process, and
//! every other argument is sign-extended from its 32 bits.

use q3_abi::{Arguments, Result};
use q3_vm::{Call, Host, SYSCALL_ARGS};

use super::routing::Route;
use super::signatures::Signature;
use super::{Activation, Args, Side};
use crate::engine::{address, number, pointer};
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
        let until_sample = self.level.until_sample.get().wrapping_sub(1);
        self.level.until_sample.set(until_sample);
        if until_sample == 0 || !self.is_hooked_bytecode {
            return self.any_syscall(call);
        }
        match call.number() {
            number::MEMCPY => self.memcpy(call),
            number::MEMSET => self.memset(call),
            number::SQRT => self.sqrt(call),
            number::STRNCPY | number::LOCATE_GAME_DATA => self.any_syscall(call),
            _ => self.usual_syscall(call),
        }
    }

    /// Serves every case. The functions after it are shorter ways for a QVM's commonest calls.
    #[inline(never)]
    fn any_syscall(&self, call: &Call<'_>) -> Result<i32> {
        let (number, level) = (call.number(), self.level);
        let is_sample = level.until_sample.get() == 0;
        if is_sample {
            level.until_sample.set(SAMPLE_PERIOD);
        }
        let Some(signature) = self.signature(number) else { return self.unknown_syscall(call) };
        if self.hooked.is_empty() && number != number::LOCATE_GAME_DATA {
            return self.with_engine(|engine| engine.host.syscall(call));
        }
        let mut args = [0; SYSCALL_ARGS];
        match self.memory_base {
            0 => self.read_native(call, signature, &mut args)?,
            _ => self.read_bytecode(call, signature, &mut args),
        }
        if number == number::LOCATE_GAME_DATA {
            level.game_data.set(Some(args));
        }
        let value =
            self.route_syscall(call, &mut args, is_sample.then_some(SAMPLE_PERIOD), |_| None)?;
        // These give back their destination, which the game knows by its own address.
        Ok(if matches!(number, number::MEMSET..=number::STRNCPY) { call.int(0) } else { value })
    }

    #[inline(never)]
    fn usual_syscall(&self, call: &Call<'_>) -> Result<i32> {
        match self.signature(call.number()) {
            Some(signature) => self.bytecode_syscall(call, signature, |_| None),
            None => self.unknown_syscall(call),
        }
    }

    #[inline(never)]
    fn memcpy(&self, call: &Call<'_>) -> Result<i32> {
        let copy = |&[to, from, len, ..]: &Args| {
            let (to, from) = (self.block(to, len)?, self.block(from, len)?);
            // SAFETY: both blocks lie in the QVM's memory, which is only ever borrowed as cells.
            unsafe { to.copy_from(from, len.cast_unsigned()) };
            Some(0)
        };
        self.bytecode_syscall(call, Signature::new(3, 0b011), copy).map(|_| call.int(0))
    }

    #[inline(never)]
    fn memset(&self, call: &Call<'_>) -> Result<i32> {
        let fill = |&[to, byte, len, ..]: &Args| {
            let to = self.block(to, len)?;
            // SAFETY: as in `memcpy`.
            unsafe { to.write_bytes(byte as u8, len.cast_unsigned()) };
            Some(0)
        };
        self.bytecode_syscall(call, Signature::new(3, 0b001), fill).map(|_| call.int(0))
    }

    #[inline(never)]
    fn sqrt(&self, call: &Call<'_>) -> Result<i32> {
        let root = |args: &Args| Some(f32::from_bits(args[0] as u32).sqrt().to_bits() as i32);
        self.bytecode_syscall(call, Signature::new(1, 0), root)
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
    fn bytecode_syscall(
        &self,
        call: &Call<'_>,
        signature: Signature,
        shortcut: impl FnOnce(&Args) -> Option<i32>,
    ) -> Result<i32> {
        let mut args = [0; SYSCALL_ARGS];
        self.read_bytecode(call, signature, &mut args);
        self.route_syscall(call, &mut args, None, shortcut)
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

    #[inline]
    fn read_native(&self, call: &Call<'_>, signature: Signature, args: &mut Args) -> Result {
        // A function planted in the game leaves it by making a syscall, after one of its own failed.
        self.check()?;
        let words = call.host_args(signature.pointers).into_iter().take(signature.count.into());
        for (index, (arg, word)) in args.iter_mut().zip(words).enumerate() {
            *arg = if signature.pointers >> index & 1 == 1 { word } else { word as i32 as isize };
        }
        Ok(())
    }

    /// The engine is asked only if `shortcut` has no answer.
    #[inline(always)]
    fn route_syscall(
        &self,
        call: &Call<'_>,
        args: &mut Args,
        weight: Option<u32>,
        shortcut: impl FnOnce(&Args) -> Option<i32>,
    ) -> Result<i32> {
        let route =
            Route { plugins: &self.hooked, side: Side::Syscall, number: call.number(), weight };
        let real = |args: &Args| {
            if let Some(value) = shortcut(args) {
                return Ok(value as isize);
            }
            // SAFETY: each pointer is a native game's own, lies in the QVM's memory where the engine
            // checks it, or was put there by a plugin.
            let call = unsafe { call.with_host_args(args) };
            Ok(self.with_engine(|engine| engine.host.syscall(&call))? as isize)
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

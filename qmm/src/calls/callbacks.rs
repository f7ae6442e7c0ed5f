//! What a plugin calls: the engine, the game and the helpers. All of it arrives through `shim.c`, and
//! so do the syscalls of a foreign engine's native game.

use std::ffi::c_int;
use std::ptr;

use q3_abi::{GameError, Result};
use q3_vm::SYSCALL_ARGS;

use super::escape::Escape;
use super::routing::verdict;
use super::{Activation, Args};
use crate::engine::{Engine, pointer};
use crate::helpers::Helper;
use crate::log::Severity;

/// How deeply plugins' calls may nest, so that two which answer each other cannot exhaust the
/// stack. Dropping each of 64 clients from the hook for the one before takes 64.
const MAX_NESTING: u32 = 100;

/// The shim's codes for what is called. A helper's is its place in the table.
const ENGINE: c_int = -1;
const GAME: c_int = -2;
const GAME_LOG: c_int = -3;
/// The first two again, with one argument that points to an array of the real ones.
const ENGINE_WITH_ARRAY: c_int = -4;
const GAME_WITH_ARRAY: c_int = -5;

/// How many arguments QMM passes on for a call that only the plugin and the mod know.
const PRIVATE_CALL_COUNT: usize = 9;

/// How the shim is to carry on.
#[repr(C)]
struct Outcome {
    value: isize,
    status: Status,
    escape: Escape,
}

#[repr(C)]
enum Status {
    Done,
    Failed,
    /// The call came from another thread, or from outside any visit.
    Unserved,
}

/// Runs a plugin's call. `key` is the call's number, or for a helper the plugin's id.
#[unsafe(no_mangle)]
extern "C" fn q3qmm_dispatch(target: c_int, key: isize, args: &Args) -> Outcome {
    // SAFETY: the arguments come from a plugin, which is trusted.
    let outcome = answer(|visit| unsafe { visit.serve(target, key, args) });
    outcome.unwrap_or_else(|| unserved(Helper::numbered(target).map_or(0, Helper::empty_answer)))
}

/// Runs a syscall of a foreign engine's native game.
#[unsafe(no_mangle)]
extern "C" fn q3qmm_route(number: c_int, args: &mut Args) -> Outcome {
    // SAFETY: the arguments come from a native game, which is trusted.
    answer(|visit| unsafe { visit.native_syscall(number, args) }).unwrap_or(unserved(0))
}

fn unserved(value: isize) -> Outcome {
    Outcome { value, status: Status::Unserved, escape: ptr::null_mut() }
}

#[inline(always)]
fn answer(work: impl FnOnce(&Activation<'_>) -> Result<isize>) -> Option<Outcome> {
    Activation::with_innermost(|visit| {
        // The exports that this call enters have escapes of their own.
        let escape = visit.escape.replace(ptr::null_mut());
        let result = work(visit);
        visit.escape.set(escape);
        match result {
            Ok(value) => Outcome { value, status: Status::Done, escape: ptr::null_mut() },
            Err(error) => visit.fail(error),
        }
    })
}

impl Activation<'_> {
    #[cold]
    fn fail(&self, error: GameError) -> Outcome {
        let own = self.escape.get();
        let escape = if own.is_null() { self.lone_escape.get() } else { own };
        if let (Engine::Foreign(engine), true) = (&self.engine, escape.is_null()) {
            let escape = ptr::from_ref(engine.prepare_error(error)).cast_mut().cast();
            return Outcome { value: 0, status: Status::Done, escape };
        }
        self.failure.replace(Some(error));
        self.cells.verdict.set(verdict::ERROR);
        Outcome { value: 0, status: Status::Failed, escape }
    }

    unsafe fn serve(&self, target: c_int, key: isize, args: &Args) -> Result<isize> {
        if let ENGINE_WITH_ARRAY | GAME_WITH_ARRAY = target {
            // SAFETY: the caller vouches for the array.
            return unsafe { self.serve_array(target, key, args[0]) };
        }
        let depth = self.level.nesting.get();
        if depth >= MAX_NESTING {
            let error = format!("plugins nested their calls more than {MAX_NESTING} levels deep");
            return Err(GameError::new(error));
        }
        self.level.nesting.set(depth + 1);
        // SAFETY: the caller vouches for the arguments.
        let result = self.keeping_verdict(|| unsafe {
            match (target, key as i32) {
                (ENGINE, number) if number == self.numbers().all_words => self.all_words(),
                (ENGINE, number) => self.call_engine(number, args),
                (GAME, number) => self.if_game_is_ready(|| self.call_unhooked(number, args)),
                (GAME_LOG, _) => self.write_game_log(args),
                _ => Helper::numbered(target).map_or(Ok(0), |helper| self.help(helper, key, args)),
            }
        });
        self.level.nesting.set(depth);
        result
    }

    /// # Safety
    /// `array` must be null, or point to as many arguments as the call has. No more are read, since
    /// it may end there.
    unsafe fn serve_array(&self, target: c_int, key: isize, array: isize) -> Result<isize> {
        let dialect = self.level.dialect;
        let (target, calls) = match target {
            GAME_WITH_ARRAY => (GAME, &dialect.game_calls),
            _ => (ENGINE, &dialect.syscalls),
        };
        let count = calls.get(key as i32).map_or(PRIVATE_CALL_COUNT, |call| {
            call.parameters.as_ref().map_or(SYSCALL_ARGS, Vec::len)
        });
        let mut args = Args::default();
        // SAFETY: the caller vouches for the array and for what it holds.
        unsafe {
            if array != 0 {
                args.as_mut_ptr().copy_from(pointer(array), count);
            }
            self.serve(target, key, &args)
        }
    }

    /// Enters the game, unless a plugin is being attached or detached.
    pub fn if_game_is_ready(&self, enter: impl FnOnce() -> Result<isize>) -> Result<isize> {
        if self.level.is_game_ready.get() {
            return enter();
        }
        let refusal = "A plugin called the game while attaching or detaching; the call gave 0";
        self.say(Severity::Error, refusal).map(|()| 0)
    }
}

//! What a plugin calls: the engine, the game and the helpers. All of it arrives through `shim.c`.

use std::ffi::c_int;
use std::ptr;

use q3_abi::{GameCall, GameError, Result};
use q3_vm::GAME_CALL_ARGS;

use super::escape::Escape;
use super::routing::verdict;
use super::{Activation, Args};
use crate::engine::{number, pointer};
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

/// How many arguments each of the engine's game calls has.
const GAME_CALL_COUNTS: [usize; GameCall::NAMES.len()] = [3, 1, 3, 1, 1, 1, 1, 1, 1, 0, 1];
/// How many QMM passes on for a call that only the plugin and the mod know.
const PRIVATE_CALL_COUNT: usize = 9;

/// How the shim is to carry on.
#[repr(C)]
struct Outcome {
    value: isize,
    has_failed: c_int,
    escape: Escape,
}

/// Runs a plugin's call. `key` is the call's number, or for a helper the plugin's id. A call from
/// another thread, or from outside any visit, does nothing.
#[unsafe(no_mangle)]
extern "C" fn q3qmm_dispatch(target: c_int, key: isize, args: &Args) -> Outcome {
    let done = |value| Outcome { value, has_failed: 0, escape: ptr::null_mut() };
    let outcome = Activation::with_innermost(|activation| {
        // The exports that this call enters have escapes of their own.
        let escape = activation.escape.replace(ptr::null_mut());
        // SAFETY: the arguments come from a plugin, which is trusted.
        let result = unsafe { activation.serve(target, key, args) };
        activation.escape.set(escape);
        result.map(done).unwrap_or_else(|error| {
            activation.failure.replace(Some(error));
            activation.cells.verdict.set(verdict::ERROR);
            Outcome { value: 0, has_failed: 1, escape }
        })
    });
    outcome.unwrap_or_else(|| done(Helper::numbered(target).map_or(0, Helper::empty_answer)))
}

impl Activation<'_> {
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
        let own = (self.cells.verdict.get(), self.cells.chosen.get());
        let result = match (target, key as i32) {
            (ENGINE, number::ALL_WORDS) => self.all_words(),
            (ENGINE, number) => {
                // SAFETY: the caller vouches for the arguments.
                self.with_engine(|engine| unsafe { engine.call(number, args) })
                    .map(|it| it as isize)
            }
            (GAME, number) => self.if_game_is_ready(|| {
                self.call_unhooked(number, &args.map(|word| word as i32 as isize)[..GAME_CALL_ARGS])
            }),
            // SAFETY: the caller vouches for the arguments.
            (GAME_LOG, _) => unsafe { self.write_game_log(args) },
            // SAFETY: the caller vouches for the arguments.
            _ => Helper::numbered(target).map_or(Ok(0), |it| unsafe { self.help(it, key, args) }),
        };
        self.cells.verdict.set(own.0);
        self.cells.chosen.set(own.1);
        self.level.nesting.set(depth);
        result
    }

    /// # Safety
    /// `array` must be null, or point to as many arguments as the call has. No more are read, since
    /// it may end there.
    unsafe fn serve_array(&self, target: c_int, key: isize, array: isize) -> Result<isize> {
        let number = key as i32 as usize;
        let (target, count) = match target {
            GAME_WITH_ARRAY => (GAME, *GAME_CALL_COUNTS.get(number).unwrap_or(&PRIVATE_CALL_COUNT)),
            _ => (ENGINE, self.signatures.get(number).map_or(0, |it| it.count.into())),
        };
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

//! Calls of the game: a module that the `vm` crate runs, or a foreign engine's native game.

use std::time::Instant;

use q3_abi::{GameError, Result};
use q3_vm::{GAME_CALL_ARGS, Module};

use super::routing::Route;
use super::{Activation, Args, Side, escape};
use crate::dialect::Parameter;
use crate::engine::{Engine, pointer, text_at};
use crate::usage::THINK_PERIOD;

impl Activation<'_> {
    /// Sends the engine's call through the hooks to the game.
    ///
    /// # Safety
    /// `args` must be right for the call.
    pub unsafe fn call_game(&self, number: i32, mut args: Args) -> Result<isize> {
        let (level, numbers) = (self.level, self.numbers());
        if number == numbers.init || number == numbers.shutdown {
            let is_start = number == numbers.init;
            level.start.set(is_start.then_some(args));
            self.hooked.iter().for_each(|plugin| plugin.knows_level.set(is_start));
        }
        let began = (level.visits.get() == 1 && !self.hooked.is_empty()).then(Instant::now);
        // SAFETY: hooked plugins are attached. The caller vouches for the arguments, and a plugin
        // for those that it rewrites.
        let value = unsafe {
            let real = |args: &Args| self.call_unhooked(number, args);
            let weight = if number == numbers.think { self.weight_of_think() } else { Some(1) };
            self.route(
                Route { plugins: &self.hooked, side: Side::Game, number, weight },
                &mut args,
                real,
            )
        };
        if let Some(began) = began {
            level.game_time.update(|time| time + began.elapsed());
        }
        value
    }

    /// How many thinks this one's time stands for, if it is to be timed.
    fn weight_of_think(&self) -> Option<u32> {
        let count = self.level.untimed_thinks.get() + 1;
        let is_timed = count >= THINK_PERIOD || self.hooked.iter().any(|it| it.usage.is_slow());
        self.level.untimed_thinks.set(if is_timed { 0 } else { count });
        is_timed.then_some(count)
    }

    /// Calls the game. No hook sees that, but they do see the syscalls that it makes.
    ///
    /// # Safety
    /// `args` must be right for the call.
    pub unsafe fn call_unhooked(&self, number: i32, args: &Args) -> Result<isize> {
        let value = match (&self.level.module, &self.engine) {
            (Some(module), _) => {
                let parameters = self.level.dialect.game_calls.parameters(number);
                let args = std::array::from_fn(|index| args[index]);
                // SAFETY: the caller vouches for the arguments.
                unsafe { self.call_module(module, number, args, parameters.unwrap_or_default()) }
            }
            (None, Engine::Foreign(engine)) => {
                let enter = |function, words: [isize; 2]| {
                    // SAFETY: the engine vouches for the function and its words.
                    let value = unsafe { escape::enter(function, &words, &self.escape) };
                    self.check().map(|()| value)
                };
                self.keep_in_step(*engine)?;
                // SAFETY: the caller vouches for the arguments.
                let value = unsafe { engine.call_game(number, args, &enter) }?;
                self.keep_in_step(*engine).map(|()| value)
            }
            (None, Engine::Host(..)) => Err(GameError::new("there is no game")),
        };
        self.check().and(value)
    }

    /// A QVM cannot follow a pointer of this process, so it gets a copy of what each one in
    /// `parameters` leads to.
    unsafe fn call_module(
        &self,
        module: &Module,
        number: i32,
        mut args: [isize; GAME_CALL_ARGS],
        parameters: &[Parameter],
    ) -> Result<isize> {
        let is_copied = |(parameter, &word): (&Parameter, &isize)| {
            matches!(parameter, Parameter::Text | Parameter::Vector) && word != 0
        };
        let Some(index) = parameters.iter().zip(&args).rposition(is_copied) else {
            return self.run_module(module, number, &args.map(|word| word as i32 as isize));
        };
        // SAFETY: the caller vouches for the argument.
        let bytes = unsafe {
            match parameters[index] {
                Parameter::Text => [text_at(args[index]), b"\0"].concat(),
                _ => pointer::<[u8; size_of::<[f32; 3]>()]>(args[index]).read().to_vec(),
            }
        };
        module.with_copy(&bytes, |address| {
            args[index] = address as isize;
            // SAFETY: the earlier arguments are as they were.
            unsafe { self.call_module(module, number, args, &parameters[..index]) }
        })
    }
}

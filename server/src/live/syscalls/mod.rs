//! The server's answers to the game, a module for each group of the syscall table.

mod bots;
mod clients;
mod console;
mod files;
mod world;

use q3_abi::syscalls::{
    BotClientCalls, ClientCalls, ConsoleCalls, FileCalls, IntrinsicCalls, WorldCalls,
};
use q3_abi::{GameError, Result};
use q3_vm::{Call, Host, Intrinsics};

pub use console::EXTENSION_CALL;
pub use files::or_report;

use crate::live::Live;

impl Host for Live<'_> {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        WorldCalls::dispatch(self, call)
            .or_else(|| Intrinsics.dispatch(call))
            .or_else(|| ClientCalls::dispatch(self, call))
            .or_else(|| ConsoleCalls::dispatch(self, call))
            .or_else(|| BotClientCalls::dispatch(self, call))
            .or_else(|| FileCalls::dispatch(self, call))
            .unwrap_or_else(|| self.ask_bot_library(call))
    }
}

#[cold]
fn unknown(number: i32) -> GameError {
    GameError::new(format_args!(
        "it made syscall {number}, which Quake III does not have; is it a mod for another engine?"
    ))
}

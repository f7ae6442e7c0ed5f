//! A running match: all that can call the game, and that the game can call.
//!
//! The game calls back into the server, and the server into the game, by plain recursion. So a
//! client must be looked up again after every call of the game, which may have dropped it. A failure
//! of the game unwinds as an error until the [`Live`] has gone, and only then is it dealt with.

mod broadcast;
mod frame;
mod players;
mod start;
mod syscalls;

use std::rc::Rc;

use q3_abi::{GameCall, Result};
use q3_base::Words;
use q3_vm::Returned;

pub use frame::Schedule;
pub use syscalls::EXTENSION_CALL;

use crate::game::{Game, PluginLayer, Route};
use crate::level::Level;
use crate::parts::Parts;

/// The server while a map runs. One is made for each datagram, frame or command. It only borrows
/// the level and the game, so nothing that it does can unload them.
pub struct Live<'a> {
    pub parts: &'a mut Parts,
    pub level: &'a mut Level,
    pub game: &'a Game,
    pub plugins: &'a mut PluginLayer,
}

impl Live<'_> {
    /// Calls the game, through the plugins if there are any.
    #[inline]
    pub fn call(&mut self, call: GameCall) -> Result<Returned> {
        match self.plugins.route.clone() {
            Route::Direct => {
                // The reference is copied first, which leaves `self` free to be lent to the game.
                let (game, (number, arguments)) = (self.game, call.encode());
                game.module.call(self, number, &arguments)
            }
            Route::Closed => Ok(Returned::default()),
            Route::Through(plugins) => plugins.call(self, call),
        }
    }

    /// Calls the game with `words` as the command that it can ask about.
    pub fn call_with(&mut self, words: Rc<Words>, call: GameCall) -> Result<Returned> {
        let outer = std::mem::replace(&mut self.parts.console.current, words);
        let returned = self.call(call);
        self.parts.console.current = outer;
        returned
    }
}

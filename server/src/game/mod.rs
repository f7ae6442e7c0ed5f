//! The game module: calling it, and answering its syscalls.

mod load;
mod plugins;
mod syscalls;

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use q3_abi::{GameCall, GameError, Result};
use q3_base::Words;
use q3_qmm::{Config, GameFile};
use q3_vm::{Module, Returned};

pub use plugins::PluginLayer;
pub use syscalls::EXTENSION_CALL;

use crate::Server;

/// A loaded game.
pub struct Game {
    /// Its code and memory.
    pub module: Rc<Module>,
    /// The plugins for its next start, which takes them.
    qmm_config: Cell<Option<Config>>,
    /// The files among which `qmm2.json` chose it.
    qmm_files: Option<Vec<GameFile>>,
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.module.name(), self.module.backend())
    }
}

impl Server {
    /// Calls the game, which may call back into any part of the server before it returns.
    pub(crate) fn call_game(&mut self, call: GameCall) -> Result<Returned> {
        let game =
            self.level.get()?.game.clone().ok_or_else(|| GameError::new("no game is loaded"))?;
        self.game_depth += 1;
        let returned = self.call_through_plugins(&game, call);
        self.game_depth -= 1;
        returned
    }

    /// Calls the game with `words` as the command that it can ask about.
    pub(crate) fn call_game_with(&mut self, words: Rc<Words>, call: GameCall) -> Result<Returned> {
        let outer = std::mem::replace(&mut self.console.current, words);
        let returned = self.call_game(call);
        self.console.current = outer;
        returned
    }
}

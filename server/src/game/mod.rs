//! The game module: finding it, loading it, and the plugins around it.

mod contents;
mod find;
mod load;
mod plugins;
mod search;
mod width;

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::rc::Rc;

use q3_qmm::{Config, GameFile};
use q3_vm::Module;

pub use contents::Vocabulary;
pub use load::{Loader, Prepared};
pub use plugins::{PluginLayer, Route};
pub use width::Width;

/// A loaded game.
pub struct Game {
    /// Its code and memory, which the plugins share.
    pub module: Rc<Module>,
    /// The plugins for its next start, which takes them.
    pub qmm_config: Cell<Option<Config>>,
    /// The files among which `qmm2.json` chose it.
    qmm_files: Option<Vec<GameFile>>,
    provenance: search::Provenance,
    vocabulary: OnceCell<Vocabulary>,
}

impl Game {
    /// Whether its code holds `word`, which may then be one of its commands.
    pub fn knows(&self, word: &[u8]) -> bool {
        let read = || match self.module.initial_data() {
            Some(data) => Vocabulary::of(data),
            None => Vocabulary::of(&std::fs::read(self.module.name()).unwrap_or_default()),
        };
        self.vocabulary.get_or_init(read).has(word)
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.module.name(), self.module.backend())
    }
}

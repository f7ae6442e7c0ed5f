//! Finding and loading the game module.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use q3_abi::{GameError, Result};
use q3_fs::{Error, GameModule};
use q3_vm::{Backend, Module};
use tracing::info;

use super::Game;
use crate::Server;
use crate::settings::{Engine, VM_GAME};

/// A game that has been checked as far as can be while another one runs.
pub enum Prepared {
    Bytecode(Module),
    /// Loading a library that is already loaded would give the running game's own memory.
    Native(PathBuf),
}

impl Prepared {
    /// Finishes loading, now that the old game has gone.
    pub fn load(self) -> Result<Game> {
        let module = match self {
            Self::Bytecode(module) => module,
            Self::Native(path) => Module::from_library(&path).map_err(GameError::new)?,
        };
        let game = Game { module };
        info!("Loaded {game}");
        Ok(game)
    }
}

impl Server {
    /// Finds the game that the settings ask for, or says why there is none.
    pub(crate) fn prepare_game(&self) -> std::result::Result<Prepared, String> {
        let engine = self.cvars.get(VM_GAME);
        match self.files.find_game(engine == Engine::Native) {
            Ok(GameModule::Native(path)) => Ok(Prepared::Native(path)),
            Ok(GameModule::Bytecode { data, location }) => {
                let backend =
                    if engine == Engine::Interpreter { Backend::Interpreter } else { Backend::Jit };
                let symbols =
                    self.files.peek("vm/qagame.map").and_then(q3_fs::FileReader::into_bytes).ok();
                let module = Module::from_bytecode(
                    &format!("vm/qagame.qvm in {location}"),
                    &data,
                    symbols.as_deref(),
                    backend,
                );
                module.map(Prepared::Bytecode).map_err(|error| error.to_string())
            }
            Err(Error::NotFound(_)) => {
                Err("no pk3 or folder has vm/qagame.qvm; for a native game, set vm_game 0".into())
            }
            Err(error) => Err(error.to_string()),
        }
    }

    /// Gives the game the memory that it started with. Nothing may still point into the old.
    pub(crate) fn reset_game(&mut self) -> Result {
        let slot = &mut self.level.get_mut()?.game;
        let Some(native) = slot.take_if(|game| game.module.backend() == Backend::Native) else {
            slot.iter().for_each(|game| game.module.reset());
            return Ok(());
        };
        let path = Path::new(native.module.name()).to_owned();
        drop(native);
        *slot = Some(Rc::new(Prepared::Native(path).load()?));
        Ok(())
    }
}

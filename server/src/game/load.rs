//! Finding and loading the game module.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameError, Result};
use q3_fs::{Error, FileReader, GameModule};
use q3_qmm::{Config, GameFile};
use q3_vm::{Backend, Module};
use tracing::info;

use super::Game;
use crate::Server;
use crate::settings::{Engine, VM_GAME};

const BYTECODE: &str = "vm/qagame.qvm";

/// A search's result, or else what to tell the operator.
type Found<T> = std::result::Result<T, String>;

/// A game that has been checked as far as can be while another one runs.
pub struct Prepared {
    code: Code,
    qmm: Option<QmmChoice>,
}

enum Code {
    Bytecode(Module),
    /// Loading a library that is already loaded would give the running game's own memory.
    Native(PathBuf),
}

/// A `qmm2.json`, which chooses the game in place of `vm_game`, and the files that it names.
type QmmChoice = (Config, Vec<GameFile>);

impl Prepared {
    /// Finishes loading, now that the old game has gone.
    pub fn load(self) -> Result<Game> {
        let module = match self.code {
            Code::Bytecode(module) => module,
            Code::Native(path) => Module::from_library(&path).map_err(GameError::new)?,
        };
        let (config, qmm_files) = self.qmm.unzip();
        let game = Game { module: Rc::new(module), qmm_config: Cell::new(config), qmm_files };
        info!("Loaded {game}");
        Ok(game)
    }
}

impl Server {
    /// Changes how much real time one call into a QVM may take, from the next map on.
    pub fn set_game_time_limit(&mut self, limit: Duration) {
        self.game_time_limit = limit;
    }

    /// Finds the game that the settings ask for, or says why there is none.
    pub(crate) fn prepare_game(&mut self) -> Found<Prepared> {
        let qmm = self.qmm_choice()?;
        if self.cvars.get(VM_GAME) == Engine::Native
            && let Some(warning) = self.files.foreign_game()
        {
            self.console.output.warn(warning);
        }
        Ok(Prepared { code: self.find_code(qmm.as_ref())?, qmm })
    }

    /// What would keep the game or a plugin from loading. No game code runs.
    pub(crate) fn check_game(&mut self) -> Vec<String> {
        match self.prepare_game() {
            Ok(Prepared { qmm, .. }) => qmm.map_or_else(Vec::new, |(config, _)| config.check()),
            Err(problem) => vec![problem],
        }
    }

    fn qmm_choice(&self) -> Found<Option<QmmChoice>> {
        let with_files = |config: Config| config.game_files().map(|files| (config, files));
        let choice = self.find_qmm_config().and_then(|config| config.map(with_files).transpose());
        choice.map_err(|error| error.to_string())
    }

    fn find_code(&self, qmm: Option<&QmmChoice>) -> Found<Code> {
        let Some((_, files)) = qmm else {
            let missing = "no pk3 or folder has vm/qagame.qvm; for a native game, set vm_game 0";
            let allow_native = self.cvars.get(VM_GAME) == Engine::Native;
            return self.search_for_code(allow_native).unwrap_or_else(|| Err(missing.into()));
        };
        files.iter().find_map(|file| self.code_in(file)).unwrap_or_else(|| {
            let files = files.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ");
            Err(format!("there is no game in {files}; set \"mod\" in qmm2.json to the game's file"))
        })
    }

    fn search_for_code(&self, allow_native: bool) -> Option<Found<Code>> {
        self.files.game_modules(allow_native).find_map(|module| match module {
            Ok(GameModule::Native(path)) => behind_proxy(path).map(Code::Native).map(Ok),
            Ok(GameModule::Bytecode { data, location }) => {
                let symbols = self.files.peek("vm/qagame.map").and_then(FileReader::into_bytes);
                Some(self.compile(&format!("{BYTECODE} in {location}"), &data, symbols.ok()))
            }
            Err(error) => Some(Err(error.to_string())),
        })
    }

    fn code_in(&self, file: &GameFile) -> Option<Found<Code>> {
        let data = match file {
            GameFile::Library(path) => return behind_proxy(path.clone()).map(Code::Native).map(Ok),
            GameFile::Searched(name) if name == BYTECODE => return self.search_for_code(false),
            GameFile::Searched(name) => match self.files.read(name) {
                Err(Error::NotFound(_) | Error::Refused { .. }) => return None,
                read => read.map_err(|error| error.to_string()),
            },
            GameFile::Bytecode(path) => {
                std::fs::read(path).map_err(|error| format!("{file}: {error}"))
            }
        };
        Some(data.and_then(|data| self.compile(&file.to_string(), &data, None)))
    }

    fn compile(&self, name: &str, data: &[u8], symbols: Option<Vec<u8>>) -> Found<Code> {
        let is_interpreted = self.cvars.get(VM_GAME) == Engine::Interpreter;
        let backend = if is_interpreted { Backend::Interpreter } else { Backend::Jit };
        let module = match self.level.get().ok().and_then(|level| level.game.as_ref()) {
            Some(running) => running.module.successor(name, data, symbols.as_deref(), backend),
            None => Module::from_bytecode(name, data, symbols.as_deref(), backend),
        };
        let module = module.map_err(|error| error.to_string())?;
        module.set_time_limit(self.game_time_limit);
        Ok(Code::Bytecode(module))
    }

    /// Gives the game the memory that it started with. Nothing may still point into the old.
    pub(crate) fn reset_game(&mut self) -> Result {
        let Some(game) = self.level.get_mut()?.game.take() else { return Ok(()) };
        let (other_code, qmm) = self.reconsider(&game).unwrap_or_else(|cause| {
            self.console.output.error(format_args!("{cause}; restarting without plugins"));
            (None, None)
        });
        let is_native = game.module.backend() == Backend::Native;
        let same_library = || is_native.then(|| Code::Native(Path::new(game.module.name()).into()));
        let game = match other_code.or_else(same_library) {
            Some(code) => {
                drop(game);
                Rc::new(Prepared { code, qmm }.load()?)
            }
            None => {
                game.module.reset();
                game.qmm_config.set(qmm.map(|(config, _)| config));
                game
            }
        };
        self.level.get_mut()?.game = Some(game);
        Ok(())
    }

    /// A restart reads `qmm2.json` again, which may by now name another game.
    fn reconsider(&self, game: &Game) -> Found<(Option<Code>, Option<QmmChoice>)> {
        let qmm = self.qmm_choice()?;
        let has_changed = qmm.as_ref().map(|(_, files)| files) != game.qmm_files.as_ref();
        Ok((has_changed.then(|| self.find_code(qmm.as_ref())).transpose()?, qmm))
    }
}

/// `library`, unless it is the original QMM posing as the game: then the game that it replaced.
fn behind_proxy(library: PathBuf) -> Option<PathBuf> {
    if !q3_qmm::is_proxy(&library) {
        return Some(library);
    }
    info!("Passing over {}: it is QMM's proxy, and QMM is built in", library.display());
    let renamed = library.with_file_name(format!("qmm_{}", library.file_name()?.display()));
    renamed.is_file().then_some(renamed)
}

//! Loading the game module.

use std::cell::{Cell, OnceCell};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameError, Result};
use q3_cvar::Cvars;
use q3_fs::FileSystem;
use q3_qmm::Qmm;
use q3_vm::{Backend, Module, NativeTrust, Platform};
use tracing::info;

use super::find::{File, Finder, Found, QmmChoice, qmm_folders};
use super::search::{Code, Provenance, Search};
use super::{Game, Vocabulary};
use crate::env::Env;
use crate::settings::{Engine, VM_GAME};

/// A game that has been checked as far as can be while another one runs.
pub struct Prepared {
    code: Code,
    provenance: Provenance,
    qmm: Option<QmmChoice>,
}

impl Prepared {
    /// Finishes loading, now that the old game has gone.
    pub fn load(self, trust: NativeTrust) -> Result<Game> {
        let module = match self.code {
            Code::Bytecode(module) => module,
            Code::Native(path) => Module::from_library(&path, trust).map_err(GameError::new)?,
        };
        let ((config, qmm_files), provenance) = (self.qmm.unzip(), self.provenance);
        let game = Game {
            module: Rc::new(module),
            qmm_config: Cell::new(config),
            qmm_files,
            provenance,
            vocabulary: OnceCell::new(),
        };
        info!("Loaded {game}");
        Ok(game)
    }

    /// Whether it has the same bytecode as `game`, or both are native.
    pub fn is_like(&self, game: &Game) -> bool {
        self.provenance.checksum == game.provenance.checksum
    }
}

/// Loads games.
pub struct Loader {
    /// How much real time one call into a QVM may take.
    pub time_limit: Duration,
    /// The permission to run native code.
    pub trust: NativeTrust,
    /// The plugin layer, which remembers the last `qmm2.json` that could be read.
    pub qmm: Qmm,
}

impl Loader {
    /// Finds the game that the settings ask for, or says why there is none. If it is the same as
    /// the `running` one, they share their compiled code.
    pub fn prepare(&self, env: &mut Env, running: Option<&Game>) -> Found<Prepared> {
        if env.cvars.get(VM_GAME) == Engine::Native
            && let Some(warning) = env.files.foreign_game()
            && self.finder(env).lone_library().is_none()
        {
            env.output.warn(warning);
        }
        let qmm = Search { loader: self, env, running }.qmm_choice()?;
        if qmm.is_none()
            && let Some(warning) = qmm_folders(env.files.layout()).misnamed_config()
        {
            env.output.warn(warning);
        }
        let (code, provenance) = Search { loader: self, env, running }.find_code(qmm.as_ref())?;
        Ok(Prepared { code, provenance, qmm })
    }

    /// Makes a QVM that has shut down ready to start again, whatever has become of its file. A
    /// native game cannot be kept, since only unloading it resets it.
    pub fn revive(&self, env: &Env, game: Game) -> Option<Prepared> {
        let module = Rc::into_inner(game.module).filter(|it| it.backend() != Backend::Native)?;
        module.reset();
        let qmm = Search { loader: self, env, running: None }.qmm_choice().ok().flatten();
        Some(Prepared { code: Code::Bytecode(module), provenance: game.provenance, qmm })
    }

    /// What would keep the game or a plugin from loading. No game code runs.
    pub fn check(&self, env: &mut Env) -> Vec<String> {
        match self.prepare(env, None) {
            Ok(Prepared { qmm, .. }) => {
                qmm.map_or_else(Vec::new, |(config, _)| config.check(self.trust))
            }
            Err(problem) => vec![problem],
        }
    }

    /// The words in the game's file, or none if that cannot be read.
    pub fn vocabulary(&self, env: &Env) -> Vocabulary {
        match self.finder(env).game_file() {
            Ok(File::Bytecode { data, .. }) => Vocabulary::of(&data),
            Ok(File::Library(path)) => Vocabulary::of(&std::fs::read(path).unwrap_or_default()),
            Err(_) => Vocabulary::default(),
        }
    }

    /// Why the game of `files` cannot run, if that is because it is a library of the other width.
    pub fn width_problem(&self, cvars: &Cvars, files: &FileSystem) -> Option<String> {
        let file = Finder::new(&self.qmm, cvars, files).game_file().ok()?;
        let path = file.library_for(Platform::OTHER_WIDTH)?;
        Module::check_library(path).err().map(|error| error.to_string())
    }

    pub(super) fn finder<'a>(&'a self, env: &'a Env) -> Finder<'a> {
        Finder::new(&self.qmm, &env.cvars, &env.files)
    }

    /// Gives a game the memory that it started with. Nothing may still point into the old.
    pub fn reset(&self, env: &mut Env, game: Game) -> Result<Game> {
        // A restart reads `qmm2.json` again, which may by now name another game.
        let search = Search { loader: self, env, running: Some(&game) };
        let reconsidered = search.qmm_choice().and_then(|qmm| {
            let has_changed = qmm.as_ref().map(|(_, files)| files) != game.qmm_files.as_ref();
            Ok((has_changed.then(|| search.find_code(qmm.as_ref())).transpose()?, qmm))
        });
        let (other, qmm) = reconsidered.unwrap_or_else(|cause| {
            env.output.error(format_args!("{cause}; restarting without plugins"));
            (None, None)
        });
        let is_native = game.module.backend() == Backend::Native;
        let same_library =
            || (Code::Native(Path::new(game.module.name()).into()), game.provenance.clone());
        if let Some((code, provenance)) = other.or_else(|| is_native.then(same_library)) {
            drop(game);
            return Prepared { code, provenance, qmm }.load(self.trust);
        }
        game.module.reset();
        game.qmm_config.set(qmm.map(|(config, _)| config));
        Ok(game)
    }
}

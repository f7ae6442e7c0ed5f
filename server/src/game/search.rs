//! Takes the game's file, and checks it as far as can be without running it.

use std::path::{Path, PathBuf};

use q3_base::BYTECODE_NAME;
use q3_base::text::Escaped;
use q3_fs::FileReader;
use q3_vm::{Backend, Module};
use tracing::info;

use super::find::{File, Found, QmmChoice};
use super::{Game, Loader, contents};
use crate::env::Env;
use crate::settings::{Engine, VM_GAME};

/// A game that has passed the checks.
pub enum Code {
    Bytecode(Module),
    /// Loading a library that is already loaded would give the running game's own memory.
    Native(PathBuf),
}

/// Where a game came from.
#[derive(Clone)]
pub struct Provenance {
    /// The pk3, the folder or the file.
    pub holder: PathBuf,
    /// The checksum of its bytecode.
    pub checksum: Option<u32>,
}

/// One search for the game's code.
pub struct Search<'a> {
    pub loader: &'a Loader,
    pub env: &'a Env,
    pub running: Option<&'a Game>,
}

impl Search<'_> {
    /// The QMM set-up as it is on disk now, if there is one.
    pub fn qmm_choice(&self) -> Found<Option<QmmChoice>> {
        self.loader.finder(self.env).qmm_choice()
    }

    /// The game that the settings or `qmm2.json` ask for.
    pub fn find_code(&self, qmm: Option<&QmmChoice>) -> Found<(Code, Provenance)> {
        let file = self.loader.finder(self.env).choose(qmm)?;
        let (File::Bytecode { holder, .. } | File::Library(holder)) = &file;
        if qmm.is_none() || holder.extension().is_some_and(|it| it.eq_ignore_ascii_case("pk3")) {
            self.check_is_the_mods(holder)?;
        }
        match file {
            File::Library(path) => {
                Module::check_library(&path).map_err(|error| error.to_string())?;
                Ok((Code::Native(path.clone()), Provenance { holder: path, checksum: None }))
            }
            File::Bytecode { name, data, holder } => {
                let checksum = Some(crc32fast::hash(&data));
                Ok((Code::Bytecode(self.compile(&name, &data)?), Provenance { holder, checksum }))
            }
        }
    }

    /// Refuses code that has been found only because the mod's own is damaged or has gone. It would
    /// run another game under the mod's name.
    fn check_is_the_mods(&self, holder: &Path) -> Found<()> {
        let files = &self.env.files;
        let is_mods = |path: &Path| {
            files.folders_of(files.layout().current_game()).any(|it| path.starts_with(it))
        };
        let earlier = self.running.map(|game| &*game.provenance.holder).filter(|it| *it != holder);
        let damaged = files
            .skipped_paks()
            .find(|&pak| Some(pak) == earlier || is_mods(pak) && !is_mods(holder));
        // With the same code as before, a damaged pk3 cannot be the one that holds the game.
        let lost = match (damaged.filter(|_| self.running.is_none() || earlier.is_some()), earlier)
        {
            (Some(pak), _) => format!("{} cannot be read", pak.display()),
            (None, Some(earlier)) if is_mods(earlier) && !is_mods(holder) && !earlier.is_file() => {
                format!("the game in {} has gone", earlier.display())
            }
            _ => {
                let layout = files.layout();
                if self.running.is_none()
                    && layout.current_game() != layout.base_game
                    && !is_mods(holder)
                {
                    info!("The mod {} has no game code of its own", Escaped(layout.current_game()));
                }
                return Ok(());
            }
        };
        Err(format!(
            "{lost}, and the one in {} would run in its place; mend or restore that first",
            holder.display()
        ))
    }

    fn compile(&self, name: &str, data: &[u8]) -> Found<Module> {
        if contents::predates_point_release(data) {
            return Err(format!(
                "{name} is from before the 1.32 point release, and its structs differ. For Quake III Arena, \
                 install that release's pak1.pk3 to pak8.pk3; for a mod, get a newer build"
            ));
        }
        let symbols = self.env.files.peek("vm/qagame.map").and_then(FileReader::into_bytes).ok();
        let symbols = symbols.as_deref().filter(|_| name.starts_with(BYTECODE_NAME));
        let is_interpreted = self.env.cvars.get(VM_GAME) == Engine::Interpreter;
        let backend = if is_interpreted { Backend::Interpreter } else { Backend::Jit };
        let module = match self.running {
            Some(running) => running.module.successor(name, data, symbols, backend),
            None => Module::from_bytecode(name, data, symbols, backend),
        };
        let module = module.map_err(|error| error.to_string())?;
        module.set_time_limit(self.loader.time_limit);
        Ok(module)
    }
}

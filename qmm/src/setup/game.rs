//! Which game to run.
//!
//! The original QMM is installed by renaming the game's library to `qmm_qagame…` and putting a proxy
//! in its place. Such a folder works as it is.

use std::fmt;
use std::path::{Path, PathBuf};

use q3_base::text::ends_with_folded;
use q3_base::{BYTECODE_NAME, ByteSlice, LIBRARY_NAMES};

use super::{Config, Folders};
use crate::Error;

/// Only a proxy's file has all of these strings: it exports a game's entry point, and it also
/// looks up the exports of plugins.
const PROXY_MARKS: [&str; 4] = ["dllEntry\0", "QMM_Query\0", "QMM_Attach\0", "qmm_version\0"];

/// One place where the game may be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GameFile {
    /// A QVM in the engine's search path, pk3s included.
    Searched(String),
    /// A QVM on disk.
    Bytecode(PathBuf),
    /// A native library.
    Library(PathBuf),
}

impl fmt::Display for GameFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Searched(name) => name.fmt(f),
            Self::Bytecode(path) | Self::Library(path) => path.display().fmt(f),
        }
    }
}

impl Config {
    /// The games to try, best first.
    pub fn game_files(&self) -> Result<Vec<GameFile>, Error> {
        self.game_files_named(LIBRARY_NAMES)
    }

    /// The same for a platform that gives a native game these names.
    pub fn game_files_named(&self, names: &[&str]) -> Result<Vec<GameFile>, Error> {
        self.game_files_of(Some(BYTECODE_NAME), names)
    }

    /// The same for any game, given the usual name of its QVM if it has one.
    pub fn game_files_of(
        &self,
        bytecode: Option<&str>,
        names: &[&str],
    ) -> Result<Vec<GameFile>, Error> {
        let Some(name) = self.chosen_game_file() else {
            let libraries = self.folders.game_libraries(names).into_iter().map(GameFile::Library);
            let bytecode = bytecode.map(|name| GameFile::Searched(name.into()));
            return Ok(bytecode.into_iter().chain(libraries).collect());
        };
        let refused = |cause| Error::Game { name: name.into(), cause };
        if !ends_with_folded(name.as_bytes(), b".qvm") {
            let paths = self.folders.find_library(name).map_err(refused)?;
            return Ok(paths.into_iter().map(GameFile::Library).collect());
        }
        let searched = Path::new(name).is_relative().then(|| GameFile::Searched(name.into()));
        let on_disk = match self.folders.find(name) {
            Err(cause) if searched.is_none() => return Err(refused(cause)),
            found => found.unwrap_or_default(),
        };
        Ok(searched.into_iter().chain(on_disk.into_iter().map(GameFile::Bytecode)).collect())
    }
}

impl Folders {
    /// The mod's native games: first those renamed for QMM, then the others.
    fn game_libraries(&self, names: &[&str]) -> Vec<PathBuf> {
        let prefixed = |prefix| names.iter().map(move |name| format!("{prefix}{name}"));
        let names = prefixed("qmm_").chain(prefixed(""));
        names.flat_map(|name| self.find_library(&name).unwrap_or_default()).collect()
    }
}

/// Whether `library` is QMM's proxy or ours, posing as the game. None of its code is run.
pub fn is_proxy(library: &Path) -> bool {
    std::fs::read(library).is_ok_and(|file| PROXY_MARKS.iter().all(|it| file.contains_str(it)))
}

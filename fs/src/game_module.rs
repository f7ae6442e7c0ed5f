//! Finding the game's code.
//!
//! The game is `vm/qagame.qvm`, or a native library among the loose files. Whichever comes first in
//! the search path wins, and in one folder the library does.
//!
//! Debian ships OpenArena with a stub in place of the bytecode: `NTVE`, a folder name, a NUL and
//! padding. It stands for the library in that subfolder of a game folder, or in the game folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use q3_base::LIBRARY_NAMES;
use q3_base::text::{ends_with_folded, starts_with_folded, until_nul};

use crate::search::in_folder;
use crate::{Error, FileSystem, Location, Source, Warning, names};

pub(crate) const BYTECODE: &str = "vm/qagame.qvm";
const STUB_MAGIC: &[u8] = b"NTVE";

/// The game's code.
#[derive(Debug)]
pub enum GameModule {
    /// A library to load.
    Native(PathBuf),
    /// A QVM.
    Bytecode {
        /// The whole file.
        data: Vec<u8>,
        /// Where it came from.
        location: Location,
    },
}

impl FileSystem {
    /// The game to run. Without `allow_native`, a library is chosen only if a stub asks for it.
    pub fn find_game(&self, allow_native: bool) -> Result<GameModule, Error> {
        let first = self.game_modules(allow_native).next();
        first.unwrap_or_else(|| Err(Error::NotFound(BYTECODE.into())))
    }

    /// Every candidate, best first, for a caller that moves on when a library will not load. Of
    /// the pk3s only the winning one counts: clients would not match an older game.
    pub fn game_modules(
        &self,
        allow_native: bool,
    ) -> impl Iterator<Item = Result<GameModule, Error>> {
        let packed = self.find_packed(BYTECODE);
        self.sources().iter().flat_map(move |source| {
            let folder = source.folder().filter(|_| allow_native);
            let libraries = folder.into_iter().flat_map(libraries_in);
            let bytecode = match source {
                Source::Folder(path) | Source::PakFolder(path) => {
                    in_folder(path, BYTECODE.as_ref())
                }
                Source::Pak(pak) => packed
                    .filter(|(winner, _)| Arc::ptr_eq(winner, pak))
                    .map(|(_, entry)| Location::Packed { pak: Arc::clone(pak), entry }),
            };
            (libraries.map(|path| Ok(GameModule::Native(path))))
                .chain(bytecode.into_iter().map(|location| self.load_bytecode(location)))
        })
    }

    /// Names the native game that would have been chosen, were it not for another platform.
    pub fn foreign_game(&self) -> Option<Warning> {
        let mut folders = self.sources().iter().filter_map(Source::folder);
        let (folder, path) = folders.find_map(|folder| Some((folder, any_library_in(folder)?)))?;
        libraries_in(folder).next().is_none().then_some(Warning::ForeignGame(path))
    }

    fn load_bytecode(&self, location: Location) -> Result<GameModule, Error> {
        let data = self.open_found(BYTECODE.as_bytes(), Some(location.clone()))?.into_bytes()?;
        let Some(stub) = data.strip_prefix(STUB_MAGIC) else {
            return Ok(GameModule::Bytecode { data, location });
        };
        let subfolder = names::plain_folder(until_nul(stub));
        self.folders_searched()
            .flat_map(|folder| [subfolder.as_ref().map(|it| folder.join(it)), Some(folder.into())])
            .find_map(|folder| libraries_in(&folder?).next())
            .map(GameModule::Native)
            .ok_or_else(|| Error::NoNativeGame { stub: location.holder().into() })
    }
}

fn libraries_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    LIBRARY_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.is_file())
}

fn any_library_in(folder: &Path) -> Option<PathBuf> {
    let is_game = |name: &[u8]| {
        starts_with_folded(name, b"qagame")
            && [".so", ".dll", ".dylib"].iter().any(|end| ends_with_folded(name, end.as_bytes()))
    };
    let files = folder.read_dir().ok()?.map_while(Result::ok);
    files.filter(|file| is_game(file.file_name().as_encoded_bytes())).map(|file| file.path()).min()
}

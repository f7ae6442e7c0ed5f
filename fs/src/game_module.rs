//! Finding the game's code.
//!
//! The game is `vm/qagame.qvm`, or a native library among the loose files. Whichever comes first in
//! the search path wins, and in one folder the library does.
//!
//! Debian ships OpenArena with a stub in place of the bytecode: `NTVE`, a folder name, a NUL and
//! padding. It stands for the library in that subfolder of a game folder, or in the game folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use q3_base::text::{ends_with_folded, starts_with_folded, until_nul};
use q3_base::{LIBRARY_NAMES, X86_LIBRARY_NAMES};

use crate::search::in_folder;
use crate::{Error, FileSystem, Layout, Location, Source, Warning, names};

pub(crate) const BYTECODE: &str = "vm/qagame.qvm";
/// How Debian's stub for a QVM starts.
pub const STUB_MAGIC: &[u8] = b"NTVE";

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
        let first = self.game_modules(LIBRARY_NAMES, allow_native).next();
        first.unwrap_or_else(|| Err(Error::NotFound(BYTECODE.into())))
    }

    /// Every candidate, best first, for a caller that moves on when a library will not load. Of
    /// the pk3s only the winning one counts: clients would not match an older game. `names` are
    /// those of a native game.
    pub fn game_modules(
        &self,
        names: &'static [&str],
        allow_native: bool,
    ) -> impl Iterator<Item = Result<GameModule, Error>> {
        self.sources_with_bytecode().flat_map(move |(source, bytecode)| {
            let folder = source.folder().filter(|_| allow_native);
            let libraries = folder.into_iter().flat_map(|folder| libraries_in(folder, names));
            (libraries.map(|path| Ok(GameModule::Native(path))))
                .chain(bytecode.into_iter().map(|location| self.load_bytecode(location, names)))
        })
    }

    /// The libraries, for this platform or for 32-bit x86, of the first mod or game that has any
    /// code. There are none if it has a QVM too.
    pub fn own_libraries(&self) -> Vec<PathBuf> {
        let names = [X86_LIBRARY_NAMES, LIBRARY_NAMES].concat();
        let has_library = |folder: &Path| libraries_in(folder, &names).next().is_some();
        let all = self.game_folders();
        let Some(owner) = all.iter().find(|it| has_library(&it.path)) else { return Vec::new() };
        let end = all.iter().rposition(|it| it.game == owner.game).unwrap_or(0);
        let is_own = |location: &Location| {
            all[..=end].iter().any(|folder| location.holder().starts_with(&folder.path))
        };
        let bytecode = self.sources_with_bytecode().find_map(|(_, location)| location);
        let subfolder = match bytecode.filter(is_own).map(|it| self.read_bytecode(&it)) {
            None => None,
            Some(Ok(data)) if data.starts_with(STUB_MAGIC) => subfolder_in(&data),
            Some(_) => return Vec::new(),
        };
        let own = all.iter().filter(|it| it.game == owner.game);
        let folders = own.flat_map(|it| with_subfolder(&it.path, subfolder.as_deref()));
        folders.flat_map(|folder| libraries_in(&folder, &names).collect::<Vec<_>>()).collect()
    }

    fn sources_with_bytecode(&self) -> impl Iterator<Item = (&Source, Option<Location>)> {
        let packed = self.find_packed(BYTECODE);
        self.sources().iter().map(move |source| {
            let bytecode = match source {
                Source::Folder(path) | Source::PakFolder(path) => {
                    in_folder(path, BYTECODE.as_ref())
                }
                Source::Pak(pak) => packed
                    .filter(|(winner, _)| Arc::ptr_eq(winner, pak))
                    .map(|(_, entry)| Location::Packed { pak: Arc::clone(pak), entry }),
            };
            (source, bytecode)
        })
    }

    /// Names the native game that would have been chosen, were it not for another platform.
    pub fn foreign_game(&self) -> Option<Warning> {
        let mut folders = self.sources().iter().filter_map(Source::folder);
        let (folder, path) = folders.find_map(|folder| Some((folder, any_library_in(folder)?)))?;
        libraries_in(folder, LIBRARY_NAMES).next().is_none().then_some(Warning::ForeignGame(path))
    }

    fn read_bytecode(&self, location: &Location) -> Result<Vec<u8>, Error> {
        self.open_found(BYTECODE.as_bytes(), Some(location.clone()))?.into_bytes()
    }

    fn load_bytecode(&self, location: Location, names: &[&str]) -> Result<GameModule, Error> {
        let data = self.read_bytecode(&location)?;
        if !data.starts_with(STUB_MAGIC) {
            return Ok(GameModule::Bytecode { data, location });
        }
        let subfolder = subfolder_in(&data);
        self.folders_searched()
            .flat_map(|folder| with_subfolder(folder, subfolder.as_deref()))
            .find_map(|folder| libraries_in(&folder, names).next())
            .map(GameModule::Native)
            .ok_or_else(|| Error::NoNativeGame { stub: location.holder().into() })
    }
}

impl Layout {
    /// Every library with one of these names that a search could find: in the game folders, and in
    /// the folders just below them. No pk3 is opened.
    pub fn libraries(&self, names: &[&str]) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for folder in self.folders().unwrap_or_default() {
            let entries = folder.path.read_dir().into_iter().flatten().flatten();
            let below = entries.filter(|it| it.file_type().is_ok_and(|kind| !kind.is_file()));
            for folder in below.map(|entry| entry.path()).chain([folder.path]) {
                found.extend(libraries_in(&folder, names));
            }
        }
        found
    }
}

fn subfolder_in(stub: &[u8]) -> Option<PathBuf> {
    names::plain_folder(until_nul(&stub[STUB_MAGIC.len()..]))
}

/// Where a stub's library may be within one game folder, best first.
fn with_subfolder(folder: &Path, subfolder: Option<&Path>) -> Vec<PathBuf> {
    subfolder.map(|it| folder.join(it)).into_iter().chain([folder.into()]).collect()
}

fn libraries_in(folder: &Path, names: &[&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().map(|name| folder.join(name)).filter(|path| path.is_file())
}

fn any_library_in(folder: &Path) -> Option<PathBuf> {
    let is_game = |name: &[u8]| {
        starts_with_folded(name, b"qagame")
            && [".so", ".dll", ".dylib"].iter().any(|end| ends_with_folded(name, end.as_bytes()))
    };
    let files = folder.read_dir().ok()?.map_while(Result::ok);
    files.filter(|file| is_game(file.file_name().as_encoded_bytes())).map(|file| file.path()).min()
}

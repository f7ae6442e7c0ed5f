//! Which folders make up a game.

use std::path::PathBuf;

use q3_base::text::ends_with_folded;
use q3_base::{BString, ByteSlice};

use crate::{Error, names};

/// The roots to search, and the game folders to look for in each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Installations, which are only read. The first wins.
    pub base_paths: Vec<PathBuf>,
    /// The one root that is written. It wins over the installations.
    pub home_path: PathBuf,
    /// The game's own folder, such as `baseq3`.
    pub base_game: BString,
    /// The mods that `game` builds on, with `/` between them. The last wins.
    pub extra_base_game: BString,
    /// The mod, or empty.
    pub game: BString,
}

/// The folder in the home path that no mod can run from, and so none can read or write.
pub const PRIVATE_FOLDER: &str = "q3ded-admin";

/// A mod's name, and the folders in which it was looked for.
type MissingMod<'a> = (&'a [u8], Vec<PathBuf>);

/// One game's folder in one root.
#[derive(Debug)]
pub(crate) struct GameFolder {
    pub game: BString,
    pub path: PathBuf,
}

impl Layout {
    /// The name of the folder that is searched first and written to.
    pub fn current_game(&self) -> &[u8] {
        self.games().next().unwrap_or(&self.base_game)
    }

    /// The roots, the winning one first, each once.
    pub(crate) fn roots(&self) -> Vec<&PathBuf> {
        let mut roots = Vec::new();
        for root in [&self.home_path].into_iter().chain(&self.base_paths) {
            if !root.as_os_str().is_empty() && !roots.contains(&root) {
                roots.push(root);
            }
        }
        roots
    }

    /// Every game folder, the winning one first. A mod anywhere wins over the base game anywhere.
    pub(crate) fn folders(&self) -> Result<Vec<GameFolder>, Error> {
        let mut folders = Vec::new();
        for game in self.games() {
            let name = folder_name(game)?;
            let within = |root: &PathBuf| GameFolder { game: game.into(), path: root.join(&name) };
            folders.extend(self.roots().into_iter().map(within));
        }
        Ok(folders)
    }

    /// A mod that is not installed. What a server itself leaves in its home folder does not count.
    pub fn missing_mod(&self) -> Result<Option<MissingMod<'_>>, Error> {
        let is_content = |name: &[u8]| {
            let endings = [".pk3", ".pk3dir", ".cfg", ".so", ".dll", ".dylib", ".json"];
            let has_ending = endings.iter().any(|end| ends_with_folded(name, end.as_bytes()));
            has_ending && !names::is_saved_config(name) || [&b"vm"[..], b"maps"].contains(&name)
        };
        let has_content = |folder: &PathBuf| {
            let mut entries = folder.read_dir().into_iter().flatten().flatten();
            entries.any(|entry| is_content(entry.file_name().as_encoded_bytes()))
        };
        for game in self.games().filter(|game| *game != self.base_game) {
            let name = folder_name(game)?;
            let folders: Vec<_> = self.roots().into_iter().map(|root| root.join(&name)).collect();
            if !folders.iter().any(has_content) {
                return Ok(Some((game, folders)));
            }
        }
        Ok(None)
    }

    /// The names of the game folders, the winning one first, each once.
    fn games(&self) -> impl Iterator<Item = &[u8]> {
        let mut mods: Vec<&[u8]> = Vec::new();
        for name in [self.game.as_slice()].into_iter().chain(self.extra_base_game.rsplit_str("/")) {
            let mut known = mods.iter().copied().chain([self.base_game.as_slice()]);
            if !name.is_empty() && !known.any(|it| it.eq_ignore_ascii_case(name)) {
                mods.push(name);
            }
        }
        mods.into_iter().chain([self.base_game.as_slice()])
    }
}

pub(crate) fn folder_name(game: &[u8]) -> Result<PathBuf, Error> {
    // A mod that ran from a `.pk3dir` could write into the search path of the folder above it.
    names::plain_folder(game)
        .filter(|_| names::for_writing(game).is_ok())
        .filter(|_| !game.eq_ignore_ascii_case(PRIVATE_FOLDER.as_bytes()))
        .ok_or_else(|| Error::BadGameFolder(game.into()))
}

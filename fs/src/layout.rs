//! Which folders make up a game.

use std::path::PathBuf;

use q3_base::BString;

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
    /// A mod that `game` builds on, or empty.
    pub extra_base_game: BString,
    /// The mod, or empty.
    pub game: BString,
}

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
            let within = |root: &PathBuf| GameFolder { game: game.clone(), path: root.join(&name) };
            folders.extend(self.roots().into_iter().map(within));
        }
        Ok(folders)
    }

    fn games(&self) -> impl Iterator<Item = &BString> {
        let is_mod =
            |name: &&BString| !name.is_empty() && !name.eq_ignore_ascii_case(&self.base_game);
        let extra = Some(&self.extra_base_game).filter(|it| !it.eq_ignore_ascii_case(&self.game));
        [&self.game].into_iter().chain(extra).filter(is_mod).chain([&self.base_game])
    }
}

pub(crate) fn folder_name(game: &[u8]) -> Result<PathBuf, Error> {
    // A mod that ran from a `.pk3dir` could write into the search path of the folder above it.
    names::plain_folder(game)
        .filter(|_| names::for_writing(game).is_ok())
        .ok_or_else(|| Error::BadGameFolder(game.into()))
}

//! The home path, where everything is written.
//!
//! Links that the operator has placed there are followed. Nothing that a mod can do creates one.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::layout::folder_name;
use crate::{BadName, Error, Layout, Warning, names, replace, replace_file};

/// A folder that the server writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HomeFolder {
    /// The current game's folder in the home path.
    Game,
    /// The home path itself, which no mod can read or write.
    Root,
}

/// Writes files. A mod can run console commands, so even the server's own writes obey the rules for
/// names. It is cheap to clone, so that another thread can do the writing.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    game: PathBuf,
    is_writable: bool,
}

impl Home {
    pub(crate) fn new(layout: &Layout) -> Result<Self, Error> {
        let root = layout.home_path.clone();
        let game = root.join(folder_name(layout.current_game())?);
        Ok(Self { root, game, is_writable: false })
    }

    /// Creates the game's folder, and finds out whether it can be written.
    pub(crate) fn prepare(&mut self) -> Option<Warning> {
        let probe = if self.root.as_os_str().is_empty() {
            Err(io::Error::other("there is no home path"))
        } else {
            fs::create_dir_all(&self.game).and_then(|()| tempfile::tempfile_in(&self.game))
        };
        self.is_writable = probe.is_ok();
        probe.err().map(|cause| Warning::UnwritableHome { path: self.game.clone(), cause })
    }

    /// Whether a file could be created at start-up. Writes are tried even if not.
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// The folder on disk.
    pub fn folder(&self, folder: HomeFolder) -> &Path {
        match folder {
            HomeFolder::Game => &self.game,
            HomeFolder::Root => &self.root,
        }
    }

    /// The OS path of a file that may be written.
    pub fn path(&self, folder: HomeFolder, name: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let name = name.as_ref();
        let relative = names::for_writing(name).map_err(BadName::of(name))?;
        if self.root.as_os_str().is_empty() {
            return Err(Error::UnwritableHome(name.into()));
        }
        Ok(self.folder(folder).join(relative))
    }

    /// Loads a file that was written here.
    pub fn read(&self, folder: HomeFolder, name: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        match self.path(folder, &name) {
            Ok(path) if path.is_file() => {
                crate::FileReader::loose(name.as_ref(), path)?.into_bytes()
            }
            Ok(_) | Err(Error::UnwritableHome(_)) => Err(Error::NotFound(name.as_ref().into())),
            Err(error) => Err(error),
        }
    }

    /// Replaces a file in one step: a full disk or a kill leaves the old one whole. It keeps its
    /// permissions, and a new one is private to its owner, since configs hold passwords.
    pub fn write_atomic(
        &self,
        folder: HomeFolder,
        name: impl AsRef<[u8]>,
        data: &[u8],
    ) -> Result<(), Error> {
        self.writing(folder, name.as_ref(), |path| replace_file(path, data))
    }

    /// Removes the drafts that a server left behind because it was killed while saving.
    pub fn clear_drafts(&self) {
        replace::clear_drafts(&self.root, replace::DRAFT_SUFFIX);
        replace::clear_drafts(&self.game, "");
    }

    /// Opens a file for adding to its end, creating it if need be.
    pub fn append(&self, folder: HomeFolder, name: impl AsRef<[u8]>) -> Result<File, Error> {
        let open = |path: &Path| OpenOptions::new().append(true).create(true).open(path);
        self.writing(folder, name.as_ref(), open)
    }

    /// Opens a file for writing, emptying or creating it.
    pub fn create(&self, folder: HomeFolder, name: impl AsRef<[u8]>) -> Result<File, Error> {
        self.writing(folder, name.as_ref(), |path| File::create(path))
    }

    fn writing<T>(
        &self,
        folder: HomeFolder,
        name: &[u8],
        write: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, Error> {
        let path = self.path(folder, name)?;
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write(&path));
        written.map_err(|cause| self.failure(name, path, cause))
    }

    /// The error for a write that failed. If the home was never writable, that is the cause.
    pub(crate) fn failure(&self, name: &[u8], path: PathBuf, cause: io::Error) -> Error {
        if self.is_writable {
            Error::Io { path, cause }
        } else {
            Error::UnwritableHome(name.into())
        }
    }
}

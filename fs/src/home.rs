//! The home path, where everything is written.
//!
//! Links that the operator has placed there are followed. Nothing that a mod can do creates one.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::layout::folder_name;
use crate::{BadName, Error, Layout, Warning, names};

/// A folder that the server writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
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
    pub(crate) fn prepare(layout: &Layout) -> Result<(Self, Option<Warning>), Error> {
        let root = layout.home_path.clone();
        let game = root.join(folder_name(layout.current_game())?);
        let probe = if root.as_os_str().is_empty() {
            Err(io::Error::other("there is no home path"))
        } else {
            fs::create_dir_all(&game).and_then(|()| tempfile::tempfile_in(&game))
        };
        let warning =
            probe.err().map(|cause| Warning::UnwritableHome { path: game.clone(), cause });
        Ok((Self { root, game, is_writable: warning.is_none() }, warning))
    }

    /// Whether a file could be created at start-up. Writes are tried even if not.
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// The folder on disk.
    pub fn folder(&self, place: Place) -> &Path {
        match place {
            Place::Game => &self.game,
            Place::Root => &self.root,
        }
    }

    /// The OS path of a file that may be written.
    pub fn path(&self, place: Place, name: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let name = name.as_ref();
        let relative = names::for_writing(name).map_err(BadName::of(name))?;
        if self.root.as_os_str().is_empty() {
            return Err(Error::UnwritableHome(name.into()));
        }
        Ok(self.folder(place).join(relative))
    }

    /// Loads a file that was written here.
    pub fn read(&self, place: Place, name: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        match self.path(place, &name) {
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
        place: Place,
        name: impl AsRef<[u8]>,
        data: &[u8],
    ) -> Result<(), Error> {
        self.writing(place, name.as_ref(), |path| replace(path, |file| file.write_all(data)))
    }

    /// Opens a file for adding to its end, creating it if need be.
    pub fn append(&self, place: Place, name: impl AsRef<[u8]>) -> Result<File, Error> {
        let open = |path: &Path| OpenOptions::new().append(true).create(true).open(path);
        self.writing(place, name.as_ref(), open)
    }

    /// Opens a file for writing, emptying or creating it.
    pub fn create(&self, place: Place, name: impl AsRef<[u8]>) -> Result<File, Error> {
        self.writing(place, name.as_ref(), |path| File::create(path))
    }

    fn writing<T>(
        &self,
        place: Place,
        name: &[u8],
        write: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, Error> {
        let path = self.path(place, name)?;
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write(&path));
        written.map_err(|cause| match self.is_writable {
            true => Error::Io { path, cause },
            false => Error::UnwritableHome(name.into()),
        })
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Renaming onto a link would replace the link instead of the file behind it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        if !old.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    // This makes the rename outlast a power cut. Not every system can, and both files are whole.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_midway_leaves_only_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("bans.dat");
        fs::write(&path, "old").unwrap();
        let result = replace(&path, |file| {
            file.write_all(b"half of the n")?;
            assert_eq!(fs::read(&path).unwrap(), b"old", "a kill here must lose nothing");
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

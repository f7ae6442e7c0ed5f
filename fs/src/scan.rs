//! Building the search path from what is on disk.
//!
//! Each game folder gives its own loose files first, then its pk3s and `.pk3dir` folders from the
//! last name to the first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io, mem};

use q3_base::text::ends_with_folded;

use crate::error::shown;
use crate::layout::GameFolder;
use crate::names::path_order;
use crate::pak::Stamp;
use crate::{Pak, PakFault, Warning};

/// Far above any map collection, and within the index's 16-bit pk3 numbers.
pub const MAX_PAKS: usize = 60_000;
/// Files in all pk3s together. Some 700 times OpenArena, and about 250 MiB of index.
pub const MAX_ENTRIES: usize = 4_000_000;

/// One step of the search path. It displays as a line of the `path` command.
#[derive(Clone, Debug)]
pub enum Source {
    /// A game folder, which need not exist.
    Folder(PathBuf),
    /// A `.pk3dir`: loose files that rank as a pk3 of that name would.
    PakFolder(PathBuf),
    /// An archive.
    Pak(Arc<Pak>),
}

impl Source {
    /// Where its loose files are, unless it is an archive.
    pub(crate) fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(path) | Self::PakFolder(path) => Some(path),
            Self::Pak(_) => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) | Self::PakFolder(path) => shown(path).fmt(f),
            Self::Pak(pak) => write!(f, "{} ({} files)", shown(pak.path()), pak.file_count()),
        }
    }
}

/// The paths that have been warned of, as they were then.
pub(crate) type Reported = HashMap<PathBuf, Option<Stamp>>;

/// One pass over the game folders.
pub(crate) struct Scan<'a> {
    known: HashMap<&'a Path, &'a Arc<Pak>>,
    reported_before: Reported,
    reported: &'a mut Reported,
    warnings: &'a mut Vec<Warning>,
    pak_count: usize,
    entry_count: usize,
}

impl<'a> Scan<'a> {
    pub fn new(
        known: &'a [Arc<Pak>],
        reported: &'a mut Reported,
        warnings: &'a mut Vec<Warning>,
    ) -> Self {
        let known = known.iter().map(|pak| (pak.path(), pak)).collect();
        let reported_before = mem::take(reported);
        Self { known, reported_before, reported, warnings, pak_count: 0, entry_count: 0 }
    }

    pub fn run(mut self, folders: &[GameFolder]) -> Vec<Source> {
        let mut sources = Vec::new();
        for folder in folders {
            sources.push(Source::Folder(folder.path.clone()));
            for path in self.candidates(&folder.path) {
                if ends_with_folded(os_bytes(&path), b".pk3") {
                    sources.extend(self.pak(path, &folder.game).map(Source::Pak));
                } else if path.is_dir() {
                    sources.push(Source::PakFolder(path));
                }
            }
        }
        sources
    }

    fn candidates(&mut self, folder: &Path) -> Vec<PathBuf> {
        pak_paths(folder).unwrap_or_else(|cause| {
            if !matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
                self.warn(folder, None, Warning::UnreadableFolder { path: folder.into(), cause });
            }
            Vec::new()
        })
    }

    fn pak(&mut self, path: PathBuf, game: &[u8]) -> Option<Arc<Pak>> {
        let metadata = fs::metadata(&path);
        let stamp = metadata.as_ref().ok().map(Stamp::of);
        let loaded = match metadata {
            Ok(metadata) if metadata.is_file() => self.load(&path, Stamp::of(&metadata), game),
            Ok(_) => Err(PakFault::NotAFile),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(PakFault::DanglingLink),
            Err(error) => Err(error.into()),
        };
        let skipped = |cause| Warning::SkippedPak { path: path.clone(), cause };
        loaded.map_err(|cause| self.warn(&path, stamp, skipped(cause))).ok()
    }

    fn load(&mut self, path: &Path, stamp: Stamp, game: &[u8]) -> Result<Arc<Pak>, PakFault> {
        let pak = match self.known.get(path) {
            Some(&known) if known.stamp() == stamp => Arc::clone(known),
            _ => Arc::new(Pak::load(path, game)?),
        };
        if self.pak_count == MAX_PAKS || self.entry_count + pak.file_count() > MAX_ENTRIES {
            return Err(PakFault::SearchPathFull);
        }
        self.pak_count += 1;
        self.entry_count += pak.file_count();
        Ok(pak)
    }

    fn warn(&mut self, path: &Path, stamp: Option<Stamp>, warning: Warning) {
        if self.reported_before.get(path) != Some(&stamp) {
            self.warnings.push(warning);
        }
        self.reported.insert(path.into(), stamp);
    }
}

/// Everything in `folder` that is named like a pk3 or a `.pk3dir`, the winning one first.
pub(crate) fn pak_paths(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let bytes = name.as_encoded_bytes();
        if ends_with_folded(bytes, b".pk3") || ends_with_folded(bytes, b".pk3dir") {
            names.push(name);
        }
    }
    names.sort_unstable_by(|a, b| path_order(b.as_encoded_bytes(), a.as_encoded_bytes()));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

fn os_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

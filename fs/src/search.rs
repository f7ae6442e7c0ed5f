//! Finding a file in the search path.
//!
//! Names in pk3s match in any case. Loose files match as the operating system has it, as in
//! ioquake3. Only when that finds nothing are the engine's own look-ups tried against loose files in
//! any case, so that `exec Server.cfg` from a Windows host keeps working on Linux.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, mem};

use q3_base::BString;

use crate::error::shown;
use crate::index::Index;
use crate::layout::GameFolder;
use crate::mod_files::Owners;
use crate::pak::OpenFiles;
use crate::scan::{Reported, Scan};
use crate::{BadName, Error, FileReader, Home, Layout, Pak, Source, Warning, names, references};

/// Where a file was found. It displays as the folder or the pk3.
#[derive(Clone, Debug)]
pub enum Location {
    /// On disk.
    Loose {
        /// The game folder or `.pk3dir`.
        folder: PathBuf,
        /// The file.
        path: PathBuf,
    },
    /// In a pk3.
    Packed {
        /// The pk3.
        pak: Arc<Pak>,
        /// Which of its entries.
        entry: u16,
    },
}

impl Location {
    /// The folder or pk3 that has the file.
    pub fn holder(&self) -> &Path {
        match self {
            Self::Loose { folder, .. } => folder,
            Self::Packed { pak, .. } => pak.path(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        shown(self.holder()).fmt(f)
    }
}

/// A folder of loose files, and how many pk3s come before it in the search path.
#[derive(Debug)]
struct RankedFolder {
    path: PathBuf,
    paks_before: usize,
}

/// The game's files: every folder and pk3 of a [`Layout`], seen as one tree.
#[derive(Debug)]
pub struct FileSystem {
    layout: Layout,
    game_folders: Vec<GameFolder>,
    home: Home,
    sources: Vec<Source>,
    /// The folders among `sources`, so that a look-up does not walk past thousands of pk3s.
    loose: Vec<RankedFolder>,
    index: Index,
    open_files: OpenFiles,
    reported: Reported,
    warnings: Vec<Warning>,
    /// Folded `game/name`s that are never listed as referenced.
    pub(crate) excluded: Vec<BString>,
    pub(crate) owners: RefCell<Owners>,
}

/// The search path as it was before a rescan.
#[derive(Debug)]
pub struct EarlierScan {
    sources: Vec<Source>,
    loose: Vec<RankedFolder>,
    /// Only if the pk3s have changed.
    index: Option<Index>,
}

impl FileSystem {
    /// Indexes the game and creates its home folder. Only a bad folder name is an error; see
    /// [`Self::take_warnings`] and [`Self::has_game_data`] for the rest.
    pub fn open(layout: Layout) -> Result<Self, Error> {
        let mut this = Self::survey(layout)?;
        if let Some(warning) = this.home.prepare() {
            this.warnings.insert(0, warning);
        }
        Ok(this)
    }

    /// The same without creating anything, for a look at the files.
    pub fn survey(layout: Layout) -> Result<Self, Error> {
        let game_folders = layout.folders()?;
        let home = Home::new(&layout)?;
        let mut this = Self {
            layout,
            game_folders,
            home,
            sources: Vec::new(),
            loose: Vec::new(),
            index: Index::default(),
            open_files: OpenFiles::default(),
            reported: Reported::new(),
            warnings: Vec::new(),
            excluded: Vec::new(),
            owners: RefCell::default(),
        };
        this.rescan();
        Ok(this)
    }

    /// Picks up added, changed and removed pk3s. The others are not read, and stay referenced.
    pub fn rescan(&mut self) -> EarlierScan {
        let scan = Scan::new(self.index.paks(), &mut self.reported, &mut self.warnings);
        let sources = mem::replace(&mut self.sources, scan.run(&self.game_folders));
        self.open_files = OpenFiles::default();
        let loose = mem::take(&mut self.loose);
        let mut paks = Vec::new();
        for source in &self.sources {
            match source {
                Source::Pak(pak) => paks.push(Arc::clone(pak)),
                Source::Folder(path) | Source::PakFolder(path) => {
                    self.loose.push(RankedFolder { path: path.clone(), paks_before: paks.len() });
                }
            }
        }
        let is_same = paks.iter().map(Arc::as_ptr).eq(self.index.paks().iter().map(Arc::as_ptr));
        let index = (!is_same).then(|| mem::replace(&mut self.index, Index::new(paks)));
        EarlierScan { sources, loose, index }
    }

    /// Undoes a rescan, for a level that runs on. A pk3 that could not be opened for a moment is
    /// then not lost to it.
    pub fn go_back_to(&mut self, EarlierScan { sources, loose, index }: EarlierScan) {
        (self.sources, self.loose) = (sources, loose);
        if let Some(index) = index {
            self.index = index;
        }
    }

    /// The folders of the mod that is named `game`, whether or not they exist.
    pub fn folders_of<'a>(&'a self, game: &'a [u8]) -> impl Iterator<Item = &'a Path> {
        self.game_folders.iter().filter(move |it| it.game == game).map(|it| it.path.as_path())
    }

    /// The pk3s that the last scan had to leave out.
    pub fn skipped_paks(&self) -> impl Iterator<Item = &Path> {
        self.reported.keys().map(PathBuf::as_path)
    }

    /// What opening and rescanning have met since the last call. Each problem comes once.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        mem::take(&mut self.warnings)
    }

    /// What this was opened with.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Where files are written.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The search path, the winning step first.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The pk3s, the winning one first.
    pub fn paks(&self) -> &[Arc<Pak>] {
        self.index.paks()
    }

    pub(crate) fn game_folders(&self) -> &[GameFolder] {
        &self.game_folders
    }

    /// The game folders that are searched, whether or not they exist.
    pub fn folders_searched(&self) -> impl Iterator<Item = &Path> {
        self.game_folders.iter().map(|folder| folder.path.as_path())
    }

    /// Whether there is any pk3, `.pk3dir` or loose map.
    pub fn has_game_data(&self) -> bool {
        self.sources.iter().any(|source| !matches!(source, Source::Folder(_)))
            || !self.list("maps", ".bsp").is_empty()
    }

    /// Loads a file, and marks its pk3 as referenced.
    pub fn read(&self, path: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        self.reader(path)?.into_bytes()
    }

    /// Opens a file for streaming, and marks its pk3 as referenced.
    pub fn reader(&self, path: impl AsRef<[u8]>) -> Result<FileReader, Error> {
        let path = readable(path.as_ref())?;
        self.open_referenced(path, self.find_forgivingly(path))
    }

    /// Like [`Self::reader`], but leaves no reference: for what clients have no need of.
    pub fn peek(&self, path: impl AsRef<[u8]>) -> Result<FileReader, Error> {
        let path = readable(path.as_ref())?;
        self.open_found(path, self.find_forgivingly(path))
    }

    /// Loads a file that must not come from a pk3 or a `.pk3dir`.
    pub fn read_loose(&self, path: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        let path = readable(path.as_ref())?;
        self.open_found(path, self.locate_loose(path))?.into_bytes()
    }

    /// Whether a file can be found. Leaves no reference.
    pub fn exists(&self, path: impl AsRef<[u8]>) -> bool {
        self.locate(path).is_some()
    }

    /// Whether a pk3 has a file, whatever loose files there are.
    pub fn is_packed(&self, path: &[u8]) -> bool {
        self.index.find(&names::fold(path)).is_some()
    }

    /// Where a file would be read from. Leaves no reference.
    pub fn locate(&self, path: impl AsRef<[u8]>) -> Option<Location> {
        self.find_forgivingly(names::for_reading(path.as_ref()).ok()?)
    }

    /// Where a file is, leaving out pk3s and `.pk3dir`s.
    pub fn locate_loose(&self, path: impl AsRef<[u8]>) -> Option<Location> {
        let relative = names::for_reading(path.as_ref()).and_then(names::on_disk).ok()?;
        (self.folders_searched().find_map(|folder| in_folder(folder, &relative)))
            .or_else(|| self.folders_searched().find_map(|folder| in_any_case(folder, &relative)))
    }

    /// ioquake3's look-up, for a path that is fit for reading.
    pub(crate) fn find(&self, path: &[u8]) -> Option<Location> {
        if names::is_loose_only(path) {
            return self.locate_loose(path);
        }
        let packed = self.index.find(&names::fold(path));
        let ahead = self.folders_ahead_of(packed.map_or(usize::MAX, |(rank, _)| rank));
        let loose = names::on_disk(path)
            .ok()
            .and_then(|relative| ahead.into_iter().find_map(|folder| in_folder(folder, &relative)));
        loose.or_else(|| {
            packed.map(|(rank, entry)| Location::Packed { pak: self.paks()[rank].clone(), entry })
        })
    }

    /// The first pk3 with this folded name, whatever loose files there are.
    pub(crate) fn find_packed(&self, name: &str) -> Option<(&Arc<Pak>, u16)> {
        self.index.find(name.as_bytes()).map(|(rank, entry)| (&self.paks()[rank], entry))
    }

    pub(crate) fn open_referenced(
        &self,
        path: &[u8],
        location: Option<Location>,
    ) -> Result<FileReader, Error> {
        let reader = self.open_found(path, location)?;
        if let Some(pak) = reader.pak().filter(|_| references::clients_need(path)) {
            pak.set_referenced(true);
        }
        Ok(reader)
    }

    pub(crate) fn open_found(
        &self,
        name: &[u8],
        location: Option<Location>,
    ) -> Result<FileReader, Error> {
        match location {
            Some(Location::Loose { path, .. }) => FileReader::loose(name, path),
            Some(Location::Packed { pak, entry }) => {
                FileReader::packed(&pak, entry, &self.open_files)
            }
            None => Err(Error::NotFound(name.into())),
        }
    }

    fn find_forgivingly(&self, path: &[u8]) -> Option<Location> {
        self.find(path).or_else(|| {
            let relative = names::on_disk(path).ok().filter(|_| !names::is_loose_only(path))?;
            self.loose.iter().find_map(|folder| in_any_case(&folder.path, &relative))
        })
    }

    fn folders_ahead_of(&self, pak_rank: usize) -> impl Iterator<Item = &Path> {
        let ahead = self.loose.iter().take_while(move |folder| folder.paks_before <= pak_rank);
        ahead.map(|folder| folder.path.as_path())
    }
}

pub(crate) fn readable(path: &[u8]) -> Result<&[u8], Error> {
    names::for_reading(path).map_err(BadName::of(path))
}

/// Only regular files count: opening a pipe would stall the server.
pub(crate) fn in_folder(folder: &Path, relative: &Path) -> Option<Location> {
    let path = folder.join(relative);
    path.is_file().then(|| Location::Loose { folder: folder.into(), path })
}

pub(crate) fn in_any_case(folder: &Path, relative: &Path) -> Option<Location> {
    let mut spelled = PathBuf::new();
    for part in relative {
        let names = fs::read_dir(folder.join(&spelled)).ok()?.flatten().map(|it| it.file_name());
        spelled.push(names.filter(|name| name.eq_ignore_ascii_case(part)).min()?);
    }
    in_folder(folder, &spelled)
}

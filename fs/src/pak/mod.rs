//! A pk3: a zip archive of stored or deflated files.
//!
//! Only what look-ups and checksums need stays in memory: the names, and about twelve bytes an
//! entry. Sizes and offsets are read from the archive's directory again when a file is opened.

mod directory;
mod entry;
mod open_files;
mod sums;

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use q3_base::{BStr, BString};

use self::directory::Directory;
pub(crate) use self::entry::EntryReader;
pub use self::open_files::MAX_OPEN_PAKS;
pub(crate) use self::open_files::OpenFiles;
pub(crate) use self::sums::Key;
pub use self::sums::Summing;
use self::sums::Sums;
use crate::{BlockChecksum, MAX_ENTRIES, MAX_PAKS, block_checksum};

/// What is wrong with a pk3, or with one file in it.
#[derive(Debug, thiserror::Error)]
pub enum PakFault {
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// A symbolic link to nothing.
    #[error("it is a link to a file that does not exist")]
    DanglingLink,
    /// A folder, pipe or device.
    #[error("it is not a regular file (name a folder NAME.pk3dir to use it as a pk3)")]
    NotAFile,
    /// The zip format's closing record is missing.
    #[error("it is cut short or not a zip archive")]
    NotZip,
    /// The archive contradicts itself.
    #[error("the archive is damaged: {0}")]
    Damaged(&'static str),
    /// A zip feature that clients cannot read either.
    #[error("it uses {0}, which Quake III cannot read; repack it as a plain zip")]
    Unsupported(&'static str),
    /// The archive's directory is too large.
    #[error("its directory is larger than {} bytes", directory::MAX_DIRECTORY_SIZE)]
    DirectoryTooLarge,
    /// The search path is full.
    #[error("the search path is limited to {MAX_PAKS} pk3s with {MAX_ENTRIES} files in all")]
    SearchPathFull,
    /// The file on disk is no longer the one that was indexed.
    #[error("it has changed on disk; the next map change will pick it up")]
    Changed,
    /// Reading or inflating failed.
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// Enough of a file's metadata to notice that it was replaced or rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Tells apart two builds of a pk3 whose packaging fixes their time.
    inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}

/// An indexed pk3.
#[derive(Debug)]
pub struct Pak {
    path: PathBuf,
    game: BString,
    stamp: Stamp,
    directory: Directory,
    checksum: i32,
    referenced: AtomicBool,
    sums: Sums,
}

impl Pak {
    pub(crate) fn load(path: &Path, game: &[u8]) -> Result<Self, PakFault> {
        let file = File::open(path)?;
        let stamp = Stamp::of(&file.metadata()?);
        let directory = Directory::read(&file, stamp.size)?;
        Ok(Self {
            path: path.to_owned(),
            game: game.into(),
            stamp,
            checksum: block_checksum(directory.crcs()),
            directory,
            referenced: AtomicBool::new(false),
            sums: Sums::default(),
        })
    }

    /// Where it is on disk.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The game folder that it is in.
    pub fn game(&self) -> &BStr {
        self.game.as_ref()
    }

    /// Its file name without `.pk3`.
    pub fn name(&self) -> &BStr {
        BStr::new(self.path.file_stem().unwrap_or_default().as_encoded_bytes())
    }

    /// Its size on disk.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// How many entries it has, folders and duplicates included.
    pub fn file_count(&self) -> usize {
        self.directory.len()
    }

    /// What identifies it to clients, whatever its name.
    pub fn checksum(&self) -> i32 {
        self.checksum
    }

    /// The checksum salted with a map's feed, which only a holder of the pk3 can work out.
    pub fn pure_checksum(&self, feed: i32) -> i32 {
        let mut checksum = BlockChecksum::default();
        checksum.update(&feed.to_le_bytes());
        checksum.update(self.directory.crcs());
        checksum.finish()
    }

    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// An entry's name, in lower case and with `/`.
    pub(crate) fn entry_name(&self, entry: u16) -> &[u8] {
        self.directory.name(entry)
    }

    /// Every entry's number and name, in the archive's order.
    pub(crate) fn entries(&self) -> impl DoubleEndedIterator<Item = (u16, &[u8])> {
        (0..self.directory.len() as u16).map(|entry| (entry, self.entry_name(entry)))
    }

    pub(crate) fn is_referenced(&self) -> bool {
        self.referenced.load(Ordering::Relaxed)
    }

    pub(crate) fn set_referenced(&self, referenced: bool) {
        self.referenced.store(referenced, Ordering::Relaxed);
    }
}

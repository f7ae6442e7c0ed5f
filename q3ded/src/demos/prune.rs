//! Keeps the automatic demos within their limit.
//!
//! A file is deleted only if it is a regular file directly in their folder, is named as the server
//! names demos, and is not being written. The folder is read only when a running total says that it
//! may be over the limit.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tracing::{debug, warn};

use super::NameTest;

/// The folder of automatic demos.
#[derive(Default)]
pub struct Folder {
    path: PathBuf,
    limit: u64,
    /// What it held when it was last read, and what has been written since.
    estimate: u64,
    /// Whether only open demos are left, so that reading the folder again could free nothing.
    is_exhausted: bool,
}

impl Folder {
    /// Keeps `path` to `limit` bytes from now on, in place of any other folder.
    pub fn watch(&mut self, path: &Path, limit: u64) {
        if (path, limit) != (&self.path, self.limit) {
            *self = Self { path: path.into(), limit, estimate: u64::MAX, is_exhausted: false };
        }
    }

    /// Notes that a demo in it has grown.
    pub fn note_growth(&mut self, bytes: u64) {
        self.estimate = self.estimate.saturating_add(bytes);
    }

    /// Notes that a demo has ended, and so may be deleted.
    pub fn note_closed(&mut self) {
        self.is_exhausted = false;
    }

    /// Deletes the oldest demos until the rest fit.
    pub fn prune(&mut self, is_own_name: NameTest, is_open: impl Fn(&Path) -> bool) {
        if self.estimate <= self.limit || self.is_exhausted {
            return;
        }
        let mut demos = self.demos(is_own_name);
        demos.sort();
        self.estimate = demos.iter().map(|(.., size)| size).sum();
        for (_, path, size) in demos.iter().filter(|(_, path, _)| !is_open(path)) {
            if self.estimate <= self.limit {
                break;
            }
            match fs::remove_file(path) {
                Ok(()) => {
                    debug!("deleted {} to keep its folder within the limit", path.display());
                    self.estimate -= size;
                }
                Err(cause) => warn!("cannot delete the old demo {}: {cause}", path.display()),
            }
        }
        self.is_exhausted = self.estimate > self.limit;
    }

    /// When each demo was last written, its path and its size.
    fn demos(&self, is_own_name: NameTest) -> Vec<(SystemTime, PathBuf, u64)> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let named = entries.filter(|it| is_own_name(it.file_name().as_encoded_bytes()));
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, entry.path(), metadata.len()))
        };
        named.filter_map(describe).collect()
    }
}

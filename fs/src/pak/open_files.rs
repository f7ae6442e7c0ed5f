//! The few pk3s that are kept open, and reading from one at several places at once.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Pak, PakFault, Stamp};

/// More than one map draws on, and far below the usual limit of 1,024 descriptors.
pub const MAX_OPEN_PAKS: usize = 16;

/// Open pk3s, the least recently used first.
#[derive(Debug, Default)]
pub(crate) struct OpenFiles(Mutex<Vec<(Arc<Pak>, Arc<File>)>>);

impl OpenFiles {
    pub fn get(&self, pak: &Arc<Pak>) -> Result<Arc<File>, PakFault> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match open.iter().position(|(other, _)| Arc::ptr_eq(pak, other)) {
            Some(place) => open.remove(place).1,
            None => Arc::new(File::open(&pak.path)?),
        };
        if Stamp::of(&file.metadata()?) != pak.stamp {
            return Err(PakFault::Changed);
        }
        if open.len() == MAX_OPEN_PAKS {
            open.remove(0);
        }
        open.push((Arc::clone(pak), Arc::clone(&file)));
        Ok(file)
    }
}

/// A range of a file with a position of its own, so that readers can share one descriptor.
#[derive(Clone, Debug)]
pub(super) struct Span<F> {
    file: F,
    position: u64,
    end: u64,
}

impl<F> Span<F> {
    pub fn new(file: F, start: u64, length: u64) -> Self {
        Self { file, position: start, end: start + length }
    }
}

impl<F: Borrow<File>> Read for Span<F> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.position).min(out.len() as u64) as usize;
        let (file, out) = (self.file.borrow(), &mut out[..wanted]);
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(file, out, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(file, out, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// Positions count from the start of the file.
impl<F> Seek for Span<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = crate::reader::seek_target(to, self.position, self.end)?;
        Ok(self.position)
    }
}

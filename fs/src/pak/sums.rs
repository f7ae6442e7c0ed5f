//! The block checksum of a file that is being read, so that a map is inflated only once.
//!
//! Summing is a sixth of a map's load. A pk3 remembers the sums of its files, for a rotation's next
//! visit.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{BlockChecksum, FileReader};

/// An entry's number, and the CRC that its bytes are checked against.
pub(crate) type Key = (u16, u32);

/// The sums that are known of one pk3's entries.
#[derive(Debug, Default)]
pub(crate) struct Sums(Mutex<BTreeMap<Key, i32>>);

impl Sums {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<Key, i32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sums up a file that is read through it from start to end.
#[derive(Debug)]
pub struct Summing<'a> {
    reader: &'a mut FileReader,
    known: Option<i32>,
    checksum: BlockChecksum,
    summed: u64,
}

impl<'a> Summing<'a> {
    /// `reader` must be at its start.
    pub fn new(reader: &'a mut FileReader) -> Self {
        let known = reader.entry().and_then(|(pak, key)| pak.sums.lock().get(&key).copied());
        Self { reader, known, checksum: BlockChecksum::default(), summed: 0 }
    }

    /// The file's block checksum, once all of it has been read.
    pub fn finish(self) -> i32 {
        let sum = self.known.unwrap_or_else(|| self.checksum.finish());
        if let Some((pak, key)) = self.reader.entry().filter(|_| self.summed == self.reader.len()) {
            pak.sums.lock().insert(key, sum);
        }
        sum
    }
}

impl Read for Summing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        if self.known.is_none() {
            self.checksum.update(&buffer[..count]);
            self.summed += count as u64;
        }
        Ok(count)
    }
}

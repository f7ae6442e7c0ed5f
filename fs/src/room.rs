//! Keeps mods, logs and demos from filling the disk, so that bans and settings can still be saved.

use std::io;
use std::path::Path;

/// What is left for the server, or a quarter of a smaller disk.
const RESERVE: u64 = 32 << 20;
/// The most that is written between two looks at the disk.
const MAX_ALLOWANCE: u64 = 1 << 20;

/// How much may be written before the disk is asked again.
#[derive(Debug, Default)]
pub struct Room {
    allowance: u64,
}

impl Room {
    /// Takes room for `length` bytes on the disk that holds `folder`.
    pub fn take(&mut self, folder: &Path, length: u64) -> io::Result<()> {
        if length >= self.allowance {
            let spare = spare_bytes(folder);
            self.allowance = 0;
            if spare <= length {
                let cause = "the disk is nearly full, and the rest is kept for bans and settings";
                return Err(io::Error::new(io::ErrorKind::StorageFull, cause));
            }
            self.allowance = length.max(MAX_ALLOWANCE.min(spare / 2));
        }
        self.allowance -= length;
        Ok(())
    }

    /// The same for a new file or a jump within one, whose true cost only the disk knows.
    pub(crate) fn take_after_looking(&mut self, folder: &Path, length: u64) -> io::Result<()> {
        self.allowance = 0;
        self.take(folder, length)
    }
}

/// A disk that does not say how large it is sets no limit.
fn spare_bytes(folder: &Path) -> u64 {
    match fs4::statvfs(folder) {
        _ if is_short_of_inodes(folder) => 0,
        Ok(disk) if disk.total_space() > 0 => {
            disk.available_space().saturating_sub(RESERVE.min(disk.total_space() / 4))
        }
        _ => u64::MAX,
    }
}

#[cfg(unix)]
fn is_short_of_inodes(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_favail < (disk.f_files / 4).min(256))
}

#[cfg(not(unix))]
fn is_short_of_inodes(_: &Path) -> bool {
    false
}

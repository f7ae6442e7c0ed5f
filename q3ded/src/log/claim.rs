//! Decides whether the text in an old log file may be thrown away.
//!
//! While a server uses the file it holds a shared lock on a marker beside it, and the last server
//! to exit in good order removes the marker. So a marker that is locked means that another server
//! is writing, and one that is not means that the last run crashed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};

use super::file::{FILE_NAME, LogFile};

/// How many logs of crashed runs are kept.
const MAX_KEPT: usize = 10;
/// Crashes that are further apart than this are not part of one loop.
const LOOP_GAP: Duration = Duration::from_secs(600);

/// This run's use of a log file.
#[derive(Debug)]
pub struct Claim {
    marker: File,
    marker_path: PathBuf,
    /// Where the log of the crashed run before this one went.
    pub kept: Option<PathBuf>,
}

impl Claim {
    /// Makes `file` ready for this run. Unless it is to be added to, it is emptied, or moved aside
    /// if its run crashed.
    pub fn new(LogFile { path, append }: &LogFile) -> io::Result<Self> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let marker_path = path.with_added_extension("open");
        let has_crashed = marker_path.exists();
        let marker = File::create(&marker_path).or_else(|_| File::open(&marker_path))?;
        let mut claim = Self { marker, marker_path, kept: None };
        if !append && claim.is_alone() && path.is_file() {
            if has_crashed {
                claim.kept = Some(keep(path)?);
            } else {
                File::create(path)?;
            }
        }
        // A file system without locks only loses the care for a second server.
        let _ = claim.marker.unlock();
        let _ = claim.marker.try_lock_shared();
        Ok(claim)
    }

    /// Records that this run ended in good order.
    pub fn release(self) {
        let _ = self.marker.unlock();
        if self.is_alone() {
            let _ = fs::remove_file(&self.marker_path);
        }
    }

    fn is_alone(&self) -> bool {
        !matches!(self.marker.try_lock(), Err(TryLockError::WouldBlock))
    }
}

/// Renames the log after the time of its last line, and thins out the ones kept earlier.
fn keep(path: &Path) -> io::Result<PathBuf> {
    let prefix = format!("{FILE_NAME}.crash-");
    let ended = DateTime::<Utc>::from(path.metadata()?.modified()?);
    let new_path = path.with_file_name(format!("{prefix}{}", ended.format("%Y%m%dT%H%M%S%.3fZ")));
    fs::rename(path, &new_path)?;

    let entries = fs::read_dir(path.parent().unwrap_or(path)).into_iter().flatten().flatten();
    let mut kept: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    kept.sort();
    while kept.len() > MAX_KEPT {
        let times: Vec<_> = kept.iter().map(|(time, _)| *time).collect();
        let _ = fs::remove_file(kept.remove(least_useful(&times)).1);
    }
    Ok(new_path)
}

/// Which log to delete, given the crashes' times in ascending order. In a loop of crashes the first
/// log shows the cause, so this picks the crash that most closely followed another. If none did, it
/// picks the oldest. The newest is always kept.
fn least_useful(times: &[SystemTime]) -> usize {
    let gap_before = |&index: &usize| match index {
        0 => LOOP_GAP,
        _ => times[index].duration_since(times[index - 1]).unwrap_or_default().min(LOOP_GAP),
    };
    (0..times.len() - 1).min_by_key(gap_before).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The logs that are kept after runs that each write one of `seconds` and crash at that time.
    fn kept_after(seconds: impl Iterator<Item = u64>) -> Vec<u64> {
        let folder = tempfile::tempdir().unwrap();
        let file = LogFile { path: folder.path().join(FILE_NAME), append: false };
        for second in seconds {
            let _claim = Claim::new(&file).unwrap();
            fs::write(&file.path, second.to_string()).unwrap();
            let log = File::options().write(true).open(&file.path).unwrap();
            log.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        Claim::new(&file).unwrap().release();
        let read = |path| fs::read_to_string(path).unwrap().parse().unwrap();
        let files = fs::read_dir(folder.path()).unwrap();
        let mut kept: Vec<u64> = files.map(|entry| read(entry.unwrap().path())).collect();
        kept.sort();
        kept
    }

    #[test]
    fn separate_crashes_push_out_the_oldest() {
        let days = |range: std::ops::Range<u64>| range.map(|day| day * 86_400);
        assert_eq!(kept_after(days(1..16)), days(6..16).collect::<Vec<_>>());
    }

    #[test]
    fn a_loop_keeps_its_first_crash_and_its_last() {
        let earlier = (1..20).map(|day| day * 86_400);
        let kept = kept_after(earlier.chain((0..50).map(|turn| 2_000_000 + turn * 5)));
        assert_eq!(kept.len(), MAX_KEPT);
        assert_eq!(kept[MAX_KEPT - 3..], [19 * 86_400, 2_000_000, 2_000_245]);
    }
}

//! Replacing a file in one step, and taking turns at that with other servers.
//!
//! The new text goes into a draft, `.tmpXXXXXX.q3ded`, which is then renamed. Its writer holds a
//! lock on it, so a draft that nobody has locked was left by a server that has been killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) const DRAFT_SUFFIX: &str = ".q3ded";
const DRAFT_PREFIX: &str = ".tmp";
const DRAFT_RANDOM_LEN: usize = 6;
/// An empty file that servers lock, in each folder whose files they share.
const LOCK_NAME: &str = ".lock.q3ded";

/// Replaces a file in one step: a full disk or a kill leaves the old one whole. It keeps its
/// permissions, and a new one is private to its owner.
pub fn replace_file(path: &Path, data: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(data))
}

/// Waits for at most `patience` until no other server is changing the file at `path`. They wait in
/// turn until the result is dropped.
pub fn lock_for_change(path: &Path, patience: Duration) -> io::Result<File> {
    let path = behind_links(path).with_file_name(LOCK_NAME);
    // Another user's server may have made it, and reading is enough for a local lock.
    let lock = File::options().append(true).create(true).open(&path);
    let lock = lock.or_else(|cause| File::open(&path).map_err(|_| cause))?;
    let deadline = Instant::now() + patience;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_micros(200));
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another server is changing it"));
            }
            // Some network file systems have no locks, which is no reason to save nothing.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(lock),
        }
    }
}

/// Renaming onto a link would replace the link instead of the file behind it.
fn behind_links(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = behind_links(path);
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    clear_drafts(folder, DRAFT_SUFFIX);
    let mut draft = (tempfile::Builder::new().prefix(DRAFT_PREFIX).rand_bytes(DRAFT_RANDOM_LEN))
        .suffix(DRAFT_SUFFIX)
        .make_in(folder, create_private)?;
    let _ = draft.as_file().lock();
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

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// Removes the abandoned drafts in `folder`, if their names end in `suffix`. Other programs name
/// their files in the same way, so only a folder that is all ours may be cleared with no suffix.
pub(crate) fn clear_drafts(folder: &Path, suffix: &str) {
    let is_draft = |name: &str| {
        let rest =
            name.strip_prefix(DRAFT_PREFIX).and_then(|it| it.split_at_checked(DRAFT_RANDOM_LEN));
        rest.is_some_and(|(random, ending)| {
            random.bytes().all(|it| it.is_ascii_alphanumeric())
                && [suffix, DRAFT_SUFFIX].contains(&ending)
        })
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|draft| draft.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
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

    #[test]
    fn only_abandoned_drafts_are_cleared() {
        let folder = tempfile::tempdir().unwrap();
        let [abandoned, foreign, path] =
            [".tmpAb3dEf.q3ded", ".tmpAb3dEf", "a.cfg"].map(|name| folder.path().join(name));
        fs::write(&abandoned, "half").unwrap();
        fs::write(&foreign, "theirs").unwrap();
        replace(&path, |file| {
            clear_drafts(folder.path(), DRAFT_SUFFIX);
            file.write_all(b"new")
        })
        .unwrap();
        assert_eq!([&abandoned, &foreign, &path].map(|it| it.exists()), [false, true, true]);
    }
}

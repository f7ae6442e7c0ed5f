//! The navigation that the server has compiled, and the maps that it could not.
//!
//! On disk each map has one file in `aas-cache/`, beside the games' folders, where no mod can write
//! and no search for a map's own file looks. Its name is the map's checksum and the compiler's
//! revision. It is a plain `.aas` file, or a `.failed` file that holds the cause.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use q3_aas_compiler::REVISION;
use q3_fs::{Home, HomeFolder};

const FOLDER: &str = "aas-cache";
/// What the folder may hold. Those that were used longest ago make room.
const MAX_FILES: usize = 512;
const MAX_BYTES_ON_DISK: u64 = 256 << 20;
/// What is kept while the home folder cannot be written.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;
const MAX_FAILURES: usize = 1024;

/// A navigation file that has just been compiled.
pub struct Compiled {
    pub file: Vec<u8>,
    pub is_on_disk: bool,
}

/// The game thread's part of the cache.
#[derive(Default)]
pub struct Cache {
    /// By checksum, oldest first. One that is on disk stays here only until it is first loaded.
    files: VecDeque<(i32, Compiled)>,
    failures: VecDeque<(i32, String)>,
}

impl Cache {
    /// Offers a map's file to `load`, and says whether that took it.
    pub fn lend(
        &mut self,
        home: &Home,
        checksum: i32,
        load: &mut dyn FnMut(&[u8]) -> bool,
    ) -> bool {
        let place = self.files.iter().position(|it| it.0 == checksum);
        if let Some((_, compiled)) = place.and_then(|place| self.files.remove(place)) {
            let is_loaded = load(&compiled.file);
            if !is_loaded {
                self.note_failure(checksum, "the bot library refuses what was compiled".into());
            } else if !compiled.is_on_disk {
                self.keep(checksum, compiled);
            }
            return is_loaded;
        }
        // A damaged file is not loaded, and so is compiled again.
        let name = name(checksum, "aas");
        let is_loaded = home.read(HomeFolder::Root, &name).is_ok_and(|file| load(&file));
        if is_loaded
            && let Ok(file) =
                File::options().write(true).open(home.folder(HomeFolder::Root).join(name))
        {
            let _ = file.set_modified(SystemTime::now());
        }
        is_loaded
    }

    /// Whether a map's file is in memory.
    pub fn is_fresh(&self, checksum: i32) -> bool {
        self.files.iter().any(|it| it.0 == checksum)
    }

    pub fn keep(&mut self, checksum: i32, compiled: Compiled) {
        let size = |files: &VecDeque<(i32, Compiled)>| {
            files.iter().map(|it| it.1.file.len()).sum::<usize>()
        };
        while size(&self.files) + compiled.file.len() > MAX_BYTES_IN_MEMORY
            && self.files.pop_front().is_some()
        {}
        self.files.push_back((checksum, compiled));
    }

    pub fn failure(&self, checksum: i32) -> Option<&str> {
        self.failures.iter().find(|it| it.0 == checksum).map(|it| &it.1[..])
    }

    pub fn note_failure(&mut self, checksum: i32, cause: String) {
        self.failures.drain(..self.failures.len().saturating_sub(MAX_FAILURES - 1));
        self.failures.push_back((checksum, cause));
    }
}

fn name(checksum: i32, extension: &str) -> String {
    format!("{FOLDER}/{checksum:08x}-{REVISION}.{extension}")
}

/// Saves a map's navigation, and says whether that worked.
pub fn save(home: &Home, checksum: i32, file: &[u8]) -> bool {
    store(home, &name(checksum, "aas"), file)
}

pub fn save_failure(home: &Home, checksum: i32, cause: &str) {
    store(home, &name(checksum, "failed"), cause.as_bytes());
}

/// Why an earlier run could not compile a map.
pub fn saved_failure(home: &Home, checksum: i32) -> Option<Vec<u8>> {
    home.read(HomeFolder::Root, name(checksum, "failed")).ok()
}

fn store(home: &Home, name: &str, data: &[u8]) -> bool {
    let is_stored = home.write_atomic(HomeFolder::Root, name, data).is_ok();
    if is_stored {
        prune(&home.folder(HomeFolder::Root).join(FOLDER), MAX_FILES, MAX_BYTES_ON_DISK);
    }
    is_stored
}

/// Keeps the newest files, and always at least one.
fn prune(folder: &Path, max_files: usize, max_bytes: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let described = entries.filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(|it| it.is_file())?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    });
    let (mut files, mut total): (Vec<_>, u64) = (described.collect(), 0);
    files.sort();
    for (newer, (_, size, path)) in files.into_iter().rev().enumerate() {
        total += size;
        if newer >= max_files || newer > 0 && total > max_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_folder_keeps_its_newest_files() {
        let folder = tempfile::tempdir().unwrap();
        for age in 0..6 {
            let file = File::create(folder.path().join(age.to_string())).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(age)).unwrap();
        }
        for (max_files, max_bytes, left) in [(4, 1000, 4), (4, 250, 2), (4, 1, 1)] {
            prune(folder.path(), max_files, max_bytes);
            let exists = (0..6).map(|age| folder.path().join(age.to_string()).exists());
            assert!(exists.eq((0..6).map(|age| age < left)), "{left}");
        }
    }

    #[test]
    fn memory_is_bounded() {
        let mut cache = Cache::default();
        for checksum in 0..3 {
            cache.keep(
                checksum,
                Compiled { file: vec![0; MAX_BYTES_IN_MEMORY / 2], is_on_disk: false },
            );
        }
        assert_eq!([0, 1, 2].map(|it| cache.is_fresh(it)), [false, true, true]);
        (0..=MAX_FAILURES as i32).for_each(|checksum| cache.note_failure(checksum, "no".into()));
        assert_eq!([0, 1].map(|it| cache.failure(it)), [None, Some("no")]);
    }
}

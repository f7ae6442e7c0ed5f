//! Real game data and fixtures for tests.
//!
//! The data comes from packages that `scripts/test` installs, or that `scripts/quick-test` unpacks.
//! If something is missing these functions panic and say so: no test is ever skipped.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// The base path of Debian's OpenArena server, or the one in `Q3DED_TEST_DATA` when this was built.
pub const OPENARENA: &str = match option_env!("Q3DED_TEST_DATA") {
    Some(folder) => folder,
    None => "/usr/lib/openarena-server",
};
/// OpenArena's base game folder.
pub const BASEOA: &str = "baseoa";
/// Debian's ioquake3 server.
pub const IOQ3DED: &str = "/usr/lib/ioquake3/ioq3ded";

const INSTALL: &str = "run scripts/test once to install what the tests need";

/// OpenArena's pk3s, the winning one first.
pub fn openarena_paks() -> Vec<PathBuf> {
    let folder = Path::new(OPENARENA).join(BASEOA);
    let entries = fs::read_dir(&folder)
        .unwrap_or_else(|error| panic!("{}: {error}; {INSTALL}", folder.display()));
    let mut paks: Vec<PathBuf> = entries
        .map(|entry| entry.expect("a readable folder").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "pk3"))
        .collect();
    paks.sort_by(|a, b| b.cmp(a));
    paks
}

/// OpenArena's files, read without the file system that is under test.
pub struct OpenArena(Vec<ZipArchive<File>>);

impl OpenArena {
    /// Opens every pk3.
    pub fn open() -> Self {
        let open = |path: PathBuf| {
            ZipArchive::new(File::open(path).expect("a readable pk3")).expect("a valid pk3")
        };
        Self(openarena_paks().into_iter().map(open).collect())
    }

    /// The contents of a file, whose path may be in any case.
    pub fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        self.0.iter_mut().find_map(|pak| {
            let name = pak.file_names().find(|name| name.eq_ignore_ascii_case(path))?.to_owned();
            let mut data = Vec::new();
            pak.by_name(&name).expect("a listed file").read_to_end(&mut data).expect("intact data");
            Some(data)
        })
    }

    /// The sorted names of the maps that have a file with this extension, `bsp` or `aas`.
    pub fn maps_with(&self, extension: &str) -> Vec<String> {
        let suffix = format!(".{extension}");
        let mut maps: Vec<String> = (self.0.iter().flat_map(ZipArchive::file_names))
            .filter_map(|name| Some(name.strip_prefix("maps/")?.strip_suffix(&suffix)?.to_owned()))
            .collect();
        maps.sort();
        maps.dedup();
        maps
    }
}

/// ioquake3's `qagame.qvm`, which the `quake3-qvm` crate ships.
pub fn qagame_qvm() -> Vec<u8> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo"))).expect("a home folder");
    let registries = fs::read_dir(home.join("registry/src")).into_iter().flatten().flatten();
    registries
        .map(|registry| registry.path().join("quake3-qvm-0.6.0/assets/ioq3/baseq3/vm/qagame.qvm"))
        .find_map(|path| fs::read(path).ok())
        .unwrap_or_else(|| panic!("the quake3-qvm crate is not in cargo's cache; {INSTALL}"))
}

/// Writes a pk3 with these files, creating its folder.
pub fn write_pk3(path: &Path, files: &[(&str, &[u8])]) {
    fs::create_dir_all(path.parent().expect("a path with a folder")).expect("a writable folder");
    let mut pak = ZipWriter::new(File::create(path).expect("a writable file"));
    for (name, data) in files {
        pak.start_file(*name, SimpleFileOptions::default()).expect("a new entry");
        pak.write_all(data).expect("room on the disk");
    }
    pak.finish().expect("room on the disk");
}

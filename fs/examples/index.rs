//! Measures indexing a game beside opening the same pk3s with the `zip` crate.
//!
//! `cargo run --release -p q3-fs --example index -- BASE_PATH BASE_GAME`
//!
//! Memory is the growth of the process's anonymous resident set, as Linux reports it. The
//! `zip` crate holds every pk3 open, so raise `ulimit -n` for a large collection.

use std::error::Error;
use std::fs::{self, File};
use std::time::Instant;

use q3_fs::{FileSystem, Layout};
use zip::ZipArchive;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [base_path, base_game] = &arguments[..] else {
        return Err("usage: index BASE_PATH BASE_GAME".into());
    };
    let layout = Layout {
        base_paths: vec![base_path.into()],
        base_game: base_game.as_str().into(),
        ..Layout::default()
    };
    let mut files = measure("open", || FileSystem::open(layout))?;
    measure("rescan", || files.rescan());
    measure("pure checksums", || files.pure_rules(1));
    let directories = measure("zip crate", || {
        let read = |path| -> Result<_, Box<dyn Error>> {
            Ok(ZipArchive::new(std::io::BufReader::new(File::open(path)?))?)
        };
        files.paks().iter().map(|pak| read(pak.path())).collect::<Result<Vec<_>, _>>()
    })?;
    let entries: usize = directories.iter().map(ZipArchive::len).sum();
    println!("{} pk3s, {entries} entries", directories.len());
    Ok(())
}

fn measure<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (memory, start) = (resident_kib(), Instant::now());
    let result = work();
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
    println!("{what:15} {milliseconds:8.2} ms {:7} KiB", resident_kib() - memory);
    result
}

fn resident_kib() -> i64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    value.map_or(0, |value| q3_base::number::atoi(value.as_bytes()).into())
}

//! The file system, used as the server uses it.

mod damage;
mod peer;
mod pure;
mod sandbox;
mod search;

use std::fs;
use std::path::PathBuf;

use q3_fs::{FileSystem, Layout};
use tempfile::TempDir;

/// A throwaway installation with the roots `base` and `home`.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, data: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), data).unwrap();
    }

    fn pak(&self, name: &str, files: &[(&str, &str)]) {
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
        q3_testkit::write_pk3(&self.path(name), &files);
    }

    fn layout(&self, game: &str) -> Layout {
        Layout {
            base_paths: vec![self.path("base")],
            home_path: self.path("home"),
            base_game: "baseq3".into(),
            game: game.into(),
            ..Layout::default()
        }
    }

    fn open(&self, game: &str) -> FileSystem {
        FileSystem::open(self.layout(game)).unwrap()
    }
}

fn text(files: &FileSystem, path: &str) -> String {
    String::from_utf8(files.read(path).unwrap()).unwrap()
}

fn warnings(files: &mut FileSystem) -> Vec<String> {
    files.take_warnings().iter().map(ToString::to_string).collect()
}

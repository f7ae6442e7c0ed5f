//! Turns settings files into typed handles, a reference page and a JSON schema.
//!
//! A settings file is TOML; the `q3_cvar` crate shows a whole one. It opens with `title`,
//! `prefixes`, and optionally `legacy` (names outside those prefixes) and `ignored` (names that
//! are accepted and have no effect). The files of one folder are one subsystem, and no two
//! subsystems may claim a prefix. Each table then declares a setting:
//!
//! | Key | Meaning |
//! |---|---|
//! | `default` | Gives the type too: `true`, `20`, `1.0` or `"text"`. |
//! | `label`, `help` | A short title, and an explanation. |
//! | `range` | `[least, most]`, or `[least]`. Values outside are moved to the nearer end. |
//! | `choices` | `{ Variant = value, ... }`, which generates an enum, named by `enum` if given. |
//! | `check` | The name of a run-time check, such as `"map"`. |
//! | `correct` | The path, from the generated module, of a `fn(&[u8]) -> Vec<u8>` that tidies a value. |
//! | `ui` | `toggle`, `number`, `slider`, `select`, `text`, `password`, `path`, `url`, `address`, `map` or `command`. By default it follows from the type. |
//! | `flags` | Names of `q3_cvar::Flags` in lower case, separated by spaces. |

mod file;
mod markdown;
mod rust;
mod schema;
mod setting;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use file::File;

/// A fault in a settings file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

impl Error {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

/// The whole of a build script: turns the file or folder at `path` into `$OUT_DIR/NAME.rs`, where
/// `NAME` is the path's last part without `.toml`. A fault in a file fails the build.
///
/// Each table that shares a `Cvars` needs its own `table_number`, below `q3_cvar::MAX_TABLES`.
pub fn build(table_number: u8, path: impl AsRef<Path>) {
    let path = path.as_ref();
    println!("cargo::rerun-if-changed={}", path.display());
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let output = folder.join(path.file_name().unwrap_or_default()).with_extension("rs");
    let written = Catalog::load([path]).and_then(|catalog| {
        fs::write(&output, catalog.rust(table_number)).map_err(|error| Error::new(&output, error))
    });
    if let Err(error) = written {
        eprintln!("{error}");
        process::exit(1);
    }
}

/// Settings files that have been read and checked against each other.
#[derive(Debug)]
pub struct Catalog {
    files: Vec<File>,
}

impl Catalog {
    /// Reads each path: a settings file, or a folder of them in the order of their names.
    pub fn load(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let mut files = Vec::new();
        for path in paths {
            let path = path.as_ref();
            for path in files_at(path).map_err(|error| Error::new(path, error))? {
                files.push(File::read(&path).map_err(|cause| Error::new(&path, cause))?);
            }
        }
        check_names(&files)?;
        check_prefixes(&files)?;
        Ok(Self { files })
    }

    /// A module's worth of Rust: a constant per setting, an enum per choice, and `TABLE`.
    pub fn rust(&self, table_number: u8) -> String {
        rust::render(&self.files, table_number)
    }

    /// The reference page.
    pub fn markdown(&self) -> String {
        markdown::render(&self.files)
    }

    /// A JSON schema of an object with a property per setting.
    pub fn json_schema(&self) -> String {
        schema::render(&self.files)
    }
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    Ok(paths)
}

fn check_names(files: &[File]) -> Result<(), Error> {
    let mut seen = HashMap::new();
    for file in files {
        for name in file.settings.iter().map(|setting| &setting.name).chain(&file.ignored) {
            if let Some(other) = seen.insert(name.to_ascii_lowercase(), &file.path) {
                let cause = format!("{name} is already in {}", other.display());
                return Err(Error::new(&file.path, cause));
            }
        }
    }
    Ok(())
}

fn check_prefixes(files: &[File]) -> Result<(), Error> {
    let mut owners = HashMap::new();
    for file in files {
        for prefix in &file.prefixes {
            let owner = *owners.entry(prefix).or_insert(&file.path);
            if owner.parent() != file.path.parent() {
                let cause = format!(
                    "the prefix {prefix} belongs to {}; list old names under `legacy`",
                    owner.display()
                );
                return Err(Error::new(&file.path, cause));
            }
        }
    }
    Ok(())
}

//! Where files are looked for, and which of them can be trusted.
//!
//! A mod can write to its folder in the home path, under any name but those of libraries, QVMs,
//! pk3s and `qmm2.json`. Links may make that folder reach anywhere, so a library is trusted for its
//! name alone, after links to it have been followed.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::PathError;

pub(crate) const CONFIG_NAME: &str = "qmm2.json";

/// The config of QMM 1, which has another format. It may also be beside the mod's folder.
const FIRST_CONFIG_NAME: &str = "qmm.ini";

/// What the config is called when an editor has added an ending, or a person has guessed. A name such
/// as `qmm2.json.off` is not here, since it turns plugins off on purpose.
const WRONG_NAMES: [&str; 8] = [
    "qmm2.json.txt",
    "qmm2.json.json",
    "qmm2.jsonc",
    "qmm2.json5",
    "qmm2.txt",
    "qmm2.cfg",
    "qmm2",
    "qmm.json",
];

/// The running mod's place on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folders {
    /// The root that the server and its mods write to. It is searched first.
    pub home_path: PathBuf,
    /// The installations, in the order of search.
    pub base_paths: Vec<PathBuf>,
    /// The mod's folder in each of them, such as `baseq3`.
    pub game: String,
    /// In another engine, the folder that holds the proxy. It comes before all others, and has the log.
    pub proxy: Option<PathBuf>,
}

impl Folders {
    /// Each root, and the name of the mod's folder in it.
    fn places(&self) -> Vec<(&Path, &Path)> {
        let proxy =
            self.proxy.as_deref().map(|folder| match folder.parent().zip(folder.file_name()) {
                Some((root, name)) => (root, Path::new(name)),
                None => (folder, Path::new("")),
            });
        let roots = [&self.home_path].into_iter().chain(&self.base_paths);
        let mut places = Vec::from_iter(proxy);
        for place in roots.map(|root| (root.as_path(), Path::new(&self.game))) {
            if !place.0.as_os_str().is_empty() && !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    /// The mod's folder in the home path, if there is a home path.
    fn in_home(&self) -> Option<PathBuf> {
        (!self.home_path.as_os_str().is_empty()).then(|| self.home_path.join(&self.game))
    }

    /// The folder of the log.
    pub(crate) fn writable(&self) -> Option<PathBuf> {
        self.proxy.clone().or_else(|| self.in_home())
    }

    /// The files that `name` can mean, best first. There is at least one.
    pub(crate) fn find(&self, name: &str) -> Result<Vec<PathBuf>, PathError> {
        self.find_by(name, |path| path.is_file().then(|| path.into()))
    }

    fn find_by(
        &self,
        name: &str,
        file_at: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Result<Vec<PathBuf>, PathError> {
        let tried = if Path::new(name).is_absolute() {
            vec![name.into()]
        } else {
            // A config that was written on Windows works elsewhere too.
            let name = name.replace('\\', "/");
            let inside =
                |(root, game): (&Path, &Path)| Ok(root.join(without_dots(&game.join(&name))?));
            self.places().into_iter().map(inside).collect::<Result<_, _>>()?
        };
        let found: Vec<_> = tried.iter().filter_map(|path| file_at(path)).collect();
        if found.is_empty() { Err(PathError::NotFound(tried)) } else { Ok(found) }
    }

    /// A warning about a file that seems meant as `qmm2.json`, for when there is none. The file is
    /// never read, because a mod could have written it.
    pub fn misnamed_config(&self) -> Option<String> {
        let files =
            || self.places().into_iter().flat_map(|(root, game)| files_in(&root.join(game)));
        let Some(path) = files().find(|path| WRONG_NAMES.contains(&file_name(path).as_str()))
        else {
            let mut everywhere =
                files().chain(self.places().into_iter().flat_map(|(root, _)| files_in(root)));
            let path = everywhere.find(|path| file_name(path) == FIRST_CONFIG_NAME)?;
            return Some(format!(
                "{} is not read; to use its plugins, list them in a {CONFIG_NAME} in the mod's folder",
                path.display()
            ));
        };
        Some(format!(
            "{} is not read; to use QMM plugins, rename it to {CONFIG_NAME}",
            path.display()
        ))
    }

    /// As [`Self::find`], for code that is to run in this process.
    pub(crate) fn find_library(&self, name: &str) -> Result<Vec<PathBuf>, PathError> {
        let trusted = |path: PathBuf| match resolved(&path) {
            target if is_library_name(&file_name(&target)) => Ok(path),
            target => Err(PathError::WritableLibrary(target)),
        };
        self.find(name)?.into_iter().map(trusted).collect()
    }

    /// The config called `name`, in any letter case. A file in the home path that a mod could have
    /// written does not hide the operator's.
    pub(crate) fn find_config(&self, name: &str) -> Result<PathBuf, PathError> {
        let mut found =
            self.find_by(name, in_any_case)?.into_iter().map(|it| self.trusted_config(it));
        let first = found.next().unwrap_or(Err(PathError::NotFound(Vec::new())));
        first.or_else(|cause| found.find_map(Result::ok).ok_or(cause))
    }

    /// Unlike a library, a config may have any name if it lies outside the home path.
    fn trusted_config(&self, path: PathBuf) -> Result<PathBuf, PathError> {
        let target = resolved(&path);
        let is_exposed = self.is_in_home(&path) || self.is_in_home(&target);
        if is_exposed && file_name(&target) != CONFIG_NAME && !self.links_out_of_home(&path) {
            return Err(PathError::WritableConfig(target));
        }
        Ok(path)
    }

    /// Whether `path` is a link called `qmm2.json`, which a mod cannot write through, to a file
    /// that it cannot reach otherwise. Containers mount their configs that way.
    fn links_out_of_home(&self, path: &Path) -> bool {
        file_name(path) == CONFIG_NAME && !self.is_in_home(&resolved(path))
    }

    fn is_in_home(&self, path: &Path) -> bool {
        let Some(game) = self.in_home() else { return false };
        let homes = [resolved(&self.home_path), resolved(&game)];
        path.ancestors().any(|folder| homes.contains(&resolved(folder)))
    }
}

/// The file at `path`, or else one beside it whose name differs only in letter case.
fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.into());
    }
    let name = file_name(path);
    files_in(path.parent()?).filter(|other| file_name(other) == name && other.is_file()).min()
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|it| !it.is_dir())).map(|entry| entry.path())
}

/// The file behind any links.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// `x.dll`, `x.dylib`, `x.so` or `x.so.1.2`.
pub(super) fn is_library_name(name: &str) -> bool {
    let is_version = |part: &&str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let extensions = name.split('.').skip(1).collect::<Vec<_>>();
    matches!(extensions.last(), Some(&("dll" | "dylib")))
        || extensions.into_iter().rfind(|part| !is_version(part)) == Some("so")
}

fn without_dots(relative: &Path) -> Result<PathBuf, PathError> {
    let mut path = PathBuf::new();
    for part in relative.components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return Err(PathError::LeavesRoot),
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ending_makes_a_library_name() {
        for name in ["a.so", "a.b.so", "a.so.1", "a.so.1.20", "a.dll", "a.dylib"] {
            assert!(is_library_name(name), "{name}");
        }
        for name in ["so", "dll", "a", "a.1", "a.so.txt", "a.so.", "a.dll.1", "a.so1", "aso"] {
            assert!(!is_library_name(name), "{name}");
        }
    }
}

//! Where files are looked for, and which of them can be trusted.
//!
//! A mod can write to its folder in the home path, under any name but those of libraries, QVMs,
//! pk3s and `qmm2.json`. Links may make that folder reach anywhere, so a library is trusted for its
//! name alone, after links to it have been followed.

use std::path::{Component, Path, PathBuf};

use crate::PathError;

pub(crate) const CONFIG_NAME: &str = "qmm2.json";

/// The running mod's place on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folders {
    /// The root that the server and its mods write to. It is searched first.
    pub home_path: PathBuf,
    /// The installations, in the order of search.
    pub base_paths: Vec<PathBuf>,
    /// The mod's folder in each of them, such as `baseq3`.
    pub game: String,
}

impl Folders {
    fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        let others = self.base_paths.iter().filter(|root| **root != self.home_path);
        [&self.home_path].into_iter().chain(others).filter(|root| !root.as_os_str().is_empty())
    }

    /// The mod's folder in the home path, if there is a home path.
    pub(crate) fn writable(&self) -> Option<PathBuf> {
        (!self.home_path.as_os_str().is_empty()).then(|| self.home_path.join(&self.game))
    }

    /// The files that `name` can mean, best first. There is at least one.
    pub(crate) fn find(&self, name: &str) -> Result<Vec<PathBuf>, PathError> {
        let tried = if Path::new(name).is_absolute() {
            vec![name.into()]
        } else {
            let inside = without_dots(&Path::new(&self.game).join(name))?;
            self.roots().map(|root| root.join(&inside)).collect()
        };
        let found: Vec<_> = tried.iter().filter(|path| path.is_file()).cloned().collect();
        if found.is_empty() { Err(PathError::NotFound(tried)) } else { Ok(found) }
    }

    /// As [`Self::find`], for code that is to run in this process.
    pub(crate) fn find_library(&self, name: &str) -> Result<Vec<PathBuf>, PathError> {
        let trusted = |path: PathBuf| match resolved(&path) {
            target if is_library_name(&file_name(&target)) => Ok(path),
            target => Err(PathError::WritableLibrary(target)),
        };
        self.find(name)?.into_iter().map(trusted).collect()
    }

    /// The config called `name`. Unlike a library it may have any name, outside the home path.
    pub(crate) fn find_config(&self, name: &str) -> Result<PathBuf, PathError> {
        let path = self.find(name)?.swap_remove(0);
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
        let Some(game) = self.writable() else { return false };
        let homes = [resolved(&self.home_path), resolved(&game)];
        path.ancestors().any(|folder| homes.contains(&resolved(folder)))
    }
}

/// The file behind any links.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// `x.dll`, `x.dylib`, `x.so` or `x.so.1.2`.
fn is_library_name(name: &str) -> bool {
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

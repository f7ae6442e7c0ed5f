//! The files of this feature: JSON with a version, in a folder that only the server's user can open.
//!
//! Servers that share a home path share them, so a change is made under a lock, to what the file
//! holds by then. A file that cannot be read is never written over.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use q3_fs::HomeFolder;
use q3_server::Env;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Of every format here.
pub const VERSION: u32 = 1;
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

/// Where a file of this feature is.
pub fn path(env: &Env, name: &str) -> PathBuf {
    env.files.home().folder(HomeFolder::Root).join(q3_fs::PRIVATE_FOLDER).join(name)
}

/// Makes the folders that `path` lies in.
pub fn prepare(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    path.parent().map_or(Ok(()), |folder| builder.recursive(true).create(folder))
}

/// `content` as one line of JSON that opens with the version.
pub fn line(content: &impl Serialize) -> Vec<u8> {
    let text = serde_json::to_vec(&Versioned { version: VERSION, content });
    [text.expect("every key is a string"), b"\n".into()].concat()
}

/// What a file holds, if there is one.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, String> {
    let explain =
        |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
    let bytes = match fs::read(path) {
        Err(cause) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&cause.kind()) => {
            return Ok(None);
        }
        bytes => bytes.map_err(|cause| explain(&cause))?,
    };
    let text = q3_cvar::decode_text(&bytes).ok_or_else(|| explain(&"it is not text"))?;
    match serde_json::from_slice(&text).map_err(|cause| explain(&cause))? {
        Version { version: VERSION } => serde_json::from_slice(&text).map_err(|it| explain(&it)),
        Version { version } => Err(explain(&format!("it has version {version}, not {VERSION}"))),
    }
}

fn explain_write(path: &Path, cause: io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}

/// Replaces a file in one step.
pub fn write(path: &Path, content: &impl Serialize) -> Result<(), String> {
    let written = prepare(path).and_then(|()| q3_fs::replace_file(path, &line(content)));
    written.map_err(|cause| explain_write(path, cause))
}

/// Edits a file, and gives what it holds afterwards.
pub fn change<T: Serialize + DeserializeOwned + Default>(
    path: &Path,
    edit: impl FnOnce(&mut T),
) -> Result<T, String> {
    let lock = prepare(path).and_then(|()| q3_fs::lock_for_change(path, LOCK_PATIENCE));
    let _lock = lock.map_err(|cause| explain_write(path, cause))?;
    let mut content = read(path)?.unwrap_or_default();
    edit(&mut content);
    write(path, &content).map(|()| content)
}

/// A file's content, which is read again only when the file has changed.
#[derive(Default)]
pub struct Cached<T> {
    pub content: T,
    stamp: Option<(u64, Option<SystemTime>)>,
}

impl<T: DeserializeOwned + Default> Cached<T> {
    /// Takes in what others have done to the file, and says whether there was anything.
    pub fn refresh(&mut self, env: &mut Env, name: &str) -> bool {
        let path = path(env, name);
        let stamp = fs::metadata(&path).ok().map(|it| (it.len(), it.modified().ok()));
        let has_changed = std::mem::replace(&mut self.stamp, stamp) != stamp;
        if has_changed {
            match read(&path) {
                Ok(content) => self.content = content.unwrap_or_default(),
                Err(problem) => env.output.warn(problem),
            }
        }
        has_changed
    }
}

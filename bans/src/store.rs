//! A list that is kept in a file, which people edit by hand and other servers share.
//!
//! A change takes effect in memory at once, and is remembered until it has been saved. To save, the
//! file is locked and read again, and the changes are made to what it holds by then. So nobody's
//! change is lost, and a save that fails can be tried again. A file that is missing or cannot be
//! read takes nothing away from the list, and one that cannot be read is never written over.

use std::collections::HashSet;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use q3_base::text::Escaped;
use q3_base::{BStr, BString, ByteSlice};
use q3_fs::{HomeFolder, Location};
use q3_server::Env;

/// Another server holds the lock for one write. One that has hung must not stop the game for long.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// Half a million bans.
const MAX_FILE_LEN: u64 = 16 << 20;
/// A file with more mistakes than this is some other kind of file.
const MAX_MISTAKES_SHOWN: usize = 20;

/// A line's number, from 1, and what is wrong there.
pub type Mistake = (usize, String);

/// What a [`Store`] can keep.
pub trait List: Default {
    /// A change. Making it twice is the same as making it once.
    type Edit;

    /// Reads all that can be understood of a file.
    fn parse(text: &[u8]) -> (Self, Vec<Mistake>);
    /// The text of the file, with its notes and its mistakes.
    fn to_text(&self) -> Vec<u8>;
    /// Makes a change.
    fn apply(&mut self, edit: &Self::Edit);
}

/// Tells one version of a file from the next.
type Stamp = (PathBuf, u64, Option<SystemTime>);

/// A list and its file.
pub struct Store<L: List> {
    list: L,
    /// The file's name, as the setting gives it. Empty means none.
    name: BString,
    /// The file as it was last read or written.
    stamp: Option<Stamp>,
    unsaved: Vec<L::Edit>,
    /// When to try again, if the last save failed.
    retry_at: Option<Duration>,
    /// The file is read often, and each problem need only be named once.
    reported: HashSet<String>,
}

impl<L: List> Default for Store<L> {
    fn default() -> Self {
        let (list, name, stamp, unsaved, retry_at, reported) = Default::default();
        Self { list, name, stamp, unsaved, retry_at, reported }
    }
}

/// Where the file that a setting names is written.
pub fn path_of(env: &Env, name: &BStr) -> Result<PathBuf, String> {
    match name.to_path_lossy() {
        _ if name.is_empty() => Err("no file is set for them".into()),
        path if path.is_absolute() => Ok(path.into()),
        _ => env.files.home().path(HomeFolder::Game, name).map_err(|error| error.to_string()),
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|metadata| (path.into(), metadata.len(), metadata.modified().ok()))
}

impl<L: List> Store<L> {
    /// The list that is in force.
    pub fn list(&self) -> &L {
        &self.list
    }

    /// Whether there are changes that the file lacks.
    pub fn is_behind(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// Takes the file's name from its setting, and reads the file if it has changed.
    pub fn refresh(&mut self, env: &mut Env, name: &BStr) {
        if self.name != name {
            let _ = self.save(env);
            (self.name, self.stamp) = (name.into(), None);
            return self.reload(env);
        }
        // A file in the installation gives way to one that appears in the home folder.
        let own = path_of(env, name).ok().and_then(|path| stamp_of(&path));
        let stamp = own.or_else(|| stamp_of(&self.stamp.as_ref()?.0));
        if stamp.is_some() && stamp != self.stamp {
            self.reload(env);
        }
    }

    /// Reads the file at the operator's wish, and names all its problems again. If the operator has
    /// deleted it, the list is emptied.
    pub fn rehash(&mut self, env: &mut Env, name: &BStr) {
        self.reported.clear();
        if self.name != name {
            return self.refresh(env, name);
        }
        if self.stamp.take_if(|(path, ..)| matches!(path.try_exists(), Ok(false))).is_some() {
            env.output
                .line(format_args!("{} has been deleted, so its rules are lifted.", Escaped(name)));
            self.start_from(L::default());
        }
        self.reload(env);
    }

    /// Makes a change in memory. Follow it with [`Self::save`], or leave that to [`Self::tend`].
    pub fn edit(&mut self, edit: L::Edit) {
        self.list.apply(&edit);
        self.unsaved.push(edit);
    }

    /// Writes the changes to the file, or says why that cannot be done now.
    pub fn save(&mut self, env: &mut Env) -> Result<(), String> {
        if !self.is_behind() || env.is_checking() {
            return Ok(());
        }
        let outcome = self.merge_and_write(env);
        self.retry_at = outcome.is_err().then(|| env.now() + RETRY_INTERVAL);
        outcome
    }

    /// Saves the changes that wait, if it is time for another try.
    pub fn tend(&mut self, env: &mut Env) {
        if !self.is_behind() || self.retry_at.is_some_and(|time| env.now() < time) {
            return;
        }
        match (self.retry_at.is_some(), self.save(env)) {
            (true, Ok(())) => {
                env.output.line(format_args!("{} has now been saved.", Escaped(&self.name)))
            }
            (false, Err(cause)) => warn_unsaved(env, &cause),
            _ => {}
        }
    }

    /// Tries a last time to save, and forgets the file, which belongs to a game that is ending.
    pub fn close(&mut self, env: &mut Env) {
        if let Err(cause) = self.save(env) {
            let count = self.unsaved.len();
            env.output.error(format_args!(
                "{count} changes to the bans or filters could not be saved: {cause}"
            ));
        }
        (self.name, self.stamp) = Default::default();
        self.start_from(L::default());
    }

    fn merge_and_write(&mut self, env: &mut Env) -> Result<(), String> {
        let path = path_of(env, self.name.as_bstr())?;
        let explain = |cause: io::Error| format!("{}: {cause}", path.display());
        let patience = if self.retry_at.is_some() { Duration::ZERO } else { LOCK_PATIENCE };
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(explain)?;
        let _lock = q3_fs::lock_for_change(&path, patience).map_err(explain)?;
        self.read(env)?;
        q3_fs::replace_file(&path, &self.list.to_text()).map_err(explain)?;
        self.stamp = stamp_of(&path);
        self.unsaved.clear();
        Ok(())
    }

    fn reload(&mut self, env: &mut Env) {
        let problem = match self.read(env) {
            Err(cause) => cause,
            Ok(false)
                if !self.name.is_empty()
                    && self.stamp.is_none()
                    && !self.is_behind()
                    && !self.list.to_text().is_empty() =>
            {
                format!("{} does not exist", Escaped(&self.name))
            }
            Ok(_) => return,
        };
        self.report(env, format!("{problem}; the rules in force are kept"));
    }

    /// Reads the file, and says whether there is one.
    fn read(&mut self, env: &mut Env) -> Result<bool, String> {
        let name = self.name.as_bstr();
        if name.is_empty() {
            return Ok(false);
        }
        let own = path_of(env, name)?;
        let path = match env.files.locate_loose(name) {
            Some(Location::Loose { path, .. }) if !name.to_path_lossy().is_absolute() => path,
            _ => own,
        };
        let (stamp, shown) = (stamp_of(&path), Escaped(name).to_string());
        let bytes = match fs::metadata(&path) {
            Err(cause) if [NotFound, NotADirectory].contains(&cause.kind()) => return Ok(false),
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
            Ok(found) if found.len() > MAX_FILE_LEN => Err(io::Error::other("it is over 16 MiB")),
            _ => fs::read(&path),
        };
        let bytes = bytes.map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        let text = q3_cvar::decode_text(&bytes)
            .ok_or_else(|| format!("{shown} is not a text file; save it as UTF-8"))?;
        let (list, mistakes) = L::parse(&text);
        for (line, problem) in mistakes.iter().take(MAX_MISTAKES_SHOWN) {
            // A change moves the lines, and that is no news.
            if self.reported.insert(format!("{:?}", text.lines().nth(line - 1))) {
                env.output.warn(format_args!("{shown}:{line}: {problem}"));
            }
        }
        if let Some(more @ 1..) = mistakes.len().checked_sub(MAX_MISTAKES_SHOWN) {
            self.report(env, format!("{shown} has {more} more mistakes"));
        }
        self.stamp = stamp;
        self.start_from(list);
        Ok(true)
    }

    fn start_from(&mut self, list: L) {
        self.list = list;
        self.unsaved.iter().for_each(|edit| self.list.apply(edit));
    }

    fn report(&mut self, env: &mut Env, problem: String) {
        if !self.reported.contains(&problem) {
            env.output.warn(&problem);
            self.reported.insert(problem);
        }
    }
}

/// Says that a change holds, but only in memory.
pub fn warn_unsaved(env: &mut Env, cause: &str) {
    env.output.warn(format_args!(
        "that is in force but could not be saved ({cause}). It will be saved as soon as it can be"
    ));
}

//! Telling the files that a mod wrote from the operator's, and keeping mods off the operator's.
//!
//! Before a mod first writes a file, its name goes into `modfiles.q3ded` in the same game folder:
//!
//! ```text
//! # q3ded mod files, version 1. A mod wrote these, so they run with a mod's rights.
//! games.log
//! stats/top.cfg
//! ```
//!
//! Names are in lower case, with `/` between their parts.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use q3_base::text::ends_with_folded;
use q3_base::{BString, ByteSlice};

use crate::search::{in_any_case, in_folder, readable};
use crate::{
    BadName, Error, FileSystem, HomeFolder, Location, lock_for_change, names, replace_file,
};

/// The name of the list.
pub const MOD_FILE_LIST: &str = "modfiles.q3ded";
const HEADER: &str =
    "# q3ded mod files, version 1. A mod wrote these, so they run with a mod's rights.\n";
/// The config that the manual, the image and the systemd unit all run.
const MAIN_CONFIG: &[u8] = b"server.cfg";
const LOG_PREFIX: &[u8] = b"qconsole.log";
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// What this run knows of who owns which file.
#[derive(Debug, Default)]
pub(crate) struct Owners {
    /// The names that are known to be listed in the current game's home folder.
    listed: HashSet<BString>,
    /// The files that the operator has run.
    run_by_operator: HashSet<BString>,
}

/// A config, and where it is from.
#[derive(Debug)]
pub struct Config {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Where it is.
    pub location: Location,
    /// Whether it is loose and no mod wrote it.
    pub is_operators: bool,
    /// A pk3's or a mod's file of the same name that comes first in the search path.
    pub passed_over: Option<Location>,
}

fn read_list(folder: &Path) -> io::Result<HashSet<BString>> {
    let text = match fs::read(folder.join(MOD_FILE_LIST)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        text => text?,
    };
    Ok(text.lines().map(names::canonical).filter(|name| !name.is_empty()).collect())
}

/// Rewrites a folder's list without the names that `is_gone` picks.
fn strike_off(folder: &Path, is_gone: impl Fn(&[u8]) -> bool) -> io::Result<()> {
    if !read_list(folder)?.iter().any(|name| is_gone(name)) {
        return Ok(());
    }
    let path = folder.join(MOD_FILE_LIST);
    let _lock = lock_for_change(&path, LOCK_PATIENCE)?;
    let mut kept: Vec<_> = read_list(folder)?.into_iter().filter(|name| !is_gone(name)).collect();
    kept.retain(|name| *name != names::canonical(HEADER.trim_end().as_bytes()));
    kept.sort();
    let lines = kept.iter().flat_map(|name| name.iter().chain(b"\n"));
    replace_file(&path, &HEADER.bytes().chain(lines.copied()).collect::<Vec<_>>())
}

impl FileSystem {
    /// Loads a config. The operator's own wins over a pk3's or a mod's, wherever they are.
    pub fn read_config(&self, name: &[u8]) -> Result<Config, Error> {
        let name = readable(name)?;
        let (own, first) = (self.operators_file(name)?, self.locate(name));
        let is_operators = own.is_some();
        let is_other =
            |first: &Location| own.as_ref().is_some_and(|it| it.holder() != first.holder());
        let passed_over = first.clone().filter(is_other);
        let location = own.or(first).ok_or_else(|| Error::NotFound(name.into()))?;
        let bytes = self.open_found(name, Some(location.clone()))?.into_bytes()?;
        Ok(Config { bytes, location, is_operators, passed_over })
    }

    /// Notes that the operator has run the file `name`, so that no mod may write it whatever it is called.
    pub fn note_run_by_operator(&mut self, name: &[u8]) {
        self.owners.get_mut().run_by_operator.insert(names::canonical(name));
    }

    /// Notes that the operator has replaced the file `name` in the game's home folder.
    pub fn note_written_by_operator(&mut self, name: &[u8]) -> Result<(), Error> {
        let (name, folder) =
            (names::canonical(name), self.home().folder(HomeFolder::Game).to_owned());
        self.owners.get_mut().listed.remove(&name);
        strike_off(&folder, |listed| listed == name).map_err(Error::at(&folder.join(MOD_FILE_LIST)))
    }

    /// Takes the configs that have been deleted off the list, so that the operator can use their names.
    pub fn forget_deleted_mod_files(&self) {
        let folder = self.home().folder(HomeFolder::Game);
        let _ = strike_off(folder, |name| is_config(name) && find_loose(folder, name).is_none());
    }

    /// Lists `name` as a mod's file, or says why a mod may not write it.
    pub(crate) fn claim_for_mod(&self, name: &[u8]) -> Result<(), Error> {
        let (path, canonical) = (self.home().path(HomeFolder::Game, name)?, names::canonical(name));
        // A folder of such a name would be in the way just as a file would.
        let top = canonical.split_str("/").next().unwrap_or_default();
        let is_reserved = names::is_automatic_config(top)
            || top == MAIN_CONFIG
            || top.starts_with(LOG_PREFIX)
            || is_config(name) && has_unknown_spellings(name)
            || canonical
                .split_str("/")
                .any(|part| part.ends_with_str(crate::replace::DRAFT_SUFFIX));
        if is_reserved || may_be_command_pipe(&path) {
            return Err(BadName::of(name)(BadName::Private));
        }
        let mut owners = self.owners.borrow_mut();
        let may_be_run = is_config(name) || owners.run_by_operator.contains(&canonical);
        if may_be_run && self.operators_file(name)?.is_some() {
            return Err(BadName::of(name)(BadName::Operators));
        }
        // The operator may have edited the list, which matters for a file that can be run.
        if may_be_run || !owners.listed.contains(&canonical) {
            let folder = self.home().folder(HomeFolder::Game);
            let fail = |cause| {
                self.home().failure(MOD_FILE_LIST.as_bytes(), folder.join(MOD_FILE_LIST), cause)
            };
            if may_be_run || owners.listed.is_empty() {
                owners.listed = read_list(folder).map_err(fail)?;
            }
            if !owners.listed.contains(&canonical) {
                add_to_list(folder, &canonical).map_err(fail)?;
                owners.listed.insert(canonical);
            }
        }
        Ok(())
    }

    /// The first loose file of this name, in any case, that no mod wrote.
    fn operators_file(&self, name: &[u8]) -> Result<Option<Location>, Error> {
        let canonical = names::canonical(name);
        // The log holds whatever the mod has printed.
        let may_be =
            !canonical.starts_with(LOG_PREFIX) && (is_config(name) || !has_unknown_spellings(name));
        let folders = self.folders_searched().filter(|_| may_be);
        for (folder, found) in folders.filter_map(|it| Some((it, find_loose(it, name)?))) {
            if !read_list(folder)
                .map_err(Error::at(&folder.join(MOD_FILE_LIST)))?
                .contains(&canonical)
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// A server would run what is written to its `com_pipefile` as the operator's commands. A log may
/// be a pipe that the operator has put there for a tool.
fn may_be_command_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    let is_pipe = |it: fs::Metadata| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type());
    #[cfg(not(unix))]
    let is_pipe = |_| false;
    path.extension().is_none_or(|it| it != "log") && fs::metadata(path).is_ok_and(is_pipe)
}

fn is_config(name: &[u8]) -> bool {
    ends_with_folded(&names::canonical(name), b".cfg")
}

/// Windows also ignores the case of letters outside ASCII, which the list cannot follow.
fn has_unknown_spellings(name: &[u8]) -> bool {
    cfg!(not(target_os = "linux")) && !name.is_ascii()
}

fn find_loose(folder: &Path, name: &[u8]) -> Option<Location> {
    let relative = names::on_disk(name).ok()?;
    in_folder(folder, &relative).or_else(|| in_any_case(folder, &relative))
}

fn add_to_list(folder: &Path, name: &[u8]) -> io::Result<()> {
    let path = folder.join(MOD_FILE_LIST);
    let _lock = lock_for_change(&path, LOCK_PATIENCE)?;
    let mut list = File::options().append(true).create(true).open(&path)?;
    // Each name starts its own line, so one that a full disk or an editor left unended cannot hide it.
    let header = if list.metadata()?.len() == 0 { HEADER.trim_end() } else { "" };
    list.write_all(&[header.as_bytes(), b"\n", name].concat())
}

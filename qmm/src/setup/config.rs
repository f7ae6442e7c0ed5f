//! The settings in `qmm2.json` and on the command line. A key that is missing or has the wrong type
//! takes its default.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::folders::{CONFIG_NAME, Folders};
use super::{keys, syntax};
use crate::dialect::QUAKE3;
use crate::log::Severity;
use crate::{Error, PathError, Qmm};

/// How many of a file's mistakes are named.
const MAX_WARNINGS: usize = 20;

/// What the command line says. An empty value says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// `--qmm_config`: the file to read in place of `qmm2.json`.
    pub config: String,
    /// `--qmm_game`: replaces the `game` key.
    pub game: String,
    /// `--qmm_mod`: replaces the `mod` key.
    pub game_file: String,
}

/// The QMM set-up of one level.
#[derive(Debug)]
pub struct Config {
    /// Where its files are looked for.
    pub folders: Folders,
    flags: Flags,
    path: Option<PathBuf>,
    keys: Map<String, Value>,
    /// What the operator should hear about the file, until there is a log to say it in.
    problems: Vec<(Severity, String)>,
}

/// The path and the keys of the last config that could be parsed.
pub(crate) type LastGood = Option<(PathBuf, Map<String, Value>)>;

impl Qmm {
    /// Reads q3ded's set-up, or gives `None` if there is neither a `qmm2.json` nor a flag.
    pub fn find_config(&self, folders: Folders, flags: Flags) -> Result<Option<Config>, Error> {
        let config = self.read_config(folders, flags)?;
        match config.chosen_game() {
            Some(code) if !code.eq_ignore_ascii_case(QUAKE3) => {
                Err(Error::OtherEngine(code.into()))
            }
            _ if config.path.is_none() && config.flags == Flags::default() => Ok(None),
            _ => Ok(Some(config)),
        }
    }

    /// Reads the set-up, which is empty if there is no `qmm2.json`. A file that cannot be parsed keeps
    /// the values that it last had, if any, and is reported when the level starts.
    pub fn read_config(&self, folders: Folders, flags: Flags) -> Result<Config, Error> {
        let name = if flags.config.is_empty() { CONFIG_NAME } else { &flags.config };
        let path = match folders.find_config(name) {
            Ok(path) => Some(path),
            Err(PathError::NotFound(_)) if flags.config.is_empty() => None,
            Err(cause) => return Err(Error::Config { name: name.into(), cause }),
        };
        let mut config = Config { folders, flags, path, keys: Map::new(), problems: Vec::new() };
        if config.path.is_some() {
            config.load(&mut self.last_good.borrow_mut());
        }
        Ok(config)
    }
}

impl Config {
    fn load(&mut self, last_good: &mut LastGood) {
        let Err(problem) = self.reload() else {
            *last_good = self.path.clone().map(|path| (path, self.keys.clone()));
            return;
        };
        let outcome = match last_good {
            Some((path, keys)) if self.path.as_ref() == Some(path) => {
                self.keys = keys.clone();
                "the earlier values are kept"
            }
            _ => "no plugins are loaded",
        };
        self.problems.push((Severity::Error, format!("{problem}; {outcome}")));
    }

    /// Reads the file again. If that fails, the values stay as they were.
    pub(crate) fn reload(&mut self) -> Result<(), String> {
        let Some(path) = &self.path else { return Ok(()) };
        let about = |problem: String| format!("{}: {problem}", path.display());
        let (keys, warnings) = syntax::read(path).map_err(about)?;
        let warnings = warnings.into_iter().chain(keys::mistakes(&keys)).take(MAX_WARNINGS);
        self.problems = warnings.map(|it| (Severity::Warning, about(it))).collect();
        self.keys = keys;
        Ok(())
    }

    pub(crate) fn take_problems(&mut self) -> Vec<(Severity, String)> {
        std::mem::take(&mut self.problems)
    }

    /// Adds to what is logged when the level starts.
    pub fn add_notes(&mut self, note: String, warnings: Vec<String>) {
        self.problems.insert(0, (Severity::Info, note));
        self.problems.extend(warnings.into_iter().map(|text| (Severity::Warning, text)));
    }

    /// The mistakes in the file.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        self.problems.iter().map(|(_, text)| text.as_str())
    }

    /// The file that was read, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The value at a path such as `a/b/c`.
    pub(crate) fn get(&self, path: &str) -> Option<&Value> {
        let mut keys = path.split('/').filter(|key| !key.is_empty());
        let top = self.keys.get(keys.next()?)?;
        keys.try_fold(top, |value, key| value.get(key))
    }

    pub(crate) fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }

    pub(crate) fn array(&self, path: &str) -> &[Value] {
        self.get(path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The flag or else the key, unless that leaves the choice to the server.
    fn choice<'a>(&'a self, flag: &'a str, key: &str) -> Option<&'a str> {
        let value = if flag.is_empty() { self.text(key)? } else { flag };
        (!value.is_empty() && !value.eq_ignore_ascii_case("auto")).then_some(value)
    }

    /// The code of the game that the operator has named.
    pub fn chosen_game(&self) -> Option<&str> {
        self.choice(&self.flags.game, "game")
    }

    /// The game's file, if the operator has named one.
    pub fn chosen_game_file(&self) -> Option<&str> {
        self.choice(&self.flags.game_file, "mod")
    }

    pub(crate) fn plugins(&self) -> impl Iterator<Item = &str> {
        self.array("plugins").iter().filter_map(Value::as_str)
    }

    /// The config to run at the start of each level.
    pub fn script(&self) -> Option<&str> {
        Some(self.text("execcfg").unwrap_or("qmmexec.cfg")).filter(|name| !name.is_empty())
    }

    pub(crate) fn log_level(&self) -> Severity {
        self.text("loglevel").and_then(Severity::named).unwrap_or(Severity::Info)
    }
}

//! `qmm2.json`: JSON with comments and trailing commas.
//!
//! A key that is missing or has the wrong type takes its default. Plugins keep their own keys in the
//! same file, so an unknown key is no mistake.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use super::folders::{CONFIG_NAME, Folders};
use crate::log::Severity;
use crate::{Error, PathError};

/// Real configs have a few hundred bytes.
const MAX_SIZE: u64 = 1 << 20;

/// The one game that this engine runs, in QMM's words.
pub(crate) const GAME_CODE: &str = "Q3A";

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
    pub(crate) folders: Folders,
    flags: Flags,
    path: Option<PathBuf>,
    keys: Map<String, Value>,
    /// What the operator should hear about the file, until there is a log to say it in.
    problems: Vec<(Severity, String)>,
}

impl Config {
    /// Reads the set-up, or gives `None` if there is neither a `qmm2.json` nor a flag. A file that
    /// cannot be parsed counts as empty, and is reported when the level starts.
    pub fn find(folders: Folders, flags: Flags) -> Result<Option<Self>, Error> {
        let name = if flags.config.is_empty() { CONFIG_NAME } else { &flags.config };
        let path = match folders.find_config(name) {
            Ok(path) => Some(path),
            Err(PathError::NotFound(_)) if flags == Flags::default() => return Ok(None),
            Err(PathError::NotFound(_)) if flags.config.is_empty() => None,
            Err(cause) => return Err(Error::Config { name: name.into(), cause }),
        };
        let mut config = Self { folders, flags, path, keys: Map::new(), problems: Vec::new() };
        if let Err(problem) = config.reload() {
            config.problems.push((Severity::Error, format!("{problem}; no plugins are loaded")));
        }
        match config.choice(&config.flags.game, "game") {
            Some(code) if !code.eq_ignore_ascii_case(GAME_CODE) => {
                Err(Error::OtherEngine(code.into()))
            }
            _ => Ok(Some(config)),
        }
    }

    /// Reads the file again. If that fails, the values stay as they were.
    pub(crate) fn reload(&mut self) -> Result<(), String> {
        let Some(path) = &self.path else { return Ok(()) };
        let about = |problem: String| format!("{}: {problem}", path.display());
        let (keys, warnings) = read(path).map_err(about)?;
        self.problems = warnings.into_iter().map(|it| (Severity::Warning, about(it))).collect();
        self.keys = keys;
        Ok(())
    }

    pub(crate) fn take_problems(&mut self) -> Vec<(Severity, String)> {
        std::mem::take(&mut self.problems)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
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

    pub(super) fn chosen_game_file(&self) -> Option<&str> {
        self.choice(&self.flags.game_file, "mod")
    }

    pub(crate) fn plugins(&self) -> impl Iterator<Item = &str> {
        self.array("plugins").iter().filter_map(Value::as_str)
    }

    /// The config to run at the start of each level.
    pub(crate) fn script(&self) -> Option<&str> {
        Some(self.text("execcfg").unwrap_or("qmmexec.cfg")).filter(|name| !name.is_empty())
    }

    pub(crate) fn log_level(&self) -> Severity {
        self.text("loglevel").and_then(Severity::named).unwrap_or(Severity::Info)
    }
}

/// The file's keys, and warnings about them.
fn read(path: &Path) -> Result<(Map<String, Value>, Vec<String>), String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err(format!("it is larger than {MAX_SIZE} bytes"));
    }
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    let keys = parse(&text)?;
    let mut warnings = mistakes(&keys);
    warnings.extend(is_garbled.then(|| "some characters are lost; save it as UTF-8".into()));
    Ok((keys, warnings))
}

fn parse(text: &str) -> Result<Map<String, Value>, String> {
    // Guessing at a missing comma or quote would hide a typing mistake.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    // A comment would run on past a bare carriage return, and take the rest of the file with it.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match jsonc_parser::parse_to_serde_value(&text, &options).map_err(|error| error.to_string())? {
        Value::Object(keys) => Ok(keys),
        Value::Null => Ok(Map::new()),
        _ => Err("it must hold one object, such as { \"plugins\": [] }".into()),
    }
}

fn mistakes(keys: &Map<String, Value>) -> Vec<String> {
    let mistake = |(key, value): (&String, &Value)| {
        let known = key.to_ascii_lowercase();
        let (is_right, wanted) = match known.as_str() {
            "game" | "mod" | "execcfg" => (value.is_string(), "text in quotes"),
            "loglevel" => (
                value.as_str().is_some_and(|it| it.is_empty() || Severity::named(it).is_some()),
                Severity::NAMES,
            ),
            "plugins" => (
                value.as_array().is_some_and(|list| list.iter().all(Value::is_string)),
                "a list of paths, such as [\"a.so\", \"b.so\"]",
            ),
            _ => return None,
        };
        if known != *key {
            return Some(format!("the key {key:?} is ignored; write it as {known:?}"));
        }
        (!is_right).then(|| format!("{key:?} is {value}, but must be {wanted}"))
    };
    keys.iter().filter_map(mistake).collect()
}

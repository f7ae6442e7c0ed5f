//! Finds mistakes in the keys of `qmm2.json`.
//!
//! Plugins keep their own keys in the same file, so an unknown key is a mistake only if it looks
//! like one of QMM's.

use serde_json::{Map, Value};

use super::folders::is_library_name;
use crate::log::Severity;

/// The keys that have an effect. The others that QMM has read (`nogreeting`, `qvmverifydata`,
/// `qvmhunksize`, `qvmstacksize` and `stacksize`) have none, and pass as a plugin's own.
const KEYS: [&str; 5] = ["plugins", "mod", "game", "execcfg", "loglevel"];

/// Words that are one letter from a key, and that a plugin may well use.
const OTHER_WORDS: [&str; 4] = ["mode", "motd", "name", "god"];

/// A key this long may have two slips and still be recognised. A shorter one may have one.
const LONG_KEY: usize = 7;

pub(super) fn mistakes(keys: &Map<String, Value>) -> impl Iterator<Item = String> {
    keys.iter().filter_map(|(key, value)| {
        if KEYS.contains(&key.as_str()) {
            return wrong_type(key, value).or_else(|| escape_in_path(key, value));
        }
        let lists_plugins = !keys.contains_key("plugins") && names_a_library(value);
        let meant = nearest_key(key).or(lists_plugins.then_some("plugins"))?;
        Some(format!("the key {key:?} is ignored; write it as {meant:?}"))
    })
}

fn nearest_key(key: &str) -> Option<&'static str> {
    let word = key.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let is_near = |known: &&str| {
        let slips = if known.len() >= LONG_KEY { 2 } else { 1 };
        word.len().abs_diff(known.len()) <= slips && strsim::osa_distance(&word, known) <= slips
    };
    KEYS.into_iter().find(is_near).filter(|_| !OTHER_WORDS.contains(&word.as_str()))
}

fn names_a_library(value: &Value) -> bool {
    match value {
        Value::String(text) => is_library_name(&text.to_ascii_lowercase()),
        Value::Array(values) => values.iter().any(names_a_library),
        Value::Object(keys) => keys.values().any(names_a_library),
        _ => false,
    }
}

fn wrong_type(key: &str, value: &Value) -> Option<String> {
    let (is_right, wanted) = match key {
        "loglevel" => (
            value.as_str().is_some_and(|it| it.is_empty() || Severity::named(it).is_some()),
            Severity::NAMES,
        ),
        "plugins" => (
            value.as_array().is_some_and(|list| list.iter().all(Value::is_string)),
            "a list of paths, such as [\"a.so\", \"b.so\"]",
        ),
        _ => (value.is_string(), "text in quotes"),
    };
    (!is_right).then(|| format!("{key:?} is {value}, but must be {wanted}"))
}

/// In JSON, `addons\new.dll` has a newline in it.
fn escape_in_path(key: &str, value: &Value) -> Option<String> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let path =
        values.iter().find(|it| it.as_str().is_some_and(|it| it.contains(char::is_control)))?;
    Some(format!("in {key:?}, the backslash in {path} starts an escape; write paths with /"))
}

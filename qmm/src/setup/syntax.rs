//! Reads the text of `qmm2.json`: JSON with comments and trailing commas.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Value};

/// Real configs have a few hundred bytes.
const MAX_SIZE: u64 = 1 << 20;

/// What to advise if the line of a syntax error has one of these characters.
const CURES: [(&[char], &str); 4] = [
    (&['\0'], "save the file as UTF-8"),
    (&['“', '”', '„', '‘', '’', '\''], "use straight double quotes (\")"),
    (&['\\'], "write paths with /"),
    (&['#'], "start a comment with //"),
];

/// The file's keys, and warnings about how they are written.
pub(super) fn read(path: &Path) -> Result<(Map<String, Value>, Vec<String>), String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err(format!("it is larger than {MAX_SIZE} bytes"));
    }
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    // A comment would run on past a bare carriage return, and take the rest of the file with it.
    let (keys, mut warnings) = parse(&text.replace("\r\n", "\n").replace('\r', "\n"))?;
    warnings.extend(is_garbled.then(|| "some characters are lost; save it as UTF-8".into()));
    Ok((keys, warnings))
}

fn parse(text: &str) -> Result<(Map<String, Value>, Vec<String>), String> {
    // Guessing at a missing comma or quote would hide a typing mistake, and the extended escapes
    // would drop the backslashes of a Windows path.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    let explain = |error| with_cure(&error, text);
    let keys = match jsonc_parser::parse_to_serde_value(text, &options).map_err(explain)? {
        Value::Object(keys) => keys,
        Value::Null => Map::new(),
        _ => return Err("it must hold one object, such as { \"plugins\": [] }".into()),
    };
    let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
    let mut warnings = Vec::new();
    if let Some(root) = &tree.map_err(explain)?.value {
        name_repeated_keys(root, &mut warnings);
    }
    Ok((keys, warnings))
}

fn with_cure(error: &ParseError, text: &str) -> String {
    let line = text.lines().nth(error.line_display().saturating_sub(1)).unwrap_or_default();
    match CURES.iter().find(|(characters, _)| line.contains(*characters)) {
        Some((_, cure)) => format!("{error}; {cure}"),
        None => error.to_string(),
    }
}

fn name_repeated_keys(value: &ast::Value<'_>, warnings: &mut Vec<String>) {
    match value {
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            for property in &object.properties {
                let key = property.name.as_str();
                if !seen.insert(key) {
                    warnings.push(format!(
                        "the key {key:?} is given twice, and only the last counts; merge them"
                    ));
                }
                name_repeated_keys(&property.value, warnings);
            }
        }
        ast::Value::Array(array) => {
            for element in &array.elements {
                name_repeated_keys(element, warnings);
            }
        }
        _ => {}
    }
}

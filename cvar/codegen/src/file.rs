//! One settings file: a header of plain keys, then a table per setting.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::setting::Setting;

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub title: String,
    pub prefixes: Vec<String>,
    pub ignored: Vec<String>,
    pub settings: Vec<Setting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    title: String,
    #[serde(default)]
    prefixes: Vec<String>,
    #[serde(default)]
    legacy: Vec<String>,
    #[serde(default)]
    ignored: Vec<String>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let document: toml::Table = fs::read_to_string(path)?.parse()?;
        let (tables, header): (toml::Table, toml::Table) =
            document.into_iter().partition(|(_, value)| value.is_table());
        let Header { title, prefixes, legacy, ignored } = header.try_into()?;
        if let Some(stale) = legacy.iter().find(|name| !tables.contains_key(*name)) {
            return Err(format!("{stale} is listed under `legacy` but not declared").into());
        }
        let mut settings = Vec::new();
        for (name, table) in tables {
            if !legacy.contains(&name) && !prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                let advice = "rename it, or list an old name under `legacy`";
                return Err(
                    format!("{name} lacks this file's prefix {prefixes:?}; {advice}").into()
                );
            }
            settings.push(Setting::new(&name, table).map_err(|cause| format!("{name}: {cause}"))?);
        }
        Ok(Self { path: path.into(), title, prefixes, ignored, settings })
    }
}

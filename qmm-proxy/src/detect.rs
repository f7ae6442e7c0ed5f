//! Which game the engine runs.

use std::env::consts::DLL_SUFFIX;

use q3_base::text::matches;

use crate::place::{Place, name_of};
use crate::table::Table;
use crate::tables;

/// What engines call this processor in a library's name.
const PROCESSOR_NAMES: &[&str] = match () {
    () if cfg!(target_arch = "x86") => &["i386", "x86"],
    () if cfg!(target_arch = "x86_64") => &["x86_64", "x64", "amd64"],
    () => &["aarch64", "arm64"],
};

/// The export that the engine has called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    DllEntry,
    GetGameApi,
}

impl Entry {
    fn of(table: &Table<'_>) -> Self {
        if table.api_version.is_some() { Self::GetGameApi } else { Self::DllEntry }
    }

    fn name(self) -> &'static str {
        match self {
            Self::DllEntry => "dllEntry",
            Self::GetGameApi => "GetGameAPI",
        }
    }
}

/// The file names that `patterns` stand for on this platform.
pub fn file_names(patterns: &[&str]) -> Vec<String> {
    let of = |pattern: &&str| {
        let name = |processor| pattern.replace("{arch}", processor) + DLL_SUFFIX;
        PROCESSOR_NAMES.iter().copied().map(name).collect::<Vec<_>>()
    };
    let mut names: Vec<_> = patterns.iter().flat_map(of).collect();
    names.dedup();
    names
}

impl Place {
    pub fn is_named(&self, patterns: &[&str]) -> bool {
        file_names(patterns).iter().any(|name| name.eq_ignore_ascii_case(&name_of(&self.library)))
    }

    /// Whether the library is one that the engine has made for this level alone.
    pub fn is_copy(&self, table: &Table<'_>) -> bool {
        table.copies.is_some_and(|it| matches(it.as_bytes(), name_of(&self.library).as_bytes()))
    }

    /// How sure it is that this is the game: the length of the longest hint in the program's name.
    fn fit(&self, table: &Table<'_>) -> Option<usize> {
        let names = [&self.program, &self.started_as].map(|it| name_of(it).to_ascii_lowercase());
        let hints = table.programs.iter().filter(|&hint| names.iter().any(|it| it.contains(hint)));
        let is_library = self.is_named(&table.libraries)
            || self.is_named(&table.port_libraries)
            || self.is_copy(table);
        hints.map(|hint| hint.len()).max().filter(|_| is_library)
    }
}

/// The place of the game's table, or what to tell the operator. `chosen` is the code that they gave.
pub fn detect(place: &Place, entry: Entry, chosen: Option<&str>) -> Result<usize, String> {
    let is_possible =
        |table: &Table<'_>| table.suits(size_of::<usize>()) && Entry::of(table) == entry;
    let possible = || tables().iter().enumerate().filter(|(_, table)| is_possible(table));
    let problem = if let Some(code) = chosen {
        match tables().iter().enumerate().find(|(_, it)| it.code.eq_ignore_ascii_case(code.trim()))
        {
            Some((index, table)) if is_possible(table) => return Ok(index),
            Some((_, table)) if Entry::of(table) != entry => format!(
                "The game is set to {}, whose engine calls {}, but this one called {}",
                table.code,
                Entry::of(table).name(),
                entry.name()
            ),
            Some((_, table)) => {
                format!("The game is set to {}, which has no 64-bit engine", table.code)
            }
            None => format!("The game is set to {code:?}, which this QMM does not know"),
        }
    } else {
        let fits = possible().filter_map(|(index, table)| Some((place.fit(table)?, index)));
        if let Some((_, index)) = fits.max() {
            return Ok(index);
        }
        format!(
            "Cannot tell which game this is: the program {:?} loaded QMM as {:?} and called {}",
            name_of(&place.program),
            name_of(&place.library),
            entry.name()
        )
    };
    let codes: Vec<_> = possible().map(|(_, table)| table.code).collect();
    Err(format!("{problem}. Set \"game\" in qmm2.json to one of {}", codes.join(", ")))
}

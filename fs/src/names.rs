//! Game paths, and which of them may reach the disk.
//!
//! A game path is bytes, with `/` or `\` between its parts. It can come from a mod, a map or an rcon
//! command, so it becomes an OS path only through this module. Windows' rules apply on every
//! platform: a mod then behaves alike everywhere, and a Windows share mounted on Linux is safe too.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use q3_base::text::{ends_with_folded, starts_with_folded};
use q3_base::{BString, ByteSlice};

use crate::Error;

/// The C engines cut OS paths at 256 bytes on Windows, so no mod relies on longer ones.
const MAX_PATH_LENGTH: usize = 255;

/// Files with these endings are run as code, or can supply it.
const CODE_ENDINGS: [&str; 6] = [".so", ".dll", ".dylib", ".qvm", ".pk3", ".pk3dir"];
/// The list of native plugins to load.
const PLUGIN_LIST: &str = "qmm2.json";
/// Saved settings, which can include passwords.
const SAVED_CONFIGS: [&str; 2] = ["q3config_server.cfg", "q3config.cfg"];
const AUTOEXEC: &str = "autoexec.cfg";

/// The rule that a name breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    /// No name at all.
    #[error("it names no file")]
    Empty,
    /// Longer than any real name.
    #[error("it is longer than {MAX_PATH_LENGTH} bytes")]
    TooLong,
    /// Absolute, or with `..` or `::`.
    #[error("it must be relative to the game folder, without \"..\" or \"::\"")]
    LeavesFolder,
    /// Control bytes, drive letters, alternate streams and wildcards.
    #[error("it has a control character, one of :*?\"<>| or text that this system cannot store")]
    Character,
    /// Another spelling of some other name, on Windows.
    #[error("Windows would take it for a device or for another file")]
    Alias,
    /// A library, QVM, pk3 or plugin list.
    #[error("libraries, QVMs, pk3s and {PLUGIN_LIST} cannot be written")]
    Code,
    /// A CD key, or a file that the server takes for the operator's word or keeps for itself.
    #[error("it is private to the operator and the server")]
    Private,
    /// A config that the operator has made.
    #[error(
        "the operator has a config of that name. If it is the mod's own, move it to the mod's home \
         folder and add its name to {} there",
        crate::MOD_FILE_LIST
    )]
    Operators,
}

impl BadName {
    /// For `map_err`: names the path that was refused.
    pub(crate) fn of(path: &[u8]) -> impl FnOnce(Self) -> Error {
        move |reason| Error::Refused { path: path.into(), reason }
    }
}

/// Whether two paths lead to one file, or would on a system that ignores case.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| {
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.components().collect())
    };
    resolved(a).as_os_str().eq_ignore_ascii_case(resolved(b))
}

pub(crate) fn is_separator(byte: u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

/// The one spelling under which a byte of a name in a pk3 is kept and compared.
pub(crate) fn fold_byte(byte: u8) -> u8 {
    if byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() }
}

pub(crate) fn fold(path: &[u8]) -> BString {
    path.iter().map(|&byte| fold_byte(byte)).collect::<Vec<_>>().into()
}

/// The one spelling of all the paths that lead to a file, on a system that ignores case.
pub(crate) fn canonical(path: &[u8]) -> BString {
    bstr::join("/", parts(path)).to_ascii_lowercase().into()
}

/// The order of pk3s and of sorted listings. Clients sort their pk3s the same way, so it matters
/// that letters compare as capitals (`_` sorts after `z`) and that bytes are signed.
pub(crate) fn path_order(a: &[u8], b: &[u8]) -> Ordering {
    fn ranks(name: &[u8]) -> impl Iterator<Item = i8> {
        let rank = |&byte: &u8| match byte {
            b'\\' | b':' => b'/'.cast_signed(),
            _ => byte.to_ascii_uppercase().cast_signed(),
        };
        name.iter().map(rank).chain([0])
    }
    ranks(a).cmp(ranks(b)).then_with(|| a.cmp(b))
}

/// `path` as it is looked up for reading, where one leading separator is forgiven.
pub(crate) fn for_reading(path: &[u8]) -> Result<&[u8], BadName> {
    let path = match path {
        [first, rest @ ..] if is_separator(*first) => rest,
        _ => path,
    };
    stays_inside(path)?;
    if fold(path).contains_str("q3key") { Err(BadName::Private) } else { Ok(path) }
}

/// The relative OS path of a file that may be written.
pub fn for_writing(path: &[u8]) -> Result<PathBuf, BadName> {
    if path.first().is_some_and(|&first| is_separator(first)) {
        return Err(BadName::LeavesFolder);
    }
    let relative = on_disk(for_reading(path)?)?;
    if relative.as_os_str().is_empty() {
        return Err(BadName::Empty);
    }
    if parts(path).any(is_code) { Err(BadName::Code) } else { Ok(relative) }
}

/// The relative OS path for `path`, which cannot lead out of a folder that it is joined to.
pub(crate) fn on_disk(path: &[u8]) -> Result<PathBuf, BadName> {
    stays_inside(path)?;
    parts(path)
        .map(|part| portable(part).and_then(|()| part.to_path().map_err(|_| BadName::Character)))
        .collect()
}

/// `name` as an OS path, if it is exactly one harmless part.
pub(crate) fn plain_folder(name: &[u8]) -> Option<PathBuf> {
    on_disk(name).ok().filter(|_| parts(name).next() == Some(name))
}

/// Whether the server runs this config unasked, so that no pk3 or mod may supply it.
pub(crate) fn is_automatic_config(path: &[u8]) -> bool {
    is_saved_config(path) || is_at_top(path, AUTOEXEC)
}

pub(crate) fn is_saved_config(path: &[u8]) -> bool {
    SAVED_CONFIGS.iter().any(|name| is_at_top(path, name))
}

/// Whether a pk3's copy of this file is ignored.
pub(crate) fn is_loose_only(path: &[u8]) -> bool {
    is_automatic_config(path) || is_at_top(path, PLUGIN_LIST)
}

fn is_at_top(path: &[u8], name: &str) -> bool {
    let mut parts = parts(path);
    parts.next().is_some_and(|part| part.eq_ignore_ascii_case(name.as_bytes()))
        && parts.next().is_none()
}

fn parts(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| is_separator(byte)).filter(|part| !matches!(**part, [] | [b'.']))
}

fn stays_inside(path: &[u8]) -> Result<(), BadName> {
    if path.len() > MAX_PATH_LENGTH {
        Err(BadName::TooLong)
    } else if path.contains_str("..") || path.contains_str("::") {
        Err(BadName::LeavesFolder)
    } else {
        Ok(())
    }
}

fn portable(part: &[u8]) -> Result<(), BadName> {
    if part.iter().any(|byte| byte.is_ascii_control() || b":*?\"<>|".contains(byte)) {
        return Err(BadName::Character);
    }
    let (stem, extension) = part.split_once_str(".").unwrap_or((part, &[]));
    let is_trimmed = matches!(part, [.., b'.' | b' ']);
    if is_trimmed || is_device(stem.trim_ascii_end()) || is_short_name(stem, extension) {
        return Err(BadName::Alias);
    }
    Ok(())
}

fn is_device(stem: &[u8]) -> bool {
    let is_port = |kind: &[u8]| {
        starts_with_folded(stem, kind)
            && matches!(stem[kind.len()..], [b'0'..=b'9'] | [0xc2, 0xb9 | 0xb2 | 0xb3])
    };
    let named = ["con", "prn", "aux", "nul", "conin$", "conout$"];
    is_port(b"com")
        || is_port(b"lpt")
        || named.iter().any(|name| stem.eq_ignore_ascii_case(name.as_bytes()))
}

/// Windows also knows `qmm2.json` as `QMM2~1.JSO`.
fn is_short_name(stem: &[u8], extension: &[u8]) -> bool {
    let is_numbered = stem
        .rsplit_once_str("~")
        .is_some_and(|(_, number)| !number.is_empty() && number.iter().all(u8::is_ascii_digit));
    is_numbered && stem.len() <= 8 && extension.len() <= 3
}

fn is_code(part: &[u8]) -> bool {
    let mut unversioned = part;
    while let Some((rest, number)) = unversioned.rsplit_once_str(".")
        && number.iter().all(u8::is_ascii_digit)
    {
        unversioned = rest;
    }
    part.eq_ignore_ascii_case(PLUGIN_LIST.as_bytes())
        || ends_with_folded(unversioned, b".so")
        || CODE_ENDINGS.iter().any(|ending| ends_with_folded(part, ending.as_bytes()))
}

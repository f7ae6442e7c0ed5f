//! Listing files and mods.
//!
//! Mods depend on how ioquake3 lists a folder, oddities included. Loose files are listed one level
//! deep, and the extension `/` asks for folders, `.` and `..` among them. In a pk3 the folder is
//! only a prefix (`map` also lists `maps/`), and entries up to two separators deeper are included.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use q3_base::text::{self, ends_with_folded, starts_with_folded};
use q3_base::{BString, ByteSlice};

use crate::names::{self, is_separator, path_order};
use crate::scan::pak_paths;
use crate::search::in_folder;
use crate::{FileSystem, Source};

/// The folder name by which a game asks for the list of mods.
const MOD_LIST: &[u8] = b"$modlist";
/// A description is one line of a menu.
const MAX_DESCRIPTION_LENGTH: usize = 255;

/// A game folder other than the base game's, with at least one pk3.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mod {
    /// The folder's name.
    pub name: BString,
    /// Its `description.txt`, or the name again.
    pub description: BString,
}

/// A listing in the form that the game's syscall returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackedList {
    /// How many items fitted.
    pub count: usize,
    /// What to copy to the start of the game's buffer: each name and a NUL, or just a NUL.
    pub bytes: Vec<u8>,
}

impl FileSystem {
    /// The names in `folder` that end with `extension`, in search order, each once.
    pub fn list(&self, folder: impl AsRef<[u8]>, extension: impl AsRef<[u8]>) -> Vec<BString> {
        let (folder, extension) = (folder.as_ref(), extension.as_ref());
        let query = PakQuery::new(folder, extension);
        let relative = names::on_disk(folder).ok();
        let mut found = Distinct::default();
        for source in self.sources() {
            if let Source::Pak(pak) = source {
                found.extend(pak.entries().filter_map(|(_, name)| query.apply(name)));
            } else if let Some((root, relative)) = source.folder().zip(relative.as_ref()) {
                found.extend(list_loose(&root.join(relative), extension));
            }
        }
        found.names
    }

    /// The game's listing syscall, for a buffer of `capacity` bytes.
    pub fn list_for_game(&self, folder: &[u8], extension: &[u8], capacity: usize) -> PackedList {
        if folder.eq_ignore_ascii_case(MOD_LIST) {
            let pairs =
                self.mods().into_iter().map(|it| bstr::join("\0", [it.name, it.description]));
            pack(pairs, capacity, 3)
        } else {
            pack(self.list(folder, extension), capacity, 2)
        }
    }

    /// The sorted paths of all files whose start matches `pattern`, as `fdir` shows them.
    pub fn list_matching(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let pattern = [&names::fold(pattern.as_ref())[..], b"*"].concat();
        let is_match = |name: &&[u8]| text::matches(&pattern, name);
        let mut found = Distinct::default();
        for source in self.sources() {
            match source {
                Source::Pak(pak) => found.extend(pak.entries().map(|it| it.1).filter(is_match)),
                Source::Folder(root) | Source::PakFolder(root) => {
                    found.extend(walk(root).iter().map(Vec::as_slice).filter(is_match));
                }
            }
        }
        found.names.sort_unstable_by(|a, b| path_order(a, b));
        found.names
    }

    /// The mods in all roots.
    pub fn mods(&self) -> Vec<Mod> {
        let mut found = Distinct::default();
        for root in self.layout().roots() {
            let is_mod = |child: &Child| {
                !child.name.starts_with(b".")
                    && !child.name.eq_ignore_ascii_case(&self.layout().base_game)
                    && pak_paths(&child.path).is_ok_and(|paks| !paks.is_empty())
            };
            found.extend(children(root).into_iter().filter(is_mod).map(|child| child.name));
        }
        let described = |name: BString| Mod {
            description: self.description(&name).unwrap_or_else(|| name.clone()),
            name,
        };
        found.names.into_iter().map(described).collect()
    }

    fn description(&self, game: &[u8]) -> Option<BString> {
        let relative = names::plain_folder(game)?.join("description.txt");
        let location = self.layout().roots().iter().find_map(|root| in_folder(root, &relative));
        let mut text = [0; MAX_DESCRIPTION_LENGTH];
        let length = self.open_found(game, location).ok()?.fill(&mut text).ok()?;
        (length > 0).then(|| text::until_nul(&text[..length]).into())
    }
}

/// Takes items while they leave `spare` bytes beyond their text, which is ioquake3's margin.
fn pack(items: impl IntoIterator<Item: AsRef<[u8]>>, capacity: usize, spare: usize) -> PackedList {
    let mut list = PackedList::default();
    for item in items {
        if list.bytes.len() + item.as_ref().len() + spare >= capacity {
            break;
        }
        list.bytes.extend(item.as_ref().iter().chain([&0]));
        list.count += 1;
    }
    if list.count == 0 && capacity > 0 {
        list.bytes.push(0);
    }
    list
}

/// Names in the order of their first appearance, whatever their case.
#[derive(Default)]
struct Distinct {
    names: Vec<BString>,
    seen: HashSet<Vec<u8>>,
}

impl Distinct {
    fn extend(&mut self, names: impl IntoIterator<Item: AsRef<[u8]>>) {
        for name in names {
            if self.seen.insert(name.as_ref().to_ascii_lowercase()) {
                self.names.push(name.as_ref().into());
            }
        }
    }
}

struct PakQuery<'a> {
    prefix: &'a [u8],
    extension: &'a [u8],
    max_separators: usize,
}

impl<'a> PakQuery<'a> {
    fn new(folder: &'a [u8], extension: &'a [u8]) -> Self {
        let prefix = match folder {
            [rest @ .., last] if is_separator(*last) => rest,
            _ => folder,
        };
        Self { prefix, extension, max_separators: separators(folder) + 2 }
    }

    /// How an entry appears in the listing, if it does.
    fn apply<'n>(&self, name: &'n [u8]) -> Option<&'n [u8]> {
        let is_listed = starts_with_folded(name, self.prefix)
            && ends_with_folded(name, self.extension)
            && name.rfind_byte(b'/').unwrap_or(0) >= self.prefix.len()
            && separators(name) <= self.max_separators;
        is_listed.then(|| &name[self.prefix.len() + usize::from(!self.prefix.is_empty())..])
    }
}

fn separators(path: &[u8]) -> usize {
    path.iter().filter(|&&byte| is_separator(byte)).count()
}

struct Child {
    name: Vec<u8>,
    path: PathBuf,
    is_folder: bool,
}

/// What is in `folder`, sorted, with links followed.
fn children(folder: &Path) -> Vec<Child> {
    let child = |entry: fs::DirEntry| {
        let (path, mut kind) = (entry.path(), entry.file_type().ok()?);
        if kind.is_symlink() {
            kind = fs::metadata(&path).ok()?.file_type();
        }
        Some(Child { name: entry.file_name().into_encoded_bytes(), path, is_folder: kind.is_dir() })
    };
    let entries = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
    let mut children: Vec<Child> = entries.filter_map(child).collect();
    children.sort_unstable_by(|a, b| path_order(&a.name, &b.name));
    children
}

fn list_loose(folder: &Path, extension: &[u8]) -> Vec<Vec<u8>> {
    let wants_folders = extension == b"/";
    let is_wanted = |child: &Child| match child.is_folder {
        true => wants_folders,
        false => ends_with_folded(&child.name, extension),
    };
    let mut names = Vec::new();
    if wants_folders && folder.is_dir() {
        names.extend([b".".to_vec(), b"..".to_vec()]);
    }
    names.extend(children(folder).into_iter().filter(is_wanted).map(|child| child.name));
    names
}

/// The game path of every file under `root`. No folder is entered twice, so links cannot loop.
fn walk(root: &Path) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    let mut entered = HashSet::new();
    let mut pending = vec![(Vec::new(), root.to_owned())];
    while let Some((prefix, folder)) = pending.pop() {
        if !fs::canonicalize(&folder).is_ok_and(|real| entered.insert(real)) {
            continue;
        }
        for child in children(&folder) {
            let name = [&prefix[..], &child.name].concat();
            if child.is_folder {
                pending.push(([&name[..], b"/"].concat(), child.path));
            } else {
                files.push(name);
            }
        }
    }
    files
}

//! Which pk3s a client needs, and the lists that tell it so.
//!
//! A pk3 becomes referenced when the server opens a file in it that clients use too. A mod's pk3s
//! always are. Clients download the referenced pk3s that they lack, and on a pure server they load
//! no pk3 that the server does not have.

use q3_base::text::{ends_with_folded, starts_with_folded};
use q3_base::{BString, ByteSlice};

use crate::pure::CLIENT_MODULES;
use crate::{FileSystem, Pak, game_module, names};

/// Files of these kinds are read from every pk3 at each start, which proves no need.
const UNTELLING_ENDINGS: [&str; 7] =
    [".shader", ".txt", ".cfg", ".config", ".bot", ".arena", ".menu"];

/// A pk3 as clients hear of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedPak {
    /// `pak0` among the loaded pk3s, `baseq3/pak0` among the referenced.
    pub name: BString,
    /// Its checksum.
    pub checksum: i32,
    /// Whether the current map needs it, and it is not excluded.
    pub is_referenced: bool,
}

/// The contents of two matching systeminfo keys, the winning pk3 first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PakList(pub Vec<ListedPak>);

impl PakList {
    /// The value of `sv_paks` or `sv_referencedPaks`. Each number is followed by a space.
    pub fn checksums(&self) -> BString {
        self.0.iter().map(|pak| format!("{} ", pak.checksum)).collect::<String>().into()
    }

    /// The value of `sv_pakNames` or `sv_referencedPakNames`.
    pub fn names(&self) -> BString {
        bstr::join(" ", self.0.iter().map(|pak| &pak.name)).into()
    }
}

impl FileSystem {
    /// Forgets which pk3s were used, before a map loads.
    pub fn clear_references(&self) {
        self.paks().iter().for_each(|pak| pak.set_referenced(false));
    }

    /// References the pk3s with `cgame.qvm` and `ui.qvm`, which a pure client cannot do without.
    pub fn reference_client_modules(&self) {
        for (pak, _) in CLIENT_MODULES.iter().filter_map(|name| self.find_packed(name)) {
            pak.set_referenced(true);
        }
    }

    /// References the pk3s with this checksum, and says whether there is one.
    pub fn reference_by_checksum(&self, checksum: i32) -> bool {
        let paks = self.paks().iter().filter(|pak| pak.checksum() == checksum);
        paks.map(|pak| pak.set_referenced(true)).count() > 0
    }

    /// Keeps pk3s off the referenced list and so from being downloaded. `names` holds words such
    /// as `baseq3/music`, with or without `.pk3`.
    pub fn set_excluded(&mut self, names: impl AsRef<[u8]>) {
        let names = names::fold(names.as_ref());
        let words = names.fields_with(|it| it.is_ascii_whitespace());
        self.excluded =
            words.map(|it| it.strip_suffix(b".pk3").unwrap_or(it)).map(heard_name).collect();
    }

    /// Every pk3, for `sv_paks` and `sv_pakNames`.
    pub fn loaded_paks(&self) -> PakList {
        PakList(self.paks().iter().map(|pak| self.listed(pak, as_file_name(pak.name()))).collect())
    }

    /// The pk3s that clients need, for `sv_referencedPaks` and `sv_referencedPakNames`.
    pub fn referenced_paks(&self) -> PakList {
        PakList(self.referenced().map(|pak| self.listed(pak, full_name(pak))).collect())
    }

    pub(crate) fn referenced(&self) -> impl Iterator<Item = &Pak> {
        self.paks().iter().map(AsRef::as_ref).filter(|pak| self.is_needed(pak))
    }

    fn listed(&self, pak: &Pak, name: BString) -> ListedPak {
        ListedPak { name, checksum: pak.checksum(), is_referenced: self.is_needed(pak) }
    }

    fn is_needed(&self, pak: &Pak) -> bool {
        // A prefix is enough, as in ioquake3: `baseq3a` counts as the base game.
        let is_mod = !starts_with_folded(pak.game(), &self.layout().base_game);
        (is_mod || pak.is_referenced()) && !self.excluded.contains(&names::fold(&full_name(pak)))
    }
}

/// Whether reading `path` on the server shows that clients need its pk3.
pub(crate) fn clients_need(path: &[u8]) -> bool {
    !UNTELLING_ENDINGS.iter().any(|ending| ends_with_folded(path, ending.as_bytes()))
        && !path.eq_ignore_ascii_case(game_module::BYTECODE.as_bytes())
        && !path.contains_str("levelshots")
}

/// `game/name`, by which clients know a referenced pk3.
pub(crate) fn full_name(pak: &Pak) -> BString {
    bstr::join("/", [as_word(pak.game()), as_file_name(pak.name())]).into()
}

/// What [`full_name`] makes of `game/name`.
fn heard_name(path: &[u8]) -> BString {
    let (game, name) = path.split_once_str("/").unwrap_or((b"", path));
    bstr::join("/", [as_word(game), as_file_name(name)]).into()
}

/// `name` as a word that clients can paste into a URL unescaped, as they do, and use as a file's
/// name on Windows. A byte that cannot be kept becomes `_` and its hex digits, so that two names
/// stay two. A space is common enough to become a plain `_`.
fn as_file_name(name: &[u8]) -> BString {
    let mut word = BString::default();
    for &byte in name {
        match byte {
            b' ' => word.push(b'_'),
            _ if survives(byte) && !b"#?`<>*:|".contains(&byte) => word.push(byte),
            _ => word.extend(format!("_{byte:02x}").bytes()),
        }
    }
    word
}

/// `name` with `_` for each byte that would split it or be lost on the way to a client, and so put
/// the names out of step with the checksums. Clients go by checksum, so any name serves.
fn as_word(name: &[u8]) -> BString {
    name.iter().map(|&byte| if survives(byte) { byte } else { b'_' }).collect::<Vec<_>>().into()
}

fn survives(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"\\;%@".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_a_url_cannot_hold_are_changed_and_stay_apart() {
        for (name, heard) in [
            ("mod/a#1", "mod/a_231"),
            ("mod/a?1", "mod/a_3f1"),
            ("mod/a 1", "mod/a_1"),
            ("mod/<\u{e9}>", "mod/_3c_c3_a9_3e"),
            ("mod/[a]+(b)~^!", "mod/[a]+(b)~^!"),
        ] {
            assert_eq!(heard_name(name.as_bytes()), heard);
        }
    }
}

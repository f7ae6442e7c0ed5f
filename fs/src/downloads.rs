//! The pk3s that clients may download.
//!
//! A request is only ever compared with this table. It never becomes a path.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use q3_base::BString;

use crate::references::full_name;
use crate::{FileSystem, names};

/// A pk3 that may be sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Download {
    /// What clients ask for, such as `baseq3/mymap.pk3`.
    pub name: BString,
    /// Where it is.
    pub path: PathBuf,
    /// Its size when it was indexed.
    pub size: u64,
}

/// Why a file is not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DownloadRefusal {
    /// Not a pk3 that the current map needs.
    #[error("it is not a referenced pk3")]
    NotReferenced,
    /// Part of Quake III Arena or its demo.
    #[error("it is one of id Software's pk3s")]
    IdPak,
    /// Part of Team Arena.
    #[error("it is one of Team Arena's pk3s")]
    TeamArenaPak,
}

/// The downloads of one map. It stands alone, so another thread can serve from it.
#[derive(Clone, Debug, Default)]
pub struct Downloads(HashMap<BString, Result<Download, DownloadRefusal>>);

impl FileSystem {
    /// The table for the pk3s that are referenced now.
    pub fn downloads(&self) -> Downloads {
        let mut table = HashMap::new();
        for pak in self.referenced() {
            let name = BString::from([&full_name(pak)[..], b".pk3"].concat());
            if let Entry::Vacant(slot) = table.entry(names::fold(&name)) {
                let download = Download { name, path: pak.path().into(), size: pak.size() };
                let refusal = retail(slot.key());
                slot.insert(refusal.map_or(Ok(download), Err));
            }
        }
        Downloads(table)
    }
}

impl Downloads {
    /// The pk3 that a client means by `name`, in any case.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<&Download, DownloadRefusal> {
        let entry = self.0.get(&names::fold(name.as_ref()));
        entry.ok_or(DownloadRefusal::NotReferenced)?.as_ref().map_err(|refusal| *refusal)
    }

    /// Every pk3 that may be sent, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Download> {
        self.0.values().flatten()
    }
}

/// Refuses the pk3s that id Software does not allow to be passed on.
fn retail(folded_name: &[u8]) -> Option<DownloadRefusal> {
    let (number, stem) = folded_name.strip_suffix(b".pk3")?.split_last()?;
    match (stem, number) {
        (b"baseq3/pak", b'0'..=b'8') | (b"demoq3/pak", b'0') => Some(DownloadRefusal::IdPak),
        (b"missionpack/pak", b'0'..=b'3') => Some(DownloadRefusal::TeamArenaPak),
        _ => None,
    }
}

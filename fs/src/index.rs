//! One table from a name to the pk3 entry that wins it.
//!
//! A slot is four bytes; the names stay in the pk3s' directories.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use hashbrown::HashTable;

use crate::Pak;

#[derive(Clone, Copy, Debug)]
struct Slot {
    pak: u16,
    entry: u16,
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    paks: Vec<Arc<Pak>>,
    slots: HashTable<Slot>,
    /// Keyed, so that a pk3 cannot be filled with names that collide.
    hasher: RandomState,
}

impl Index {
    /// Indexes `paks`, of which the first wins. Within a pk3, the last entry of a name wins.
    pub fn new(paks: Vec<Arc<Pak>>) -> Self {
        let hasher = RandomState::new();
        let mut slots = HashTable::with_capacity(paks.iter().map(|pak| pak.file_count()).sum());
        let name_of = |slot: &Slot| paks[usize::from(slot.pak)].entry_name(slot.entry);
        for (pak, contents) in (0..=u16::MAX).zip(&paks) {
            for (entry, name) in contents.entries().rev() {
                let rehash = |slot: &Slot| hasher.hash_one(name_of(slot));
                (slots.entry(hasher.hash_one(name), |slot| name_of(slot) == name, rehash))
                    .or_insert(Slot { pak, entry });
            }
        }
        Self { paks, slots, hasher }
    }

    pub fn paks(&self) -> &[Arc<Pak>] {
        &self.paks
    }

    /// The winning pk3's place in [`Self::paks`], and its entry, for a folded name.
    pub fn find(&self, name: &[u8]) -> Option<(usize, u16)> {
        let is_it = |slot: &Slot| self.paks[usize::from(slot.pak)].entry_name(slot.entry) == name;
        let slot = self.slots.find(self.hasher.hash_one(name), is_it)?;
        Some((slot.pak.into(), slot.entry))
    }
}

//! Tables of travel times, kept within a budget of memory.

use std::rc::Rc;

use q3_abi::bot::TravelFlags;
use rustc_hash::FxHashMap;

use crate::navigation::AreaNum;

/// What a table has a row for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Each routable slot of one cluster.
    Cluster(u32),
    /// Each portal of the map.
    Portals,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub scope: Scope,
    pub goal: AreaNum,
    pub allowed: TravelFlags,
}

pub struct Table {
    /// Shared, so that a route can hold one table while it makes others.
    pub times: Rc<[u16]>,
    /// Which of its area's links each slot takes. Portal tables have none.
    pub exits: Box<[u8]>,
}

impl Table {
    /// About how many bytes a table costs, with its index in the cache.
    pub const fn size(rows: usize) -> usize {
        128 + 3 * rows
    }

    /// A slot's time and exit, if it has a way to the goal.
    #[inline]
    pub fn step(&self, slot: usize) -> Option<(u16, u8)> {
        let time = *self.times.get(slot).filter(|&&time| time != 0)?;
        Some((time, self.exits[slot]))
    }
}

struct Entry {
    key: Key,
    table: Table,
    last_used: u64,
}

/// Where a table is in the cache, until the next insertion.
#[derive(Clone, Copy)]
pub struct TableIndex(usize);

#[derive(Default)]
pub struct Cache {
    entries: Vec<Entry>,
    indices: FxHashMap<Key, TableIndex>,
    clock: u64,
    size: usize,
    budget: usize,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn find(&mut self, key: Key) -> Option<TableIndex> {
        let index = *self.indices.get(&key)?;
        self.clock += 1;
        self.entries[index.0].last_used = self.clock;
        Some(index)
    }

    #[inline]
    pub fn table(&self, index: TableIndex) -> &Table {
        &self.entries[index.0].table
    }

    pub fn insert(&mut self, key: Key, table: Table) -> TableIndex {
        let size = Table::size(table.times.len());
        while self.size + size > self.budget && !self.entries.is_empty() {
            // Drop the quarter that was used longest ago. Sorting now and then is cheaper than
            // keeping the entries in order of use at every lookup.
            self.entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.last_used));
            self.entries.truncate(self.entries.len() * 3 / 4);
            self.reindex();
        }
        let index = TableIndex(self.entries.len());
        self.entries.push(Entry { key, table, last_used: self.clock });
        self.indices.insert(key, index);
        self.size += size;
        index
    }

    /// Drops the tables whose scope is `stale`.
    pub fn forget(&mut self, stale: impl Fn(Scope) -> bool) {
        let count = self.entries.len();
        self.entries.retain(|entry| !stale(entry.key.scope));
        if self.entries.len() != count {
            self.reindex();
        }
    }

    fn reindex(&mut self) {
        self.indices.clear();
        self.indices
            .extend((0..).zip(&self.entries).map(|(at, entry)| (entry.key, TableIndex(at))));
        self.size = self.entries.iter().map(|entry| Table::size(entry.table.times.len())).sum();
    }
}

//! A bound on the work of one query.
//!
//! A crafted file can make a search revisit areas for hours. So work is counted, in links and
//! portals looked at, and a loop that has used its share settles for what it has found.

/// The work done since the map was loaded.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Effort(u64);

impl Effort {
    /// The share of one search or route: about a third of a second. The hardest search in
    /// OpenArena's maps takes about a million.
    pub const SEARCH: u64 = 1 << 26;
    /// The share of a query that may search towards every area of the map.
    pub const SURVEY: u64 = 1 << 30;

    /// The count at which a loop that starts now has used `share`.
    pub fn after(self, share: u64) -> Self {
        Self(self.0 + share)
    }

    /// Counts some work, and says whether the count is still within `limit`.
    #[inline]
    pub fn spend(&mut self, work: usize, limit: Self) -> bool {
        self.0 += work as u64;
        *self <= limit
    }
}

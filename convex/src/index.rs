//! Finds the boxes that touch a box, among many.
//!
//! The boxes are halved again and again along their longest axis, and each half knows its extent.

use super::Extent;

/// So few boxes are faster to test one by one.
const FEW: usize = 6;

/// Boxes that can be searched by place.
pub struct Index {
    /// Each box and its number, in the order of the halves.
    entries: Vec<(Extent, usize)>,
    /// The extent of all entries at 1, and the halves of `n` at `2n` and `2n + 1`.
    halves: Vec<Extent>,
}

impl Index {
    /// Numbers the boxes from 0.
    pub fn new(extents: impl IntoIterator<Item = Extent>) -> Self {
        let mut entries: Vec<_> =
            extents.into_iter().zip(0..).filter(|it| it.0 != Extent::EMPTY).collect();
        let mut halves = vec![Extent::EMPTY; 2 * (entries.len() / FEW + 1).next_power_of_two()];
        arrange(&mut entries, &mut halves, 1);
        Self { entries, halves }
    }

    /// The numbers of the boxes that touch `extent`, lowest first.
    pub fn touching(&self, extent: Extent) -> Vec<usize> {
        let mut found = Vec::new();
        self.search(&self.entries, 1, &extent, &mut found);
        found.sort_unstable();
        found
    }

    fn search(
        &self,
        part: &[(Extent, usize)],
        half: usize,
        extent: &Extent,
        found: &mut Vec<usize>,
    ) {
        if !self.halves[half].touches(extent) {
            return;
        }
        if part.len() <= FEW {
            return found.extend(part.iter().filter(|it| it.0.touches(extent)).map(|it| it.1));
        }
        let (low, high) = part.split_at(part.len() / 2);
        self.search(low, 2 * half, extent, found);
        self.search(high, 2 * half + 1, extent, found);
    }
}

fn arrange(part: &mut [(Extent, usize)], halves: &mut [Extent], half: usize) {
    halves[half] = part.iter().fold(Extent::EMPTY, |all, entry| all.union(entry.0));
    if part.len() > FEW {
        let axis = Extent::around(part.iter().map(|it| it.0.centre())).size().max_position();
        let middle = part.len() / 2;
        part.select_nth_unstable_by(middle, |a, b| {
            a.0.centre()[axis].total_cmp(&b.0.centre()[axis])
        });
        let (low, high) = part.split_at_mut(middle);
        arrange(low, halves, 2 * half);
        arrange(high, halves, 2 * half + 1);
    }
}

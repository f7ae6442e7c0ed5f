//! Numbers that are joined into groups: a union-find forest.

/// Which numbers belong together.
pub struct Groups {
    parents: Vec<usize>,
}

impl Groups {
    /// Each number below `count` by itself.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    /// The lowest number in this one's group.
    pub fn leader(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Joins two groups, and gives their leader.
    pub fn join(&mut self, first: usize, second: usize) -> usize {
        let (first, second) = (self.leader(first), self.leader(second));
        self.parents[first.max(second)] = first.min(second);
        first.min(second)
    }
}

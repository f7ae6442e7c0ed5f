//! The numbers by which the game refers to things that the library keeps.

/// A table of values numbered from 1, so that 0 can mean "none". The lowest free number is reused.
#[derive(Clone, Debug)]
pub struct Handles<T> {
    kind: &'static str,
    limit: usize,
    slots: Vec<Option<T>>,
}

impl<T> Handles<T> {
    /// An empty table for at most `limit` values. `kind` names one in messages: "goal state".
    pub const fn new(kind: &'static str, limit: usize) -> Self {
        Self { kind, limit, slots: Vec::new() }
    }

    /// Stores `value` and gives its handle. A full table logs that and gives 0.
    pub fn insert(&mut self, value: T) -> i32 {
        let index = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        if index == self.limit {
            tracing::error!("the game asked for more than {} bot {}s", self.limit, self.kind);
            return 0;
        }
        if index == self.slots.len() {
            self.slots.push(None);
        }
        self.slots[index] = Some(value);
        index as i32 + 1
    }

    /// The value behind `handle`. A bad handle is logged.
    #[inline]
    pub fn get(&self, handle: i32) -> Option<&T> {
        let value = self.slots.get(index(handle)).and_then(Option::as_ref);
        value.or_else(|| unknown(self.kind, handle))
    }

    /// The value behind `handle`. A bad handle is logged.
    #[inline]
    pub fn get_mut(&mut self, handle: i32) -> Option<&mut T> {
        let value = self.slots.get_mut(index(handle)).and_then(Option::as_mut);
        value.or_else(|| unknown(self.kind, handle))
    }

    /// Frees `handle` and gives its value. A bad handle is logged.
    pub fn remove(&mut self, handle: i32) -> Option<T> {
        let value = self.slots.get_mut(index(handle)).and_then(Option::take);
        value.or_else(|| unknown(self.kind, handle))
    }

    /// Every value with its handle, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = (i32, &T)> {
        (1..).zip(&self.slots).filter_map(|(handle, slot)| Some((handle, slot.as_ref()?)))
    }

    /// Frees every handle.
    pub fn clear(&mut self) {
        self.slots.clear();
    }
}

/// Zero and negative handles land far past the end of any table.
fn index(handle: i32) -> usize {
    (handle as u32).wrapping_sub(1) as usize
}

#[cold]
fn unknown<T>(kind: &str, handle: i32) -> Option<T> {
    tracing::error!("the game used bot {kind} {handle}, which does not exist");
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_free_handle_is_reused_up_to_the_limit() {
        let mut table = Handles::new("letter", 2);
        assert_eq!(['a', 'b', 'c'].map(|letter| table.insert(letter)), [1, 2, 0]);
        assert_eq!(table.remove(1), Some('a'));
        assert_eq!([i32::MIN, 0, 1, 3].map(|handle| table.get(handle)), [None; 4]);
        assert_eq!(table.insert('d'), 1);
    }
}

//! What the translator remembers since the last label, so as not to compute or load it again.

use super::ir::{Address, Value};

/// Each remembered value ties up a register until its last use, so only a few are kept.
const CAPACITY: usize = 8;

/// A value that has not been put in a register yet, since its user may absorb it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Const(i32),
    /// The address of this offset into the frame.
    Frame(i32),
    /// A value plus a constant.
    Sum(Value, i32),
}

impl Term {
    pub fn plus(self, amount: i32) -> Self {
        match self {
            Self::Const(value) => Self::Const(value.wrapping_add(amount)),
            Self::Frame(offset) => Self::Frame(offset.wrapping_add(amount)),
            Self::Sum(value, offset) => Self::Sum(value, offset.wrapping_add(amount)),
        }
    }

    pub fn reads(self, value: Value) -> bool {
        matches!(self, Self::Sum(read, _) if read == value)
    }
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self::Sum(value, 0)
    }
}

/// The most recent words of memory and masked pointers.
#[derive(Default)]
pub(super) struct Known {
    words: Vec<(Address, Term)>,
    wraps: Vec<(Term, Value)>,
}

fn find<K: PartialEq, V: Copy>(entries: &[(K, V)], key: &K) -> Option<V> {
    entries.iter().find(|entry| entry.0 == *key).map(|entry| entry.1)
}

fn add<T>(entries: &mut Vec<T>, entry: T) {
    if entries.len() == CAPACITY {
        entries.remove(0);
    }
    entries.push(entry);
}

impl Known {
    pub fn word(&self, address: Address) -> Option<Term> {
        find(&self.words, &address)
    }

    pub fn add_word(&mut self, address: Address, content: Term) {
        add(&mut self.words, (address, content));
    }

    pub fn wrapped(&self, pointer: Term) -> Option<Value> {
        find(&self.wraps, &pointer)
    }

    pub fn add_wrapped(&mut self, pointer: Term, wrapped: Value) {
        add(&mut self.wraps, (pointer, wrapped));
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.wraps.clear();
    }

    /// Forgets what depends on a variable that is about to change.
    pub fn forget_variable(&mut self, variable: Value) {
        self.words.retain(|(_, content)| !content.reads(variable));
        self.wraps.retain(|(pointer, _)| !pointer.reads(variable));
    }

    /// Forgets each word that a store may change. Addresses are equal under `mask`.
    pub fn forget_stored(&mut self, stored: Address, mask: i32) {
        let apart = |a: i32, b: i32| (a - b + 3) & mask > 6;
        self.words.retain(|&(address, _)| match (address, stored) {
            (Address::Frame(a), Address::Frame(b)) | (Address::Fixed(a), Address::Fixed(b)) => {
                apart(a, b)
            }
            (Address::Wrapped(p, a), Address::Wrapped(q, b)) => p == q && apart(a, b),
            (Address::Wrapped(..), _) | (_, Address::Wrapped(..)) => false,
            _ => true,
        });
    }
}

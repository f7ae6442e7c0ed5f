//! Entity deltas that are encoded once and copied into many messages.
//!
//! Most clients move from the same state of an entity to the same next one. The Huffman code is
//! fixed, so the bits of that delta are right at any offset in any message.

use q3_abi::EntityState;

use super::entity::{self, Presence};
use crate::bits::Run;
use crate::{BitWriter, Error};

/// An entity's entry in a snapshot, held by a [`DeltaArena`] until that is cleared.
///
/// The default is the empty entry, which leaves an entity as it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EncodedBits {
    first_word: u32,
    length: u32,
}

impl EncodedBits {
    /// Whether there is nothing to send.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// How many bits it adds to a message.
    #[inline]
    pub fn bit_len(self) -> usize {
        self.length as usize
    }
}

/// Storage for [`EncodedBits`]. Once it has grown to a frame's needs it does not allocate.
#[derive(Clone, Default)]
pub struct DeltaArena {
    /// Each holds a run of [`Run::MAX_LENGTH`] bits, or the rest of an entry.
    words: Vec<u64>,
    scratch: BitWriter,
    /// Why an entry could not be encoded. Messages that use the arena fail with it.
    error: Option<Error>,
}

impl DeltaArena {
    /// Forgets every entry.
    pub fn clear(&mut self) {
        self.words.clear();
        self.error = None;
    }

    /// Encodes what [`EntityWriter::update`](crate::EntityWriter::update) would write.
    pub fn update(&mut self, from: &EntityState, to: &EntityState) -> EncodedBits {
        self.encode(from, to, Presence::Known)
    }

    /// Encodes what [`EntityWriter::add`](crate::EntityWriter::add) would write.
    pub fn add(&mut self, baseline: &EntityState, to: &EntityState) -> EncodedBits {
        self.encode(baseline, to, Presence::New)
    }

    fn encode(&mut self, from: &EntityState, to: &EntityState, presence: Presence) -> EncodedBits {
        self.scratch.clear();
        entity::write(&mut self.scratch, from, to, presence);
        self.error = self.error.or(self.scratch.finish().err());
        let first_word = self.words.len() as u32;
        self.words.extend(self.scratch.words());
        EncodedBits { first_word, length: self.scratch.bit_len() as u32 }
    }

    #[inline]
    pub(crate) fn splice(&self, entry: EncodedBits, out: &mut BitWriter) {
        if let Some(error) = self.error {
            return out.fail(error);
        }
        let (mut index, mut left) = (entry.first_word as usize, entry.length);
        while left > 0 {
            let length = left.min(Run::MAX_LENGTH);
            match self.words.get(index) {
                Some(&bits) => out.put(Run::raw(bits, length)),
                None => return out.fail(Error::out_of_range("a cleared delta's place", index)),
            }
            (index, left) = (index + 1, left - length);
        }
    }
}

//! Quake III's block checksum: MD4, with the four words of the digest folded into one by XOR.

use std::io;

use md4::{Digest, Md4};

/// The C engines pad an empty input twice, which no MD4 library can be asked to do. Clients arrive
/// at this value for a pk3 that holds only empty files.
const OF_NOTHING: i32 = -1_737_972_033;

/// A block checksum of data that arrives in pieces.
#[derive(Clone, Debug, Default)]
pub struct BlockChecksum {
    digest: Md4,
    has_data: bool,
}

impl BlockChecksum {
    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.has_data |= !data.is_empty();
        self.digest.update(data);
    }

    /// The checksum, signed as it is in cvars and on the wire.
    pub fn finish(self) -> i32 {
        if !self.has_data {
            return OF_NOTHING;
        }
        let digest = self.digest.finalize();
        digest.as_chunks().0.iter().fold(0, |sum, word| sum ^ i32::from_le_bytes(*word))
    }
}

impl io::Write for BlockChecksum {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.update(data);
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The block checksum of `data`.
pub fn block_checksum(data: &[u8]) -> i32 {
    let mut checksum = BlockChecksum::default();
    checksum.update(data);
    checksum.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_the_digest_that_rfc_1320_gives_for_abc() {
        let folded: u32 = 0x7a01_48a4 ^ 0x52d8_21af ^ 0xe80a_c15f ^ 0x9d72_a67a;
        let mut pieces = BlockChecksum::default();
        [&b"a"[..], b"", b"bc"].iter().for_each(|piece| pieces.update(piece));
        assert_eq!(pieces.finish(), folded.cast_signed());
        assert_eq!(block_checksum(b"abc"), folded.cast_signed());
    }
}

//! Where the library gets its navigation files and scripts.

use std::io;

/// The game's search path.
pub trait Files {
    /// The whole of a file such as `maps/oa_dm1.aas`. A missing one is [`io::ErrorKind::NotFound`].
    fn read(&self, path: &[u8]) -> io::Result<Vec<u8>>;
}

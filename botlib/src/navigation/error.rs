//! Why a navigation file cannot be used.

/// Why a navigation file cannot be used. Each message is written to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The map comes without one.
    #[error("there is no such file")]
    Missing,
    /// It does not begin like a navigation file.
    #[error("it is not an AAS file")]
    NotAas,
    /// It is of another version of the format.
    #[error("it is AAS version {0}, not 4 or 5")]
    Version(i32),
    /// The map has changed since it was compiled.
    #[error("it was compiled for a map with checksum {file}, not {map}")]
    Stale {
        /// The checksum in the file.
        file: i32,
        /// The checksum of the running map.
        map: i32,
    },
    /// The compiler stopped before this part.
    #[error("it has no {0}")]
    Unfinished(&'static str),
    /// It has more of something than the limit allows.
    #[error("it has {count} {what}, and the limit is {limit}")]
    TooMany {
        /// What it has too many of.
        what: &'static str,
        /// How many it has.
        count: usize,
        /// How many it may have.
        limit: usize,
    },
    /// It contradicts itself.
    #[error("it is corrupt: {0}")]
    Corrupt(String),
}

impl LoadError {
    #[cold]
    pub(super) fn corrupt(detail: impl std::fmt::Display) -> Self {
        Self::Corrupt(detail.to_string())
    }

    pub(super) fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit { Err(Self::TooMany { what, count, limit }) } else { Ok(()) }
    }
}

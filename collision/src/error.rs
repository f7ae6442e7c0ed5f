//! Why a map is refused. The caller adds the file's name.

use std::io;

use crate::file::Lump;

/// What is wrong with a BSP file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields mean")]
pub enum MapError {
    #[error("reading failed at byte {offset} of {length}: {source}")]
    Read { offset: u64, length: u64, source: io::Error },
    #[error("the file has {length} bytes, too few for a map")]
    TooShort { length: u64 },
    #[error("the file has {length} bytes; the limit for a map is {limit}")]
    TooLong { length: u64, limit: u64 },
    #[error("this is not a map: it begins with \"{}\", not \"IBSP\"", .magic.escape_ascii())]
    NotAMap { magic: [u8; 4] },
    #[error("this is a map for {game} (BSP version {version}); Quake III needs IBSP version 46")]
    OtherGame { game: &'static str, version: i32 },
    #[error(
        "the {lump} lump ({size} bytes at offset {offset}) lies outside the file's {length} bytes; \
         the file is cut short or corrupt"
    )]
    OutsideFile { lump: Lump, offset: i32, size: i32, length: u64 },
    #[error("the {lump} lump has {size} bytes, which is not a multiple of {record}")]
    Ragged { lump: Lump, size: usize, record: usize },
    #[error("the {lump} lump is empty")]
    Empty { lump: Lump },
    #[error("the {lump} lump has {count} {what}; the limit is {limit}")]
    TooMany { lump: Lump, what: &'static str, count: usize, limit: usize },
    #[error("entry {entry} of the {lump} lump refers to entry {index} of {count} {target}")]
    BadIndex { lump: Lump, entry: usize, target: Lump, index: i32, count: usize },
    #[error(
        "entry {entry} of the {lump} lump refers to {run} {target} from {first} on, \
         but there are {count}"
    )]
    BadRun { lump: Lump, entry: usize, target: Lump, first: i32, run: i32, count: usize },
    #[error("entry {node} of the nodes lump is reached twice, so the nodes do not form a tree")]
    NotATree { node: usize },
    #[error("the visibility lump has {size} bytes, too few for {rows} rows of {row_size} bytes")]
    BadVisibility { size: usize, rows: i32, row_size: i32 },
    #[error("entry {entry} of the surfaces lump is a curved patch that {fault}")]
    BadPatch { entry: usize, fault: PatchFault },
}

/// What is wrong with a curved patch.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields mean")]
pub enum PatchFault {
    #[error("has {width} by {height} control points; each must be odd and at least 3")]
    BadSize { width: i32, height: i32 },
    #[error("has a control point that is not a finite number")]
    NotFinite,
    #[error("needs more than {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
}

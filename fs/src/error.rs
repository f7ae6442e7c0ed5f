//! What can go wrong, in words for an operator.

use std::env::consts::{ARCH, OS};
use std::io;
use std::path::{Path, PathBuf};

use q3_base::BString;
use q3_base::text::Escaped;

use crate::{BadName, MAX_FILE_SIZE, MAX_HANDLES, PakFault};

/// Why a file could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No folder or pk3 has the file.
    #[error("{} was not found", Escaped(.0))]
    NotFound(BString),
    /// The name is not allowed for this use.
    #[error("the name \"{}\" is refused: {reason}", Escaped(.path))]
    Refused {
        /// The name as given.
        path: BString,
        /// The rule that it breaks.
        reason: BadName,
    },
    /// A pk3 lists the file but cannot deliver it.
    #[error("cannot read {} in {}: {cause}", Escaped(.path), shown(.pak))]
    Corrupt {
        /// The file's name in the pk3.
        path: BString,
        /// The pk3.
        pak: PathBuf,
        /// What is wrong.
        cause: PakFault,
    },
    /// The file is larger than [`MAX_FILE_SIZE`].
    #[error("{} in {} has {size} bytes; the limit is {MAX_FILE_SIZE}", Escaped(.path), shown(.holder))]
    TooLarge {
        /// The file's game path.
        path: BString,
        /// The pk3 or folder that has it.
        holder: PathBuf,
        /// Its size, inflated.
        size: u64,
    },
    /// The operating system refused.
    #[error("{}: {cause}", shown(.path))]
    Io {
        /// The file on disk.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A write failed for the reason that [`Warning::UnwritableHome`] has already given.
    #[error("{} was not written because fs_homepath is not writable", Escaped(.0))]
    UnwritableHome(BString),
    /// A game folder's name is not one plain name.
    #[error("\"{}\" cannot be a game folder: give one folder name, such as baseq3", Escaped(.0))]
    BadGameFolder(BString),
    /// The game's bytecode is a stub that asks for a native library, and there is none.
    #[error(
        "vm/qagame.qvm in {} stands for a native game, but no game folder has {}; \
         install the game's build for {ARCH} {OS}, or a pk3 with its bytecode",
        shown(.stub),
        q3_base::LIBRARY_NAMES.join(" or ")
    )]
    NoNativeGame {
        /// The pk3 or folder with the stub.
        stub: PathBuf,
    },
    /// The game passed a number that is not an open file.
    #[error("file handle {0} is not open")]
    BadHandle(i32),
    /// The game read from a file opened for writing, or the reverse.
    #[error("file handle {handle} is not open for {wanted}")]
    WrongMode {
        /// The handle.
        handle: i32,
        /// "reading" or "writing".
        wanted: &'static str,
    },
    /// The game passed an unknown open mode or seek origin.
    #[error("{value} is not a valid {what}")]
    BadArgument {
        /// What the number should have been.
        what: &'static str,
        /// The number.
        value: i32,
    },
    /// Every handle is in use.
    #[error("cannot open {}: the game already has {MAX_HANDLES} files open", Escaped(.0))]
    TooManyHandles(BString),
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// Something that the operator should hear once, and that does not stop the server.
#[derive(Debug, thiserror::Error)]
pub enum Warning {
    /// A pk3 is left out of the search path.
    #[error("skipping {}: {cause}", shown(.path))]
    SkippedPak {
        /// The pk3.
        path: PathBuf,
        /// What is wrong with it.
        cause: PakFault,
    },
    /// A game folder exists but cannot be listed.
    #[error("cannot look for pk3s in {}: {cause}", shown(.path))]
    UnreadableFolder {
        /// The folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A native game has only a name that another platform gives it.
    #[error(
        "passing over {}, since on {ARCH} {OS} a native game is called {}; \
         install the mod's build for this platform, or use its QVM (vm_game 2)",
        shown(.0),
        q3_base::LIBRARY_NAMES.join(" or ")
    )]
    ForeignGame(PathBuf),
    /// Nothing can be saved.
    #[error(
        "cannot write to {}: {cause}. Logs and settings will not be saved; \
         set fs_homepath to a writable folder",
        shown(.path)
    )]
    UnwritableHome {
        /// The game's folder in the home path.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

/// A mod chooses parts of some paths, so they are escaped like any outside text.
pub(crate) fn shown(path: &Path) -> Escaped<'_> {
    Escaped(path.as_os_str().as_encoded_bytes())
}

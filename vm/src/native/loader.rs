//! Loads a native game or a plugin.

use std::ffi::c_void;
use std::path::Path;

use super::file::LibraryFile;
use crate::{LibraryError, NativeTrust};

/// A loaded library, which is unaffected if its file is then overwritten or cut short. Windows locks
/// the file, and on Linux the library is moved into memory of its own.
pub struct SharedLibrary(libloading::Library);

impl SharedLibrary {
    /// Checks the file and loads it, which runs its initialisers.
    pub fn open(path: &Path, trust: NativeTrust) -> Result<Self, LibraryError> {
        Self::load(path, &LibraryFile::read(path)?, trust)
    }

    pub(super) fn load(
        path: &Path,
        file: &LibraryFile,
        trust: NativeTrust,
    ) -> Result<Self, LibraryError> {
        // The loader would look for a bare file name in the system's folders.
        let path = std::path::absolute(path).map_err(LibraryError::Unreadable)?;
        load(&path, file, trust).map(Self)
    }

    /// The address of an export.
    pub fn export(&self, name: &str) -> Option<*const c_void> {
        // SAFETY: the symbol is only taken as an address.
        unsafe { self.0.get::<*const c_void>(name.as_bytes()) }.ok().map(|address| *address)
    }
}

#[cfg(target_os = "linux")]
use super::linux::load;

#[cfg(not(target_os = "linux"))]
fn load(path: &Path, _: &LibraryFile, _: NativeTrust) -> Result<libloading::Library, LibraryError> {
    // SAFETY: this runs the library's initialisers, which the `NativeTrust` vouches for.
    unsafe { libloading::Library::new(path) }.map_err(refused)
}

pub(super) fn refused(error: impl std::error::Error) -> LibraryError {
    LibraryError::Refused(error.source().map_or_else(|| error.to_string(), ToString::to_string))
}

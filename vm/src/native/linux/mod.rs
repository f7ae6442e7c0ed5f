//! Loads a library on Linux, where its file can change while it runs.
//!
//! A library is loaded from its own path, so that `$ORIGIN`, `dladdr` and crash reports know where it
//! is, and no folder needs to be writable. [`detach`] then cuts it loose from the file.
//!
//! glibc never unloads some libraries, such as most that are written in C++. Asked for the same path
//! again, it returns the old code without reading the file. A new build of such a library is
//! therefore loaded from a copy in memory, which has another name. So is a library that glibc
//! refuses for lack of a [`stack_note`].

mod detach;
mod stack_note;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::file::LibraryFile;
use super::loader::refused;
use crate::{LibraryError, NativeTrust};

/// A static, because the system's list of loaded libraries belongs to the whole process too.
static BUILDS: LazyLock<Mutex<Builds>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Builds {
    hasher: RandomState,
    /// The hash of the file that each library was loaded from, by the library's handle.
    hashes: HashMap<usize, u64>,
    /// The copies, by path and hash. They stay open, so that no two ever have the same name.
    copies: HashMap<(PathBuf, u64), File>,
}

impl Builds {
    /// The name of the copy in memory of this build, which is made of `bytes` the first time.
    fn copy(&mut self, path: &Path, hash: u64, bytes: &[u8]) -> Result<String, LibraryError> {
        let copy = match self.copies.entry((path.into(), hash)) {
            Entry::Occupied(copy) => copy.into_mut(),
            Entry::Vacant(slot) => slot.insert(copy_of(bytes).map_err(refused)?),
        };
        Ok(format!("/proc/self/fd/{}", copy.as_raw_fd()))
    }
}

pub(super) fn load(
    path: &Path,
    file: &LibraryFile,
    trust: NativeTrust,
) -> Result<libloading::Library, LibraryError> {
    let builds = &mut *BUILDS.lock().unwrap_or_else(PoisonError::into_inner);
    let hash = builds.hasher.hash_one(file.bytes());
    let library = match open(path, libc::RTLD_NOLOAD, trust).map(with_handle) {
        Ok((loaded, handle)) if builds.hashes.get(&handle).is_none_or(|&old| old == hash) => loaded,
        Ok(_old_build) => {
            let name = builds.copy(path, hash, file.bytes())?;
            tracing::info!(
                "The old build of {} is still loaded, so the new one runs as {name}",
                path.display()
            );
            open(Path::new(&name), 0, trust)?
        }
        Err(_) => {
            let before = detach::Before::now();
            let (library, handle) = match open(path, 0, trust) {
                Ok(library) => with_handle(library),
                Err(cause) => {
                    let mended = stack_note::added_to(file.bytes()).ok_or(cause)?;
                    let name = builds.copy(path, hash, &mended)?;
                    let by_real_name = |cause| match cause {
                        LibraryError::Refused(text) => {
                            LibraryError::Refused(text.replace(&name, &path.to_string_lossy()))
                        }
                        other => other,
                    };
                    return open(Path::new(&name), 0, trust).map(Into::into).map_err(by_real_name);
                }
            };
            builds.hashes.insert(handle, hash);
            // SAFETY: `library` keeps what it has brought in loaded, and has not been called yet.
            if let Err(cause) = unsafe { before.detach_new(path.parent().unwrap_or(path)) } {
                let path = path.display();
                tracing::warn!(
                    "Replace {path} with mv, never with cp, while it is loaded: {cause}"
                );
            }
            library
        }
    };
    Ok(library.into())
}

/// Binds every symbol now, so that a missing one is a load error. None is shared with other
/// libraries, since all games export the same names, and so do all plugins.
fn open(path: &Path, flags: libc::c_int, _: NativeTrust) -> Result<Library, LibraryError> {
    // SAFETY: this runs the library's initialisers, which the `NativeTrust` vouches for.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL | flags) }.map_err(refused)
}

fn with_handle(library: Library) -> (Library, usize) {
    let handle = library.into_raw();
    // SAFETY: the handle has just come out of a `Library`.
    (unsafe { Library::from_raw(handle) }, handle.addr())
}

fn copy_of(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"library".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut copy = unsafe { File::from_raw_fd(descriptor) };
    copy.write_all(bytes)?;
    Ok(copy)
}

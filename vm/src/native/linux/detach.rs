//! Moves a loaded library's pages into anonymous memory, at the same addresses.
//!
//! The loader maps a library's file. `cp` cuts that file to nothing before it writes, and the kernel
//! then throws away every page of the mapping, even those that the library has written to.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io, ptr, slice};

use libc::{PF_R, PF_W, PF_X, PROT_EXEC, PROT_READ, PROT_WRITE, PT_GNU_RELRO, PT_LOAD};

/// The state of the process before a library is loaded.
pub(super) struct Before {
    libraries: Vec<Loaded>,
    threads: usize,
}

impl Before {
    pub fn now() -> Self {
        Self { libraries: loaded_libraries(), threads: threads_with_our_name() }
    }

    /// Detaches the libraries in `folder` that have been loaded since: the one that was asked for,
    /// and any that it ships with. The system's own are only ever replaced by renaming.
    ///
    /// # Safety
    /// They must stay loaded meanwhile, and nothing but their initialisers may have run.
    pub unsafe fn detach_new(self, folder: &Path) -> io::Result<()> {
        if threads_with_our_name() > self.threads {
            // What that thread wrote between the copy and the move would be lost.
            return Err(io::Error::other("it starts a thread while it loads"));
        }
        let is_old = |library: &Loaded| self.libraries.iter().any(|old| old == library);
        let is_wanted = |library: &Loaded| library.path.starts_with(folder) && !is_old(library);
        for library in loaded_libraries().into_iter().filter(is_wanted) {
            for (pages, access) in library.segments {
                // SAFETY: these are the library's readable pages, and none of its code is running.
                unsafe { make_anonymous(pages, access) }?;
            }
            if let Some(pages) = library.constant.filter(|pages| !pages.is_empty()) {
                let start = ptr::with_exposed_provenance_mut(pages.start);
                // SAFETY: the loader had protected the same pages in the same way.
                succeeded(unsafe { libc::mprotect(start, pages.len(), PROT_READ) } == 0)?;
            }
        }
        Ok(())
    }
}

/// A new thread takes the name of the one that starts it, so this count rises when this thread starts
/// one, and ignores what other threads do.
fn threads_with_our_name() -> usize {
    let ours = fs::read("/proc/thread-self/comm").ok();
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads.filter(|thread| fs::read(thread.path().join("comm")).ok() == ours).count()
}

#[derive(PartialEq)]
struct Loaded {
    path: PathBuf,
    /// The readable pages that come from the file, with their protection.
    segments: Vec<(Range<usize>, c_int)>,
    /// The pages of a writable segment that the loader makes read-only once it has filled them in.
    constant: Option<Range<usize>>,
}

fn loaded_libraries() -> Vec<Loaded> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `list` is the vector below.
        unsafe { (*list.cast::<Vec<Loaded>>()).push(describe(&*info)) };
        0
    }
    let mut list = Vec::<Loaded>::new();
    // SAFETY: `add` takes this list, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut list).cast()) };
    list
}

/// # Safety
/// `info` must come from `dl_iterate_phdr`, which is still running.
unsafe fn describe(info: &libc::dl_phdr_info) -> Loaded {
    // SAFETY: the name is a C string, there are that many headers, and `sysconf` takes no pointer.
    let (name, headers, page) = unsafe {
        (
            CStr::from_ptr(info.dlpi_name),
            slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
            libc::sysconf(libc::_SC_PAGESIZE) as usize,
        )
    };
    let path = OsStr::from_bytes(name.to_bytes()).into();
    let mut library = Loaded { path, segments: Vec::new(), constant: None };
    for header in headers {
        let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
        let first_page = start - start % page;
        let allows = |flag: u32, access: c_int| if header.p_flags & flag == 0 { 0 } else { access };
        match header.p_type {
            PT_LOAD if header.p_filesz > 0 && header.p_flags & PF_R != 0 => {
                let end = (start + header.p_filesz as usize).next_multiple_of(page);
                let access = PROT_READ | allows(PF_W, PROT_WRITE) | allows(PF_X, PROT_EXEC);
                library.segments.push((first_page..end, access));
            }
            PT_GNU_RELRO => {
                let end = start + header.p_memsz as usize;
                library.constant = Some(first_page..end - end % page);
            }
            _ => {}
        }
    }
    library
}

/// # Safety
/// `pages` must be mapped and readable, and nothing may write to them meanwhile.
unsafe fn make_anonymous(pages: Range<usize>, access: c_int) -> io::Result<()> {
    let (start, len) = (ptr::with_exposed_provenance_mut::<c_void>(pages.start), pages.len());
    let private = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the copy is a new mapping of the same length. It replaces the pages in one step, and
    // holds the same bytes, so no pointer into them sees a change.
    unsafe {
        let copy = libc::mmap(ptr::null_mut(), len, PROT_READ | PROT_WRITE, private, -1, 0);
        succeeded(copy != libc::MAP_FAILED)?;
        copy.copy_from_nonoverlapping(start, len);
        let fixed = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        let is_moved = libc::mprotect(copy, len, access) == 0
            && libc::mremap(copy, len, len, fixed, start) == start;
        succeeded(is_moved).inspect_err(|_| _ = libc::munmap(copy, len))
    }
}

fn succeeded(has_succeeded: bool) -> io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

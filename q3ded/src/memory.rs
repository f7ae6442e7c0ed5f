//! Keeps resident memory close to what is in use.
//!
//! Loading a map allocates and frees many megabytes, which glibc would keep. Other allocators
//! return them unasked.
#![allow(unsafe_code)]

/// Makes all threads share one heap, since only the game thread allocates much and only the first
/// heap can be trimmed fully. Call it before any thread starts.
pub fn use_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointers, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Returns free pages to the system.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the heap's lock and touches only free blocks.
    unsafe {
        libc::malloc_trim(0);
    }
}

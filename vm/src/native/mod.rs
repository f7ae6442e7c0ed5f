//! Games that are shared libraries.
//!
//! The library exports `dllEntry`, which is given the engine's variadic `syscall` function, and
//! `vmMain`. That `syscall` carries no context, so the running call is found in a thread-local.

mod file;
#[cfg(target_os = "linux")]
mod linux;
mod loader;
mod platform;
mod trust;

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr;

use q3_abi::Result;

use file::LibraryFile;
pub use loader::SharedLibrary;
pub use platform::Platform;
pub use trust::NativeTrust;

use crate::call::Failure;
use crate::{Call, GAME_CALL_ARGS, Host, LibraryError, Module, SYSCALL_ARGS};

type Syscall = unsafe extern "C" fn(isize, ...) -> isize;

unsafe extern "C" {
    fn q3vm_syscall(number: isize, ...) -> isize;
    fn q3vm_enter(entry: *const c_void, args: *const isize, escape: *mut *mut c_void) -> isize;
}

pub(crate) struct Library {
    vm_main: *const c_void,
    _handle: SharedLibrary,
}

/// One call into a library.
struct Activation<'a> {
    module: &'a Module,
    host: &'a mut dyn Host,
    /// The shim's `jmp_buf`.
    escape: *mut c_void,
    failure: Option<Failure>,
}

thread_local! {
    /// The innermost [`Activation`] of this thread, or null.
    static RUNNING: Cell<*mut c_void> = const { Cell::new(ptr::null_mut()) };
}

impl Library {
    /// Whether the file is a game for this platform, judged without running it.
    pub fn check(path: &Path) -> std::result::Result<(), LibraryError> {
        read_game(path).map(drop)
    }

    pub fn open(path: &Path, trust: NativeTrust) -> std::result::Result<Self, LibraryError> {
        let handle = SharedLibrary::load(path, &read_game(path)?, trust)?;
        let [vm_main, dll_entry] = game_exports(|name| handle.export(name))?;
        // A library that is loaded during another's syscall must not reach that call's host.
        let outer = RUNNING.replace(ptr::null_mut());
        // SAFETY: the game interface gives `dllEntry` this signature, and the library is trusted.
        unsafe {
            std::mem::transmute::<*const c_void, extern "C" fn(Syscall)>(dll_entry)(q3vm_syscall);
        }
        RUNNING.set(outer);
        Ok(Self { vm_main, _handle: handle })
    }

    pub fn call(
        &self,
        module: &Module,
        host: &mut dyn Host,
        words: &[isize; 1 + GAME_CALL_ARGS],
    ) -> Result<isize> {
        let mut activation = Activation { module, host, escape: ptr::null_mut(), failure: None };
        let running = &raw mut activation;
        let outer = RUNNING.replace(running.cast());
        // SAFETY: `vm_main` is the export of a library that is still loaded, and takes these 13
        // words. The activation outlives the call and is only reached through `running` meanwhile.
        let value = unsafe { q3vm_enter(self.vm_main, words.as_ptr(), &raw mut (*running).escape) };
        RUNNING.set(outer);
        activation.failure.map_or(Ok(value), |failure| Err(failure.into_error()))
    }
}

fn read_game(path: &Path) -> std::result::Result<LibraryFile, LibraryError> {
    let file = LibraryFile::read(path)?;
    if let Some(names) = file.exports()? {
        game_exports(|name| names.contains(&name.as_bytes()).then_some(()))?;
    }
    Ok(file)
}

/// What `find` gives for `vmMain` and `dllEntry`.
fn game_exports<T>(find: impl Fn(&str) -> Option<T>) -> std::result::Result<[T; 2], LibraryError> {
    let export = |name| find(name).ok_or(LibraryError::MissingExport(name));
    match (export("vmMain"), export("dllEntry")) {
        (Ok(vm_main), Ok(dll_entry)) => Ok([vm_main, dll_entry]),
        _ if find("GetGameAPI").is_some() => Err(LibraryError::OtherEngine),
        (Err(missing), _) | (_, Err(missing)) => Err(missing),
    }
}

/// Runs a syscall for the shim. One made outside any call, or from another thread, gives 0.
#[unsafe(no_mangle)]
extern "C" fn q3vm_dispatch(
    number: c_int,
    args: &[isize; SYSCALL_ARGS],
    result: &mut isize,
) -> *mut c_void {
    // The host is lent out below, so only a nested call may install another activation.
    let running = RUNNING.replace(ptr::null_mut());
    // SAFETY: a pointer in `RUNNING` is that of a `Library::call` that is waiting further up this
    // thread's stack, and taking it out has made this the only reference.
    let Some(activation) = (unsafe { running.cast::<Activation<'_>>().as_mut() }) else {
        return ptr::null_mut();
    };
    // SAFETY: the arguments come from the library, which is trusted.
    let call = unsafe { Call::from_host(activation.module, number, args) };
    let value = Failure::catch(|| activation.host.syscall(&call), &mut activation.failure);
    let escape = if value.is_some() { ptr::null_mut() } else { activation.escape };
    *result = value.unwrap_or(0) as isize;
    RUNNING.set(running);
    escape
}

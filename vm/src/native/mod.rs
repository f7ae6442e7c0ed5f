//! Games that are shared libraries.
//!
//! The library exports `dllEntry`, which is given the engine's variadic `syscall` function, and
//! `vmMain`. That `syscall` carries no context, so the running call is found in a thread-local.

mod platform;

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr;

use q3_abi::Result;

use crate::call::Failure;
use crate::{Call, GAME_CALL_ARGS, Host, LibraryError, Module, SYSCALL_ARGS};

type Syscall = unsafe extern "C" fn(isize, ...) -> isize;

unsafe extern "C" {
    fn q3vm_syscall(number: isize, ...) -> isize;
    fn q3vm_enter(entry: *const c_void, args: *const isize, escape: *mut *mut c_void) -> isize;
}

pub(crate) struct Library {
    vm_main: *const c_void,
    _handle: libloading::Library,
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
    pub fn open(path: &Path) -> std::result::Result<Self, LibraryError> {
        // The loader would look for a bare file name in the system's folders.
        let path = std::path::absolute(path).map_err(LibraryError::Unreadable)?;
        platform::check(&path)?;
        let handle = load(&path).map_err(|error| {
            let reason = std::error::Error::source(&error).unwrap_or(&error);
            LibraryError::Refused(reason.to_string())
        })?;
        let export = |name: &'static str| {
            // SAFETY: the symbol is only taken as an address.
            let address = unsafe { handle.get::<*const c_void>(name.as_bytes()) };
            address.map(|address| *address).map_err(|_| LibraryError::MissingExport(name))
        };
        let (vm_main, dll_entry) = match (export("vmMain"), export("dllEntry")) {
            (Ok(vm_main), Ok(dll_entry)) => (vm_main, dll_entry),
            _ if export("GetGameAPI").is_ok() => return Err(LibraryError::OtherEngine),
            (Err(missing), _) | (_, Err(missing)) => return Err(missing),
        };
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

/// Binds every symbol now, so that a missing one is a load error, and shares none with others.
#[cfg(unix)]
fn load(path: &Path) -> std::result::Result<libloading::Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: this runs the library's initialisers; whoever installs a native game trusts it.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

#[cfg(not(unix))]
fn load(path: &Path) -> std::result::Result<libloading::Library, libloading::Error> {
    // SAFETY: this runs the library's initialisers; whoever installs a native game trusts it.
    unsafe { libloading::Library::new(path) }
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

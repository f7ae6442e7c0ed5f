//! Crashes as signals.

use std::ffi::{CStr, c_int, c_void};
use std::{io, mem, ptr};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use super::{CodeAddress, report};

const FAULTS: [Signal; 6] = [
    Signal::SIGSEGV,
    Signal::SIGBUS,
    Signal::SIGILL,
    Signal::SIGFPE,
    Signal::SIGTRAP,
    Signal::SIGABRT,
];
/// The handler's own stack, for when the thread's has overflowed. Unwinding needs more than the
/// standard library sets aside.
const HANDLER_STACK_BYTES: usize = 128 * 1024;

/// Installs the handlers. Call it on the game thread.
pub fn install() -> io::Result<()> {
    let memory = Box::leak(Box::<[u8]>::new_uninit_slice(HANDLER_STACK_BYTES));
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the memory is leaked, so it stays valid and nothing else uses it.
    if unsafe { libc::sigaltstack(&stack, ptr::null_mut()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // The default action returns on entry, so a fault inside the handler ends the process.
    let flags = SaFlags::SA_ONSTACK | SaFlags::SA_RESETHAND | SaFlags::SA_NODEFER;
    let action = SigAction::new(SigHandler::SigAction(handle), flags, SigSet::empty());
    for fault in FAULTS {
        // SAFETY: the handler never returns to the code that it interrupted.
        unsafe { sigaction(fault, &action) }?;
    }
    Ok(())
}

extern "C" fn handle(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    /// The loader's lock or a full pipe could block the report, and a hung server is not restarted.
    const REPORT_SECONDS: u32 = 5;
    // SAFETY: neither takes a pointer. SIGALRM's default action ends the process.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(REPORT_SECONDS);
    }
    // SAFETY: the kernel passes a `ucontext_t` to a handler that was installed with SA_SIGINFO.
    let address = program_counter(unsafe { &*context.cast() });
    report(Signal::try_from(signal).map_or("a signal", Signal::as_str), code_address(address));
    #[cfg(target_env = "gnu")]
    report_callers(address);
    // SAFETY: neither takes a pointer. Process 1 survives a signal from itself, hence the exit.
    unsafe {
        libc::raise(signal);
        libc::_exit(128 + signal);
    }
}

/// Names the other files on the stack, since a module's bad pointer often faults in the C library.
#[cfg(target_env = "gnu")]
fn report_callers(fault: *mut c_void) {
    let mut frames = [ptr::null_mut(); 32];
    // SAFETY: the length is the array's.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    let frames = frames.into_iter().take(count as usize).skip_while(|frame| *frame != fault);
    let mut previous = code_address(fault).map(|code| code.file);
    for CodeAddress { file, offset } in frames.filter_map(code_address) {
        if previous.replace(file) != Some(file) {
            let file = q3_base::text::Escaped(file);
            super::print(format_args!("called from {file} at offset {offset:#x}"));
        }
    }
}

fn program_counter(context: &libc::ucontext_t) -> *mut c_void {
    let address = cfg_select! {
        all(target_os = "linux", target_arch = "x86_64") => {
            context.uc_mcontext.gregs[libc::REG_RIP as usize]
        }
        all(target_os = "linux", target_arch = "x86") => {
            context.uc_mcontext.gregs[libc::REG_EIP as usize]
        }
        all(target_os = "linux", target_arch = "aarch64") => { context.uc_mcontext.pc }
        _ => { { let _ = context; 0 } }
    };
    ptr::without_provenance_mut(address as usize)
}

fn code_address(address: *mut c_void) -> Option<CodeAddress<'static>> {
    // SAFETY: `dladdr` only compares the address. The name that it gives lives until its library
    // is unloaded, which the crashed thread will never do.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null()).then(|| {
            CodeAddress {
                file: CStr::from_ptr(found.dli_fname).to_bytes(),
                offset: address.addr() - found.dli_fbase.addr(),
            }
        })
    }
}

/// Writes without the standard library's lock, which the crashed thread may hold.
pub fn write_to_stderr(text: &[u8]) {
    let _ = nix::unistd::write(io::stderr(), text);
}

//! Windows cannot replace a process, so this one waits for the other program and stands in for it.
//!
//! Both share the console, so the other gets its events directly. Both are in a job that ends with
//! this process, so a supervisor that kills this one leaves no server behind.
#![allow(unsafe_code)]

use std::path::Path;
use std::process::{self, Command};
use std::{env, io, ptr, thread};

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;
use windows_sys::core::BOOL;

/// Runs `program` with this one's arguments, and exits as it does. Returns only if it cannot be
/// started, with the cause.
pub fn replace_with(program: &Path) -> String {
    let spawn = |()| Command::new(program).args(env::args_os().skip(1)).spawn();
    let mut server = match enter_job().and_then(spawn) {
        Ok(server) => server,
        Err(cause) => return cause.to_string(),
    };
    // SAFETY: the handler has the required signature, and lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(leave_to_server), true.into()) };
    process::exit(server.wait().ok().and_then(|status| status.code()).unwrap_or(1))
}

/// The job's only handle is never closed, so it goes when this process does.
fn enter_job() -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: both null pointers are allowed, and `limits` is the struct that its class takes.
    let has_entered = unsafe {
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        !job.is_null()
            && SetInformationJobObject(job, class, (&raw const limits).cast(), size) != 0
            && AssignProcessToJobObject(job, GetCurrentProcess()) != 0
    };
    has_entered.then_some(()).ok_or_else(io::Error::last_os_error)
}

/// After a close or a shutdown Windows ends the process as soon as this returns, which would cut
/// the server's shutdown short. So then it waits for the main thread to exit.
extern "system" fn leave_to_server(event: u32) -> BOOL {
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        loop {
            thread::park();
        }
    }
    true.into()
}

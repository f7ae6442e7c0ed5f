//! Crashes as unhandled exceptions.

use std::{io, ptr};

use windows_sys::Win32::Foundation as codes;
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameA, GetModuleHandleExW,
};
use windows_sys::Win32::System::Threading::SetThreadStackGuarantee;

use super::{CodeAddress, report};

/// The stack that is kept for the handler, for when the thread's has overflowed.
const HANDLER_STACK_BYTES: u32 = 64 * 1024;

/// Installs the handler. Call it on the game thread.
pub fn install() -> io::Result<()> {
    // SAFETY: the handler has the required signature, and the pointer is to a live integer.
    let reserved = unsafe {
        SetUnhandledExceptionFilter(Some(handle));
        SetThreadStackGuarantee(&mut { HANDLER_STACK_BYTES }) != 0
    };
    reserved.then_some(()).ok_or_else(io::Error::last_os_error)
}

unsafe extern "system" fn handle(exception: *const EXCEPTION_POINTERS) -> i32 {
    let mut name = [0; 1024];
    let mut module = ptr::null_mut();
    // SAFETY: Windows passes a valid record. With this flag the address is only compared, and the
    // length given for the name is the array's.
    let (record, length) = unsafe {
        let record = &*(*exception).ExceptionRecord;
        let address = record.ExceptionAddress.cast();
        let found =
            GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &mut module);
        let length =
            (found != 0).then(|| GetModuleFileNameA(module, name.as_mut_ptr(), name.len() as u32));
        (record, length)
    };
    let fault = match record.ExceptionCode {
        codes::EXCEPTION_ACCESS_VIOLATION => "an access violation",
        codes::EXCEPTION_ILLEGAL_INSTRUCTION => "an illegal instruction",
        codes::EXCEPTION_INT_DIVIDE_BY_ZERO => "a division by zero",
        codes::EXCEPTION_STACK_OVERFLOW => "a stack overflow",
        _ => "an unhandled exception",
    };
    let offset = record.ExceptionAddress.addr() - module.addr();
    report(fault, length.map(|length| CodeAddress { file: &name[..length as usize], offset }));
    EXCEPTION_CONTINUE_SEARCH
}

/// This cannot deadlock: a thread may take the standard library's lock twice, and the only other
/// user is the log's thread.
pub fn write_to_stderr(text: &[u8]) {
    let _ = io::Write::write_all(&mut io::stderr(), text);
}

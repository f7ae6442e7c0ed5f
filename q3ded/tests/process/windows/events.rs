//! Stopping by Ctrl-C, Ctrl-Break, closing the window, and shutting down.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::{mem, ptr};

use windows_sys::Win32::Foundation::FARPROC;
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{CreateRemoteThread, LPTHREAD_START_ROUTINE};
use windows_sys::core::{s, w};

use crate::harness::*;

/// Delivers an event as Windows does, on a new thread that runs `CtrlRoutine`. The call that is
/// meant for this can send only Ctrl-C and Ctrl-Break, and would reach the tests as well.
pub fn send(process: &Child, event: u32) {
    // SAFETY: `CtrlRoutine` has the signature of a thread, and a library of the system has the same
    // address in every process. The thread's handle is new, so nothing else owns it.
    let thread = unsafe {
        let routine = GetProcAddress(GetModuleHandleW(w!("kernel32.dll")), s!("CtrlRoutine"));
        let start = mem::transmute::<FARPROC, LPTHREAD_START_ROUTINE>(routine);
        assert!(start.is_some());
        let (process, event) = (process.as_raw_handle(), ptr::without_provenance(event as usize));
        let thread = CreateRemoteThread(process, ptr::null(), 0, start, event, 0, ptr::null_mut());
        HandleOrNull::from_raw_handle(thread)
    };
    OwnedHandle::try_from(thread).unwrap();
}

#[test]
fn each_event_lets_the_game_shut_down() {
    let home = Home::new();
    for event in [CTRL_C_EVENT, CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT] {
        let mut server = home.start(MAP);
        assert_serves(server.address());
        send(&server.child, event);
        assert_holds(server.exits_with(0), "ShutdownGame");
    }
}

#[test]
fn ctrl_break_can_drain_but_closing_the_window_cannot_wait() {
    let home = Home::new();
    let mut server = home.start(&format!("+set sys_sigterm drain {FOR_PLAYERS}"));
    let address = server.address();
    let _player = join(address, 1, 0);
    send(&server.child, CTRL_BREAK_EVENT);
    server.expect("Draining");
    assert_serves(address);
    send(&server.child, CTRL_CLOSE_EVENT);
    assert_holds(server.exits_with(0), "ShutdownGame");
}

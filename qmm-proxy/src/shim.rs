//! What `shim.c` gives Rust.

use std::ffi::{c_int, c_void};

use q3_qmm::Args;

/// Calls a function of one type with the words that hooks see.
pub type Caller = unsafe extern "C" fn(target: isize, args: &Args) -> isize;

/// One place in a struct of `GetGameAPI`.
#[repr(C)]
pub struct Member {
    /// The function that sends a call of it to the hooks, or 0 for a variable.
    pub thunk: isize,
    pub caller: Option<Caller>,
}

unsafe extern "C" {
    /// For each table, the members of the engine's struct and of the game's.
    pub static q3proxy_members: [[*const Member; 2]; crate::games::COUNT];

    pub fn q3proxy_vm_main(number: isize, ...) -> isize;
    pub fn q3proxy_dll_entry(syscall: isize);
    pub fn q3proxy_get_game_api(imports: isize) -> isize;
    pub fn q3proxy_syscall(number: isize, ...) -> isize;

    pub fn q3proxy_call_syscall(syscall: isize, number: c_int, args: &Args) -> isize;
    pub fn q3proxy_call_vm_main(vm_main: isize, words: *const isize) -> isize;
    pub fn q3proxy_format(text: *mut u8, size: usize, args: &Args, format_at: c_int);

    pub fn q3proxy_prepare_error(target: isize, args: &[isize; 3]);
    pub fn q3proxy_raise(unused: *mut c_void);
}

//! Holds back chat that has one of the words in the cvar `filter_words`, and tells the sender why.
//!
//! `rustc --edition 2024 --crate-type cdylib -O -o chat_filter.so qmm/examples/chat_filter.rs`

#![allow(unsafe_code, reason = "a plugin is a C library")]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;

const GAME_CLIENT_COMMAND: isize = 6;
const G_CVAR_VARIABLE_STRING_BUFFER: isize = 7;
const G_ARGV: isize = 9;
const G_SEND_SERVER_COMMAND: isize = 17;
const G_ARGS: isize = -100;

const IGNORED: c_int = 0;
const SUPERCEDE: c_int = 2;

type Engine = unsafe extern "C" fn(isize, ...) -> isize;

/// `qmm_info` of `qmm.h`.
#[repr(C)]
struct Info {
    interface: [isize; 2],
    name: *const c_char,
    version: *const c_char,
    description: *const c_char,
    rest: [*const c_char; 5],
}

// SAFETY: the pointers lead to constants.
unsafe impl Sync for Info {}

static INFO: Info = Info {
    interface: [4, 3],
    name: c"ChatFilter".as_ptr(),
    version: c"1.0".as_ptr(),
    description: c"Holds back chat that has listed words".as_ptr(),
    rest: [ptr::null(); 5],
};

/// What the host has given this plugin.
#[derive(Clone, Copy)]
struct Host {
    engine: Engine,
    result: *mut c_int,
}

thread_local! {
    // The host calls a plugin from one thread only.
    static HOST: Cell<Option<Host>> = const { Cell::new(None) };
}

impl Host {
    /// Makes a syscall that takes `key` and then a buffer to fill with text.
    unsafe fn text(self, syscall: isize, key: isize) -> Vec<u8> {
        let mut buffer = [0u8; 1024];
        // SAFETY: the caller vouches for the key, and the buffer has this size.
        unsafe { (self.engine)(syscall, key, buffer.as_mut_ptr(), buffer.len()) };
        buffer.iter().take_while(|&&byte| byte != 0).map(u8::to_ascii_lowercase).collect()
    }

    fn is_unwanted_chat(self) -> bool {
        // SAFETY: each syscall is given what it takes, and `G_ARGS` gives a C string.
        let (command, listed, said) = unsafe {
            (
                self.text(G_ARGV, 0),
                self.text(G_CVAR_VARIABLE_STRING_BUFFER, c"filter_words".as_ptr() as isize),
                CStr::from_ptr((self.engine)(G_ARGS) as *const c_char).to_bytes(),
            )
        };
        matches!(&command[..], b"say" | b"say_team" | b"tell")
            && words(said).any(|word| words(&listed).any(|it| it.eq_ignore_ascii_case(word)))
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|it| !it.is_empty())
}

fn give(verdict: c_int) -> isize {
    if let Some(host) = HOST.get() {
        // SAFETY: the host keeps the cell until this plugin is detached.
        unsafe { host.result.write(verdict) };
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn QMM_Query(out: &mut *const Info) {
    *out = &INFO;
}

#[unsafe(no_mangle)]
extern "C" fn QMM_Attach(engine: Engine, _game: Engine, result: *mut c_int) -> c_int {
    HOST.set(Some(Host { engine, result }));
    1
}

#[unsafe(no_mangle)]
extern "C" fn QMM_Detach() {
    HOST.set(None);
}

#[unsafe(no_mangle)]
extern "C" fn QMM_vmMain(number: isize, client: &isize) -> isize {
    match HOST.get() {
        Some(host) if number == GAME_CLIENT_COMMAND && host.is_unwanted_chat() => {
            let notice = c"print \"That message was not sent: it has a filtered word.\n\"";
            // SAFETY: the syscall takes a client's number and a C string.
            unsafe { (host.engine)(G_SEND_SERVER_COMMAND, *client, notice.as_ptr()) };
            give(SUPERCEDE)
        }
        _ => give(IGNORED),
    }
}

#[unsafe(no_mangle)]
extern "C" fn QMM_vmMain_Post() -> isize {
    give(IGNORED)
}

#[unsafe(no_mangle)]
extern "C" fn QMM_syscall() -> isize {
    give(IGNORED)
}

#[unsafe(no_mangle)]
extern "C" fn QMM_syscall_Post() -> isize {
    give(IGNORED)
}

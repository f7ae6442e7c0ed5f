//! The syscalls that this layer makes for itself. No hook sees them.

use std::ffi::CString;

use q3_abi::{CalendarTime, Result};
use q3_base::text::until_nul;
use q3_vm::{Call, Host, Module, SYSCALL_ARGS};

/// The numbers of the syscalls that this layer makes or treats specially.
pub(crate) mod number {
    pub const PRINT: i32 = 0;
    pub const CVAR_INT: i32 = 6;
    pub const CVAR_TEXT: i32 = 7;
    pub const WORD_COUNT: i32 = 8;
    pub const WORD: i32 = 9;
    pub const OPEN_FILE: i32 = 10;
    pub const WRITE_FILE: i32 = 12;
    pub const CLOSE_FILE: i32 = 13;
    pub const CONSOLE_TEXT: i32 = 14;
    pub const LOCATE_GAME_DATA: i32 = 15;
    pub const READ_CONFIGSTRING: i32 = 19;
    pub const REAL_TIME: i32 = 41;
    pub const MEMSET: i32 = 100;
    pub const MEMCPY: i32 = 101;
    pub const STRNCPY: i32 = 102;
    pub const SQRT: i32 = 106;
    /// `G_ARGS`, which only plugins have.
    pub const ALL_WORDS: i32 = -100;
}

/// The size of the buffers in which plugins are given text.
pub(crate) const TEXT_SIZE: usize = 1024;

/// A command line, and so any word of it, is shorter than this.
const WORD_SIZE: usize = 8192;

/// Tells `G_SEND_CONSOLE_COMMAND` to run the text after what is already waiting.
const APPEND: isize = 2;

pub(crate) struct Engine<'a> {
    pub module: &'a Module,
    pub host: &'a mut dyn Host,
}

impl Engine<'_> {
    /// # Safety
    /// `args` must be right for the syscall, as [`Call::from_host`] says.
    pub unsafe fn call(&mut self, number: i32, args: &[isize]) -> Result<i32> {
        let mut words = [0; SYSCALL_ARGS];
        words[..args.len()].copy_from_slice(args);
        // SAFETY: the caller vouches for the arguments.
        self.host.syscall(&unsafe { Call::from_host(self.module, number, &words) })
    }

    pub fn print(&mut self, text: &[u8]) -> Result {
        let text = c_string(text);
        // SAFETY: the syscall takes one C string.
        unsafe { self.call(number::PRINT, &[address(text.as_ptr())]) }.map(drop)
    }

    pub fn append_command(&mut self, text: &str) -> Result {
        let text = c_string(text.as_bytes());
        // SAFETY: the syscall takes a number and a C string.
        unsafe { self.call(number::CONSOLE_TEXT, &[APPEND, address(text.as_ptr())]) }.map(drop)
    }

    pub fn local_time(&mut self) -> Result<CalendarTime> {
        let mut time = CalendarTime::default();
        // SAFETY: the syscall fills in one such struct.
        unsafe { self.call(number::REAL_TIME, &[address(&raw mut time)]) }?;
        Ok(time)
    }

    /// The words of the current command after its name, with a space between each two.
    pub fn all_words(&mut self) -> Result<Vec<u8>> {
        // SAFETY: the syscall takes nothing.
        let count = unsafe { self.call(number::WORD_COUNT, &[]) }?;
        // SAFETY: the syscall takes an index and a buffer.
        let word = |index| unsafe { self.text::<WORD_SIZE>(number::WORD, index as isize) };
        Ok((1..count).map(word).collect::<Result<Vec<_>>>()?.join(&b' '))
    }

    /// # Safety
    /// The syscall must take `key`, a buffer and that buffer's size.
    pub unsafe fn text<const SIZE: usize>(&mut self, number: i32, key: isize) -> Result<Vec<u8>> {
        let mut buffer = [0u8; SIZE];
        // SAFETY: the caller vouches for the key, and the buffer has that size.
        unsafe { self.call(number, &[key, address(buffer.as_mut_ptr()), SIZE as isize]) }?;
        Ok(until_nul(&buffer).to_vec())
    }
}

pub(crate) fn c_string(text: &[u8]) -> CString {
    CString::new(until_nul(text)).unwrap_or_default()
}

/// A pointer as the word that C passes for it.
pub(crate) fn address<T>(pointer: *const T) -> isize {
    pointer.expose_provenance().cast_signed()
}

/// The pointer that C passed as `word`.
pub(crate) fn pointer<T>(word: isize) -> *mut T {
    std::ptr::with_exposed_provenance_mut(word.cast_unsigned())
}

/// The C string that `word` points to, or nothing for null.
///
/// # Safety
/// `word` must be null or point to a C string that stays as it is for `'a`.
pub(crate) unsafe fn text_at<'a>(word: isize) -> &'a [u8] {
    // SAFETY: the caller vouches for any pointer but null.
    if word == 0 { &[] } else { unsafe { std::ffi::CStr::from_ptr(pointer(word)) }.to_bytes() }
}

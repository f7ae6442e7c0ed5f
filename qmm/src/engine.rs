//! The way to the engine, and the syscalls that this layer makes for itself. No hook sees them.

use std::cell::RefCell;
use std::ffi::CString;

use q3_abi::{CalendarTime, GameError, Result};
use q3_base::text::{cut, until_nul};
use q3_vm::{Call, Host, Module};

use crate::calls::{Activation, Args};
use crate::{Caller, ForeignEngine};

/// The syscalls of a [`Host`] that a [`ForeignEngine`] has methods for.
const PRINT: i32 = 0;
const CONSOLE_TEXT: i32 = 14;
const REAL_TIME: i32 = 41;

/// The size of the buffers in which plugins are given text.
pub(crate) const TEXT_SIZE: usize = 1024;

/// A command line, and so any word of it, is shorter than this.
const WORD_SIZE: usize = 8192;

/// Tells `G_SEND_CONSOLE_COMMAND` to run the text after what is already waiting.
const APPEND: isize = 2;

/// The engine of one visit.
pub(crate) enum Engine<'a> {
    /// q3ded, and the game that it runs.
    Host(RefCell<&'a mut dyn Host>, &'a Module),
    Foreign(&'a dyn ForeignEngine),
}

/// Lends a host one call. A host that calls the game through [`crate::Plugins::call`] starts a new
/// visit, with a loan of its own. One that calls the module directly could come back here while
/// this loan lasts, and gets an error.
#[inline(always)]
pub(crate) fn ask_host(host: &RefCell<&mut dyn Host>, call: &Call<'_>) -> Result<i32> {
    match host.try_borrow_mut() {
        Ok(mut host) => host.syscall(call),
        Err(_) => Err(GameError::new("a plugin called the engine while the engine was in use")),
    }
}

impl Activation<'_> {
    /// Makes a syscall for a plugin, or for this layer.
    ///
    /// # Safety
    /// `args` must be right for the syscall, as [`Call::from_host`] says.
    pub unsafe fn call_engine(&self, number: i32, args: &[isize]) -> Result<isize> {
        let mut words = Args::default();
        words[..args.len()].copy_from_slice(args);
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            match &self.engine {
                Engine::Host(host, module) => {
                    Ok(ask_host(host, &Call::from_host(module, number, &words))? as isize)
                }
                Engine::Foreign(engine) => {
                    self.keep_in_step(*engine)?;
                    self.call_foreign(*engine, Caller::Plugin, number, &words)
                }
            }
        }
    }

    pub fn print(&self, text: &[u8]) -> Result {
        if let Engine::Foreign(engine) = self.engine {
            self.outside(|| engine.print(text));
            return Ok(());
        }
        let text = c_string(text);
        // SAFETY: the syscall takes one C string.
        unsafe { self.call_engine(PRINT, &[address(text.as_ptr())]) }.map(drop)
    }

    /// Has the engine run a config after the commands that are already waiting.
    pub fn run_script(&self, name: &str) -> Result {
        if let Engine::Foreign(engine) = self.engine {
            self.outside(|| engine.run_script(name));
            return Ok(());
        }
        let text = c_string(format!("exec \"{name}\"\n").as_bytes());
        // SAFETY: the syscall takes a number and a C string.
        unsafe { self.call_engine(CONSOLE_TEXT, &[APPEND, address(text.as_ptr())]) }.map(drop)
    }

    pub fn local_time(&self) -> Result<CalendarTime> {
        if let Engine::Foreign(engine) = self.engine {
            return Ok(engine.local_time());
        }
        let mut time = CalendarTime::default();
        // SAFETY: the syscall fills in one such struct.
        unsafe { self.call_engine(REAL_TIME, &[address(&raw mut time)]) }?;
        Ok(time)
    }

    /// The words of the current command after its name, with a space between each two.
    pub fn joined_words(&self) -> Result<Vec<u8>> {
        let numbers = self.numbers();
        // SAFETY: the syscall takes nothing.
        let count = unsafe { self.call_engine(numbers.word_count, &[]) }? as i32;
        // SAFETY: the syscall takes an index.
        let word = |index| unsafe { self.engine_text::<WORD_SIZE>(numbers.word, index as isize) };
        Ok((1..count).map(word).collect::<Result<Vec<_>>>()?.join(&b' '))
    }

    /// Asks for a text, which some engines return and others put in a buffer.
    ///
    /// # Safety
    /// The syscall must take `key`, and then either nothing or a buffer and its size.
    pub unsafe fn engine_text<const SIZE: usize>(
        &self,
        number: i32,
        key: isize,
    ) -> Result<Vec<u8>> {
        let mut buffer = [0u8; SIZE];
        // SAFETY: the caller vouches for the key, and the buffer has that size.
        unsafe {
            self.copy_engine_text(number, [key, address(buffer.as_mut_ptr()), SIZE as isize])
        }?;
        Ok(until_nul(&buffer).to_vec())
    }

    /// The same, into the caller's buffer.
    ///
    /// # Safety
    /// The arguments must be such a key, a buffer, and its size of at least one.
    pub unsafe fn copy_engine_text(&self, number: i32, args: [isize; 3]) -> Result {
        // SAFETY: the caller vouches for the arguments, and the table for the result.
        unsafe {
            let value = self.call_engine(number, &args)?;
            if self.level.dialect.syscall(number).is_some_and(|call| call.gives_text) {
                copy_text(text_at(value), args[1], args[2]);
            }
        }
        Ok(())
    }
}

/// `text` up to its first NUL.
pub fn c_string(text: &[u8]) -> CString {
    CString::new(until_nul(text)).unwrap_or_default()
}

/// A pointer as the word that C passes for it.
pub fn address<T>(pointer: *const T) -> isize {
    pointer.expose_provenance().cast_signed()
}

/// The pointer that C passed as `word`.
pub fn pointer<T>(word: isize) -> *mut T {
    std::ptr::with_exposed_provenance_mut(word.cast_unsigned())
}

/// The C string that `word` points to, or nothing for null.
///
/// # Safety
/// `word` must be null or point to a C string that stays as it is for `'a`.
pub unsafe fn text_at<'a>(word: isize) -> &'a [u8] {
    // SAFETY: the caller vouches for any pointer but null.
    if word == 0 { &[] } else { unsafe { std::ffi::CStr::from_ptr(pointer(word)) }.to_bytes() }
}

/// Puts as much of `text` as fits in a buffer, with a NUL. `size` is a C `int`.
///
/// # Safety
/// `buffer` must be null or have that size.
pub unsafe fn copy_text(text: &[u8], buffer: isize, size: isize) {
    if buffer != 0 && size as i32 > 0 {
        let text = cut(text, size as i32 as usize - 1);
        // SAFETY: the caller vouches for the buffer, and the text is shorter.
        unsafe {
            pointer::<u8>(buffer).copy_from(text.as_ptr(), text.len());
            pointer::<u8>(buffer).add(text.len()).write(0);
        }
    }
}

//! The engine's functions, as it gave them when it loaded the proxy.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use q3_base::ByteSlice;
use q3_base::text::cut;
use q3_qmm::Args;
use q3_qmm::words::{address, c_string};

use crate::games::Game;
use crate::place::Place;
use crate::shim;
use crate::structs::Structs;
use crate::table::{Kind, Rest};

/// Quake II formats a text into 1024 bytes, and adds to an error's.
pub const MAX_TEXT: usize = 960;

/// `G_ERROR` in every `dllEntry` game.
const ERROR: isize = 1;

/// `ERR_DROP`: the level ends, and the program goes on.
pub const DROP_LEVEL: isize = 1;

const AS_TEXT: &CStr = c"%s";

pub struct Connection {
    pub game: &'static Game,
    pub place: Place,
    pub link: Link,
}

pub enum Link {
    /// The function that `dllEntry` was given.
    Syscall(isize),
    Structs(Structs),
}

/// `words`, and then zeros.
pub fn padded(words: &[isize]) -> Args {
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}

impl Connection {
    /// Calls the engine, which may not return.
    ///
    /// # Safety
    /// `args` must be right for the syscall.
    #[inline]
    pub unsafe fn call(&self, number: i32, args: &Args) -> isize {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            match &self.link {
                Link::Syscall(syscall) => shim::q3proxy_call_syscall(*syscall, number, args),
                Link::Structs(structs) => structs.call_engine(number, args),
            }
        }
    }

    /// The same for the syscall with this role. It gives 0 if the engine has none.
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_role(&self, role: &str, words: &[isize]) -> isize {
        // SAFETY: the caller vouches for the arguments.
        self.game.syscall(role).map_or(0, |row| unsafe { self.call(row.number, &padded(words)) })
    }

    /// Whether the engine has only loaded the proxy again.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same_link = match (&self.link, &other.link) {
            (Link::Syscall(own), Link::Syscall(other)) => own == other,
            (Link::Structs(own), Link::Structs(other)) => own.is_of_same_engine(other),
            _ => false,
        };
        is_same_link && self.game.index == other.game.index && self.place == other.place
    }

    /// Whether the library has the name that a source port gives it.
    pub fn is_port(&self) -> bool {
        self.place.is_named(&self.game.table.port_libraries)
    }

    /// Writes to the console. The text is never taken for a format.
    pub fn print(&self, text: &[u8]) {
        for part in text.chunks(MAX_TEXT).map(c_string) {
            let part = address(part.as_ptr());
            // SAFETY: one takes a C string, and the other a format and its values.
            unsafe {
                match self.link {
                    Link::Syscall(_) => self.call_role("G_PRINT", &[part]),
                    Link::Structs(_) => {
                        self.call_role("G_PRINTF", &[address(AS_TEXT.as_ptr()), part])
                    }
                }
            };
        }
    }

    /// Gives the console some commands. `when` is passed on if the engine has a call that takes it.
    pub fn send_text(&self, when: Option<isize>, text: &[u8]) -> isize {
        let rows = self.game.table.engine.iter();
        let rows = rows.filter(|row| row.number >= 0 && row.role == "G_SEND_CONSOLE_COMMAND");
        let best = rows.max_by_key(|row| (row.shape.arguments[0] == Kind::Int) == when.is_some());
        let (Some(row), text) = (best, c_string(text)) else { return 0 };
        let words = [when.unwrap_or(self.game.table.append as isize), address(text.as_ptr())];
        // SAFETY: the call takes a C string, and perhaps a number before it.
        unsafe { self.call(row.number, &padded(&words[2 - row.shape.arguments.len()..])) }
    }

    /// Adds commands after those that are waiting.
    pub fn append_text(&self, text: &str) {
        self.send_text(Some(self.game.table.append as isize), text.as_bytes());
    }

    /// The level and the text of a call of `G_ERROR`.
    ///
    /// # Safety
    /// `args` must be right for that call.
    pub unsafe fn read_error(&self, args: &Args) -> (isize, Vec<u8>) {
        let shape = &self.game.syscall("G_ERROR").expect("every table has it").shape;
        let text_at = shape.arguments.len() - 1;
        let level = if text_at == 0 { DROP_LEVEL } else { args[0] };
        if shape.rest != Rest::Formatted || args[text_at] == 0 {
            // SAFETY: the caller vouches for the text.
            return (level, unsafe { q3_qmm::words::text_at(args[text_at]) }.to_vec());
        }
        let mut text = vec![0; MAX_TEXT + 1];
        // SAFETY: the caller vouches for the format and its values, and the buffer has that size.
        unsafe { shim::q3proxy_format(text.as_mut_ptr(), text.len(), args, text_at as i32) };
        text.truncate(text.find_byte(0).unwrap_or(MAX_TEXT));
        (level, text)
    }

    /// Makes ready the call that `q3proxy_raise` will make.
    pub fn prepare_error(&self, level: isize, text: &[u8]) {
        let structs = match &self.link {
            Link::Syscall(syscall) => return prepare_syscall_error(*syscall, text),
            Link::Structs(structs) => structs,
        };
        let row = self.game.syscall("G_ERROR").expect("every table has it");
        let (format, text) = (address(AS_TEXT.as_ptr()), keep(text));
        let has_level = row.shape.arguments.len() > 1;
        let words = if has_level { [level, format, text] } else { [format, text, 0] };
        // SAFETY: the engine's function takes these, and both strings are static.
        unsafe { shim::q3proxy_prepare_error(structs.engine_function(row.number), &words) };
    }
}

/// [`Connection::prepare_error`] for any `dllEntry` game.
pub fn prepare_syscall_error(syscall: isize, text: &[u8]) {
    // SAFETY: the syscall takes one C string, which is static.
    unsafe { shim::q3proxy_prepare_error(syscall, &[ERROR, keep(text), 0]) };
}

/// The address of a copy of `text` that outlasts the level.
fn keep(text: &[u8]) -> isize {
    static KEPT: [AtomicU8; MAX_TEXT + 1] = [const { AtomicU8::new(0) }; MAX_TEXT + 1];
    let bytes = cut(text, MAX_TEXT).iter().chain([&0]);
    KEPT.iter().zip(bytes).for_each(|(kept, &byte)| kept.store(byte, Relaxed));
    address(KEPT.as_ptr())
}

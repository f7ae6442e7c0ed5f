//! The names of calls and the shapes of syscalls, by number.

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use q3_abi::syscalls::{Row, extent, rows};
use q3_abi::{GameCall, Slot};

use super::game_log;
use crate::engine::{c_string, number};

const UNKNOWN: &CStr = c"unknown";

/// The arguments of one syscall.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// Bit `n` is set if argument `n` is a pointer.
    pub pointers: u32,
    pub count: u8,
    /// False in the gaps between the syscalls' numbers.
    pub exists: bool,
    /// Whether it exists and can take the fast path: it has no length to check and nothing to remember.
    pub is_usual: bool,
}

impl Signature {
    pub const fn new(count: u8, pointers: u32) -> Self {
        Self { pointers, count, exists: true, is_usual: true }
    }
}

pub(super) static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    by_number(Signature { exists: false, is_usual: false, ..Signature::new(0, 0) }, |row| {
        let bit = |(index, slot)| u32::from(slot == Slot::Pointer) << index;
        let pointers = row.slots().enumerate().map(bit).sum();
        let has_length = |(index, _)| extent(row.number, index).counted(index).is_some();
        let is_noted = row.number == number::LOCATE_GAME_DATA || game_log::concerns(row.number);
        let is_usual = !is_noted && !row.slots().enumerate().any(has_length);
        Signature { is_usual, ..Signature::new(row.slots().count() as u8, pointers) }
    })
});

fn by_number<T: Clone>(gap: T, entry: impl Fn(&Row) -> T) -> Vec<T> {
    let highest = rows().map(|row| row.number as usize).max().unwrap_or(0);
    let mut table = vec![gap; highest + 1];
    for row in rows() {
        table[row.number as usize] = entry(row);
    }
    table
}

pub(crate) fn syscall_name(number: i32) -> &'static CStr {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| by_number(UNKNOWN.into(), |row| c_string(row.name.as_bytes())));
    match number {
        number::ALL_WORDS => c"G_ARGS",
        _ => NAMES.get(number as usize).map_or(UNKNOWN, CString::as_c_str),
    }
}

pub(crate) fn game_call_name(number: i32) -> &'static CStr {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| GameCall::NAMES.map(|name| c_string(name.as_bytes())).into());
    NAMES.get(number as usize).map_or(UNKNOWN, CString::as_c_str)
}

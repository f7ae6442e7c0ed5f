//! Small structs that single syscalls fill in.

use bytemuck::{Pod, Zeroable};

/// The game's own copy of a cvar (`vmCvar_t`).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct CvarCopy {
    /// Which cvar it copies.
    pub handle: i32,
    /// The cvar's change count when it was copied.
    pub changes: i32,
    /// The value as a float.
    pub float: f32,
    /// The value as an integer.
    pub int: i32,
    /// The value as a C string.
    pub text: [u8; 256],
}

/// A local date and time, with the fields of C's `struct tm` (`qtime_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct CalendarTime {
    /// 0 to 59.
    pub second: i32,
    /// 0 to 59.
    pub minute: i32,
    /// 0 to 23.
    pub hour: i32,
    /// 1 to 31.
    pub day: i32,
    /// 0 to 11.
    pub month: i32,
    /// Years since 1900.
    pub year: i32,
    /// Days since Sunday.
    pub weekday: i32,
    /// Days since 1 January.
    pub day_of_year: i32,
    /// Non-zero in summer time.
    pub daylight_saving: i32,
}

//! How a syscall's raw arguments become typed values.
//!
//! | In the table | The game passes |
//! |---|---|
//! | `i32`, `f32`, `bool`, `Contents` | the value |
//! | `BString` | a pointer to a C string, which is copied |
//! | a [`Record`] such as `Vec3` | a pointer to one, which is copied |
//! | [`Place`] | a pointer to one value that the handler may read and write |
//! | [`Buffer`] | a pointer, then a count |
//! | [`Pointer`] | a pointer that the handler follows itself; the row adds its [`Extent`] |
//! | `Option` of a pointer type | the same, or null |

use std::cell::Cell;
use std::rc::Rc;

use bytemuck::Pod;
use q3_base::{BString, Vec3};

use crate::{Buffer, Contents, Extent, GameError, Place, Result, SharedMemory, UserCommand};

/// One syscall as the caller made it. The address space belongs to the call, not to the module: a
/// plugin passes host pointers while the game is bytecode.
///
/// Indexes count from the first argument after the syscall's number. Methods that follow a pointer
/// give `None` for null. They stop short where a QVM's memory ends, and for a native caller where
/// the argument's [`Extent`] does.
pub trait Arguments {
    /// Which syscall it is.
    fn number(&self) -> i32;
    /// The low 32 bits of an argument.
    fn int(&self, index: usize) -> i32;
    /// Up to `len` bytes at a pointer.
    fn bytes(&self, index: usize, len: usize) -> Option<&[Cell<u8>]>;
    /// A copy of the struct at a pointer.
    #[inline]
    fn record<T: Pod>(&self, index: usize) -> Option<T>
    where
        Self: Sized,
    {
        Place::at(self.bytes(index, size_of::<T>())?, 0).map(Place::get)
    }
    /// A copy of the C string at a pointer.
    fn text(&self, index: usize) -> Option<BString>;
    /// Up to `len` bytes at a pointer, to be kept after the call.
    fn share(&self, index: usize, len: usize) -> Option<Rc<dyn SharedMemory>>;
    /// The size of a pointer inside the game's structs: 4 for bytecode.
    fn pointer_size(&self) -> usize;
}

/// What one argument position holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// An integer, or the bits of a float.
    Value,
    /// An address in the caller's memory.
    Pointer,
}

/// A type that can stand in the syscall table.
pub trait Argument<'a>: Sized {
    /// The positions that it takes up.
    const SLOTS: &'static [Slot];
    /// What lies behind each of them that is a pointer.
    const EXTENT: Extent = Extent::Nothing;

    /// Reads it, starting at position `index`. `None` means a null or out-of-range pointer.
    fn decode(call: &'a impl Arguments, index: usize) -> Option<Self>;
}

/// Reads a call's arguments from left to right.
pub struct ArgumentReader<'a, A> {
    call: &'a A,
    index: usize,
}

impl<'a, A: Arguments> ArgumentReader<'a, A> {
    /// Starts at the first argument.
    #[inline]
    pub fn new(call: &'a A) -> Self {
        Self { call, index: 0 }
    }

    /// The next argument, or an error that names it and the syscall.
    #[inline(always)]
    pub fn take<T: Argument<'a>>(&mut self) -> Result<T> {
        let index = self.index;
        self.index += T::SLOTS.len();
        T::decode(self.call, index).ok_or_else(|| bad_pointer(self.call.number(), index))
    }
}

#[cold]
fn bad_pointer(number: i32, index: usize) -> GameError {
    let name = crate::syscalls::describe(number).map_or("a syscall", |row| row.name);
    GameError::new(format_args!(
        "argument {} of {name} is null or outside the game's memory",
        index + 1
    ))
}

macro_rules! value_argument {
    ($($type:ty = $convert:expr;)*) => {$(
        impl Argument<'_> for $type {
            const SLOTS: &'static [Slot] = &[Slot::Value];

            #[inline]
            fn decode(call: &impl Arguments, index: usize) -> Option<Self> {
                Some($convert(call.int(index)))
            }
        }
    )*};
}

value_argument! {
    i32 = |value| value;
    bool = |value| value != 0;
    f32 = bytemuck::cast::<i32, f32>;
    Contents = bytemuck::cast::<i32, Contents>;
}

/// A struct that the game passes by pointer, for the engine to read.
pub trait Record: Pod {}

impl Record for Vec3 {}
impl Record for UserCommand {}

impl<T: Record> Argument<'_> for T {
    const SLOTS: &'static [Slot] = &[Slot::Pointer];
    const EXTENT: Extent = Extent::Record(Extent::size::<T>());

    #[inline]
    fn decode(call: &impl Arguments, index: usize) -> Option<Self> {
        call.record(index)
    }
}

impl Argument<'_> for BString {
    const SLOTS: &'static [Slot] = &[Slot::Pointer];
    const EXTENT: Extent = Extent::Text;

    fn decode(call: &impl Arguments, index: usize) -> Option<Self> {
        call.text(index)
    }
}

impl<'a, T: Pod> Argument<'a> for Place<'a, T> {
    const SLOTS: &'static [Slot] = &[Slot::Pointer];
    const EXTENT: Extent = Extent::Bytes(Extent::size::<T>());

    #[inline]
    fn decode(call: &'a impl Arguments, index: usize) -> Option<Self> {
        Place::at(call.bytes(index, size_of::<T>())?, 0)
    }
}

impl<'a, T: Pod> Argument<'a> for Buffer<'a, T> {
    const SLOTS: &'static [Slot] = &[Slot::Pointer, Slot::Value];
    const EXTENT: Extent = Extent::Buffer(Extent::size::<T>());

    #[inline]
    fn decode(call: &'a impl Arguments, index: usize) -> Option<Self> {
        array(call, index, call.int(index + 1))
    }
}

/// A count of zero or less needs no memory, so its pointer may be null.
#[inline]
fn array<T: Pod>(
    call: &(impl Arguments + ?Sized),
    index: usize,
    count: i32,
) -> Option<Buffer<'_, T>> {
    match usize::try_from(count) {
        Ok(0) | Err(_) => Some(Buffer::new(&[])),
        Ok(count) => call.bytes(index, count.saturating_mul(size_of::<T>())).map(Buffer::new),
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    const SLOTS: &'static [Slot] = T::SLOTS;
    const EXTENT: Extent = T::EXTENT;

    #[inline]
    fn decode(call: &'a impl Arguments, index: usize) -> Option<Self> {
        match call.bytes(index, 0) {
            None => Some(None),
            Some(_) => T::decode(call, index).map(Some),
        }
    }
}

/// A pointer argument that the handler follows itself, within the [`Extent`] that its row gives.
#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    call: &'a dyn Arguments,
    index: usize,
}

impl<'a> Argument<'a> for Pointer<'a> {
    const SLOTS: &'static [Slot] = &[Slot::Pointer];

    #[inline]
    fn decode(call: &'a impl Arguments, index: usize) -> Option<Self> {
        Some(Self { call, index })
    }
}

impl<'a> Pointer<'a> {
    /// The pointer's low 32 bits: for bytecode, its own address.
    pub fn address(self) -> i32 {
        self.call.int(self.index)
    }

    /// Up to `len` bytes there.
    pub fn bytes(self, len: usize) -> Result<&'a [Cell<u8>]> {
        self.or_error(self.call.bytes(self.index, len))
    }

    /// Up to `count` elements there.
    pub fn array<T: Pod>(self, count: i32) -> Result<Buffer<'a, T>> {
        self.or_error(array(self.call, self.index, count))
    }

    /// A copy of the C string there.
    pub fn text(self) -> Result<BString> {
        self.or_error(self.call.text(self.index))
    }

    /// Up to `len` bytes there, to be kept after the call.
    pub fn share(self, len: usize) -> Result<Rc<dyn SharedMemory>> {
        self.or_error(self.call.share(self.index, len))
    }

    /// The size of a pointer inside the struct there.
    pub fn pointer_size(self) -> usize {
        self.call.pointer_size()
    }

    fn or_error<T>(self, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| bad_pointer(self.call.number(), self.index))
    }
}

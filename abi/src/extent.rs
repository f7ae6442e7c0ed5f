//! How much memory lies behind each pointer of a syscall.
//!
//! A QVM's pointers are checked against the end of its memory. Native code has no such end, so the
//! syscall table says what the caller has promised, and a handler is never given more than that.

/// What a caller promises about the memory that one argument points to. Other arguments are named
/// by their position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Nothing: the argument is a plain value, or a pointer that is never followed.
    Nothing,
    /// A struct of this size, which may be constant.
    Record(u16),
    /// This many writable bytes.
    Bytes(u16),
    /// An array.
    Array {
        /// The size of an element.
        size: u16,
        /// The argument that counts the elements.
        count_at: u8,
    },
    /// An array with elements of this size, which the next argument counts.
    Buffer(u16),
    /// A C string, which may be constant.
    Text,
    /// A writable C string, which may grow to this many bytes.
    EditedText(u16),
    /// Text that ends with a NUL or at a length, whichever comes first.
    Prefix {
        /// The argument that gives the length.
        count_at: u8,
    },
    /// An array that stays valid after the call, for as long as the game is loaded.
    Kept {
        /// The argument that counts the elements.
        count_at: u8,
        /// The most elements that there are, whatever that argument says.
        most: u16,
        /// The argument that gives the size of an element.
        stride_at: u8,
    },
}

impl Extent {
    /// An array of `T`, counted by the argument at `count_at`.
    pub const fn array<T>(count_at: u8) -> Self {
        Self::Array { size: Self::size::<T>(), count_at }
    }

    pub(crate) const fn size<T>() -> u16 {
        assert!(size_of::<T>() <= u16::MAX as usize);
        size_of::<T>() as u16
    }

    /// For the argument at `index`: the position of the argument that counts its elements, and the
    /// size of one. It is `None` for anything but an array that lasts for one call.
    #[inline]
    pub fn counted(self, index: usize) -> Option<(usize, usize)> {
        match self {
            Self::Array { size, count_at } => Some((count_at.into(), size.into())),
            Self::Buffer(size) => Some((index + 1, size.into())),
            _ => None,
        }
    }
}

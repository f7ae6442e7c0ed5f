//! Client and entity numbers that are known to be in range.

use std::fmt;

/// The most client slots that the protocol allows.
pub const MAX_CLIENTS: usize = 64;
/// The most entities that the protocol allows.
pub const MAX_ENTITIES: usize = 1024;
/// The most configstrings that clients can store.
pub const MAX_CONFIGSTRINGS: usize = 1024;

macro_rules! bounded_number {
    ($(#[$doc:meta])* $name:ident($storage:ty) below $limit:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($storage);

        impl $name {
            /// The number, if it is in range.
            #[inline]
            pub fn new(number: impl TryInto<usize>) -> Option<Self> {
                let number = number.try_into().ok()?;
                (number < $limit).then_some(Self(number as $storage))
            }

            /// The first `count` numbers, or all that there are.
            pub fn first(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
                (0..count.min($limit) as $storage).map(Self)
            }

            /// The number as an array index.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The number as the game and the wire hold it.
            #[inline]
            pub const fn get(self) -> i32 {
                self.0 as i32
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

bounded_number! {
    /// A client slot.
    ClientNum(u8) below MAX_CLIENTS
}

bounded_number! {
    /// An entity slot. A client's entity has the client's number.
    EntityNum(u16) below MAX_ENTITIES
}

impl EntityNum {
    /// No entity. On the wire it ends a list of entities.
    pub const NONE: Self = Self(1023);
    /// The map itself.
    pub const WORLD: Self = Self(1022);
}

impl From<ClientNum> for EntityNum {
    fn from(client: ClientNum) -> Self {
        Self(client.0.into())
    }
}

//! The syscall table: one row for each thing that the game can ask of the engine.
//!
//! A row gives the number, the SDK's name, the typed arguments and the result. Each group of rows
//! becomes a trait with one method per row and a `dispatch` that decodes a call and runs its method,
//! so a missing handler is a compile error. The same rows tell plugins and logs each call's name and
//! which of its arguments are pointers. An argument's type gives its [`Extent`], or else the row
//! does, after a `=`.

use crate::{ArgumentReader, Arguments, Extent, Slot};

/// How many arguments a syscall can have.
pub const MAX_ARGUMENTS: usize = 18;

macro_rules! syscalls {
    (@result) => { () };
    (@result $result:ty) => { $result };
    (@extent $type:ty) => { <$type as $crate::Argument>::EXTENT };
    (@extent $type:ty, $extent:expr) => { $extent };
    (
        $(#[$group_doc:meta])*
        pub trait $group:ident {$(
            $(#[$doc:meta])*
            $number:literal $name:ident fn $method:ident
                ($($argument:ident: $type:ty $(= $extent:expr)?),* $(,)?) $(-> $result:ty)?;
        )*}
    ) => {
        $(#[$group_doc])*
        #[allow(clippy::too_many_arguments, reason = "the game's interface fixes the arguments")]
        pub trait $group {
            $(
                $(#[$doc])*
                fn $method(&mut self, $($argument: $type),*)
                    -> $crate::Result<syscalls!(@result $($result)?)>;
            )*

            /// Runs `call` if it belongs to this group.
            #[inline(always)]
            fn dispatch(&mut self, call: &impl $crate::Arguments) -> Option<$crate::Result<i32>> {
                let outcome = match call.number() {
                    $($number => $crate::syscalls::run(self, call, |this, _arguments| {
                        this.$method($(_arguments.take::<$type>()?),*)
                    }),)*
                    _ => return None,
                };
                Some(outcome.map(|bits| bits as i32))
            }
        }

        pub(in crate::syscalls) const ROWS: &[$crate::syscalls::Row] = &[$(
            $crate::syscalls::Row {
                number: $number,
                name: stringify!($name),
                arguments: &[$(
                    (<$type as $crate::Argument>::SLOTS, syscalls!(@extent $type $(, $extent)?))
                ),*],
            },
        )*];
    };
}

mod bot_actions;
mod bot_characters;
mod bot_chat;
mod bot_clients;
mod bot_goals;
mod bot_library;
mod bot_movement;
mod bot_navigation;
mod bot_scripts;
mod bot_weapons;
mod clients;
mod console;
mod files;
mod intrinsics;
mod world;

pub use bot_actions::BotActionCalls;
pub use bot_characters::BotCharacterCalls;
pub use bot_chat::BotChatCalls;
pub use bot_clients::BotClientCalls;
pub use bot_goals::BotGoalCalls;
pub use bot_library::BotLibraryCalls;
pub use bot_movement::BotMovementCalls;
pub use bot_navigation::BotNavigationCalls;
pub use bot_scripts::BotScriptCalls;
pub use bot_weapons::BotWeaponCalls;
pub use clients::ClientCalls;
pub use console::ConsoleCalls;
pub use files::FileCalls;
pub use intrinsics::IntrinsicCalls;
pub use world::WorldCalls;

const GROUPS: &[&[Row]] = &[
    console::ROWS,
    files::ROWS,
    clients::ROWS,
    world::ROWS,
    intrinsics::ROWS,
    bot_library::ROWS,
    bot_navigation::ROWS,
    bot_actions::ROWS,
    bot_movement::ROWS,
    bot_scripts::ROWS,
    bot_characters::ROWS,
    bot_chat::ROWS,
    bot_goals::ROWS,
    bot_weapons::ROWS,
    bot_clients::ROWS,
];

/// What is known about a syscall without running it.
#[derive(Debug)]
pub struct Row {
    /// Its number.
    pub number: i32,
    /// Its name in the SDK, such as `G_PRINT`.
    pub name: &'static str,
    arguments: &'static [(&'static [Slot], Extent)],
}

impl Row {
    /// What each argument position holds.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.arguments.iter().flat_map(|(slots, _)| *slots).copied()
    }

    const fn extents(&self) -> [Extent; MAX_ARGUMENTS] {
        let mut extents = [Extent::Nothing; MAX_ARGUMENTS];
        let (mut arguments, mut index) = (self.arguments, 0);
        while let [(slots, extent), later @ ..] = arguments {
            let mut slots = *slots;
            while let [slot, rest @ ..] = slots {
                if matches!(slot, Slot::Pointer) {
                    extents[index] = *extent;
                }
                (slots, index) = (rest, index + 1);
            }
            arguments = later;
        }
        extents
    }
}

/// One more than the highest number of a syscall.
const NUMBERS: usize = 701;

/// Built while compiling, because native code looks here for every pointer that it passes.
static EXTENTS: [[Extent; MAX_ARGUMENTS]; NUMBERS] = {
    let mut table = [[Extent::Nothing; MAX_ARGUMENTS]; NUMBERS];
    let mut groups = GROUPS;
    while let [group, later @ ..] = groups {
        let mut rows = *group;
        while let [row, rest @ ..] = rows {
            table[row.number as usize] = row.extents();
            rows = rest;
        }
        groups = later;
    }
    table
};

/// What lies behind the argument at `index` of the syscall with this number.
#[inline]
pub fn extent(number: i32, index: usize) -> Extent {
    let found = EXTENTS.get(number as usize).and_then(|extents| extents.get(index));
    found.copied().unwrap_or(Extent::Nothing)
}

/// Every syscall.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    GROUPS.iter().copied().flatten()
}

/// The syscall with this number. This searches, so keep it off hot paths.
pub fn describe(number: i32) -> Option<&'static Row> {
    rows().find(|row| row.number == number)
}

/// A handler's result, which the game receives as 32 bits.
trait Returned {
    fn bits(self) -> i32;
}

impl Returned for () {
    fn bits(self) -> i32 {
        0
    }
}

impl Returned for i32 {
    fn bits(self) -> i32 {
        self
    }
}

impl Returned for bool {
    fn bits(self) -> i32 {
        self.into()
    }
}

impl Returned for f32 {
    fn bits(self) -> i32 {
        bytemuck::cast(self)
    }
}

impl Returned for crate::Contents {
    fn bits(self) -> i32 {
        bytemuck::cast(self)
    }
}

/// Keeps each handler in a function of its own, so that a chain of `dispatch` calls merges into one
/// jump table. The result is as wide as the error, which lets both come back in registers.
#[inline(never)]
fn run<'a, H: ?Sized, A: Arguments, T: Returned>(
    host: &mut H,
    call: &'a A,
    handler: impl FnOnce(&mut H, &mut ArgumentReader<'a, A>) -> crate::Result<T>,
) -> crate::Result<isize> {
    handler(host, &mut ArgumentReader::new(call)).map(|value| value.bits() as isize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rows_share_a_number() {
        let numbers: std::collections::HashSet<_> = rows().map(|row| row.number).collect();
        assert_eq!(numbers.len(), rows().count());
    }

    #[test]
    fn a_buffer_takes_two_positions() {
        let row = describe(9).unwrap();
        assert_eq!(row.name, "G_ARGV");
        assert!(row.slots().eq([Slot::Value, Slot::Pointer, Slot::Value]));
    }
}

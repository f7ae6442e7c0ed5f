//! The structs of `GetGameAPI`.
//!
//! The engine gives the game a struct of functions, and gets one back that also has variables. The
//! proxy stands between with a struct of thunks for each, so there are four.

use std::sync::atomic::AtomicIsize;

use q3_qmm::Args;
use q3_qmm::words::{address, pointer};

use crate::games::Game;
use crate::shim::{Member, q3proxy_members};
use crate::table::{Kind, Row};

/// One place in the game's struct.
#[derive(Clone, Copy)]
pub struct Field {
    offset: usize,
    is_int: bool,
}

impl Field {
    /// Its address in the struct that starts at `start`.
    pub fn within(self, start: isize) -> isize {
        start + self.offset.cast_signed()
    }

    /// # Safety
    /// `start` must be the address of a game's struct.
    #[inline]
    pub unsafe fn read(self, start: isize) -> isize {
        let at = self.within(start);
        // SAFETY: the caller vouches for the struct, and the table for the field.
        unsafe { if self.is_int { *pointer::<i32>(at) as isize } else { *pointer(at) } }
    }

    /// # Safety
    /// As for [`Self::read`].
    pub unsafe fn write(self, start: isize, value: isize) {
        let at = self.within(start);
        // SAFETY: as above.
        unsafe { if self.is_int { *pointer(at) = value as i32 } else { *pointer(at) = value } }
    }
}

pub struct Structs {
    /// A copy of the engine's struct, which it may have made on its stack. Every member is a word.
    engine: Box<[isize]>,
    /// What the game is given in its place.
    for_game: Box<[AtomicIsize]>,
    /// What the engine is given in place of the game's. Both write to it, through pointers.
    for_engine: Box<[AtomicIsize]>,
    engine_members: &'static [Member],
    pub game_members: &'static [Member],
    pub fields: Vec<Field>,
}

impl Structs {
    /// # Safety
    /// `imports` must be the address of the struct of that game's engine.
    pub unsafe fn new(game: &Game, imports: isize) -> Self {
        let table = game.table;
        let count = table.engine.iter().filter(|row| row.number >= 0).count();
        // SAFETY: the caller vouches for the struct, and the build has made a member for each row.
        let (engine, engine_members, game_members) = unsafe {
            let [of_engine, of_game] = q3proxy_members[game.index];
            (
                std::slice::from_raw_parts(pointer::<isize>(imports), count),
                std::slice::from_raw_parts(of_engine, count),
                std::slice::from_raw_parts(of_game, table.game.len()),
            )
        };
        let stand_in = |(member, &own): (&Member, &isize)| match member.thunk {
            0 => own.into(),
            thunk => thunk.into(),
        };
        let structs = Self {
            engine: engine.into(),
            for_game: engine_members.iter().zip(engine).map(stand_in).collect(),
            for_engine: game_members.iter().map(|_| 0.into()).collect(),
            engine_members,
            game_members,
            fields: lay_out(&table.game),
        };
        structs.reset(game);
        structs
    }

    /// Makes the engine's view that of a game which has not started.
    pub fn reset(&self, game: &Game) {
        for ((field, member), row) in
            self.fields.iter().zip(self.game_members).zip(&game.table.game)
        {
            let version = game.table.api_version.filter(|_| row.role == "GAMEV_APIVERSION");
            // SAFETY: the view has a word for each field, and none is larger.
            unsafe {
                field.write(self.for_engine(), version.map_or(member.thunk, |it| it as isize))
            };
        }
    }

    pub fn is_of_same_engine(&self, other: &Self) -> bool {
        self.engine == other.engine
    }

    pub fn for_engine(&self) -> isize {
        address(self.for_engine.as_ptr())
    }

    pub fn for_game(&self) -> isize {
        address(self.for_game.as_ptr())
    }

    pub fn engine_function(&self, number: i32) -> isize {
        self.engine[number as usize]
    }

    /// Calls a member of the engine's struct. For a variable it gives the address.
    ///
    /// # Safety
    /// `args` must be right for the member.
    #[inline]
    pub unsafe fn call_engine(&self, number: i32, args: &Args) -> isize {
        let index = number as usize;
        match (self.engine_members.get(index).map(|it| it.caller), self.engine.get(index)) {
            (Some(None), Some(variable)) => address(variable),
            // SAFETY: the caller has the member's type, and ours vouches for the arguments.
            (Some(Some(caller)), Some(&target)) if target != 0 => unsafe { caller(target, args) },
            _ => 0,
        }
    }
}

/// Places each row as a C compiler would.
fn lay_out(rows: &[Row<'_>]) -> Vec<Field> {
    let mut end = 0usize;
    let place = |row: &Row<'_>| {
        let is_int = row.variable == Some(Kind::Int);
        let size = if is_int { size_of::<i32>() } else { size_of::<usize>() };
        let offset = end.next_multiple_of(size);
        end = offset + size;
        Field { offset, is_int }
    };
    rows.iter().map(place).collect()
}

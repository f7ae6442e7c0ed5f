//! A game as data: one file in `games/`. The build reads it too, and makes its thunks.
//!
//! A file starts with keys, which [`Table`] lists. Then come `[engine]` and `[game]`, each with a row
//! for every call that that side answers. `#` starts a comment.
//!
//! ```text
//! NUMBER NAME ARGUMENT... [-> RESULT] [as ROLE]
//! NUMBER NAME = KIND [as ROLE]                      a variable in a struct of GetGameAPI
//! ```
//!
//! | Kind | Is |
//! |---|---|
//! | `i`, `w`, `f` | an `int` or anything narrower, an integer as wide as a pointer, a `float` |
//! | `p`, `s`, `v` | a pointer to anything, to a C string, to three floats |
//! | `p[2]`, `p[3*4]` | a pointer to as many bytes as argument 2 says; to as many fours as argument 3 says |
//! | `{48}`, `{56/72}` | as a result, a struct of that size; of those sizes at 32 and 64 bits |
//! | `...`, `?` | printf's arguments; arguments that the game's headers do not give |
//!
//! In a struct of `GetGameAPI`, a row's number is its place. A negative number is a call that the
//! engine lacks and the proxy supplies. The proxy knows a call by its role, which is its name unless
//! the row gives another.

mod parse;

pub use parse::{read_folder, read_tables};

/// The type of an argument, a result or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the module's table describes them")]
pub enum Kind {
    Int,
    Word,
    Float,
    Pointer,
    Text,
    Vector,
    Array { count_at: usize, size: usize },
    Struct { size32: usize, size64: usize },
}

/// What follows a call's named arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rest {
    /// No more.
    #[default]
    Nothing,
    /// The values for the last one, which is a printf format.
    Formatted,
    /// Any number of any kind.
    Unknown,
}

/// A call's type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The named arguments. The address for a struct that is returned is not among them, though
    /// plugins see it first.
    pub arguments: Vec<Kind>,
    /// What follows them.
    pub rest: Rest,
    /// A `dllEntry` game's calls all return a word, so there it is given only if it is a pointer.
    pub result: Option<Kind>,
}

/// A call or a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    /// The number that plugins see.
    pub number: i32,
    /// Its name in the headers that plugins are built with.
    pub name: &'a str,
    /// The name that the proxy knows it by.
    pub role: &'a str,
    /// A call's type.
    pub shape: Shape,
    /// A variable's.
    pub variable: Option<Kind>,
}

/// All that the proxy knows of a game. Each key is named in its field's comment.
#[derive(Clone, Debug, Default)]
pub struct Table<'a> {
    /// `code`: QMM's name for the game.
    pub code: &'a str,
    /// `title`.
    pub title: &'a str,
    /// `entry dllEntry` has none, and `entry GetGameAPI VERSION` has this.
    pub api_version: Option<i32>,
    /// `bits 32`: the game has no 64-bit engine.
    pub is_32_bit: bool,
    /// `programs`: one of these is in the name of the engine's program.
    pub programs: Vec<&'a str>,
    /// `libraries`: the names of the game's library, without their ending. `{arch}` is the processor.
    pub libraries: Vec<&'a str>,
    /// `folder`: the mod's folder when no mod is chosen.
    pub folder: &'a str,
    /// `port-libraries`: the library's names in a source port, whose engine also has `G_ALLOC`.
    pub port_libraries: Vec<&'a str>,
    /// `port-folder`: that port's folder.
    pub port_folder: &'a str,
    /// `copies`: a pattern for the name of a temporary copy of the library.
    pub copies: Option<&'a str>,
    /// `bytecode`: the game's QVM.
    pub bytecode: Option<&'a str>,
    /// `folder-cvar`: the cvar that names the mod, if it is not `fs_game`.
    pub folder_cvar: &'a str,
    /// `entity-text`: the argument of `GAME_SPAWN_ENTITIES` that has the map's entities.
    pub entity_text: usize,
    /// `EXEC_APPEND`, if it is not 2.
    pub append: i32,
    /// `FS_READ`, if it is not 0. The modes that write and append follow it.
    pub read_mode: i32,
    /// `CVAR_ROM`, if it is not 64.
    pub read_only: i32,
    /// `calls-of`: the code of the game whose rows this one has.
    pub calls_of: Option<&'a str>,
    /// The rows of `[engine]`.
    pub engine: Vec<Row<'a>>,
    /// The rows of `[game]`.
    pub game: Vec<Row<'a>>,
}

impl Table<'_> {
    /// Whether the game exists for a platform with pointers of this many bytes.
    pub fn suits(&self, pointer_size: usize) -> bool {
        !self.is_32_bit || pointer_size == 4
    }
}

/// The number of the first of `rows` that has this role.
pub fn number_of(rows: &[Row<'_>], role: &str) -> Option<i32> {
    rows.iter().find(|row| row.role == role).map(|row| row.number)
}

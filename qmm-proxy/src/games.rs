//! The games, and what the proxy works out from each one's table.

use std::sync::{LazyLock, OnceLock};

use q3_qmm::{CallInfo, Dialect, Parameter};

use crate::supplied::Supply;
use crate::table::{Kind, Rest, Row, Table, number_of, read_tables};

const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/games.rs"));
pub const COUNT: usize = FILES.len();

/// Every game's table, even of those that do not exist for this platform.
pub fn tables() -> &'static [Table<'static>] {
    static TABLES: LazyLock<Vec<Table<'_>>> =
        LazyLock::new(|| read_tables(FILES).expect("the build has read these too"));
    &TABLES
}

/// What the proxy does with a syscall that the hooks have let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// Gives it to the engine.
    Pass,
    /// Ends the game.
    Error,
    /// Checks the commands in it.
    ConsoleText,
    /// Checks a QVM's file name.
    OpenFile,
    /// Checks both of them.
    RenameFile,
    /// Answers it, or takes note of it.
    Supply(Supply),
}

pub struct Game {
    /// Its place among the tables.
    pub index: usize,
    pub table: &'static Table<'static>,
    pub dialect: Dialect,
    pub init: i32,
    pub shutdown: i32,
    pub console_command: i32,
    /// By number, from `lowest`.
    treatments: Vec<Treatment>,
    lowest: i32,
}

impl Game {
    pub fn at(index: usize) -> &'static Self {
        static GAMES: [OnceLock<Game>; COUNT] = [const { OnceLock::new() }; COUNT];
        GAMES[index].get_or_init(|| Self::new(index, &tables()[index]))
    }

    fn new(index: usize, table: &'static Table<'static>) -> Self {
        let numbers = || table.engine.iter().map(|row| row.number);
        let (lowest, highest) = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
        let mut treatments = vec![Treatment::Pass; (lowest..=highest).count()];
        for row in &table.engine {
            treatments[(row.number - lowest) as usize] = treatment(table, row);
        }
        let calls = |rows: &[Row<'static>]| rows.iter().map(call_info).collect();
        let dialect = Dialect::new(table.code, calls(&table.engine), calls(&table.game));
        let [init, shutdown, console_command] =
            ["GAME_INIT", "GAME_SHUTDOWN", "GAME_CONSOLE_COMMAND"]
                .map(|role| number_of(&table.game, role).expect("every table has these"));
        Self { index, table, dialect, init, shutdown, console_command, treatments, lowest }
    }

    #[inline]
    pub fn treatment(&self, number: i32) -> Treatment {
        let index = number.wrapping_sub(self.lowest) as usize;
        self.treatments.get(index).copied().unwrap_or(Treatment::Pass)
    }

    /// The first syscall with this role. The engine's own come before those that are supplied.
    pub fn syscall(&self, role: &str) -> Option<&'static Row<'static>> {
        self.table.engine.iter().find(|row| row.role == role)
    }
}

fn treatment(table: &Table<'_>, row: &Row<'_>) -> Treatment {
    match (row.role, Supply::of(table, row)) {
        (_, Some(supply)) => Treatment::Supply(supply),
        ("G_ERROR", _) => Treatment::Error,
        ("G_SEND_CONSOLE_COMMAND", _) => Treatment::ConsoleText,
        ("G_FS_FOPEN_FILE", _) => Treatment::OpenFile,
        ("G_FS_RENAME" | "G_FS_COPY_FILE", _) => Treatment::RenameFile,
        _ => Treatment::Pass,
    }
}

fn call_info(&Row { number, name, role, ref shape, .. }: &Row<'static>) -> CallInfo {
    let parameter = |kind: &Kind| match *kind {
        Kind::Int | Kind::Word | Kind::Float => Parameter::Value,
        Kind::Pointer | Kind::Struct { .. } => Parameter::Pointer,
        Kind::Text => Parameter::Text,
        Kind::Vector => Parameter::Vector,
        Kind::Array { count_at, size } => Parameter::Array { count_at, size },
    };
    let out = shape.result.iter().filter(|kind| matches!(kind, Kind::Struct { .. }));
    let parameters = out.chain(&shape.arguments).map(parameter);
    let parameters = (shape.rest == Rest::Nothing).then(|| parameters.collect());
    CallInfo { number, name, role, parameters, gives_text: shape.result == Some(Kind::Text) }
}

//! The syscalls that plugins expect and an engine lacks. Each has the arguments of Quake III's.

mod files;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::ffi::CString;
use std::path::PathBuf;
use std::time::Instant;

use q3_base::Tokens;
use q3_base::number::atoi;
use q3_qmm::Args;
use q3_qmm::words::{address, c_string, copy_text, pointer, text_at};

use crate::connection::Connection;
use crate::native::NativeGame;
use crate::table::{Row, Table, number_of};
use files::Files;

/// `G_ALLOC` aligns a block as `malloc` does.
type Chunk = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// A call that exists only to be seen by hooks.
    Nothing,
    Print,
    Milliseconds,
    RegisterCvar,
    CvarText,
    CvarInt,
    OpenFile,
    ReadFile {
        gives_count: bool,
    },
    WriteFile {
        gives_count: bool,
    },
    CloseFile,
    DropClient,
    Userinfo,
    EntityToken,
    Configstring,
    /// The engine's own call, whose text is kept for [`Self::Configstring`].
    SetConfigstring,
    Allocate,
}

impl Supply {
    /// What the proxy has to do for this row, if anything.
    pub fn of(table: &Table<'_>, row: &Row<'_>) -> Option<Self> {
        let lacks = |role| number_of(&table.engine, role).is_some_and(|number| number < 0);
        let (has_files, gives_count) = (lacks("G_FS_FOPEN_FILE"), row.shape.result.is_some());
        Some(match row.role {
            "G_FS_READ" if has_files => Self::ReadFile { gives_count },
            "G_FS_WRITE" if has_files => Self::WriteFile { gives_count },
            "G_FS_FCLOSE_FILE" if has_files => Self::CloseFile,
            "G_SET_CONFIGSTRING" if lacks("G_GET_CONFIGSTRING") => Self::SetConfigstring,
            "G_ALLOC" => Self::Allocate,
            _ if row.number >= 0 => return None,
            "G_LOCATE_GAME_DATA" => Self::Nothing,
            "G_PRINT" => Self::Print,
            "G_MILLISECONDS" => Self::Milliseconds,
            "G_CVAR_REGISTER" => Self::RegisterCvar,
            "G_CVAR_VARIABLE_STRING_BUFFER" => Self::CvarText,
            "G_CVAR_VARIABLE_INTEGER_VALUE" => Self::CvarInt,
            "G_FS_FOPEN_FILE" => Self::OpenFile,
            "G_DROP_CLIENT" => Self::DropClient,
            "G_GET_USERINFO" => Self::Userinfo,
            "G_GET_ENTITY_TOKEN" => Self::EntityToken,
            "G_GET_CONFIGSTRING" => Self::Configstring,
            _ => return None,
        })
    }
}

/// What those calls remember during a level.
pub struct Supplies {
    connection: &'static Connection,
    started: Instant,
    files: Files,
    entity_tokens: RefCell<VecDeque<Vec<u8>>>,
    userinfos: RefCell<HashMap<i32, Vec<u8>>>,
    configstrings: RefCell<HashMap<i32, CString>>,
    blocks: RefCell<Vec<Vec<Cell<Chunk>>>>,
}

impl Supplies {
    /// `folder` is where plugins' files are.
    pub fn new(connection: &'static Connection, folder: PathBuf) -> Self {
        Self {
            connection,
            started: Instant::now(),
            files: Files::new(connection, folder),
            entity_tokens: RefCell::default(),
            userinfos: RefCell::default(),
            configstrings: RefCell::default(),
            blocks: RefCell::default(),
        }
    }

    /// Keeps what plugins may ask for later from a call of a `GetGameAPI` game, before they see it.
    ///
    /// # Safety
    /// The game must be open, and `args` must be right for the call.
    pub unsafe fn watch(&self, game: &NativeGame, number: i32, args: &Args) {
        let table = self.connection.game.table;
        let Some(row) = table.api_version.and(table.game.get(number as usize)) else { return };
        // SAFETY: the caller vouches for all of it.
        unsafe {
            match row.role {
                "GAME_SPAWN_ENTITIES" => {
                    let tokens = Tokens::new(text_at(args[table.entity_text]));
                    self.entity_tokens.replace(tokens.map(|token| token.to_vec()).collect());
                    self.configstrings.take();
                }
                "GAME_CLIENT_CONNECT" | "GAME_CLIENT_USERINFO_CHANGED"
                    if number_of(&table.engine, "G_GET_USERINFO").is_some_and(|it| it < 0) =>
                {
                    let entry = game.client_at(args[0]).map(|it| (it, text_at(args[1]).to_vec()));
                    self.userinfos.borrow_mut().extend(entry);
                }
                _ => {}
            }
        }
    }

    /// # Safety
    /// `args` must be right for the syscall.
    pub unsafe fn call(&self, supply: Supply, number: i32, args: &Args) -> isize {
        let (connection, [a, b, c, d, ..]) = (self.connection, *args);
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            let pass = || connection.call(number, args);
            match supply {
                Supply::Nothing => {}
                Supply::Print => connection.print(text_at(a)),
                Supply::Milliseconds => return self.started.elapsed().as_millis() as i32 as isize,
                Supply::RegisterCvar => drop(connection.call_role("G_CVAR_GET", &[b, c, d])),
                Supply::CvarText => copy_text(self.cvar(a), b, c),
                Supply::CvarInt => return atoi(self.cvar(a)) as isize,
                Supply::OpenFile => return self.files.open(text_at(a), b, c as i32),
                Supply::ReadFile { gives_count } => {
                    let count = self.files.read(a, b, c).unwrap_or_else(pass);
                    return if gives_count { count } else { 0 };
                }
                Supply::WriteFile { gives_count } => {
                    let count = self.files.write(a, b, c).unwrap_or_else(pass);
                    return if gives_count { count } else { 0 };
                }
                Supply::CloseFile => return self.files.close(a).unwrap_or_else(pass),
                Supply::DropClient => connection.append_text(&format!("kick {}\n", a as i32)),
                Supply::Userinfo => {
                    copy_text(self.userinfos.borrow().get(&(a as i32)).map_or(&[], |it| it), b, c);
                }
                Supply::EntityToken => {
                    let token = self.entity_tokens.borrow_mut().pop_front();
                    return token.map(|token| copy_text(&token, a, b)).is_some().into();
                }
                Supply::Configstring => {
                    let strings = self.configstrings.borrow();
                    return strings.get(&(a as i32)).map_or(0, |text| address(text.as_ptr()));
                }
                Supply::SetConfigstring => {
                    // The text may be the kept one, so that is replaced only afterwards.
                    pass();
                    let text = c_string(text_at(b));
                    self.configstrings.borrow_mut().insert(a as i32, text);
                }
                Supply::Allocate if connection.is_port() => return pass(),
                Supply::Allocate => return self.allocate(a as i32),
            }
        }
        0
    }

    /// A cvar's text, which is the second word of the engine's record.
    ///
    /// # Safety
    /// `name` must be a C string, and the text must be used before the engine is called again.
    unsafe fn cvar<'a>(&self, name: isize) -> &'a [u8] {
        // SAFETY: the call takes a name, a default and flags, and gives such a record or null.
        unsafe {
            let record = self.connection.call_role("G_CVAR_GET", &[name, address(c"".as_ptr()), 0]);
            pointer::<[isize; 2]>(record).as_ref().map_or(&[], |&[_, text]| text_at(text))
        }
    }

    /// Zeroed memory that lasts for the level, or null if there is not that much.
    fn allocate(&self, size: i32) -> isize {
        let Ok(size) = usize::try_from(size) else { return 0 };
        let (mut block, count) = (Vec::new(), size.div_ceil(size_of::<Chunk>()));
        if block.try_reserve_exact(count).is_err() {
            return 0;
        }
        block.resize(count, Cell::default());
        let start = address(block.as_ptr());
        self.blocks.borrow_mut().push(block);
        start
    }

    /// Closes the files that plugins have left open.
    pub fn close(&self) {
        self.files.close_all();
    }
}

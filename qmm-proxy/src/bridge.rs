//! The engine and the native game of one level, as the `qmm` crate sees them.

use std::cell::Cell;
use std::rc::Rc;

use chrono::{Datelike, Local, Timelike};
use q3_abi::{CalendarTime, GameError, Result};
use q3_base::text::Escaped;
use q3_qmm::words::{pointer, text_at};
use q3_qmm::{Args, Caller, Config, Enter, Folders, ForeignEngine, Raise};

use crate::connection::{Connection, DROP_LEVEL};
use crate::games::Treatment;
use crate::guard::{Fence, Protected, sift};
use crate::native::NativeGame;
use crate::supplied::Supplies;
use crate::{session, shim};

/// A first argument of `G_SEND_CONSOLE_COMMAND` up to this says when, and a larger one is the text.
const MAX_WHEN: usize = 100;

/// How many refusals are logged in a level. A game could cause one in every frame.
const MAX_WARNINGS: u32 = 100;

pub struct Bridge {
    pub connection: &'static Connection,
    pub native: Option<NativeGame>,
    pub supplies: Supplies,
    folders: Folders,
    protected: Protected,
    fence: Rc<Fence>,
    /// The level and the text of the `G_ERROR` that is on its way out.
    error: Cell<Option<(isize, Vec<u8>)>>,
    has_ended: Cell<bool>,
    warnings: Cell<u32>,
}

impl Bridge {
    pub fn new(
        connection: &'static Connection,
        config: &Config,
        native: Option<NativeGame>,
        fence: Rc<Fence>,
    ) -> Self {
        Self {
            connection,
            native,
            supplies: Supplies::new(connection, config.folders.proxy.clone().unwrap_or_default()),
            folders: config.folders.clone(),
            protected: Protected::new(config),
            fence,
            error: Cell::new(None),
            has_ended: Cell::new(false),
            warnings: Cell::new(0),
        }
    }

    /// Unloads the game. A syscall that is under way and returns after all gives an error.
    pub fn end(&self) {
        self.has_ended.set(true);
        self.supplies.close();
        if let Some(native) = &self.native {
            native.close();
        }
    }

    fn running_game(&self) -> Option<&NativeGame> {
        self.native.as_ref().filter(|_| !self.has_ended.get())
    }

    /// Logs an error that ends the game, and gives its level and its text for the engine.
    pub fn report(&self, error: &GameError) -> (isize, Vec<u8>) {
        let own = || (DROP_LEVEL, format!("QMM: {error}").into());
        let (level, text) = self.error.take().unwrap_or_else(own);
        let stack: String = error.stack().iter().map(|name| format!("  in {name}\n")).collect();
        self.connection.print(stack.as_bytes());
        let entry = [text.trim_ascii_end(), b"\n", stack.as_bytes()].concat();
        self.folders.log_fatal(local_time(), &entry);
        (level, text)
    }

    #[inline(never)]
    unsafe fn treat(&self, caller: Caller, number: i32, args: &Args) -> Result<isize> {
        let (connection, is_bytecode) = (self.connection, caller == Caller::Bytecode);
        let is_write = args[2] as i32 != connection.game.table.read_mode;
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            Ok(match connection.game.treatment(number) {
                Treatment::Error => {
                    let (level, text) = connection.read_error(args);
                    let error = GameError::new(Escaped(&text));
                    self.error.set(Some((level, text)));
                    return Err(error);
                }
                Treatment::ConsoleText => self.send_text(caller, number, args),
                Treatment::OpenFile
                    if is_bytecode && is_write && self.refuses(text_at(args[0])) =>
                {
                    if args[1] != 0 {
                        pointer::<i32>(args[1]).write_unaligned(0);
                    }
                    -1
                }
                Treatment::RenameFile
                    if is_bytecode && args[..2].iter().any(|&it| self.refuses(text_at(it))) =>
                {
                    0
                }
                Treatment::Supply(supply) => self.supplies.call(supply, number, args),
                _ => connection.call(number, args),
            })
        }
    }

    fn refuses(&self, path: &[u8]) -> bool {
        let Some(cause) = self.protected.refusal(path) else { return false };
        self.warn(&format!("The game may not write \"{}\": {cause}", Escaped(path)));
        true
    }

    /// # Safety
    /// `args` must be a C string, with or without a number before it.
    unsafe fn send_text(&self, caller: Caller, number: i32, args: &Args) -> isize {
        let table = self.connection.game.table;
        // Plugins use Quake III's form on engines whose call takes only the text, and the reverse.
        let has_when = match caller {
            Caller::Plugin if table.api_version.is_some() => args[0].cast_unsigned() <= MAX_WHEN,
            _ => table.engine.iter().any(|it| it.number == number && it.shape.arguments.len() == 2),
        };
        let (when, text) = if has_when { (Some(args[0]), args[1]) } else { (None, args[0]) };
        if text == 0 && table.api_version.is_some() {
            return 0;
        }
        if text == 0 {
            // With no text, this runs all that is waiting.
            // SAFETY: the caller vouches for the arguments.
            return unsafe { self.connection.call(number, args) };
        }
        // SAFETY: the caller vouches for the text.
        let (allowed, refused) = sift(unsafe { text_at(text) }, caller, &self.protected);
        let who = if caller == Caller::Plugin { "a plugin" } else { "the game" };
        for command in refused {
            self.warn(&format!(
                "Only the operator can run \"{}\"; {who} asked to",
                Escaped(command)
            ));
        }
        let is_appended = table.api_version.is_some() || args[0] as i32 == table.append;
        self.fence.watch(&allowed, caller, is_appended);
        // Quake III runs all that is waiting when it is told to run an empty text at once.
        // SAFETY: as above.
        let is_emptied = allowed.is_empty() && !unsafe { text_at(text) }.is_empty();
        if is_emptied { 0 } else { self.connection.send_text(when, &allowed) }
    }

    fn warn(&self, text: &str) {
        self.warnings.update(|count| count.saturating_add(1));
        match self.warnings.get() {
            ..MAX_WARNINGS => session::warn(text),
            MAX_WARNINGS => session::warn(&format!("{text}; no more is reported in this level")),
            _ => {}
        }
    }
}

impl ForeignEngine for Bridge {
    unsafe fn syscall(&self, caller: Caller, number: i32, args: &Args) -> Result<isize> {
        // SAFETY: the caller vouches for the arguments.
        let value = unsafe {
            match self.connection.game.treatment(number) {
                Treatment::Pass => self.connection.call(number, args),
                _ => self.treat(caller, number, args)?,
            }
        };
        match self.has_ended.get() {
            false => Ok(value),
            true => Err(GameError::new("the engine shut the game down in the middle of its call")),
        }
    }

    unsafe fn call_game(&self, number: i32, args: &Args, enter: Enter<'_>) -> Result<isize> {
        // SAFETY: the game is open, and the caller vouches for the arguments.
        self.running_game().map_or(Ok(0), |game| unsafe { game.call(number, args, enter) })
    }

    fn keep_in_step(&self) -> Option<Args> {
        // SAFETY: the game is open.
        unsafe { self.running_game()?.keep_in_step() }
    }

    fn prepare_error(&self, error: GameError) -> &'static Raise {
        let (level, text) = self.report(&error);
        self.connection.prepare_error(level, &text);
        &(shim::q3proxy_raise as Raise)
    }

    fn print(&self, text: &[u8]) {
        self.connection.print(text);
    }

    fn run_script(&self, name: &str) {
        let quote = if name.contains([' ', ';']) { "\"" } else { "" };
        self.connection.append_text(&format!("exec {quote}{name}{quote}\n"));
    }

    fn local_time(&self) -> CalendarTime {
        local_time()
    }
}

pub fn local_time() -> CalendarTime {
    let now = Local::now();
    let [month, day, hour, minute, second] =
        [now.month0(), now.day(), now.hour(), now.minute(), now.second()].map(u32::cast_signed);
    CalendarTime { year: now.year() - 1900, month, day, hour, minute, second, ..Default::default() }
}

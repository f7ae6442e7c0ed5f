//! Starts and ends levels, and passes the engine's calls to the one that is running.
//!
//! When an engine finds an error in a syscall, it shuts the game down from inside that call and then
//! jumps over every frame of it. So a level can end while it is in use. Its libraries are closed
//! then too, but its memory is kept until a later level has ended in peace.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::ptr::NonNull;
use std::rc::Rc;

use q3_abi::Result;
use q3_base::ByteSlice;
use q3_base::number::atoi;
use q3_qmm::{Args, Authority, Config, ForeignLevel, Game, Qmm};
use q3_vm::{Module, NativeTrust};

use crate::bridge::{Bridge, local_time};
use crate::connection::{Connection, DROP_LEVEL};
use crate::guard::Fence;
use crate::load::{Loaded, Loader};

// SAFETY: the operator has put the proxy in the game's place, to run the libraries that they list.
const TRUST: NativeTrust = unsafe { NativeTrust::grant() };

/// An error has been made ready for `q3proxy_raise`.
pub struct Failed;

struct Level {
    plugins: Pin<Box<ForeignLevel>>,
    bridge: Rc<Bridge>,
    /// How many of the engine's calls have not returned.
    depth: Cell<u32>,
}

/// What lasts from one level to the next.
#[derive(Default)]
pub struct Session {
    pub qmm: Qmm,
    fence: Rc<Fence>,
    last_bytecode: Cell<Option<Rc<Module>>>,
    /// A leaked box. Calls hold plain references to it, since a jump would leak a counted one.
    level: Cell<Option<NonNull<Level>>>,
    /// The levels that ended while they were in use.
    abandoned: RefCell<Vec<NonNull<Level>>>,
}

/// The session of the engine's thread. It is never dropped, since an engine may exit from any call.
pub fn session() -> &'static Session {
    thread_local! {
        static SESSION: &'static Session = Box::leak(Box::default());
    }
    SESSION.with(|session| *session)
}

/// Logs a warning in the running level.
pub fn warn(text: &str) {
    if let Some(level) = session().level() {
        level.plugins.warn(text);
    }
}

impl Session {
    fn level(&self) -> Option<&Level> {
        // SAFETY: `end` frees a level only once it is out of this cell and no call is using it.
        self.level.get().map(|level| unsafe { level.as_ref() })
    }

    /// Serves one of the engine's calls.
    ///
    /// # Safety
    /// `args` must be right for the call.
    pub unsafe fn call(
        &self,
        connection: &'static Connection,
        number: i32,
        args: &Args,
    ) -> std::result::Result<isize, Failed> {
        let game = connection.game;
        if number == game.init {
            self.end();
            self.start(connection).map_err(|problem| refuse(connection, &problem))?;
        }
        let Some(level) = self.level() else { return Ok(0) };
        level.depth.update(|depth| depth + 1);
        // SAFETY: the caller vouches for the arguments.
        let outcome =
            unsafe { self.run(level, number, args) }.map_err(|it| level.bridge.report(&it));
        if let Some(command) = (level.depth.get() == 1).then(|| self.fence.take_command()).flatten()
        {
            connection.append_text(&command);
        }
        level.depth.update(|depth| depth - 1);
        if number == game.shutdown {
            self.end();
        }
        outcome.or_else(|(error_level, text)| {
            if number == game.shutdown {
                // The engine may be handling an error already, and a second one would stop the program.
                connection.print(
                    &[b"(QMM) While shutting down: ", text.trim_ascii_end(), b"\n"].concat(),
                );
                return Ok(0);
            }
            connection.prepare_error(error_level, &text);
            Err(Failed)
        })
    }

    /// # Safety
    /// As for [`Self::call`].
    unsafe fn run(&self, level: &Level, number: i32, args: &Args) -> Result<isize> {
        let (plugins, connection) = (&level.plugins, level.bridge.connection);
        let (game, is_outermost) = (connection.game, level.depth.get() == 1);
        if number == game.init {
            plugins.as_ref().start()?;
        } else if !plugins.has_started() {
            return Ok(0);
        } else if is_outermost && number != game.shutdown {
            self.fence.poll(|| atoi(&connection.cvar(Fence::CVAR)));
            plugins.apply_changes()?;
        }
        if number == game.console_command {
            let is_operator = is_outermost && !plugins.is_busy() && self.fence.is_clear();
            let authority = if is_operator { Authority::Operator } else { Authority::Game };
            if let Some(lines) = plugins.command(&connection.command(), authority) {
                lines.iter().for_each(|line| connection.print(format!("{line}\n").as_bytes()));
                return Ok(1);
            }
        }
        // SAFETY: a level's game is open until it ends, and the caller vouches for the arguments.
        unsafe {
            if let Some(native) = &level.bridge.native {
                level.bridge.supplies.watch(native, number, args);
            }
            plugins.call(number, *args)
        }
    }

    /// Loads the game, and makes a level of it that has no plugins yet.
    fn start(&self, connection: &'static Connection) -> std::result::Result<(), String> {
        let mut config = self.read_config(connection)?;
        connection.publish_version();
        let previous = self.last_bytecode.take();
        let loader = Loader { connection, previous: previous.as_deref(), trust: TRUST };
        let Loaded { game, native, mut problems } = loader.load(&config).map_err(|problem| {
            config.problems().chain([problem.as_str()]).collect::<Vec<_>>().join("\n")
        })?;
        if let Game::Module(module) = &game {
            self.last_bytecode.set(Some(Rc::clone(module)));
        }
        if config.path().is_none() {
            problems.push(config.folders.misnamed_config().unwrap_or_else(|| {
                let folder = config.folders.proxy.clone().unwrap_or_default();
                format!("To load plugins, list them in {}", folder.join("qmm2.json").display())
            }));
        }
        let table = connection.game.table;
        let note =
            format!("QMM {} runs {} ({}) from {game}", q3_qmm::VERSION, table.title, table.code);
        config.add_notes(note, problems);
        let bridge = Rc::new(Bridge::new(connection, &config, native, Rc::clone(&self.fence)));
        let dialect = &connection.game.dialect;
        let plugins = ForeignLevel::new(&self.qmm, config, dialect, bridge.clone(), game, TRUST);
        let level = Box::new(Level { plugins, bridge, depth: Cell::new(0) });
        self.level.set(Some(Box::leak(level).into()));
        Ok(())
    }

    /// The config that the game was detected with, or else one in the folder that the engine names.
    fn read_config(&self, connection: &'static Connection) -> std::result::Result<Config, String> {
        let (table, place) = (connection.game.table, &connection.place);
        let chosen = connection.cvar(table.folder_cvar);
        let folder = match &*chosen.to_str_lossy() {
            "" if connection.is_port() => table.port_folder.to_owned(),
            "" => table.folder.to_owned(),
            chosen => chosen.to_owned(),
        };
        let folders = place.folders(&folder);
        let read = |folders| self.qmm.read_config(folders, place.flags.clone());
        let first_guess = q3_qmm::Folders { game: place.likely_mod(), ..folders.clone() };
        let config = match read(first_guess) {
            Ok(config) if config.path().is_some() => Ok(config),
            _ => read(folders.clone()),
        };
        let mut config = config.map_err(|error| error.to_string())?;
        config.folders = folders;
        Ok(config)
    }

    /// Detaches the plugins and unloads the game, if a level is running.
    pub fn end(&self) {
        let Some(owned) = self.level.take() else { return };
        // SAFETY: the box is freed only below.
        let level = unsafe { owned.as_ref() };
        let is_in_use = level.depth.get() > 0 || level.plugins.is_busy();
        // SAFETY: once the bridge has ended, a syscall that returns gives an error.
        unsafe { level.plugins.stop() };
        level.bridge.end();
        self.abandoned.borrow_mut().push(owned);
        if !is_in_use {
            // SAFETY: each is a leaked box. No call is using this level, and the engine has run all of
            // it since it left the others.
            self.abandoned
                .take()
                .into_iter()
                .for_each(|it| drop(unsafe { Box::from_raw(it.as_ptr()) }));
        }
    }

    /// Gives up the running level without running any more of its code.
    pub fn forget_level(&self) {
        self.level.take();
        q3_qmm::forget_visits();
    }
}

/// Reports why no level can start.
fn refuse(connection: &Connection, problem: &str) -> Failed {
    let place = &connection.place;
    place.folders(&place.likely_mod()).log_fatal(local_time(), problem.as_bytes());
    connection.prepare_error(DROP_LEVEL, format!("QMM: {problem}").as_bytes());
    Failed
}

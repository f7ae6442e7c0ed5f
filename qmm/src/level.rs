//! The plugins of one level. Each level, and each restart of one, loads them all afresh.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::Duration;

use q3_abi::Result;
use q3_vm::{Module, NativeTrust};

use crate::calls::{Activation, Args, Cells, prepare_attach};
use crate::changes::{Action, Change};
use crate::error::PluginError;
use crate::helpers::Answers;
use crate::log::{Log, Severity};
use crate::plugin::{Occasion, Plugin, State};
use crate::usage::SAMPLE_PERIOD;
use crate::{Config, Dialect, Qmm};

/// The id of the first function that a plugin plants in a QVM. The rest count down from it.
pub(crate) const FIRST_FUNCTION_ID: i32 = -10001;

/// The game behind the plugins.
pub enum Game {
    /// One that the `vm` crate runs.
    Module(Rc<Module>),
    /// The library that [`crate::ForeignEngine::call_game`] calls.
    Foreign(PathBuf),
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(module) => write!(f, "{module:?}"),
            Self::Foreign(path) => write!(f, "{} (native)", path.display()),
        }
    }
}

/// The plugins around one running game.
pub struct Plugins {
    // The plugins come first, so that they are closed before anything that they point to is freed.
    roster: RefCell<Vec<Rc<Plugin>>>,
    hooked: RefCell<Rc<[Rc<Plugin>]>>,
    /// Every plugin that has been attached.
    opened: RefCell<Vec<Weak<Plugin>>>,
    /// The owner of each function id.
    functions: RefCell<Vec<Weak<Plugin>>>,
    trust: NativeTrust,
    pub(crate) game_name: String,
    /// The game, unless it is a foreign engine's native one.
    pub(crate) module: Option<Rc<Module>>,
    /// The addresses of a QVM's memory. A native game has none, from 0.
    pub(crate) memory: Range<usize>,
    pub(crate) dialect: &'static Dialect,
    pub(crate) config: RefCell<Config>,
    pub(crate) log: Log,
    pub(crate) cells: Rc<Cells>,
    pub(crate) answers: RefCell<Answers>,
    pub(crate) qmm: Qmm,
    pub(crate) pending: RefCell<Vec<Change>>,
    pub(crate) is_game_ready: Cell<bool>,
    /// How many visits have not ended yet.
    pub(crate) visits: Cell<u32>,
    /// How many calls from plugins have not returned yet.
    pub(crate) nesting: Cell<u32>,
    pub(crate) until_sample: Cell<u32>,
    /// How many thinks there have been since one was timed.
    pub(crate) untimed_thinks: Cell<u32>,
    /// How long game calls have taken, with all that ran inside them.
    pub(crate) game_time: Cell<Duration>,
    /// The arguments of `GAME_INIT`, for plugins that come later.
    pub(crate) start: Cell<Option<Args>>,
    /// The same for the latest `G_LOCATE_GAME_DATA`.
    pub(crate) game_data: Cell<Option<Args>>,
    /// The handle of the game's log file, while it is open.
    pub(crate) game_log: Cell<Option<i32>>,
}

impl Plugins {
    pub(crate) fn new(
        qmm: &Qmm,
        config: Config,
        dialect: &'static Dialect,
        game: Game,
        trust: NativeTrust,
    ) -> Self {
        let game_name = game.to_string();
        let module = match game {
            Game::Module(module) => Some(module),
            Game::Foreign(_) => None,
        };
        let memory =
            module.as_ref().map_or(0..0, |it| it.data_base()..it.data_base() + it.data().len());
        Self {
            roster: RefCell::default(),
            hooked: RefCell::default(),
            opened: RefCell::default(),
            functions: RefCell::default(),
            cells: Cells::new(memory.start),
            game_name,
            module,
            memory,
            dialect,
            trust,
            log: Log::new(config.log_level()),
            config: RefCell::new(config),
            answers: RefCell::default(),
            qmm: qmm.clone(),
            pending: RefCell::default(),
            is_game_ready: Cell::new(true),
            visits: Cell::new(0),
            nesting: Cell::new(0),
            until_sample: Cell::new(SAMPLE_PERIOD),
            untimed_thinks: Cell::new(0),
            game_time: Cell::default(),
            start: Cell::new(None),
            game_data: Cell::new(None),
            game_log: Cell::new(None),
        }
    }

    /// An estimate of the time that the hooks of the loaded plugins have taken.
    pub fn time_in_hooks(&self) -> Duration {
        self.roster.borrow().iter().map(|plugin| plugin.usage.total()).sum()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.visits.get() > 0
    }

    /// Keeps all later visits from the hooks.
    pub(crate) fn unhook_all(&self) {
        self.pending.take();
        self.hooked.take();
    }

    /// Closes even the plugins that an unfinished visit holds.
    pub(crate) fn close_all(&self) {
        self.opened.take().iter().filter_map(Weak::upgrade).for_each(|plugin| plugin.close());
    }

    /// Every plugin that is attached or attaching, in the order of loading.
    pub(crate) fn roster(&self) -> Vec<Rc<Plugin>> {
        self.roster.borrow().clone()
    }

    pub(crate) fn hooked(&self) -> Rc<[Rc<Plugin>]> {
        Rc::clone(&self.hooked.borrow())
    }

    pub(crate) fn with_id(&self, id: isize) -> Option<Rc<Plugin>> {
        self.roster.borrow().iter().find(|plugin| plugin.id == id).cloned()
    }

    pub(crate) fn set_state(&self, plugin: &Plugin, state: State) {
        plugin.state.set(state);
        let is_running = |plugin: &Rc<Plugin>| plugin.state.get() == State::Running;
        let hooked: Rc<[_]> = self.roster().into_iter().filter(is_running).collect();
        if let Some(module) = &self.module {
            module.set_inline_intrinsics(hooked.is_empty());
        }
        self.hooked.replace(hooked);
    }

    /// A new function id for the plugin with this id, or 0 if it cannot have one.
    pub(crate) fn register_function(&self, id: isize) -> i32 {
        let can_handle =
            |it: &Rc<Plugin>| it.qvm_handler.is_some() && it.state.get() != State::Attaching;
        let Some(plugin) = self.with_id(id).filter(can_handle) else { return 0 };
        let mut functions = self.functions.borrow_mut();
        let function = FIRST_FUNCTION_ID - functions.len() as i32;
        functions.push(Rc::downgrade(&plugin));
        function
    }

    /// The plugin that planted this function id, unless it has been unloaded since.
    pub(crate) fn function_owner(&self, id: i32) -> Option<Rc<Plugin>> {
        let index = usize::try_from(FIRST_FUNCTION_ID.checked_sub(id)?).ok()?;
        let plugin = self.functions.borrow().get(index)?.upgrade()?;
        (plugin.state.get() != State::Detached).then_some(plugin)
    }
}

impl Activation<'_> {
    pub(crate) fn start_level(&self) -> Result {
        let level = self.level;
        let folder = level.config.borrow().folders.writable();
        if let Some(Err(problem)) = folder.map(|folder| level.log.open(&folder)) {
            self.say(Severity::Warning, problem)?;
        }
        let wanted = level.qmm.wanted(&level.config.borrow());
        let problems = level.config.borrow_mut().take_problems();
        problems.into_iter().try_for_each(|(severity, text)| self.say(severity, text))?;
        for name in &wanted {
            if let Some(plugin) = self.load(name, Occasion::Level)? {
                let is_paused = level.qmm.is_paused(name);
                level.set_state(&plugin, if is_paused { State::Paused } else { State::Running });
            }
        }
        let count = level.roster().len();
        self.say(Severity::Notice, format!("Successfully loaded {count} plugin(s)"))?;
        let script = level.config.borrow().script().map(String::from);
        script.map_or(Ok(()), |name| self.run_script(&name))
    }

    pub(crate) fn stop_level(&self) {
        self.level.is_game_ready.set(false);
        for plugin in self.level.roster() {
            if let Err(error) = self.unload(plugin, Occasion::Level) {
                // The game has already ended, and the other plugins are still to be detached.
                let _ = self.say(Severity::Error, format!("While detaching: {error}"));
            }
        }
    }

    /// Attaches the plugin called `name` and leaves it paused, or else logs why not.
    pub(crate) fn load(&self, name: &str, occasion: Occasion) -> Result<Option<Rc<Plugin>>> {
        let found = self.level.config.borrow().folders.find_library(name);
        let paths = match found {
            Ok(paths) => paths,
            Err(cause) => {
                return self
                    .say(Severity::Error, format!("Plugin {name:?} {cause}"))
                    .map(|()| None);
            }
        };
        for path in paths {
            let cause = match self.attach(&path, name, occasion)? {
                Ok(plugin) => {
                    let (info, path) = (&plugin.info, path.display());
                    let text = format!("Loaded {} [{}] from {path}", info.name, info.version);
                    return self.say(Severity::Info, text).map(|()| Some(plugin));
                }
                Err(cause) => cause,
            };
            self.say(Severity::Error, format!("Plugin {} is not loaded: {cause}", path.display()))?;
            if matches!(cause, PluginError::Duplicate | PluginError::Declined(_)) {
                break;
            }
        }
        Ok(None)
    }

    fn attach(
        &self,
        path: &Path,
        name: &str,
        occasion: Occasion,
    ) -> Result<std::result::Result<Rc<Plugin>, PluginError>> {
        let level = self.level;
        // A file that has changed would otherwise load as a second plugin, beside its old build.
        if level.roster().iter().any(|plugin| plugin.path == path) {
            return Ok(Err(PluginError::Duplicate));
        }
        let plugin = match Plugin::open(path, name, level.trust) {
            Ok(plugin) if level.with_id(plugin.id).is_none() => Rc::new(plugin),
            Ok(_) => return Ok(Err(PluginError::Duplicate)),
            Err(cause) => return Ok(Err(cause)),
        };
        if occasion == Occasion::Command && plugin.info.forbids.contains(&Action::Load) {
            return Ok(Err(PluginError::NotByCommand));
        }
        plugin.state.set(State::Attaching);
        plugin.usage.start(level.game_time.get());
        level.roster.borrow_mut().push(Rc::clone(&plugin));
        level.opened.borrow_mut().push(Rc::downgrade(&plugin));
        let args = prepare_attach(level, &plugin, occasion);
        // SAFETY: these are the arguments that the plugin's interface gives `QMM_Attach`.
        if self.with_game_closed(|| unsafe { self.enter(plugin.attach, &args) })? == 0 {
            return self
                .detach(&plugin, Occasion::Level)
                .map(|()| Err(PluginError::Declined(level.dialect.code)));
        }
        plugin.state.set(State::Paused);
        Ok(Ok(plugin))
    }

    /// Ends the level for one plugin, if it has not seen the end yet, and detaches it.
    pub(crate) fn unload(&self, plugin: Rc<Plugin>, occasion: Occasion) -> Result {
        let dismissed = self.dismiss(&plugin);
        dismissed.and(self.detach(&plugin, occasion))
    }

    fn detach(&self, plugin: &Rc<Plugin>, occasion: Occasion) -> Result {
        self.level.set_state(plugin, State::Detached);
        let args = [plugin.by_command(occasion)];
        // SAFETY: `QMM_Detach` takes nothing, or this one word.
        let result = self.with_game_closed(|| unsafe { self.enter(plugin.detach, &args) });
        self.level.roster.borrow_mut().retain(|other| !Rc::ptr_eq(other, plugin));
        result.map(drop)
    }

    fn with_game_closed<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_ready = self.level.is_game_ready.replace(false);
        let value = work();
        self.level.is_game_ready.set(was_ready);
        value
    }
}

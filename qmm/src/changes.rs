//! Loading, unloading and pausing while a level runs.
//!
//! A command only asks for a change, since a plugin's code may be on the stack when it is given.
//! The change is made between frames, and lasts through later levels.
//!
//! Plugins written for the original QMM expect to see a level from its start to its end. So one that
//! comes late is shown `GAME_INIT` and `G_LOCATE_GAME_DATA`, and one that leaves early is shown
//! `GAME_SHUTDOWN`. The game and the other plugins see nothing of that.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::slice;

use q3_abi::Result;

use crate::calls::{Activation, Args, Side};
use crate::log::Severity;
use crate::plugin::{Occasion, Plugin, State};
use crate::setup::LastGood;
use crate::{Config, Plugins};

/// The plugin layer's memory from one level to the next. A clone shares it.
#[derive(Clone, Debug, Default)]
pub struct Qmm {
    choices: Rc<RefCell<Choices>>,
    pub(crate) last_good: Rc<RefCell<LastGood>>,
}

/// How the operator's commands have departed from the config. Plugins go by their listed names.
#[derive(Debug, Default)]
struct Choices {
    /// The config that they were made for.
    config: Option<PathBuf>,
    loaded: Vec<String>,
    unloaded: Vec<String>,
    paused: Vec<String>,
}

/// What a command asks for, and the listed name of the plugin.
pub(crate) type Change = (Action, String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Load,
    Unload,
    Pause,
    Resume,
}

impl Qmm {
    /// The plugins that a new level should have.
    pub(crate) fn wanted(&self, config: &Config) -> Vec<String> {
        let mut choices = self.choices.borrow_mut();
        if choices.config.as_deref() != config.path() {
            *choices = Choices { config: config.path().map(Into::into), ..Choices::default() };
        }
        let listed: Vec<String> = config.plugins().map(Into::into).collect();
        let extra = choices.loaded.iter().filter(|name| !listed.contains(name));
        listed
            .iter()
            .chain(extra)
            .filter(|name| !choices.unloaded.contains(name))
            .cloned()
            .collect()
    }

    pub(crate) fn is_paused(&self, name: &str) -> bool {
        self.choices.borrow().paused.iter().any(|paused| paused == name)
    }

    fn remember(&self, action: Action, name: &str) {
        let Choices { loaded, unloaded, paused, .. } = &mut *self.choices.borrow_mut();
        let set = |list: &mut Vec<String>, is_in: bool| {
            list.retain(|other| other != name);
            list.extend(is_in.then(|| name.into()));
        };
        set(paused, action == Action::Pause);
        if let Action::Load | Action::Unload = action {
            set(loaded, action == Action::Load);
            set(unloaded, action == Action::Unload);
        }
    }

    fn forget_load(&self, name: &str) {
        self.choices.borrow_mut().loaded.retain(|other| other != name);
    }
}

impl Plugins {
    pub(crate) fn request(&self, action: Action, name: &str) {
        // Remembered at once, in case the level ends before the next frame.
        self.qmm.remember(action, name);
        self.pending.borrow_mut().push((action, name.into()));
    }

    /// The changes that commands have asked for, unless a call is under way. A visit keeps its
    /// plugins' libraries open, so each change needs a visit of its own: an unload then really closes
    /// the library before a later load opens it again.
    pub(crate) fn take_changes(&self) -> Vec<Change> {
        if self.is_busy() { Vec::new() } else { self.pending.take() }
    }
}

impl Activation<'_> {
    pub(crate) fn change(&self, (action, name): Change) -> Result {
        let name = name.as_str();
        let level = self.level;
        if action == Action::Load {
            let resumed = self.load(name, Occasion::Command).and_then(|plugin| match plugin {
                Some(plugin) => self.resume(&plugin).map(|()| true),
                None => Ok(false),
            });
            if resumed != Ok(true) {
                level.qmm.forget_load(name);
            }
            return resumed.map(drop);
        }
        let Some(plugin) = level.roster().into_iter().find(|it| it.listed_as == name) else {
            return Ok(());
        };
        let title = plugin.info.name.clone();
        let done = match action {
            Action::Unload => self.unload(plugin, Occasion::Command).map(|()| "Unloaded")?,
            Action::Pause => {
                level.set_state(&plugin, State::Paused);
                "Paused"
            }
            _ => self.resume(&plugin).map(|()| "Resumed")?,
        };
        self.say(Severity::Info, format!("{done} {title}"))
    }

    /// Hooks a plugin in, and shows it what it has missed.
    fn resume(&self, plugin: &Rc<Plugin>) -> Result {
        self.level.set_state(plugin, State::Running);
        let locate = |_: &Args| match self.level.game_data.get() {
            Some(args) => {
                self.show(plugin, (Side::Syscall, self.numbers().locate_game_data), args, nothing)
            }
            None => Ok(0),
        };
        let Some(start) = self.level.start.get() else { return Ok(()) };
        if plugin.knows_level.replace(true) {
            return locate(&start).map(drop);
        }
        self.show(plugin, (Side::Game, self.numbers().init), start, locate).map(drop)
    }

    /// Shows a plugin the end of the level, if it has seen the start.
    pub(crate) fn dismiss(&self, plugin: &Rc<Plugin>) -> Result {
        if plugin.knows_level.replace(false) {
            self.show(plugin, (Side::Game, self.numbers().shutdown), Args::default(), nothing)?;
        }
        Ok(())
    }

    fn show(
        &self,
        plugin: &Rc<Plugin>,
        call: (Side, i32),
        args: Args,
        between: impl FnOnce(&Args) -> Result<isize>,
    ) -> Result<isize> {
        // SAFETY: the plugin is attached, and the only pointers shown are those to the game's data,
        // which stays where it is for the whole level.
        unsafe { self.route_through(slice::from_ref(plugin), call, args, between) }
    }
}

fn nothing(_: &Args) -> Result<isize> {
    Ok(0)
}

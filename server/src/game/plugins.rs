//! QMM plugins around the game. They come just before its first call, and go just after its last.

use std::rc::Rc;
use std::time::Duration;

use q3_abi::{GameCall, Result};
use q3_cvar::Command;
use q3_qmm::{Authority, Config, Flags, Folders, Plugins, Qmm};
use q3_vm::Returned;

use super::Game;
use crate::Server;
use crate::settings::{QMM_CONFIG, QMM_GAME, QMM_MOD, QMM_VERSION};

/// The server's side of the plugins.
#[derive(Default)]
pub struct PluginLayer {
    qmm: Qmm,
    state: State,
}

#[derive(Clone, Default)]
enum State {
    /// There is no `qmm2.json`.
    #[default]
    Off,
    /// The game has not started or has shut down. A plugin can make the server call it even so,
    /// while it attaches or detaches, and those calls are dropped.
    Closed,
    On(Rc<Plugins>),
}

impl Server {
    /// The QMM set-up as it is on disk now, if there is one.
    pub(super) fn find_qmm_config(&self) -> std::result::Result<Option<Config>, q3_qmm::Error> {
        let layout = self.files.layout();
        let folders = Folders {
            home_path: layout.home_path.clone(),
            base_paths: layout.base_paths.clone(),
            game: String::from_utf8_lossy(layout.current_game()).into(),
        };
        let [config, game, game_file] =
            [QMM_CONFIG, QMM_GAME, QMM_MOD].map(|flag| self.cvars.get(flag).to_string());
        Config::find(folders, Flags { config, game, game_file })
    }

    /// Calls the game, through the plugins if there are any.
    #[inline]
    pub(super) fn call_through_plugins(&mut self, game: &Game, call: GameCall) -> Result<Returned> {
        if let GameCall::Init { .. } = call {
            self.start_plugins(game)?;
        }
        let returned = match self.plugins.state.clone() {
            State::Off => {
                let (number, arguments) = call.encode();
                return game.module.call(self, number, &arguments);
            }
            State::Closed => return Ok(Returned::default()),
            State::On(plugins) => plugins.call(self, call),
        };
        if let GameCall::Shutdown { .. } = call {
            self.stop_plugins();
        }
        returned
    }

    /// If this fails, the game has never started, and stays closed until the next one does.
    fn start_plugins(&mut self, game: &Game) -> Result {
        let config = game.qmm_config.take();
        self.cvars.set(QMM_VERSION, config.as_ref().map_or("", |_| q3_qmm::VERSION).as_bytes());
        self.plugins.state = State::Off;
        if let Some(config) = config {
            self.plugins.state = State::Closed;
            let plugins = self.plugins.qmm.clone().start(config, Rc::clone(&game.module), self)?;
            self.plugins.state = State::On(Rc::new(plugins));
        }
        Ok(())
    }

    fn stop_plugins(&mut self) {
        if let State::On(plugins) = std::mem::replace(&mut self.plugins.state, State::Closed) {
            plugins.stop(self);
        }
    }

    /// Loads, unloads and pauses what the operator has asked for since the last frame.
    pub(crate) fn change_plugins(&mut self) -> Result {
        let State::On(plugins) = self.plugins.state.clone() else { return Ok(()) };
        self.game_depth += 1;
        let outcome = plugins.apply_changes(self);
        self.game_depth -= 1;
        outcome
    }

    /// How long the loaded plugins have taken so far.
    pub(crate) fn plugin_time(&self) -> Duration {
        let State::On(plugins) = &self.plugins.state else { return Duration::ZERO };
        plugins.time_in_hooks()
    }

    /// Runs `command` if there are plugins and it is a spelling of `qmm`, and says whether it was.
    pub(crate) fn offer_to_plugins(&mut self, command: &Command) -> bool {
        let State::On(plugins) = &self.plugins.state else { return false };
        let is_game = command.origin.source().is_game();
        let authority = if is_game { Authority::Game } else { Authority::Operator };
        let Some(lines) = plugins.command(&command.words, authority) else { return false };
        lines.iter().for_each(|line| self.console.output.line(line));
        true
    }

    /// The `qmm` command.
    pub(crate) fn run_qmm_command(&mut self, command: &Command) -> Result {
        if !self.offer_to_plugins(command) {
            let folder = self.game_home();
            self.console.output.line(format_args!(
                "(QMM) Plugins are off. To use them, put a qmm2.json in {} and load a map.",
                folder.display()
            ));
        }
        Ok(())
    }
}

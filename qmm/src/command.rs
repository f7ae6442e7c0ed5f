//! The `qmm` console command.

use std::path::{Component, Path};
use std::rc::Rc;

use q3_base::Words;
use q3_base::text::Escaped;

use crate::changes::Action;
use crate::interface::Interface;
use crate::log::{Severity, TAG};
use crate::plugin::{Plugin, State};
use crate::{Plugins, VERSION};

const USAGE: &str = "\
Usage: qmm <command> [argument]
qmm info - shows the config, the game and the number of plugins
qmm list - lists the plugins
qmm plugin <id> - describes a plugin, with its calls and its share of the time
qmm load <file> - loads a plugin from the mod's folder
qmm unload <id> - unloads a plugin
qmm pause <id> - keeps all calls from a plugin
qmm resume <id> - ends a pause
qmm loglevel <level> - chooses how much goes to qmm2.log
qmm reload - reads the config again, and leaves the plugins as they are
qmm credits - says who made QMM";

const CREDITS: &str = "\
QMM and its plugin interface are by Kevin Masterson: https://github.com/thecybermind/qmm2
This server has its own implementation of that interface.";

/// Who gave a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// The console, rcon or one of the operator's configs.
    Operator,
    /// The game, which may not choose the plugins that watch it.
    Game,
}

/// The two words after any spelling of `qmm`.
fn verb_and_argument(words: &Words) -> Option<(String, String)> {
    let start = usize::from(words.is("sv"));
    let word = |index: usize| Escaped(words.get(start + index)).to_string();
    let is_ours = matches!(word(0).to_ascii_lowercase().as_str(), "qmm" | "/qmm");
    is_ours.then(|| (word(1).to_ascii_lowercase(), word(2)))
}

fn action_of(verb: &str) -> Option<Action> {
    match verb {
        "load" => Some(Action::Load),
        "unload" => Some(Action::Unload),
        "pause" => Some(Action::Pause),
        "resume" | "unpause" => Some(Action::Resume),
        _ => None,
    }
}

/// Whether `words` are a command that only [`Authority::Operator`] may give.
pub fn changes_plugins(words: &Words) -> bool {
    verb_and_argument(words).is_some_and(|(verb, _)| action_of(&verb).is_some())
}

impl Plugins {
    /// Runs `words` and gives the lines to print, if it is `qmm`, `/qmm` or `sv qmm`.
    pub fn command(&self, words: &Words, authority: Authority) -> Option<Vec<String>> {
        let (verb, argument) = verb_and_argument(words)?;
        let reply = self.reply(&verb, &argument, authority);
        let (Ok(text) | Err(text)) = reply;
        Some(text.lines().map(|line| format!("({TAG}) {line}")).collect())
    }

    fn reply(&self, verb: &str, argument: &str, authority: Authority) -> Result<String, String> {
        let action = match (verb, argument) {
            ("info" | "status", "") => return Ok(self.summary()),
            ("list", _) => return Ok(self.list()),
            ("credits" | "thanks", _) => return Ok(CREDITS.into()),
            ("reload", _) => return self.reload(),
            ("loglevel", _) => return Ok(self.set_log_level(argument)),
            (_, "") => return Err(USAGE.into()),
            ("plugin" | "plugininfo" | "info", _) => return self.details(argument),
            _ => action_of(verb).ok_or(USAGE)?,
        };
        if authority == Authority::Game {
            return Err(format!("Only the operator can {verb} a plugin; the game asked to"));
        }
        let name = match action {
            Action::Load => self.loadable(argument)?,
            _ => match self.find(argument)?.1 {
                plugin if plugin.info.forbids.contains(&action) => {
                    let name = &plugin.info.name;
                    return Err(format!(
                        "{name} does not allow \"qmm {verb}\"; take it out of qmm2.json, and restart the map"
                    ));
                }
                plugin => plugin.listed_as.clone(),
            },
        };
        self.request(action, &name);
        Ok(format!("Will {verb} {name} before the next frame"))
    }

    /// The plugin with this number or name, and its number.
    fn find(&self, id: &str) -> Result<(usize, Rc<Plugin>), String> {
        let is_meant = |(number, plugin): &(usize, Rc<Plugin>)| {
            id.parse() == Ok(*number) || plugin.info.name.eq_ignore_ascii_case(id)
        };
        let found = (1..).zip(self.roster()).find(is_meant);
        found.ok_or_else(|| format!("Unable to find plugin #{id}; \"qmm list\" shows them"))
    }

    fn loadable(&self, name: &str) -> Result<String, String> {
        let config = self.config.borrow();
        let goes_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(name).components().all(goes_down) && !config.plugins().any(|it| it == name) {
            return Err(format!(
                "Plugin {name:?} is not in the mod's folder; put it there, or list it in the config"
            ));
        }
        let found = config.folders.find_library(name);
        found.map(|_| name.into()).map_err(|cause| format!("Plugin {name:?} {cause}"))
    }

    fn summary(&self) -> String {
        let config = self.config.borrow();
        let path = config.path().map_or("none".into(), |path| path.display().to_string());
        let is_proxy = config.folders.proxy.is_some();
        let mut lines = vec![
            format!(
                "QMM {VERSION}, {}",
                if is_proxy { "q3ded's proxy" } else { "built into the server" }
            ),
            format!("Game: {}", self.dialect.code),
            format!("ModDir: {}", config.folders.game),
            format!("Config file: {path}"),
            format!("Plugin interface: {}", Interface::SUPPORTED),
            format!("Plugins loaded: {}", self.roster().len()),
            format!("Loaded mod: {}", self.game_name),
        ];
        if let Some(module) = self.module.as_ref().filter(|it| it.data_base() != 0) {
            let qvm = module.describe();
            lines.push(format!("QVM instructions: {}", qvm.instructions));
            lines.push(format!("QVM code size: {}", qvm.code_size));
            lines.push(format!("QVM memory size: {}", qvm.memory_size));
        }
        lines.join("\n")
    }

    fn list(&self) -> String {
        let row = |(number, plugin): (usize, Rc<Plugin>)| {
            let note = if plugin.state.get() == State::Paused { " (paused)" } else { "" };
            format!("{number:>2} - {} [{}]{note}\n", plugin.info.name, plugin.info.version)
        };
        let rows: String = (1..).zip(self.roster()).map(row).collect();
        format!("id - plugin [version]\n---------------------\n{rows}")
    }

    fn details(&self, id: &str) -> Result<String, String> {
        let (number, plugin) = self.find(id)?;
        let Plugin { info, usage, .. } = &*plugin;
        let percent = 100.0 * usage.share_of(self.game_time.get());
        let lines = [
            format!("Plugin info for #{number}:"),
            format!("Name: {}", info.name),
            format!("Version: {}", info.version),
            format!("URL: {}", info.url),
            format!("Author: {}", info.author),
            format!("Desc: {}", info.description),
            format!("Logtag: {}", info.tag),
            format!("Interface version: {}", plugin.interface),
            format!("Path: {}", plugin.path.display()),
            format!("State: {:?}", plugin.state.get()),
            format!("Calls: {}", usage.calls()),
            format!("Time: about {} ms, {percent:.1}% of the game's", usage.total().as_millis()),
        ];
        Ok(lines.join("\n"))
    }

    fn set_log_level(&self, name: &str) -> String {
        if name.is_empty() {
            let level = self.log.threshold.get();
            return format!("Log level is {level:?}; it can be {}", Severity::NAMES);
        }
        let level = Severity::named(name).unwrap_or(Severity::Info);
        self.log.threshold.set(level);
        format!("Log level set to {level:?}")
    }

    fn reload(&self) -> Result<String, String> {
        let mut config = self.config.borrow_mut();
        config.reload().map_err(|problem| format!("{problem}; the earlier values are kept"))?;
        let warnings = config.take_problems().into_iter().map(|(_, text)| text + "\n");
        Ok(warnings.chain(["Configuration file reloaded".into()]).collect())
    }
}

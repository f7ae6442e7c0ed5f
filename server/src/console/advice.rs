//! Catching the operator's typos, and not saying the same thing twice.

use std::collections::HashSet;

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};
use q3_cvar::{Origin, Outcome, Source};

use super::table;
use crate::masters::is_master_setting;
use crate::settings::FS_GAME;
use crate::{Life, Server};

/// After this many different warnings of the kinds that a mod can cause, the log has had enough.
const MAX_NEWS: usize = 1024;
/// Comparing a name with every known one is slow, and a config with more new names is generated.
const MAX_SUSPECTS: usize = 2048;

/// What the operator has been told, and should yet be.
#[derive(Default)]
pub struct Advice {
    said: HashSet<Vec<u8>>,
    /// Cvars that the operator has made. Until the game has registered its own, any of them may be
    /// one of those.
    suspects: Vec<(BString, Origin)>,
    /// The same for names from the environment.
    unknown_variables: Vec<String>,
}

impl Advice {
    /// Whether this is the first time that `topic` has come up.
    pub fn is_news(&mut self, topic: Vec<u8>) -> bool {
        self.said.len() < MAX_NEWS && self.said.insert(topic)
    }

    /// Notes that `name` may be a typo.
    pub fn suspect(&mut self, name: &[u8], origin: &Origin) {
        if self.suspects.len() < MAX_SUSPECTS {
            self.suspects.push((name.into(), origin.clone()));
        }
    }

    /// Takes the cvars made so far to be meant.
    pub fn forget_suspects(&mut self) {
        self.suspects.clear();
    }
}

impl Server {
    /// Warns of the operator's cvars that look like typos, once all real names are known.
    pub(super) fn report_suspects(&mut self) {
        if !self.level.is_running() && self.life != Life::Checking {
            return;
        }
        self.report_unknown_variables();
        for (name, origin) in std::mem::take(&mut self.console.advice.suspects) {
            let is_meant = is_master_setting(&name) || self.holds_script(&name);
            let Some(nearest) = self.cvars.mistaken_for(&name).filter(|_| !is_meant) else {
                continue;
            };
            if self.console.advice.is_news(name.to_ascii_lowercase()) {
                let warning = format!(
                    "{} is not a setting of the server or the game. Did you mean {nearest}?",
                    Escaped(&name)
                );
                self.console.warn_at(&origin, warning);
            }
        }
    }

    /// Says what is missing if the start-up commands have loaded no map. That is no failure, since
    /// a control panel may be about to send one.
    pub(super) fn report_idle_start(&mut self) {
        if self.life == Life::Serving && !self.level.is_running() {
            let advice =
                "No map is running, so nobody can join. Type map NAME, or start with +map NAME.";
            self.console.output.line(advice);
        }
    }

    /// Warns if the mod has no pk3s and its name is close to that of one that has.
    pub(crate) fn report_mistyped_mod(&mut self) {
        let game = self.cvars.get(FS_GAME);
        if game.is_empty() {
            return;
        }
        let mods = self.files.mods().into_iter().map(|found| found.name);
        if let Some(nearest) = q3_cvar::nearest(game, mods).filter(|name| name != game) {
            let (game, nearest) = (Escaped(game), Escaped(&nearest));
            let warning = format!("the mod folder {game} holds no pk3s. Did you mean {nearest}?");
            self.console.output.warn(warning);
        }
    }

    /// The command or setting that `word` is most likely a typo of.
    pub(super) fn nearest_word(&self, word: &[u8]) -> Option<String> {
        let command = q3_cvar::nearest(word, table::names()).map(String::from);
        command.or_else(|| self.cvars.nearest_name(word).map(|name| Escaped(name).to_string()))
    }

    /// Takes the setting of the environment variable `Q3_<name>`.
    pub(crate) fn set_from_environment(&mut self, name: &str, value: &[u8]) {
        let is_known = self.cvars.lookup(name).is_some_and(|variable| !variable.is_user_made())
            || self.cvars.is_ignored(name)
            || is_master_setting(name.as_bytes());
        let problem = match self.cvars.set_named(name, value, Source::Environment) {
            Ok(written) if written.outcome == Outcome::Overruled => None,
            Ok(written) => written.correction,
            Err(refusal) => Some(refusal.to_string()),
        };
        problem.inspect(|problem| {
            self.console.output.warn(format_args!("Q3_{}: {problem}", name.to_uppercase()))
        });
        if !is_known {
            self.console.advice.unknown_variables.push(name.into());
        }
    }

    fn report_unknown_variables(&mut self) {
        for name in std::mem::take(&mut self.console.advice.unknown_variables) {
            if self.cvars.lookup(&name).is_none_or(|variable| variable.is_user_made()) {
                let advice = match self.cvars.nearest_name(&name) {
                    Some(nearest) => {
                        format!("Did you mean Q3_{}?", nearest.to_str_lossy().to_uppercase())
                    }
                    None if self.life == Life::Checking => continue,
                    None => "Check its spelling against cvarlist.".into(),
                };
                self.console.output.warn(format_args!(
                    "Q3_{} is not a setting of the server or the game. {advice}",
                    name.to_uppercase()
                ));
            }
        }
    }
}

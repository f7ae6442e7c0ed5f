//! Commands that the server does not know.
//!
//! They go to the game, since mods have commands of their own. But id's game says every command
//! that it does not know either to all players, so a mistyped password must be held back.

use std::rc::Rc;

use q3_abi::{GameCall, Result};
use q3_base::text::Escaped;
use q3_base::{BStr, ByteSlice, Words};
use q3_cvar::Command;

use super::SET_COMMANDS;
use crate::level::Progress;
use crate::{Life, Server};

impl Server {
    pub(super) fn offer_to_game(&mut self, Command { words, origin, .. }: &Command) -> Result {
        if origin.source().is_game() {
            self.console.echoes += 1;
            return self.game_takes(words).map(drop);
        }
        // It was meant as a comment, and the buffer has said that it is not one.
        if words.get(0).starts_with(b"#") {
            return Ok(());
        }
        let problem = match self.secret_in(words) {
            Some(secret) => Some(format!(
                "this looks like a mistyped password setting, and was ignored. Did you mean {secret} VALUE?"
            )),
            None => self.game_takes(words).map(|taken| self.complaint(words.get(0), taken))?,
        };
        problem.into_iter().for_each(|problem| self.console.warn_at(origin, problem));
        Ok(())
    }

    /// Whether the game takes the command, or `None` if there is no game to ask.
    fn game_takes(&mut self, words: &Words) -> Result<Option<bool>> {
        if !self.level.get().is_ok_and(|level| level.progress == Progress::Running) {
            return Ok(None);
        }
        let answer = self.call_game_with(Rc::new(words.clone()), GameCall::ConsoleCommand)?;
        Ok(Some(answer.int() != 0))
    }

    /// The password setting that `words` fail to set, by a slip in its name or in the `set`.
    fn secret_in(&self, words: &Words) -> Option<&BStr> {
        let after_set = || {
            q3_cvar::nearest(words.get(0), SET_COMMANDS)?;
            self.cvars.nearest_secret(words.get(1))
        };
        self.cvars.nearest_secret(words.get(0)).or_else(after_set)
    }

    /// What to tell the operator about a word that was offered to the game, if anything.
    fn complaint(&self, word: &[u8], taken: Option<bool>) -> Option<String> {
        let advice = self.nearest_word(word).map(|name| format!(" Did you mean {name}?"));
        let could_be_the_games = advice.is_none() && word.find_byteset(b"[]=:,'").is_none();
        let (word, advice) = (Escaped(word), advice.unwrap_or_default());
        match (taken, could_be_the_games) {
            (Some(true), true) => None,
            (None, true) if self.life == Life::Checking => None,
            (None, true) => Some(format!(
                "\"{word}\" is unknown until a map runs. If it is one of the game's cvars, use set {word} VALUE"
            )),
            (Some(true), false) => Some(format!(
                "\"{word}\" is not one of the server's commands, and went to the game.{advice}"
            )),
            _ => Some(format!("unknown command \"{word}\".{advice}")),
        }
    }
}

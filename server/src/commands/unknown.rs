//! Commands that the server does not know.
//!
//! They go to the game, since mods have commands of their own. But id's game says every command
//! that it does not know either to all players, so a mistyped password must be held back.

use std::rc::Rc;

use q3_abi::{GameCall, Result};
use q3_base::text::Escaped;
use q3_base::{BStr, ByteSlice, Words};
use q3_cvar::{Command, Cvars};

use super::advice::nearest_word;
use super::{Context, features, state, table};
use crate::level::Progress;
use crate::live::Live;
use crate::parts::Parts;
use crate::settings::BOT_ENABLE;

/// Offers a command to the plugins and then to the game, and tells the operator what became of it.
pub fn offer(mut context: Context<'_, '_>, command: &Command) -> Result {
    let Command { words, origin, .. } = command;
    if let Context::Running(live) = &mut context
        && state::offer_to_plugins(live, command)
    {
        return Ok(());
    }
    if words.is("addbot") && words.len() > 1 && features::hold_bot(&mut context, command)? {
        return Ok(());
    }
    let Parts { env, console, .. } = context.parts();
    console.echoes += usize::from(origin.is_from_game());
    let problem = if let Some(reason) = table::lacking(words.get(0)) {
        Some(reason)
    } else if origin.source().is_game() {
        return game_takes(&mut context, words).map(drop);
    } else if env.is_checking()
        && console.check.may_have_game()
        && console.check.vocabulary.has(words.get(0))
    {
        None
    } else if let Some(secret) = secret_in(&context.parts().env.cvars, words) {
        Some(format!(
            "this looks like a mistyped password setting, and was ignored. Did you mean {secret} VALUE?"
        ))
    } else {
        let taken = game_takes(&mut context, words)?;
        let complaint = complaint(context.parts(), words.get(0), taken);
        // A mod's command may resemble one of the server's, as ExcessivePlus's `status2` does.
        complaint.filter(|_| match &context {
            Context::Running(live) if taken == Some(true) => !live.game.knows(words.get(0)),
            _ => true,
        })
    };
    if let Some(problem) = problem {
        context.parts().env.output.warn_at(origin, problem);
    }
    Ok(())
}

/// Whether the game takes the command, or `None` if there is no game to ask.
fn game_takes(context: &mut Context<'_, '_>, words: &Words) -> Result<Option<bool>> {
    match context {
        Context::Running(live) if live.level.progress == Progress::Running => {
            let answer = live.call_with(Rc::new(words.clone()), GameCall::ConsoleCommand)?;
            if words.is("addbot") {
                explain_missing_bot(live);
            }
            Ok(Some(answer.int() != 0))
        }
        _ => Ok(None),
    }
}

/// id's game takes `addbot` without a word where it can have no bots.
fn explain_missing_bot(Live { parts, level, .. }: &mut Live<'_>) {
    if !parts.env.cvars.get(BOT_ENABLE) {
        parts.env.output.line("Bots are off. Set bot_enable 1 and load a map.");
    } else if let Some(cause) = level.bots.navigation_problem() {
        parts
            .env
            .output
            .line(format_args!("Bots cannot play on this map, which lacks navigation: {cause}"));
    }
}

/// The password setting that `words` fail to set, by a slip in its name or in the `set`.
fn secret_in<'a>(cvars: &'a Cvars, words: &Words) -> Option<&'a BStr> {
    let after_set = || {
        q3_cvar::nearest(words.get(0), ["set", "seta", "sets", "setu"])?;
        cvars.nearest_secret(words.get(1))
    };
    cvars.nearest_secret(words.get(0)).or_else(after_set)
}

/// What to tell the operator about a word that was offered to the game, if anything.
fn complaint(
    Parts { env, console, features, .. }: &Parts,
    word: &[u8],
    taken: Option<bool>,
) -> Option<String> {
    let advice = nearest_word(&env.cvars, features, word).map(|it| format!(" Did you mean {it}?"));
    let is_name =
        word.iter().any(u8::is_ascii_alphanumeric) && word.find_byteset(b"[]=:,'").is_none();
    let could_be_the_games = advice.is_none() && is_name;
    let (word, advice) = (Escaped(word), advice.unwrap_or_default());
    match (taken, could_be_the_games) {
        (Some(true), true) => None,
        (None, true) if env.is_checking() && console.check.may_have_game() => None,
        (None, true) => Some(format!(
            "\"{word}\" is unknown until a map runs. If it is one of the game's cvars, use set {word} VALUE"
        )),
        (Some(true), false) => Some(format!(
            "\"{word}\" is not one of the server's commands, and went to the game.{advice}"
        )),
        _ => Some(format!("unknown command \"{word}\".{advice}")),
    }
}

//! Running commands: from the operator, from configs and from the game.
//!
//! A command's first word is tried as one of the server's commands, as a feature's word, as a cvar
//! command or a cvar's name, and is otherwise the game's. Output that tools parse is ioquake3's, to
//! the byte.

pub mod advice;
pub mod check;
mod complete;
pub mod cvars;
mod features;
mod files;
mod help;
mod levels;
mod players;
pub mod scripts;
mod state;
mod status;
mod table;
mod unknown;

use q3_abi::Result;
use q3_base::{Info, Words};
use q3_cvar::Command;

pub use complete::complete;
pub use features::{carry_out, tend_features};
pub use levels::Order;

use crate::env::{Env, Output};
use crate::feature::Word;
use crate::live::Live;
use crate::parts::Parts;
use table::Run;

/// What there is for a command to act on.
pub enum Context<'a, 'b> {
    /// No map runs.
    Idle(&'a mut Parts),
    /// One does.
    Running(&'a mut Live<'b>),
}

impl Context<'_, '_> {
    fn parts(&mut self) -> &mut Parts {
        match self {
            Self::Idle(parts) => parts,
            Self::Running(live) => live.parts,
        }
    }
}

/// Runs one command. If it would replace the level, it comes back as an order instead.
pub fn execute(mut context: Context<'_, '_>, command: &Command) -> Result<Option<Order>> {
    let (Command { words, origin, hints }, parts) = (command, context.parts());
    for hint in hints {
        parts.env.output.warn_at(origin, hint);
    }
    if words.is_empty() {
        return Ok(None);
    }
    parts.console.has_run = true;
    if let Some(entry) = table::find(words.get(0)) {
        return run_entry(context, entry, command);
    }
    let feature_word = parts.features.words().find(|(_, word)| word.is(words.get(0)));
    if let Some((index, word)) = feature_word {
        if may_run(&mut context, word, command) {
            features::run_word(context, index, command)?;
        }
    } else if !cvars::run(parts, words, origin) && !table::is_meaningless(words.get(0)) {
        unknown::offer(context, command)?;
    }
    Ok(None)
}

/// Runs a command that the game wants run at once. One that would unload the game waits in the
/// buffer until the game has returned.
pub fn execute_within_game(live: &mut Live<'_>, command: &Command) -> Result {
    if execute(Context::Running(live), command)?.is_some() {
        let _ = live.parts.console.buffer.put_back(command);
    }
    Ok(())
}

/// Whether a command in an automatic config must wait until the server has started.
pub fn needs_started_server(words: &Words) -> bool {
    let entry = table::find(words.get(0));
    words.is("wait")
        || entry.is_some_and(|it| it.word.operator_only || matches!(it.run, Run::Order(_)))
}

fn run_entry(
    mut context: Context<'_, '_>,
    entry: &table::Entry,
    command: &Command,
) -> Result<Option<Order>> {
    if !may_run(&mut context, &entry.word, command)
        || context.parts().env.is_checking() && !check::examine(context.parts(), entry, command)
    {
        return Ok(None);
    }
    match (entry.run, context) {
        (Run::Env(run), mut context) => run(&mut context.parts().env, command),
        (Run::Anytime(run), Context::Idle(parts)) => run(parts, None, command),
        (Run::Anytime(run), Context::Running(live)) => {
            run(live.parts, Some((live.level, live.game)), command);
        }
        (Run::Level(run), Context::Running(live)) => run(live.parts, live.level, command),
        (Run::Live(run), Context::Running(live)) => run(live, command)?,
        (Run::Level(_) | Run::Live(_), Context::Idle(_)) => {}
        (Run::Order(order), mut context) => match order(command) {
            Some(order) => return Ok(Some(order)),
            None => refuse_arguments(&mut context.parts().env, &entry.word, command),
        },
    }
    Ok(None)
}

/// Whether the sender's rights, the state of the server and the arguments allow a command. If not,
/// the sender is told.
fn may_run(context: &mut Context<'_, '_>, word: &Word, command: &Command) -> bool {
    let (is_idle, env) = (matches!(context, Context::Idle(_)), &mut context.parts().env);
    let is_mods = command.origin.source().is_game();
    let (count, (fewest, most)) = (command.words.arguments().len(), word.arguments);
    if word.operator_only && is_mods {
        if env.output.is_news(format!("{} {}", command.origin, word.name).as_bytes()) {
            env.output.warn_at(&command.origin, format_args!("a mod cannot run {}", word.name));
        }
    } else if word.needs_level && is_idle && !env.is_checking() {
        env.output.line("Server is not running.");
    } else if count < fewest || count > most && !is_mods {
        // Mods are written against engines that ignore words to spare.
        refuse_arguments(env, word, command);
    } else {
        // A check has no level, so for such a word this is all that it can look at.
        return !(word.needs_level && is_idle);
    }
    false
}

/// Wrong words in a config are a mistake to point at. Too few get the usage, as in ioquake3.
fn refuse_arguments(env: &mut Env, word: &Word, Command { words, origin, .. }: &Command) {
    let usage = format!("Usage: {} {}", words.get(0), word.usage);
    if origin.file().is_some() && words.arguments().len() >= word.arguments.0.max(1)
        || env.is_checking()
    {
        env.output.warn_at(origin, format_args!("{} was not run. {}", word.name, usage.trim_end()));
    } else {
        env.output.line(usage.trim_end());
    }
}

/// Answers with a pair on each line.
fn show_info(output: &mut Output, info: &Info) {
    for (key, value) in info.pairs() {
        output.line_of(&[key, &padding(key.len(), 20), b" ", value]);
    }
}

/// The spaces that fill a column of `width` after `used` characters.
fn padding(used: usize, width: usize) -> Vec<u8> {
    vec![b' '; width.saturating_sub(used)]
}

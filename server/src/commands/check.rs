//! What commands do under `--check`, which loads no map and writes nothing.

use q3_cvar::{Command, CommandBuffer, Cvars, Flags, Origin};

use super::scripts::config_name;
use super::table::{self, Entry, Run};
use crate::console::{Check, Deed, Definition};
use crate::env::Life;
use crate::feature::Argument;
use crate::level::map_file;
use crate::parts::Parts;

/// Notes the value that the cvar `name` has just been given.
pub(super) fn note_definition(check: &mut Check, cvars: &Cvars, name: &[u8], origin: &Origin) {
    let (text, author) = cvars.script(name);
    if name.eq_ignore_ascii_case(b"nextmap") {
        check.note(Deed::SetNextmap, origin);
    }
    check.definitions.push(Definition {
        name: name.to_ascii_lowercase().into(),
        text: text.into(),
        author,
        origin: origin.clone(),
        looks_like_script: holds_script(cvars, name),
    });
}

/// Whether the cvar `name` is the operator's own, and loads a map, a config or another script.
pub(super) fn holds_script(cvars: &Cvars, name: &[u8]) -> bool {
    // The game's cvars look like the operator's until it runs, and a motd can be "map night".
    let is_own = cvars.lookup(name).is_some_and(|variable| {
        variable.is_user_made() && !variable.flags().contains(Flags::SERVERINFO)
    }) && !q3_base::text::starts_with_folded(name, b"g_");
    let leads_on = |Command { words, .. }: Command| {
        let argument = table::find(words.get(0)).map(|entry| entry.word.first_argument);
        words.len() == 2
            && matches!(argument, Some(Argument::Map | Argument::Config | Argument::Cvar))
    };
    let mut script = CommandBuffer::new();
    is_own && script.append(cvars.script(name).0, Origin::CONSOLE).is_ok() && script.any(leads_on)
}

/// Checks what a command names, and says whether it should also be run.
pub(super) fn examine(parts: &mut Parts, entry: &Entry, command: &Command) -> bool {
    let (env, check) = (&mut parts.env, &mut parts.console.check);
    let (name, origin) = (command.words.get(1), &command.origin);
    match entry.word.name {
        "exec" | "execq" | "vstr" if command.words.len() != 2 => return true,
        "exec" | "execq" => return check.configs.insert(config_name(name).to_ascii_lowercase()),
        "vstr" => check.note(Deed::Call(name.into()), origin),
        _ if entry.word.first_argument == Argument::Map => {
            check.note(Deed::LoadMap, origin);
            // A rehearsal only looks for settings, and must not hold up the start.
            if check.maps.insert(name.to_ascii_lowercase()) && env.life == Life::Checking {
                let read = map_file::read(&env.files, &env.cvars, name);
                let problem = read.err().or_else(|| map_file::why_unpure(env, name));
                if let Some(problem) = problem {
                    env.output.warn_at(origin, problem);
                }
            }
        }
        _ => return !entry.word.operator_only && !matches!(entry.run, Run::Order(_)),
    }
    false
}

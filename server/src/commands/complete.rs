//! Completion of what the operator is typing.

use q3_base::text::{Escaped, plain, starts_with_folded};
use q3_base::{BString, ByteSlice, Words};
use q3_cvar::Values;

use super::table;
use crate::feature::{Argument, Word};
use crate::level::map_file;
use crate::parts::Parts;

/// The words that the last one of `line` could become, sorted.
pub fn complete(parts: &Parts, line: &str) -> Vec<String> {
    let command = line.rsplit(';').next().unwrap_or(line);
    let (before, prefix) = command.rsplit_once(' ').unwrap_or(("", command));
    let candidates = candidates(parts, &Words::parse(before));
    let prefix = prefix.trim_start_matches('"').as_bytes();
    let fitting = candidates
        .iter()
        .filter(|word| starts_with_folded(word.strip_prefix(b"\"").unwrap_or(word), prefix));
    let mut words: Vec<String> = fitting.map(|word| Escaped(word).to_string()).collect();
    words.sort_by_key(|word| word.to_ascii_lowercase());
    words.dedup();
    words
}

/// What can follow these words.
fn candidates(parts: &Parts, words: &Words) -> Vec<BString> {
    let name = words.get(0);
    let is_cvar_command = q3_cvar::COMMANDS.iter().any(|command| words.is(command.name));
    match (words.len(), table::words(&parts.features).find(|word| word.is(name))) {
        (0, _) => values_of(parts, Argument::Name),
        (1, Some(word)) => values_of(parts, word.first_argument),
        (1, None) if is_cvar_command => values_of(parts, Argument::Cvar),
        (1, None) => choices(parts, name),
        (2, Some(Word { first_argument: Argument::Part(_, about_players), .. }))
            if about_players.iter().any(|it| words.get(1).eq_ignore_ascii_case(it.as_bytes())) =>
        {
            values_of(parts, Argument::Player)
        }
        (2, None) if is_cvar_command => choices(parts, words.get(1)),
        _ => Vec::new(),
    }
}

fn values_of(parts: &Parts, argument: Argument) -> Vec<BString> {
    let cvars = || parts.env.cvars.complete_name("").into_iter().map(BString::from);
    match argument {
        Argument::Other => Vec::new(),
        Argument::Part(names, _) => names.iter().map(|&name| name.into()).collect(),
        Argument::Cvar => cvars().collect(),
        Argument::Name => cvars().chain(table::names(&parts.features).map(BString::from)).collect(),
        Argument::Map => map_file::names(&parts.env.files),
        Argument::Config => parts.env.files.list("", ".cfg"),
        Argument::Mod => parts.env.files.mods().into_iter().map(|found| found.name).collect(),
        Argument::Player => {
            let quoted = |name: BString| {
                if name.contains_str(" ") { format!("\"{name}\"").into() } else { name }
            };
            parts.clients.slots.players().map(|player| quoted(plain(player.name))).collect()
        }
    }
}

fn choices(parts: &Parts, cvar: &[u8]) -> Vec<BString> {
    match parts.env.cvars.complete_value(cvar) {
        Values::Listed(values) => values.into_iter().map(BString::from).collect(),
        Values::Checked(_) => Vec::new(),
    }
}

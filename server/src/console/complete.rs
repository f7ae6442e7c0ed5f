//! Completion of what the operator is typing.

use q3_base::text::{Escaped, plain, starts_with_folded};
use q3_base::{BString, ByteSlice, Words};
use q3_cvar::Values;

use super::table::{self, Argument};
use crate::Server;

impl Server {
    /// The words that the last one of `line` could become, sorted.
    pub fn complete(&self, line: &str) -> Vec<String> {
        let command = line.rsplit(';').next().unwrap_or(line);
        let (before, prefix) = command.rsplit_once(' ').unwrap_or(("", command));
        let candidates = self.candidates(&Words::parse(before));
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
    fn candidates(&self, words: &Words) -> Vec<BString> {
        let name = words.get(0);
        let is_cvar_command = q3_cvar::COMMANDS.iter().any(|command| words.is(command.name));
        match (words.len(), table::find(name)) {
            (0, _) => self.values_of(Argument::Name),
            (1, Some(entry)) => self.values_of(entry.argument),
            (1, None) if is_cvar_command => self.values_of(Argument::Cvar),
            (1, None) => self.choices(name),
            (2, None) if is_cvar_command => self.choices(words.get(1)),
            _ => Vec::new(),
        }
    }

    fn values_of(&self, argument: Argument) -> Vec<BString> {
        let cvars = || self.cvars.complete_name("").into_iter().map(BString::from);
        match argument {
            Argument::Other => Vec::new(),
            Argument::Cvar => cvars().collect(),
            Argument::Name => cvars().chain(table::names().map(BString::from)).collect(),
            Argument::Map => self.map_names(),
            Argument::Config => self.files.list("", ".cfg"),
            Argument::Mod => self.files.mods().into_iter().map(|found| found.name).collect(),
            Argument::Player => {
                let quoted = |name: BString| {
                    if name.contains_str(" ") { format!("\"{name}\"").into() } else { name }
                };
                self.clients.present().map(|(_, client)| quoted(plain(client.name()))).collect()
            }
        }
    }

    fn choices(&self, cvar: &[u8]) -> Vec<BString> {
        match self.cvars.complete_value(cvar) {
            Values::Listed(values) => values.into_iter().map(BString::from).collect(),
            Values::Checked(_) => Vec::new(),
        }
    }
}

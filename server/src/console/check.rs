//! `--check`: runs configs without loading a map, and then the scripts that they define.
//!
//! Each config and each script runs once, whoever calls it and however often. That ends every
//! loop, and reports a mistake at the line where it was written.

use std::collections::HashSet;

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};
use q3_cvar::{Command, CommandBuffer, Flags, Origin};

use super::commands::scripts::config_name;
use super::table::{self, Argument, Entry, Needs};
use crate::Server;

/// A value that a config gave to a cvar.
struct Definition {
    name: BString,
    text: BString,
    origin: Origin,
    looks_like_script: bool,
}

/// What a check has seen. Names are in lower case.
#[derive(Default)]
pub struct Check {
    configs: HashSet<Vec<u8>>,
    /// The values that have not been run as scripts.
    definitions: Vec<Definition>,
    scripts: HashSet<BString>,
    /// The names that were passed to `vstr`, and where.
    calls: Vec<(BString, Origin)>,
}

impl Check {
    /// Takes the values that have turned out to be scripts, and have not been run.
    fn take_scripts(&mut self) -> Vec<Definition> {
        let called: HashSet<_> =
            self.calls.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        let is_script = |it: &mut Definition| {
            it.looks_like_script || it.name == "nextmap" || called.contains(it.name.as_bytes())
        };
        let found = self.definitions.extract_if(.., is_script);
        found.filter(|script| self.scripts.insert(script.text.clone())).collect()
    }
}

impl Server {
    /// Runs all that is queued, and reports what would go wrong later.
    pub(crate) fn check_commands(&mut self) {
        self.run_all();
        while let scripts @ [_, ..] = &self.console.check.take_scripts()[..] {
            for Definition { text, origin, .. } in scripts {
                let _ = self.console.buffer.insert_script(text, origin);
                self.run_all();
            }
        }
        self.follow_list_settings();
        self.report_suspects();
        for (name, origin) in std::mem::take(&mut self.console.check.calls) {
            if self.cvars.lookup(&name).is_none() {
                let name = Escaped(&name);
                let problem = format!("vstr {name} will do nothing, because {name} is never set");
                self.console.warn_at(&origin, problem);
            }
        }
        self.check_game().into_iter().for_each(|problem| self.console.output.warn(problem));
    }

    /// Waits do nothing here, so the buffer stops early only for a very long config.
    fn run_all(&mut self) {
        while !self.console.buffer.is_empty() {
            self.run_buffer();
        }
    }

    /// Notes the value that the cvar `name` has just been given.
    pub(super) fn note_definition(&mut self, name: &[u8], origin: &Origin) {
        let definition = Definition {
            name: name.to_ascii_lowercase().into(),
            text: self.cvars.script(name).into(),
            origin: origin.clone(),
            looks_like_script: self.holds_script(name),
        };
        self.console.check.definitions.push(definition);
    }

    /// Whether the cvar `name` is the operator's own, and loads a map, a config or another script.
    pub(super) fn holds_script(&self, name: &[u8]) -> bool {
        // The game's cvars look like the operator's until it runs, and a motd can be "map night".
        let is_own = self.cvars.lookup(name).is_some_and(|variable| {
            variable.is_user_made() && !variable.flags().contains(Flags::SERVERINFO)
        }) && !q3_base::text::starts_with_folded(name, b"g_");
        let leads_on = |Command { words, .. }: Command| {
            let argument = table::find(words.get(0)).map(|entry| entry.argument);
            words.len() == 2
                && matches!(argument, Some(Argument::Map | Argument::Config | Argument::Cvar))
        };
        let mut script = CommandBuffer::new();
        is_own
            && script.append(self.cvars.script(name), Origin::CONSOLE).is_ok()
            && script.any(leads_on)
    }

    /// Checks what a command names, and says whether it should also be run.
    pub(super) fn check_command(&mut self, entry: &Entry, command: &Command) -> bool {
        let (name, origin) = (command.words.get(1), &command.origin);
        match entry.name {
            "exec" | "execq" => {
                return self.console.check.configs.insert(config_name(name).to_ascii_lowercase());
            }
            "vstr" => self.console.check.calls.push((name.into(), origin.clone())),
            "wait" => {}
            _ if matches!(entry.argument, Argument::Map) => {
                if let Err(problem) = self.check_map_exists(name) {
                    self.console.warn_at(origin, problem);
                }
            }
            _ => return entry.needs == Needs::Nothing,
        }
        false
    }
}

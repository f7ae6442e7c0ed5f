//! `--check`: runs configs without loading a map, and looks inside the scripts that they define.

use q3_base::Words;
use q3_base::text::Escaped;
use q3_cvar::{CommandBuffer, Origin};

use super::commands::scripts::config_name;
use crate::Server;

const MAP_COMMANDS: [&str; 4] = ["map", "devmap", "spmap", "spdevmap"];

impl Server {
    /// Runs all that is queued, and reports what would go wrong later.
    pub(crate) fn check_commands(&mut self) {
        // Waits do nothing here, so the buffer stops early only for a very long config.
        while !self.console.buffer.is_empty() {
            self.run_buffer();
        }
        self.report_suspects();
        for (name, origin) in std::mem::take(&mut self.console.called_scripts) {
            if self.cvars.lookup(&name).is_none() {
                self.console.warn_at(
                    &origin,
                    format_args!(
                        "vstr {0} will do nothing, because {0} is never set",
                        Escaped(&name)
                    ),
                );
            }
        }
    }

    /// Checks the commands in the value that the cvar `name` has just been given, if it has any.
    pub(super) fn check_script(&mut self, name: &[u8], origin: &Origin) {
        let mut script = CommandBuffer::new();
        let _ = script.append(self.cvars.script(name), Origin::CONSOLE);
        script.for_each(|command| self.check_command(&command.words, origin));
    }

    /// Checks that what a command names is there, without running it.
    pub(super) fn check_command(&mut self, words: &Words, origin: &Origin) {
        let problem = match words.arguments() {
            [map] if MAP_COMMANDS.iter().any(|name| words.is(name)) => {
                self.check_map_exists(map).err()
            }
            [config] if words.is("exec") && !self.files.exists(config_name(config)) => {
                Some(format!("there is no {}", Escaped(&config_name(config))))
            }
            [name] if words.is("vstr") => {
                return self.console.called_scripts.push((name.clone(), origin.clone()));
            }
            [name, ..]
                if words.is("set")
                    && name.eq_ignore_ascii_case(b"nextmap")
                    && !words.get(2).eq_ignore_ascii_case(b"set") =>
            {
                return self.check_command(&Words::parse(words.join_from(2)), origin);
            }
            _ => None,
        };
        // A script that is also run is reported where it is defined, and not again.
        if let Some(problem) =
            problem.filter(|problem| self.console.advice.is_news(problem.clone().into()))
        {
            self.console.warn_at(origin, problem);
        }
    }
}

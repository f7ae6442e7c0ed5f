//! `--check`: runs configs without loading a map, and then the scripts that they define.
//!
//! Each config and each script runs once, whoever calls it and however often. That ends every
//! loop, and reports a mistake at the line where it was written.

use q3_base::text::Escaped;

use super::Stage;
use crate::commands::advice;
use crate::console::Definition;
use crate::parts::Parts;

impl Stage {
    /// Runs all that is queued, and reports what would go wrong later.
    pub fn check(&mut self, parts: &mut Parts) {
        parts.console.check.vocabulary = self.loader.vocabulary(&parts.env);
        self.run_all(parts);
        while let scripts @ [_, ..] = &parts.console.check.take_scripts()[..] {
            for Definition { name, text, author, origin, .. } in scripts {
                parts.console.check.script = Some(name.clone());
                let _ = parts.console.buffer.insert_script(name, (text, *author), origin);
                self.run_all(parts);
            }
        }
        self.tend_features(parts);
        let Parts { env, console, .. } = parts;
        advice::report_suspects(env, &mut console.suspects, |env| self.loader.vocabulary(env));
        let is_unset =
            |name: &[u8]| env.cvars.lookup(name).is_none() && !console.check.vocabulary.has(name);
        for (name, origin) in console.check.calls().filter(|(name, _)| is_unset(name)) {
            let name = Escaped(name);
            env.output.warn_at(
                origin,
                format_args!("vstr {name} will do nothing, because {name} is never set"),
            );
        }
        if let Some((name, origin)) = console.check.idle_rotation() {
            let name = Escaped(name);
            let problem = format!("nothing starts this rotation. End the config with vstr {name}");
            env.output.warn_at(origin, problem);
        }
        for problem in self.loader.check(env) {
            env.output.warn(problem);
        }
    }

    /// Runs all that is queued. Waits do nothing in a check, so this ends.
    pub fn run_all(&mut self, parts: &mut Parts) {
        while !parts.console.buffer.is_empty() {
            parts.console.buffer.start_frame();
            self.run_buffer(parts);
        }
    }
}

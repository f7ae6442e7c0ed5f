//! Explaining a cvar to the operator, and completing its name and value.

use q3_base::text::starts_with_folded;
use q3_base::{BStr, BString};

use crate::{Cvars, Flags, Kind, Maker, Reply};

const NOTES: [(Flags, &str); 11] = [
    (Flags::READ_ONLY, "It cannot be set."),
    (Flags::COMMAND_LINE, "It can be set only on the command line or in the environment."),
    (Flags::LATCHED, "A new value waits for a restart."),
    (Flags::CHEAT, "It can be changed only while cheats are on."),
    (Flags::DEVELOPER, "It can be changed only in developer mode."),
    (Flags::PROTECTED, "A mod cannot change it."),
    (Flags::HIDDEN, "A mod cannot read it."),
    (Flags::SERVERINFO, "Players and server browsers see it."),
    (Flags::SYSTEMINFO, "It is copied to each player's client."),
    (Flags::ARCHIVE, "It is saved for the next start."),
    (Flags::ARCHIVE.union(Flags::PER_HOST), "All games on this host share the saved value."),
];

/// What to offer for a cvar's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Values {
    /// These, and there may be none.
    Listed(Vec<&'static str>),
    /// Whatever passes the run-time check of this name, which only its owner can list.
    Checked(&'static str),
}

impl Cvars {
    /// The lines that explain the cvar called `name`, if there is one.
    pub fn help(&self, name: impl AsRef<[u8]>) -> Option<Vec<BString>> {
        let name = name.as_ref();
        let mut reply = Reply::default();
        let slot = self.find(name);
        if self.is_ignored(name) && slot.is_none_or(|slot| self.variable(slot).is_user_made()) {
            reply.say(&[name, b" is accepted for the sake of old configs, and has no effect."]);
            return Some(reply.lines);
        }
        let variable = self.variable(slot?);
        self.show(slot?, &mut reply);
        let mut lines = reply.lines;
        match variable.maker {
            Maker::Declared(it) => {
                lines.push(format!("{}: {}", it.label, it.help).into());
                lines.push(format!("Allowed: {}.", it.allowed).into());
            }
            Maker::Engine => lines.push("The server made it.".into()),
            Maker::Game => lines.push("It belongs to the game module.".into()),
            Maker::User => {
                lines.push("It was made with set, and nothing has registered it.".into())
            }
        }
        lines.extend(
            variable.is_secret().then(|| "It is secret: stars show that it is set.".into()),
        );
        let notes = NOTES.iter().filter(|(flags, _)| variable.flags.contains(*flags));
        lines.extend(notes.map(|&(_, note)| note.into()));
        if variable.displaced.is_some() {
            lines.push("The environment sets it, so configs cannot.".into());
        }
        Some(lines)
    }

    /// The names that start with `prefix`, in any case, sorted. Developer settings are offered only
    /// in developer mode.
    pub fn complete_name(&self, prefix: impl AsRef<[u8]>) -> Vec<&BStr> {
        let developer = self.is_on(Flags::ENABLES_DEVELOPER);
        let offered =
            self.iter().filter(|(it, _)| developer || !it.flags.contains(Flags::DEVELOPER));
        let mut names: Vec<_> = offered.map(|(variable, _)| variable.name()).collect();
        names.retain(|name| starts_with_folded(name, prefix.as_ref()));
        names.sort_by_cached_key(|name| name.to_ascii_lowercase());
        names
    }

    /// The values to offer for the cvar called `name`.
    pub fn complete_value(&self, name: impl AsRef<[u8]>) -> Values {
        let declaration = self.lookup(name).and_then(|variable| variable.declaration());
        match declaration.map(|it| (it.check, it.kind)) {
            Some((Some(check), _)) => Values::Checked(check),
            Some((_, Kind::Bool)) => Values::Listed(vec!["0", "1"]),
            Some((_, Kind::Choice(all))) => Values::Listed(all.iter().map(|it| it.value).collect()),
            _ => Values::Listed(Vec::new()),
        }
    }
}

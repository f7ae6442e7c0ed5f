//! The console commands that read and change cvars. Their output is ioquake3's, which tools parse.

use q3_base::text::Escaped;
use q3_base::{BString, Words, info};

use crate::{Cvars, Flags, Maker, Outcome, Refusal, Source, Written};

/// The owner's run-time checks. Given a check's name and a value, it says what is wrong with it.
pub type Checks<'a> = &'a dyn Fn(&str, &[u8]) -> Result<(), String>;

/// The [`Checks`] to use while there is nothing to check against.
pub fn accept_all(_check: &str, _value: &[u8]) -> Result<(), String> {
    Ok(())
}

/// What a command has to say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Its output, without line ends. Values appear as they are: escape them for a log.
    pub lines: Vec<BString>,
    /// Problems to report, with the file and line of the command.
    pub warnings: Vec<String>,
    /// Whether `lines` tell of a mistake, which a config checker should report.
    pub failed: bool,
}

impl Reply {
    pub(crate) fn say(&mut self, parts: &[&[u8]]) {
        self.lines.push(parts.concat().into());
    }

    fn fail(&mut self, parts: &[&[u8]]) {
        self.say(parts);
        self.failed = true;
    }

    fn report(&mut self, name: &[u8], result: Result<Written, Refusal>) {
        match result {
            Ok(Written { outcome, correction }) => {
                self.warnings.extend(correction);
                match outcome {
                    Outcome::Pending => self.say(&[name, b" will be changed upon restarting."]),
                    Outcome::Overruled => self.say(&[name, b" is set by the environment."]),
                    Outcome::Changed | Outcome::Unchanged => {}
                }
            }
            Err(
                refusal @ (Refusal::BadName(_)
                | Refusal::ReadOnly(_)
                | Refusal::CommandLineOnly(_)
                | Refusal::Cheat(_)
                | Refusal::Developer(_)),
            ) => self.fail(&[refusal.to_string().as_bytes()]),
            Err(refusal) => self.warnings.push(refusal.to_string()),
        }
    }
}

/// A command's entry in `help`, `cmdlist` and completion.
#[derive(Debug)]
pub struct CommandHelp {
    /// What is typed.
    pub name: &'static str,
    /// Its arguments.
    pub usage: &'static str,
    /// What it does.
    pub help: &'static str,
    run: fn(&mut Call<'_>),
}

const fn command(
    name: &'static str,
    usage: &'static str,
    run: fn(&mut Call<'_>),
    help: &'static str,
) -> CommandHelp {
    CommandHelp { name, usage, help, run }
}

/// The commands that [`Cvars::execute`] knows.
#[rustfmt::skip]
pub static COMMANDS: [CommandHelp; 11] = [
    command("print", "<variable>", |call| call.print(),
        "Shows a cvar's value, default and pending value."),
    command("toggle", "<variable> [value1, value2, ...]", |call| call.toggle(),
        "Switches a cvar between 0 and 1, or to the next of the values given."),
    command("set", "<variable> <value>", |call| call.set(Flags::empty()),
        "Sets a cvar, making it if need be."),
    command("sets", "<variable> <value>", |call| call.set(Flags::SERVERINFO),
        "Sets a cvar and shows it to players and server browsers."),
    command("setu", "<variable> <value>", |call| call.set(Flags::USERINFO),
        "Sets a cvar and adds it to the userinfo string."),
    command("seta", "<variable> <value>", |call| call.set(Flags::ARCHIVE),
        "Sets a cvar and saves it for the next start."),
    command("reset", "<variable>", |call| call.reset(),
        "Returns a cvar to its default."),
    command("unset", "<variable>", |call| call.unset(),
        "Removes a cvar that was made with set."),
    command("cvarlist", "[pattern]", |call| call.cvars.list(call.words.get(1), &mut call.reply),
        "Lists cvars with their flags and values."),
    command("cvar_modified", "[pattern]", |call| call.cvars.list_modified(call.words.get(1), &mut call.reply),
        "Lists the cvars that differ from their defaults."),
    command("cvar_restart", "", |call| call.reply = call.cvars.restart(call.source),
        "Returns every cvar to its default, and removes those made with set."),
];

impl Cvars {
    /// Runs one of [`COMMANDS`], or a cvar's bare name with or without a value. Gives `None` for
    /// any other command.
    pub fn execute(&mut self, words: &Words, source: Source, checks: Checks<'_>) -> Option<Reply> {
        let mut call = Call { cvars: self, words, source, checks, reply: Reply::default() };
        match COMMANDS.iter().find(|command| words.is(command.name)) {
            Some(command) => (command.run)(&mut call),
            None => call.bare_name()?,
        }
        Some(call.reply)
    }

    /// Removes the operator's own cvars, and returns the rest to their defaults as far as `source`
    /// may. What the environment holds stays.
    pub fn restart(&mut self, source: Source) -> Reply {
        let kept = Flags::READ_ONLY | Flags::COMMAND_LINE | Flags::NO_RESTART;
        let mut reply = Reply::default();
        for slot in self.slots_where(|variable| variable.displaced.is_none()) {
            let variable = self.variable(slot);
            let barred = source.is_game() && variable.flags.contains(Flags::PROTECTED);
            if variable.is_user_made() {
                self.remove(slot);
            } else if !variable.flags.intersects(kept) && !barred {
                let name = variable.name.clone();
                reply.report(&name, self.reset(&name, source));
            }
        }
        reply
    }

    /// Removes the cvars that the game made, before another game is loaded. Those that the
    /// environment holds go back to being the operator's.
    pub fn forget_game(&mut self) {
        for slot in self.slots_where(|variable| matches!(variable.maker, Maker::Game)) {
            let variable = self.variable_mut(slot);
            if variable.displaced.is_some() {
                (variable.maker, variable.flags) = (Maker::User, Flags::empty());
            } else {
                self.remove(slot);
            }
        }
    }

    /// A warning for each current value that fails its run-time check, for those that were set
    /// before there was anything to check against.
    pub fn failed_checks(&self, checks: Checks<'_>) -> Vec<String> {
        self.iter().filter_map(|(it, value)| self.check(&it.name, value.text(), checks)).collect()
    }

    fn check(&self, name: &[u8], text: &[u8], checks: Checks<'_>) -> Option<String> {
        let variable = self.lookup(name).filter(|_| !text.is_empty())?;
        let declaration = variable.declaration()?;
        let tidy = declaration.correct.map_or_else(|| text.into(), |correct| correct(text));
        let fault = checks(declaration.check?, &tidy).err()?;
        Some(format!(
            "{} cannot be \"{}\": {fault}",
            declaration.name,
            Escaped(variable.shown(text))
        ))
    }
}

/// One command being run.
struct Call<'a> {
    cvars: &'a mut Cvars,
    words: &'a Words,
    source: Source,
    checks: Checks<'a>,
    reply: Reply,
}

impl Call<'_> {
    fn bare_name(&mut self) -> Option<()> {
        let typed = self.words.get(0);
        let name = match self.cvars.lookup(typed) {
            Some(variable) => variable.name.clone(),
            None => self.cvars.is_ignored(typed).then(|| typed.to_owned())?,
        };
        match self.words.len() {
            1 => self.show(&name),
            _ => self.assign(&name, &self.words.join_from(1)),
        }
        Some(())
    }

    fn print(&mut self) {
        match self.words.arguments() {
            [name] => self.show(name),
            _ => self.reply.fail(&[b"usage: print <variable>"]),
        }
    }

    fn set(&mut self, flag: Flags) {
        match self.words.arguments() {
            [] => self.reply.fail(&[b"usage: ", self.words.get(0), b" <variable> <value>"]),
            [name] => self.show(name),
            [name, ..] => {
                let text = self.words.join_from(2);
                self.assign(name, &text);
                if let Some(slot) = self.cvars.find(name) {
                    self.mark(slot, flag, &text);
                }
            }
        }
    }

    /// Adds `flag` to a cvar, and warns if its new value cannot be published.
    fn mark(&mut self, slot: usize, flag: Flags, text: &[u8]) {
        if self.source.is_game() && self.cvars.variable(slot).flags.contains(Flags::PROTECTED) {
            return;
        }
        self.cvars.add_flags(slot, flag);
        let variable = self.cvars.variable(slot);
        let name = Escaped(&variable.name);
        if variable.flags.contains(Flags::SECRET) {
            if flag == Flags::SERVERINFO {
                self.reply.warnings.push(format!("{name} is secret, so it is not published"));
            }
        } else if variable.flags.intersects(Flags::SERVERINFO | Flags::SYSTEMINFO)
            && let Some(byte) = info::reserved_byte(text)
        {
            let cause = info::Error::Reserved(byte.into());
            self.reply.warnings.push(format!("players will not see {name}: {cause}"));
        }
    }

    fn toggle(&mut self) {
        let value = self.cvars.value(self.words.get(1)).cloned().unwrap_or_default();
        match self.words.arguments() {
            [] => self.reply.fail(&[b"usage: toggle <variable> [value1, value2, ...]"]),
            [name] => self.assign(name, if value.float() == 0.0 { b"1" } else { b"0" }),
            [_, _] => self.reply.fail(&[b"toggle: nothing to toggle to"]),
            [name, cycle @ ..] => {
                let current = cycle.iter().position(|text| text == value.text());
                self.assign(name, &cycle[current.map_or(0, |at| (at + 1) % cycle.len())]);
            }
        }
    }

    fn reset(&mut self) {
        match self.words.arguments() {
            [name] => self.reply.report(name, self.cvars.reset(name, self.source)),
            _ => self.reply.fail(&[b"usage: reset <variable>"]),
        }
    }

    fn unset(&mut self) {
        let command = self.words.get(0);
        let [name] = self.words.arguments() else {
            return self.reply.fail(&[b"Usage: ", command, b" <varname>"]);
        };
        let Some(slot) = self.cvars.find(name) else { return };
        let variable = self.cvars.variable(slot);
        if !variable.is_user_made() {
            let name = &variable.name;
            self.reply.fail(&[b"Error: ", command, b": Variable ", name, b" is not user created."]);
        } else if variable.displaced.is_some() && !self.source.is_typed() {
            self.reply.report(name, Ok(Written { outcome: Outcome::Overruled, correction: None }));
        } else {
            self.cvars.remove(slot);
        }
    }

    fn show(&mut self, name: &[u8]) {
        match self.cvars.find(name) {
            Some(slot) => self.cvars.show(slot, &mut self.reply),
            None if self.cvars.is_ignored(name) => self.reply.say(&[name, b" has no effect here."]),
            None => self.reply.fail(&[b"Cvar ", name, b" does not exist."]),
        }
    }

    fn assign(&mut self, name: &[u8], text: &[u8]) {
        match self.cvars.check(name, text, self.checks) {
            Some(fault) => self.reply.warnings.push(fault),
            None => self.reply.report(name, self.cvars.set_named(name, text, self.source)),
        }
    }
}

//! The console: commands from the operator, from configs and from the game.
//!
//! A command's first word is tried as one of the server's commands, then as a cvar command or a
//! cvar's name, and is otherwise the game's.

mod advice;
mod check;
mod commands;
mod complete;
mod output;
mod table;
mod unknown;

use std::rc::Rc;
use std::time::Duration;

use q3_abi::Result;
use q3_base::Words;
use q3_base::text::Escaped;
use q3_cvar::{Command, CommandBuffer, Origin, Source};

use crate::admission::parse_networks;
use crate::{Life, Server};
use table::Needs;

/// A rotation of missing maps is walked this far in one go, and further in the next frame.
const MAX_ROUNDS: usize = 16;
/// After this long, or this many maps, the other commands wait a frame. A script or a game that
/// loads maps in a loop then still leaves the operator a way in.
const MAX_TURN: Duration = Duration::from_secs(5);
const MAX_STARTS: i32 = 8;
/// The same for the commands that a game queues for itself, since each may queue the next. Adding a
/// full server of bots takes 64.
const MAX_ECHOES: usize = 256;

const SET_COMMANDS: [&str; 4] = ["set", "seta", "sets", "setu"];

/// The console's state.
#[derive(Default)]
pub struct Console {
    /// Commands that wait to be run.
    pub buffer: CommandBuffer,
    /// The command whose words the game can ask for.
    pub current: Rc<Words>,
    /// Where text goes.
    pub output: output::Output,
    /// What the operator has been told, and should yet be.
    pub advice: advice::Advice,
    /// The command line's `+set`s, which a change of game repeats.
    pub assignments: Vec<Words>,
    check: check::Check,
    /// Whether a `wait` has held the buffer back until a later frame.
    is_waiting: bool,
    /// Whether the commands that the server was started with have all run.
    has_started: bool,
    /// Whether a command has run since the level was last reviewed.
    has_run: bool,
    /// Whether `game_restart` has run since the buffer last came to rest.
    has_changed_game: bool,
    /// How many of the game's own commands have gone back to it in this turn.
    echoes: usize,
}

impl Console {
    /// Queues a line as the operator's.
    pub fn submit(&mut self, line: &[u8]) {
        if let Err(error) = self.buffer.append([line, b"\n"].concat(), Origin::CONSOLE) {
            self.output.warn(error);
        }
    }

    /// Queues one of the `+` commands.
    pub fn queue_from_command_line(&mut self, words: Words) {
        if let Err(error) = self.buffer.append_words(words, Origin::COMMAND_LINE) {
            self.output.warn(error);
        }
    }

    /// Whether there are commands that need not wait for a frame.
    pub fn has_fresh_commands(&self) -> bool {
        !self.is_waiting && (self.has_run || !self.buffer.is_empty())
    }

    /// Whether there are commands for a later frame.
    pub fn is_busy(&self) -> bool {
        self.is_waiting
    }

    /// Whether the commands that the server was started with are still running.
    pub fn is_starting(&self) -> bool {
        !self.has_started
    }

    /// Warns of a problem with a command, naming its file and line if it has those.
    fn warn_at(&mut self, origin: &Origin, problem: impl std::fmt::Display) {
        match origin.file() {
            Some(_) => self.output.warn(format_args!("{origin}: {problem}")),
            None => self.output.warn(problem),
        }
    }
}

impl Server {
    /// Runs this frame's commands, and whatever must follow from them.
    pub(crate) fn run_console(&mut self) {
        for _ in 0..MAX_ROUNDS {
            self.run_buffer();
            let has_run = std::mem::take(&mut self.console.has_run);
            if self.life == Life::Ended || !has_run && !self.recovery.needs_review() {
                break;
            }
            self.masters.reconsider();
            self.follow_list_settings();
            // A script that waits may yet set `nextmap`, but a lost level cannot wait for that.
            if self.console.buffer.is_empty() || self.recovery.has_lost_level() {
                self.review_level();
            }
            self.report_suspects();
            if self.console.is_waiting {
                break;
            }
        }
        if self.console.is_starting() && self.console.buffer.is_empty() {
            self.console.has_started = true;
            self.report_idle_start();
        }
    }

    fn run_buffer(&mut self) {
        (self.console.is_waiting, self.console.echoes) = (false, 0);
        let (starts, deadline) = (self.level.starts(), self.clock.now() + MAX_TURN);
        while self.life != Life::Ended
            && self.level.starts() - starts < MAX_STARTS
            && self.console.echoes < MAX_ECHOES
            && self.clock.now() < deadline
            && let Some(command) = self.console.buffer.next()
        {
            let outcome = self.execute(&command);
            self.recover_from(outcome);
        }
        self.console.is_waiting = !self.console.buffer.is_empty();
        self.console.has_changed_game = false;
    }

    /// Runs an automatic config now, as far as it can be before the server has started. The rest,
    /// from a `wait` or a `map` on, keeps its place in the buffer.
    pub(crate) fn run_config_now(
        &mut self,
        name: &str,
        text: std::result::Result<Vec<u8>, q3_fs::Error>,
        origin: &Origin,
    ) {
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.report_file_error(error),
        };
        self.console.output.line(format_args!("execing {name}"));
        if let Err(error) = self.console.buffer.insert_file(name.as_bytes(), &text, origin) {
            self.console.output.warn(format_args!("{name}: {error}"));
        }
        while let Some(command) = self.console.buffer.next() {
            let needs = table::find(command.words.get(0)).map(|entry| entry.needs);
            if matches!(needs, Some(Needs::Idle | Needs::Operator)) {
                let _ = self.console.buffer.insert(command.words.line(), &command.origin);
                break;
            }
            let outcome = self.execute(&command);
            self.recover_from(outcome);
        }
    }

    /// Runs one line of the operator's at once. A `;` in it is ordinary text.
    pub(crate) fn execute_line(&mut self, line: &[u8]) -> Result {
        self.execute(&Command {
            words: q3_cvar::operator_words(line),
            origin: Origin::CONSOLE,
            hints: Vec::new(),
        })
    }

    /// Runs one command.
    pub(crate) fn execute(&mut self, command: &Command) -> Result {
        let Command { words, origin, hints } = command;
        hints.iter().for_each(|hint| self.console.warn_at(origin, hint));
        if words.is_empty() {
            return Ok(());
        }
        self.console.has_run = true;
        if let Some(entry) = table::find(words.get(0)) {
            return self.run_entry(entry, command);
        }
        if self.run_cvar_command(words, origin)
            || table::is_meaningless(words.get(0))
            || self.offer_to_plugins(command)
        {
            return Ok(());
        }
        if let Some(reason) = table::lacking(words.get(0)) {
            self.console.warn_at(origin, reason);
            return Ok(());
        }
        self.offer_to_game(command)
    }

    fn run_entry(&mut self, entry: &table::Entry, command: &Command) -> Result {
        match entry.needs {
            Needs::Operator if command.origin.source().is_game() => {
                self.console
                    .warn_at(&command.origin, format_args!("a mod cannot run {}", entry.name));
            }
            _ if self.life == Life::Checking && !self.check_command(entry, command) => {}
            Needs::Idle | Needs::IdleLevel if self.game_depth > 0 => {
                let _ = self.console.buffer.insert(command.words.line(), &command.origin);
            }
            Needs::Level | Needs::IdleLevel if !self.level.is_running() => {
                self.console.output.line("Server is not running.")
            }
            _ => return (entry.run)(self, command),
        }
        Ok(())
    }

    /// Runs `words` if they are about a cvar, and says whether they were.
    pub(crate) fn run_cvar_command(&mut self, words: &Words, origin: &Origin) -> bool {
        let is_new = words.len() > 2 && self.cvars.lookup(words.get(1)).is_none();
        let Some(reply) = self.cvars.execute(words, origin.source(), &check_value) else {
            return false;
        };
        if reply.failed && (origin.file().is_some() || self.life == Life::Checking) {
            self.console.warn_at(origin, Escaped(&reply.lines.join(&b' ')));
        } else {
            reply.lines.iter().for_each(|line| self.console.output.line_of(&[line]));
        }
        reply.warnings.iter().for_each(|warning| self.console.warn_at(origin, warning));

        let is_set = is_assignment(words);
        if is_set
            && !origin.source().is_game()
            && (is_new || origin.source() == Source::CommandLine)
        {
            self.console.advice.suspect(words.get(1), origin);
        }
        if self.life == Life::Checking && (is_set || words.len() > 1 && words.is("nextmap")) {
            self.note_definition(words.get(is_set.into()), origin);
        }
        true
    }
}

/// Whether `words` give a cvar a value by `set` or one of its kin.
pub fn is_assignment(words: &Words) -> bool {
    SET_COMMANDS.iter().any(|name| words.is(name)) && words.len() > 2
}

/// The run-time checks that the settings name.
fn check_value(check: &str, value: &[u8]) -> std::result::Result<(), String> {
    match parse_networks(value)
        .find_map(std::result::Result::err)
        .filter(|_| check == "address list")
    {
        Some(word) => {
            Err(format!("{} is not an address or a network such as 10.0.0.0/8", Escaped(word)))
        }
        None => Ok(()),
    }
}

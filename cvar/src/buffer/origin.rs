//! Where a command came from: who wrote it, who set it running, and at which line of which file.
//!
//! Its rights are its author's. A mod gains none by having the operator or the server run its text,
//! and the operator's configs lose none by being run from a vote or a rotation.

use std::fmt;
use std::sync::Arc;

use q3_base::text::Escaped;

use crate::Source;

/// Who wrote some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// Whoever has the machine: at the console, on the command line or in a loose config.
    Operator,
    /// Whoever has an rcon password, which mods can read.
    Rcon,
    /// The game or a pk3. Text that nobody can vouch for counts as theirs too.
    Mod,
}

impl Author {
    /// The comment that ends this author's lines in a saved config, so that they gain no rights there.
    pub(crate) fn mark(self) -> &'static str {
        match self {
            Self::Operator => "",
            Self::Rcon => " // by rcon",
            Self::Mod => " // by the mod",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Issuer {
    Console,
    Rcon,
    CommandLine,
    Game,
}

/// Tells one script from another. The default is that of a command that was run outside any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScriptId(pub(super) u64);

/// Where a command came from. It displays as `server.cfg:12`, `console`, `command line` or `game`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    issuer: Issuer,
    author: Author,
    file: Option<(Arc<str>, usize)>,
    pub(super) script: ScriptId,
    /// How many `exec`s and `vstr`s led here, since its script had waited `waits` times.
    depth: u16,
    waits: u64,
}

impl Origin {
    /// The terminal, the pipe, or the server acting for the operator.
    pub const CONSOLE: Self = Self::new(Issuer::Console, Author::Operator);
    /// The remote console.
    pub const RCON: Self = Self::new(Issuer::Rcon, Author::Rcon);
    /// The process arguments.
    pub const COMMAND_LINE: Self = Self::new(Issuer::CommandLine, Author::Operator);
    /// The game module, or the server acting for it.
    pub const GAME: Self = Self::new(Issuer::Game, Author::Mod);

    const fn new(issuer: Issuer, author: Author) -> Self {
        Self { issuer, author, file: None, script: ScriptId(0), depth: 0, waits: 0 }
    }

    /// The config's name and the line's number, from 1. A `vstr`'s text has those of the `vstr`.
    pub fn file(&self) -> Option<(&str, usize)> {
        self.file.as_ref().map(|(name, line)| (&**name, *line))
    }

    /// The script that the command is part of.
    pub fn script(&self) -> ScriptId {
        self.script
    }

    /// Whether the game set it running, whoever wrote it.
    pub fn is_from_game(&self) -> bool {
        self.issuer == Issuer::Game
    }

    /// Whether rcon wrote it or set it running.
    pub fn is_rcon(&self) -> bool {
        self.issuer == Issuer::Rcon || self.author == Author::Rcon
    }

    /// The rights that the command has over cvars.
    pub fn source(&self) -> Source {
        match (self.author, &self.file, self.issuer) {
            (Author::Mod, None, _) => Source::GameConsole,
            (Author::Mod, Some(_), _) => Source::GameConfig,
            (Author::Rcon, ..) | (_, None, Issuer::Rcon) => Source::Rcon,
            (_, Some(_), _) => Source::Config,
            (_, None, Issuer::Console) => Source::Console,
            (_, None, Issuer::CommandLine) => Source::CommandLine,
            (_, None, Issuer::Game) => Source::Script,
        }
    }

    pub(super) fn is_mods(&self) -> bool {
        self.author == Author::Mod
    }

    pub(super) fn by(&self, author: Author) -> Self {
        Self { author, ..self.clone() }
    }

    /// The same, for text that starts a script and so is nested in nothing.
    pub(super) fn afresh(self) -> Self {
        Self { script: ScriptId::default(), depth: 0, waits: 0, ..self }
    }

    pub(super) fn in_file(self, name: &[u8]) -> Self {
        Self { file: Some((Escaped(name).to_string().into(), 1)), ..self }
    }

    /// Lowers the author to the one whose mark ends `line`, if any does.
    pub(super) fn heed_mark(&mut self, line: &[u8]) {
        let is_marked = |author: &Author| line.trim_ascii_end().ends_with(author.mark().as_bytes());
        if let Some(author) = [Author::Mod, Author::Rcon].into_iter().find(is_marked)
            && !self.is_mods()
        {
            self.author = author;
        }
    }

    pub(super) fn advance(&mut self, lines: usize) {
        if let Some((_, line)) = &mut self.file {
            *line += lines;
        }
    }

    pub(super) fn depth(&self, waits: u64) -> u16 {
        if self.waits == waits { self.depth } else { 0 }
    }

    /// Goes one level deeper, and returns the new depth.
    pub(super) fn deepen(&mut self, waits: u64) -> u16 {
        (self.depth, self.waits) = (self.depth(waits) + 1, waits);
        self.depth
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.issuer) {
            (Some((name, line)), _) => write!(f, "{name}:{line}"),
            (None, Issuer::Console) => f.write_str("console"),
            (None, Issuer::Rcon) => f.write_str("rcon"),
            (None, Issuer::CommandLine) => f.write_str("command line"),
            (None, Issuer::Game) => f.write_str("game"),
        }
    }
}

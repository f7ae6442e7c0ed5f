//! Where a command came from: who started it off, and which line of which file it is.

use std::fmt;
use std::sync::Arc;

use q3_base::text::Escaped;

use super::syntax::Dialect;
use crate::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Issuer {
    Console,
    CommandLine,
    Game,
}

/// Where a command came from. It displays as `server.cfg:12`, `console`, `command line` or `game`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    issuer: Issuer,
    file: Option<(Arc<str>, usize)>,
    /// How many `exec`s and `vstr`s led here, since the wait numbered `waits`.
    depth: u16,
    waits: u64,
}

impl Origin {
    /// The terminal, the pipe, rcon, or the server acting for the operator.
    pub const CONSOLE: Self = Self::new(Issuer::Console);
    /// The process arguments.
    pub const COMMAND_LINE: Self = Self::new(Issuer::CommandLine);
    /// The game module.
    pub const GAME: Self = Self::new(Issuer::Game);

    const fn new(issuer: Issuer) -> Self {
        Self { issuer, file: None, depth: 0, waits: 0 }
    }

    /// The config's name and the line's number, from 1. A `vstr`'s text has those of the `vstr`.
    pub fn file(&self) -> Option<(&str, usize)> {
        self.file.as_ref().map(|(name, line)| (&**name, *line))
    }

    /// The rights that the command has over cvars. A mod gains none by way of `exec` or `vstr`.
    pub fn source(&self) -> Source {
        match (self.issuer, &self.file) {
            (Issuer::Game, None) => Source::GameConsole,
            (Issuer::Game, Some(_)) => Source::GameConfig,
            (_, Some(_)) => Source::Config,
            (Issuer::Console, None) => Source::Console,
            (Issuer::CommandLine, None) => Source::CommandLine,
        }
    }

    pub(super) fn dialect(&self) -> Dialect {
        if self.issuer == Issuer::Game { Dialect::Game } else { Dialect::Operator }
    }

    pub(super) fn in_file(&self, name: &[u8]) -> Self {
        Self { file: Some((Escaped(name).to_string().into(), 1)), ..*self }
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
            (None, Issuer::CommandLine) => f.write_str("command line"),
            (None, Issuer::Game) => f.write_str("game"),
        }
    }
}

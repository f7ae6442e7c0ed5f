//! What the console knows about one of its words.

/// A console command's name, help and needs.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// What is typed, in any case.
    pub name: &'static str,
    /// Its arguments, as the operator is shown them.
    pub usage: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The fewest and the most arguments that it takes.
    pub arguments: (usize, usize),
    /// What the first one is, for completion.
    pub first_argument: Argument,
    /// Whether it needs a map to be running.
    pub needs_level: bool,
    /// Whether it is refused in a mod's text.
    pub operator_only: bool,
}

/// What a command's first argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing that can be listed.
    Other,
    /// A map.
    Map,
    /// A config.
    Config,
    /// A cvar.
    Cvar,
    /// A cvar or a command.
    Name,
    /// A mod's folder.
    Mod,
    /// A player.
    Player,
    /// One of these words. After those in the second list comes a player.
    Part(&'static [&'static str], &'static [&'static str]),
}

impl Word {
    /// As the most arguments: any number.
    pub const MANY: usize = usize::MAX;

    /// A word without arguments, that anyone can run at any time.
    pub const fn new(name: &'static str, help: &'static str) -> Self {
        Self {
            name,
            usage: "",
            help,
            arguments: (0, 0),
            first_argument: Argument::Other,
            needs_level: false,
            operator_only: false,
        }
    }

    /// With from `fewest` to `most` arguments.
    pub const fn taking(self, usage: &'static str, fewest: usize, most: usize) -> Self {
        Self { usage, arguments: (fewest, most), ..self }
    }

    /// With a player as its first argument, so it needs a map to be running.
    pub const fn about_a_player(self) -> Self {
        Self { first_argument: Argument::Player, needs_level: true, ..self }
    }

    /// With this kind of first argument.
    pub const fn starting_with(self, first_argument: Argument) -> Self {
        Self { first_argument, ..self }
    }

    /// Refused in a mod's text.
    pub const fn operator_only(self) -> Self {
        Self { operator_only: true, ..self }
    }

    /// Whether `typed` is this word.
    pub fn is(&self, typed: &[u8]) -> bool {
        typed.eq_ignore_ascii_case(self.name.as_bytes())
    }
}

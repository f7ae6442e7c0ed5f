//! Changing a cvar: who may, which value results, and when it takes effect.
//!
//! The server and the game's syscalls write directly. Everything else is a request, which
//! protection may refuse and latching may put off.

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};

use crate::declaration::Verdict;
use crate::store::MAX_VARIABLES;
use crate::{Author, Cvars, Flags, Kind, Maker, Setting, SettingType};

/// The longest info string holds no more. The server's own lists of paks are exempt.
pub(crate) const MAX_VALUE_LEN: usize = q3_base::info::MAX_BIG_LEN;

/// Where a write comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The server itself.
    Engine,
    /// The process arguments, which win over the environment.
    CommandLine,
    /// The environment, which wins over configs.
    Environment,
    /// A config file.
    Config,
    /// The terminal or the pipe.
    Console,
    /// The remote console.
    Rcon,
    /// The operator's text that the game has set running, such as a step of a rotation.
    Script,
    /// A syscall of the game.
    Game,
    /// Console text that the game wrote, such as a passed vote.
    GameConsole,
    /// A config file that the game wrote, or that came in a pk3.
    GameConfig,
}

impl Source {
    /// Whether a mod is behind it.
    pub fn is_game(self) -> bool {
        matches!(self, Self::Game | Self::GameConsole | Self::GameConfig)
    }

    /// Whether someone has just typed it, which even the environment gives way to.
    pub(crate) fn is_typed(self) -> bool {
        matches!(self, Self::Console | Self::Rcon)
    }

    /// The person behind it, if there is one.
    fn person(self) -> Option<Author> {
        let is_person = !self.is_game() && self != Self::Engine;
        is_person.then_some(if self == Self::Rcon { Author::Rcon } else { Author::Operator })
    }

    fn is_direct(self) -> bool {
        matches!(self, Self::Engine | Self::Game)
    }
}

/// What a write did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The cvar has a new value, or is new.
    Changed,
    /// It had that value already.
    Unchanged,
    /// The value waits for a restart.
    Pending,
    /// A value from the environment or the command line stays in force.
    Overruled,
}

/// The result of a write that was not refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// What happened.
    pub outcome: Outcome,
    /// A warning for the operator, if another value was used than the one given.
    pub correction: Option<String>,
}

/// Why a write was refused. Each holds the cvar's name, and none holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The name is too long or holds `\`, `;` or `"`.
    #[error("invalid cvar name string: {}", Escaped(.0))]
    BadName(BString),
    /// The operator can never change it.
    #[error("{} is read only.", Escaped(.0))]
    ReadOnly(BString),
    /// The operator can set it only during start-up.
    #[error("{} is write protected.", Escaped(.0))]
    CommandLineOnly(BString),
    /// Cheats are off.
    #[error("{} is cheat protected.", Escaped(.0))]
    Cheat(BString),
    /// Developer mode is off.
    #[error("{} can be set only in developer mode.", Escaped(.0))]
    Developer(BString),
    /// A mod tried to change what it may not.
    #[error("the game may not change {}", Escaped(.0))]
    Protected(BString),
    /// Mods can read the rcon password, so what is hidden from them is closed to rcon too.
    #[error("rcon may not change {}", Escaped(.0))]
    NotByRcon(BString),
    /// The value is not allowed. The message says what is.
    #[error("{0}")]
    BadValue(String),
    /// The value is over the length limit.
    #[error("{} was not set: a value can be {MAX_VALUE_LEN} bytes at most", Escaped(.0))]
    TooLong(BString),
    /// There is no room for another cvar.
    #[error("{} was not made: there are {MAX_VARIABLES} cvars already", Escaped(.0))]
    TooMany(BString),
}

impl Cvars {
    /// Sets a value for the server, whatever the protection. A number is held to its range.
    pub fn set<T: SettingType>(&mut self, setting: Setting<T>, value: T::Input<'_>) {
        let slot = self.slot(setting);
        let kind = self.variable(slot).declaration().map_or(Kind::Text, |it| it.kind);
        self.force(slot, &T::text(value, kind));
    }

    /// Gives a setting a default that is known only at run time, such as a detected game's
    /// protocol. The value follows, unless someone has chosen one.
    pub fn set_default<T>(&mut self, setting: Setting<T>, text: impl AsRef<[u8]>) {
        self.set_default_at(self.slot(setting), text.as_ref());
    }

    /// As [`Self::set_default`], for the cvar called `name`, which is made if need be.
    pub fn set_default_named(
        &mut self,
        name: impl AsRef<[u8]>,
        text: impl AsRef<[u8]>,
    ) -> Result<(), Refusal> {
        match self.find(name.as_ref()) {
            Some(slot) => {
                self.set_default_at(slot, &self.admit(slot, text.as_ref(), Source::Engine)?.0)
            }
            None => _ = self.set_named(name, text, Source::Engine)?,
        }
        Ok(())
    }

    fn set_default_at(&mut self, slot: usize, text: &[u8]) {
        self.variable_mut(slot).default = text.into();
        if !self.variable(slot).chosen {
            self.force(slot, text);
        }
    }

    /// Makes the pending value current, and says whether there was one.
    pub fn apply_pending<T>(&mut self, setting: Setting<T>) -> bool {
        self.apply_pending_at(self.slot(setting))
    }

    /// Returns every cheat setting to its default, for a level without cheats.
    pub fn reset_cheats(&mut self) {
        for slot in self.slots_where(|variable| variable.flags.contains(Flags::CHEAT)) {
            self.force(slot, &self.variable(slot).default.clone());
        }
    }

    /// Sets the cvar called `name`, making it if need be.
    pub fn set_named(
        &mut self,
        name: impl AsRef<[u8]>,
        text: impl AsRef<[u8]>,
        source: Source,
    ) -> Result<Written, Refusal> {
        let (name, text) = (name.as_ref(), text.as_ref());
        let written = self.request(name, text, source)?;
        if let (Some(author), Some(slot)) = (source.person(), self.find(name))
            && written.outcome != Outcome::Overruled
        {
            self.variable_mut(slot).vouched = Some((text.into(), author));
        }
        Ok(written)
    }

    /// Writes `text` with the rights of `source`, who need not be its author.
    fn request(&mut self, name: &[u8], text: &[u8], source: Source) -> Result<Written, Refusal> {
        if text.len() > MAX_VALUE_LEN && source != Source::Engine {
            return Err(Refusal::TooLong(name.into()));
        }
        let Some(slot) = self.find(name) else {
            let maker = match source {
                Source::Engine => Maker::Engine,
                Source::Game => Maker::Game,
                _ => Maker::User,
            };
            let slot = self.create(name, text, Flags::empty(), maker)?;
            self.note_source(slot, source);
            return Ok(Written { outcome: Outcome::Changed, correction: None });
        };
        let (text, correction) = self.admit(slot, text, source)?;
        Ok(Written { outcome: self.write(slot, name, text, source)?, correction })
    }

    /// Returns the cvar called `name`, if there is one, to its default.
    pub fn reset(&mut self, name: impl AsRef<[u8]>, source: Source) -> Result<Written, Refusal> {
        match self.lookup(&name) {
            Some(variable) => self.request(name.as_ref(), &variable.default.clone(), source),
            None => Ok(Written { outcome: Outcome::Unchanged, correction: None }),
        }
    }

    pub(crate) fn apply_pending_at(&mut self, slot: usize) -> bool {
        let pending = self.variable_mut(slot).pending.take();
        pending.map(|text| self.force(slot, &text)).is_some()
    }

    pub(crate) fn force(&mut self, slot: usize, text: &[u8]) {
        if let Ok((text, _)) = self.admit(slot, text, Source::Engine) {
            self.store(slot, text);
        }
    }

    /// The value to use for `text`, and a warning if it means something else.
    fn admit(
        &self,
        slot: usize,
        text: &[u8],
        source: Source,
    ) -> Result<(BString, Option<String>), Refusal> {
        let variable = self.variable(slot);
        let Some(declaration) = variable.declaration() else { return Ok((text.into(), None)) };
        let show = |text: &[u8]| format!("\"{}\"", Escaped(variable.shown(text)));
        let (name, allowed) = (declaration.name, declaration.allowed);
        let rule = || format!("{name} must be {allowed}, not {}", show(text));
        let tidy = declaration.correct.map_or_else(|| text.into(), |correct| correct(text));
        let note = (tidy != text).then(|| format!("{name} was corrected to {}", show(&tidy)));
        match declaration.kind.judge(&tidy) {
            Verdict::Keep => Ok((tidy.into(), note)),
            Verdict::Respell(value) => Ok((value.into(), note)),
            Verdict::Correct(value) => {
                let warning = format!("{}; using {}", rule(), show(value.as_bytes()));
                Ok((value.into(), Some(warning)))
            }
            // Mods clear a number by setting it to nothing, which the C engines read as 0.
            Verdict::Refuse if text.is_empty() && source.is_game() => {
                Ok((self.admit(slot, b"0", source)?.0, None))
            }
            Verdict::Refuse => {
                let kept = show(self.values[slot].text());
                Err(Refusal::BadValue(format!("{}; it stays {kept}", rule())))
            }
        }
    }

    fn write(
        &mut self,
        slot: usize,
        name: &[u8],
        text: BString,
        source: Source,
    ) -> Result<Outcome, Refusal> {
        let variable = self.variable(slot);
        let is_current = self.values[slot].text() == text;
        let repeats = variable.pending.as_ref().map_or(is_current, |pending| *pending == text);
        let waits =
            variable.flags.contains(Flags::LATCHED) && !source.is_direct() && !self.starting;
        if let Some(refusal) = self.protection(variable.flags, source) {
            // Configs often restate what they cannot change, which does no harm.
            let harmless = repeats && !variable.flags.contains(Flags::HIDDEN);
            return if harmless { Ok(Outcome::Unchanged) } else { Err(refusal(name.into())) };
        }
        if self.overrules(slot, &text, source) {
            return Ok(if repeats { Outcome::Unchanged } else { Outcome::Overruled });
        }
        self.note_source(slot, source);
        if repeats && source != Source::Engine {
            return Ok(Outcome::Unchanged);
        }
        if waits && !is_current {
            self.changed |= self.variable(slot).flags;
            self.variable_mut(slot).pending = Some(text);
            self.values[slot].count_change();
            return Ok(Outcome::Pending);
        }
        Ok(self.store(slot, text))
    }

    fn store(&mut self, slot: usize, text: BString) -> Outcome {
        if self.variable_mut(slot).pending.take().is_some() {
            self.changed |= self.variable(slot).flags & Flags::ARCHIVE;
        }
        if self.values[slot].text() == text {
            return Outcome::Unchanged;
        }
        self.replace(slot, text);
        Outcome::Changed
    }

    /// The refusal that `source` gets for a cvar with these flags.
    fn protection(&self, flags: Flags, source: Source) -> Option<fn(BString) -> Refusal> {
        let locked = |flag, switch| flags.contains(flag) && !self.starting && !self.is_on(switch);
        let too_late =
            !self.starting || source == Source::Config && flags.contains(Flags::BEFORE_CONFIGS);
        if source.is_game() && flags.contains(Flags::PROTECTED) {
            Some(Refusal::Protected)
        } else if source.is_direct() {
            None
        } else if flags.contains(Flags::READ_ONLY) {
            Some(Refusal::ReadOnly)
        } else if flags.contains(Flags::COMMAND_LINE) && too_late {
            Some(Refusal::CommandLineOnly)
        } else if locked(Flags::CHEAT, Flags::ENABLES_CHEATS) {
            Some(Refusal::Cheat)
        } else if locked(Flags::DEVELOPER, Flags::ENABLES_DEVELOPER) {
            Some(Refusal::Developer)
        } else if source == Source::Rcon && flags.contains(Flags::HIDDEN) {
            Some(Refusal::NotByRcon)
        } else {
            None
        }
    }

    /// Whether a stronger source holds the cvar. If so, what the weaker one wanted is kept for
    /// saving, so that a value from the environment does not outlive its variable.
    fn overrules(&mut self, slot: usize, text: &[u8], source: Source) -> bool {
        let current = self.values[slot].text().to_owned();
        let variable = self.variable_mut(slot);
        match source {
            Source::Config | Source::GameConfig if variable.displaced.is_some() => {
                variable.displaced = Some(text.into());
                true
            }
            Source::Environment if variable.set_on_command_line => {
                variable.displaced.get_or_insert(current);
                true
            }
            _ => false,
        }
    }

    fn note_source(&mut self, slot: usize, source: Source) {
        let current = self.values[slot].text().as_bytes().to_owned();
        let variable = self.variable_mut(slot);
        variable.chosen |= source != Source::Engine;
        match source {
            Source::CommandLine => variable.set_on_command_line = true,
            Source::Environment => _ = variable.displaced.get_or_insert(current.into()),
            source if source.is_typed() => variable.displaced = None,
            _ => {}
        }
    }
}

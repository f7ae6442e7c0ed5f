//! One cvar, in two parts: the value that is read every frame, and everything else.

use q3_base::number::{atof, atoi};
use q3_base::{BStr, BString, ByteSlice};

use crate::{Author, Declaration, Flags, Kind};

/// Stands for a secret that is set. It says nothing of the length.
const MASK: &str = "********";

/// Whether a name that no declaration describes is that of a password. Mods have many of their own.
pub fn names_a_password(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    ["passw", "pasw", "secret"].iter().any(|part| name.contains_str(part))
        || ["pass", "pwd", "_pw", "token"].iter().any(|end| name.ends_with_str(end))
            && !name.ends_with(b"needpass")
}

/// A cvar's current value, in each form that a reader may want.
#[derive(Clone, Debug, Default)]
pub struct Value {
    text: BString,
    int: i32,
    float: f32,
    pub(crate) choice: usize,
    pub(crate) changes: i32,
}

impl Value {
    /// As it was set.
    #[inline]
    pub fn text(&self) -> &BStr {
        self.text.as_bstr()
    }

    /// As C's `atoi` reads it.
    #[inline]
    pub fn int(&self) -> i32 {
        self.int
    }

    /// As C's `atof` reads it.
    #[inline]
    pub fn float(&self) -> f32 {
        self.float
    }

    pub(crate) fn replace(&mut self, text: BString, declaration: Option<&Declaration>) {
        if let Some(Declaration { kind: Kind::Choice(variants), .. }) = declaration {
            self.choice = variants.iter().position(|it| it.value == text).unwrap_or_default();
        }
        (self.int, self.float, self.text) = (atoi(&text), atof(&text) as f32, text);
        self.count_change();
    }

    pub(crate) fn count_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
    }
}

/// Who a cvar belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Maker {
    /// A settings file.
    Declared(&'static Declaration),
    /// The server, which set it by name.
    Engine,
    /// The game module, which registered or set it.
    Game,
    /// The operator. Nothing has registered it, so it is a script, a note or a typo.
    User,
}

/// All that is known about a cvar apart from its current value.
#[derive(Clone, Debug)]
pub struct Variable {
    pub(crate) name: BString,
    pub(crate) maker: Maker,
    pub(crate) flags: Flags,
    pub(crate) default: BString,
    pub(crate) pending: Option<BString>,
    /// Help text from the game.
    pub(crate) description: Option<BString>,
    /// While the environment holds the cvar: the value that the configs would have given it.
    pub(crate) displaced: Option<BString>,
    /// The text that a person last gave it, and who that was. No other text has a person's rights.
    pub(crate) vouched: Option<(BString, Author)>,
    pub(crate) set_on_command_line: bool,
    /// Whether the operator or the game has chosen a value, even one equal to the default.
    pub(crate) chosen: bool,
    /// How many cvars were made before it. Listings and info strings follow this order.
    pub(crate) serial: u64,
}

impl Variable {
    /// The name, in the case that it was first given.
    pub fn name(&self) -> &BStr {
        self.name.as_bstr()
    }

    /// Who it belongs to.
    pub fn maker(&self) -> Maker {
        self.maker
    }

    /// Its declared flags, with any that the game or the operator added.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Its declaration, if it has one.
    pub fn declaration(&self) -> Option<&'static Declaration> {
        match self.maker {
            Maker::Declared(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// Whether only the operator knows of it.
    pub fn is_user_made(&self) -> bool {
        matches!(self.maker, Maker::User)
    }

    /// Whether its value is kept out of the log. One that browsers see is no secret, whatever its name.
    pub fn is_secret(&self) -> bool {
        let may_be = self.declaration().is_none() && !self.flags.contains(Flags::SERVERINFO);
        self.flags.contains(Flags::SECRET) || may_be && names_a_password(&self.name)
    }

    /// `text`, which is a value of this cvar, as it may be shown.
    pub fn shown<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        if self.is_secret() && !text.is_empty() { MASK.as_bytes() } else { text }
    }

    /// Who wrote `text`, which is a value of this cvar.
    pub(crate) fn author_of(&self, text: &[u8]) -> Author {
        self.vouched
            .as_ref()
            .filter(|(own, _)| own == text)
            .map_or(Author::Mod, |(_, author)| *author)
    }
}

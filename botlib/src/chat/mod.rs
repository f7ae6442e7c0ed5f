//! Chat: understanding what players say, and finding something to say.
//!
//! All bots share four files: synonyms, phrase lists, match templates and reply rules. Each is read
//! when it is first needed, so a server without bots never pays for them. Each bot adds a
//! [`Repertoire`] of its own.

mod compose;
mod inbox;
mod lines;
mod patterns;
mod replies;
mod synonyms;
pub mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub use compose::Composer;
pub use inbox::Inbox;
use lines::Phrases;
pub use lines::Repertoire;
pub use patterns::{Captures, Recognised, Templates};
use q3_abi::bot::CHAT_MESSAGE_SIZE;
use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::BString;
use replies::Replies;
use rustc_hash::FxHashMap;
pub use synonyms::Synonyms;

use crate::Variables;
use crate::script::{Loader, Reader, Result};

/// The game's buffers end in a NUL.
pub const MAX_MESSAGE_LENGTH: usize = CHAT_MESSAGE_SIZE - 1;
/// Repertoires kept for bots that join later.
const MAX_CACHED_REPERTOIRES: usize = MAX_CLIENTS;

/// Bits that say when a synonym or a template applies. The game and its files agree on their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(pub i32);

impl Context {
    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Reply rules can ask for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gender {
    /// `it`
    #[default]
    Neuter,
    /// `female`
    Female,
    /// `male`
    Male,
}

/// One bot, as far as chat goes.
#[derive(Debug, Default)]
pub struct Speaker {
    /// The client that types its messages.
    pub client: Option<ClientNum>,
    /// The name that it answers to.
    pub name: BString,
    /// Its gender.
    pub gender: Gender,
    /// What it says of its own accord.
    pub repertoire: Option<Rc<Repertoire>>,
    /// What it has heard.
    pub inbox: Inbox,
    /// The message that it is about to send.
    pub draft: BString,
}

/// The words that all bots share.
#[derive(Debug, Default)]
pub struct Chat {
    synonyms: OnDemand<Synonyms>,
    phrases: OnDemand<Phrases>,
    templates: OnDemand<Templates>,
    replies: OnDemand<Replies>,
    /// By file and name.
    repertoires: FxHashMap<(BString, BString), Rc<Repertoire>>,
}

impl Chat {
    /// Notes which files `variables` names. None is read yet.
    pub fn new(variables: &Variables) -> Self {
        let file = |variable, default| variables.text_or(variable, default).into();
        let replies = if variables.value("nochat", 0.0) == 0.0 {
            OnDemand::new(file("rchatfile", "rchat.c"), Replies::parse)
        } else {
            OnDemand::default()
        };
        Self {
            synonyms: OnDemand::new(file("synfile", "syn.c"), Synonyms::parse),
            phrases: OnDemand::new(file("rndfile", "rnd.c"), Phrases::parse),
            templates: OnDemand::new(file("matchfile", "match.c"), Templates::parse),
            replies,
            repertoires: FxHashMap::default(),
        }
    }

    /// The synonyms.
    pub fn synonyms(&self, loader: Loader<'_>) -> &Synonyms {
        self.synonyms.get(loader)
    }

    /// The match templates.
    pub fn templates(&self, loader: Loader<'_>) -> &Templates {
        self.templates.get(loader)
    }

    /// The chat called `name` in `file`.
    pub fn repertoire(
        &mut self,
        loader: Loader<'_>,
        file: &[u8],
        name: &[u8],
    ) -> Result<Rc<Repertoire>> {
        let key = (file.into(), name.into());
        if let Some(known) = self.repertoires.get(&key) {
            return Ok(Rc::clone(known));
        }
        let repertoire = Rc::new(Repertoire::parse(&mut loader.bot_file(file)?.reader(), name)?);
        if self.repertoires.len() < MAX_CACHED_REPERTOIRES {
            self.repertoires.insert(key, Rc::clone(&repertoire));
        }
        Ok(repertoire)
    }

    /// Makes the next bot read its file afresh.
    pub fn forget_repertoires(&mut self) {
        self.repertoires.clear();
    }
}

type Parser<T> = fn(&mut Reader<'_>) -> Result<T>;

/// A file that is read at first use. One with a mistake is logged once and counts as empty.
#[derive(Debug, Default)]
struct OnDemand<T> {
    source: Option<(BString, Parser<T>)>,
    contents: OnceCell<T>,
}

impl<T: Default> OnDemand<T> {
    fn new(file: BString, parse: Parser<T>) -> Self {
        Self { source: Some((file, parse)), contents: OnceCell::new() }
    }

    fn get(&self, loader: Loader<'_>) -> &T {
        self.contents.get_or_init(|| {
            let Some((file, parse)) = &self.source else { return T::default() };
            let parsed = loader.bot_file(file).and_then(|script| parse(&mut script.reader()));
            parsed.inspect_err(|error| tracing::error!("{error}")).unwrap_or_default()
        })
    }
}

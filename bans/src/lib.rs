//! Keeping people out: ioquake3's bans by address, and Quake3e's filters on userinfo.
//!
//! [`Bans`] meets the server as a feature, with console words and a veto at the door. Its
//! [`Register`] lets another feature use the same lists.

mod addresses;
mod ban_commands;
mod filter;
mod filter_commands;
mod note;
mod register;
mod store;

/// Typed handles for the settings that `src/settings.toml` declares.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use q3_base::{BString, ByteSlice};
use q3_cvar::{Command, Table};
use q3_server::{Desk, Env, Feature, MatchEvent, MatchEventKind, Visitor, Word};

pub use note::Note;
pub use register::{Entry, Failure, Register};

use addresses::Addresses;
use filter::{DATE_FORMAT, Edit, Facts, Filters};
use settings::{SV_BAN_FILE, SV_FILTER};
use store::{List, Store};

const ADDRESS: &str = "(ip[/subnet] | clientnum [subnet])";
const WORDS: [Word; 9] = [
    Word::new(
        "banaddr",
        "Bans an address, a network or a player's address, for good. It drops nobody.",
    )
    .taking(ADDRESS, 1, 2),
    Word::new("exceptaddr", "Lets an address or a network in despite a ban.")
        .taking(ADDRESS, 1, 2)
        .operator_only(),
    Word::new("bandel", "Lifts the bans within a network, or one by its number in listbans.")
        .taking("(ip[/subnet] | num)", 1, 1)
        .operator_only(),
    Word::new(
        "exceptdel",
        "Removes the exceptions within a network, or one by its number in listbans.",
    )
    .taking("(ip[/subnet] | num)", 1, 1)
    .operator_only(),
    Word::new("listbans", "Lists the bans and the exceptions."),
    Word::new("flushbans", "Removes every ban and exception.").operator_only(),
    Word::new("rehashbans", "Reads the ban file and the filter file again."),
    Word::new(
        "filter",
        "Drops a player, and adds a filter on its ip or on the userinfo keys given.",
    )
    .taking("<id> [key...] [date +<duration[h|d|w|m]>|<date>] [reason <text>]", 1, Word::MANY)
    .about_a_player(),
    Word::new("filtercmd", "Adds a filter, written as in the filter file.").taking(
        "<filter format string>",
        1,
        Word::MANY,
    ),
];

/// Added to the filter file's name, for the file of rules that have ended.
const EXPIRED_SUFFIX: &str = ".expired";

/// The bans and the filters.
#[derive(Default)]
pub struct Bans(Rc<RefCell<Lists>>);

impl Bans {
    /// A handle to its lists.
    pub fn register(&self) -> Register {
        Register(Rc::clone(&self.0))
    }
}

#[derive(Default)]
struct Lists {
    addresses: Store<Addresses>,
    filters: Store<Filters>,
    /// The filters whose dates had passed. They are still checked, in case the clock was wrong.
    expired: Store<Filters>,
    /// The change counts of the two settings when the files were last looked at.
    followed: [i32; 2],
}

/// The names of the ban file, the filter file and the file of expired filters.
fn file_names(env: &Env) -> [BString; 3] {
    let filters = env.cvars.get(SV_FILTER);
    let suffix = if filters.is_empty() { "" } else { EXPIRED_SUFFIX };
    [
        env.cvars.get(SV_BAN_FILE).into(),
        filters.into(),
        [filters, suffix.as_bytes()].concat().into(),
    ]
}

fn setting_changes(env: &Env) -> [i32; 2] {
    [SV_BAN_FILE, SV_FILTER].map(|setting| env.cvars.changes(setting))
}

impl Lists {
    /// Takes in what operators and other servers have done to the files.
    fn refresh(&mut self, env: &mut Env) {
        let [addresses, filters, expired] = file_names(env);
        self.followed = setting_changes(env);
        self.addresses.refresh(env, addresses.as_bstr());
        if !filters.is_empty() {
            self.filters.refresh(env, filters.as_bstr());
            self.expired.refresh(env, expired.as_bstr());
        }
        self.lift_ended(env);
    }

    /// Takes out the timed bans that have ended, since ioquake3 would go on enforcing them.
    fn lift_ended(&mut self, env: &Env) {
        if self.addresses.list().next_end().is_some_and(|end| end <= env.utc()) {
            self.addresses.edit(addresses::Edit::Prune(env.utc()));
        }
    }

    fn rehash(&mut self, env: &mut Env) {
        let [addresses, filters, expired] = file_names(env);
        self.addresses.rehash(env, addresses.as_bstr());
        if !filters.is_empty() {
            self.filters.rehash(env, filters.as_bstr());
            self.expired.rehash(env, expired.as_bstr());
        }
    }

    /// Moves the filters that have ended to a file of their own. None leaves before it has arrived.
    fn set_aside_expired(&mut self, env: &mut Env) {
        let date = env.local_time().format(DATE_FORMAT).to_string();
        let ended = self.filters.list().ended(&date);
        if ended.is_empty() || env.is_checking() || !env.files.home().is_writable() {
            return;
        }
        let count = ended.len();
        self.expired.edit(Edit::Add(ended));
        if self.expired.save(env).is_ok() {
            self.filters.edit(Edit::Prune(date.clone()));
            let _ = self.filters.save(env);
            let [.., name] = file_names(env);
            env.output
                .line(format_args!("Filters that had ended by {date}, moved to {name}: {count}"));
        }
    }

    fn filter_refusal(&self, visitor: &Visitor<'_>, env: &Env) -> Option<BString> {
        let date = &env.local_time().format(DATE_FORMAT).to_string();
        // Mods and rcon can add filters, and comparisons would spell out a hidden value for them.
        let cvar = &|name: &[u8]| {
            env.cvars.value_for_game(name).map(|value| value.text().into()).unwrap_or_default()
        };
        let facts = Facts { userinfo: visitor.userinfo, address: visitor.address.ip(), date, cvar };
        let lists = [&self.filters, &self.expired].into_iter();
        let mut lists = lists.filter(|_| !env.cvars.get(SV_FILTER).is_empty());
        lists.find_map(|store| store.list().refusal(&facts)).map(BString::from)
    }
}

/// Saves what a command has changed, and says so if that fails. A config may hold thousands of such
/// commands, so theirs are saved together once it has run.
fn save<L: List>(store: &mut Store<L>, env: &mut Env, command: &Command) {
    if command.origin.file().is_none()
        && let Err(cause) = store.save(env)
    {
        store::warn_unsaved(env, &cause);
    }
}

impl Feature for Bans {
    fn settings(&self) -> Option<&'static Table> {
        Some(&settings::TABLE)
    }

    fn words(&self) -> &'static [Word] {
        &WORDS
    }

    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {
        let lists = &mut *self.0.borrow_mut();
        let name = command.words.get(0).to_ascii_lowercase();
        if name == b"rehashbans" {
            return lists.rehash(desk.env);
        }
        lists.refresh(desk.env);
        let (addresses, filters) = (&mut lists.addresses, &mut lists.filters);
        let outcome = match name.as_slice() {
            b"banaddr" | b"exceptaddr" => ban_commands::add(addresses, command, desk),
            b"bandel" | b"exceptdel" => ban_commands::delete(addresses, command, desk),
            b"flushbans" => return ban_commands::flush(addresses, command, desk),
            b"listbans" => return ban_commands::list(addresses.list(), desk),
            b"filter" => filter_commands::filter(filters, command, desk),
            _ => filter_commands::filtercmd(filters, command, desk),
        };
        if let Err(problem) = outcome {
            desk.reply(problem);
        }
    }

    fn veto_visitor(&mut self, visitor: &Visitor<'_>, env: &mut Env) -> Option<BString> {
        let lists = &mut *self.0.borrow_mut();
        lists.refresh(env);
        if visitor.is_connecting
            && let Some(note) = lists.addresses.list().refusal(visitor.address.ip())
        {
            let terms = note.map_or(".".into(), |note| format!(" {}", note.terms()));
            return Some(format!("You are banned from this server{terms}").into());
        }
        lists.filter_refusal(visitor, env)
    }

    /// The default names are kept too, since another server or a later start may use them.
    fn vetoes_write(&self, path: &Path, env: &Env) -> bool {
        let defaults = settings::TABLE.declarations.iter().map(|setting| setting.default);
        let defaults =
            defaults.flat_map(|name| [name.into(), format!("{name}{EXPIRED_SUFFIX}").into()]);
        let mut names = file_names(env).into_iter().chain(defaults);
        names.any(|name| {
            store::path_of(env, name.as_bstr()).is_ok_and(|it| q3_fs::is_same_file(&it, path))
        })
    }

    fn hear(&mut self, event: &MatchEvent, env: &mut Env) {
        let lists = &mut *self.0.borrow_mut();
        if let MatchEventKind::LevelStarted { restart: false, .. } = event.kind {
            lists.refresh(env);
            lists.set_aside_expired(env);
        }
    }

    fn tend(&mut self, Desk { env, .. }: &mut Desk<'_>) {
        let lists = &mut *self.0.borrow_mut();
        if lists.followed != setting_changes(env) {
            lists.refresh(env);
        }
        lists.lift_ended(env);
        lists.addresses.tend(env);
        lists.filters.tend(env);
    }

    fn is_busy(&self) -> bool {
        let lists = self.0.borrow();
        lists.addresses.is_behind() || lists.filters.is_behind()
    }

    fn close(&mut self, env: &mut Env) {
        let lists = &mut *self.0.borrow_mut();
        lists.addresses.close(env);
        lists.filters.close(env);
        (lists.expired, lists.followed) = Default::default();
    }
}

//! The bans and filters as one list, for another feature to show, add to and lift from.

use std::cell::RefCell;
use std::rc::Rc;

use ipnet::IpNet;
use q3_base::BString;
use q3_server::Env;

use crate::addresses::{self, Kind, Rule, matches_nobody};
use crate::ban_commands::WIDEST_AROUND_PLAYER;
use crate::filter::{self, DATE_FORMAT};
use crate::settings::SV_FILTER;
use crate::{Lists, Note};

/// A handle to the lists of a [`crate::Bans`].
#[derive(Clone)]
pub struct Register(pub(crate) Rc<RefCell<Lists>>);

/// One thing that keeps people out, or lets them in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A banned network.
    Ban(IpNet),
    /// A network that is let in despite the bans.
    Exception(IpNet),
    /// An outermost rule of the filter file.
    Filter(BString),
}

/// Why a change was not made, or not made for good.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Nothing has changed.
    #[error("{0}")]
    Refused(String),
    /// The change is in force, but only in memory.
    #[error(
        "That is in force but could not be saved ({0}). It will be saved as soon as it can be."
    )]
    Unsaved(String),
}

impl Register {
    /// All that is in force, in the order of the files.
    pub fn entries(&self, env: &mut Env) -> Vec<(Entry, Note)> {
        let lists = &mut *self.0.borrow_mut();
        lists.refresh(env);
        let addresses = lists.addresses.list().noted().map(|(Rule { kind, network }, note)| {
            let entry = if kind == Kind::Ban { Entry::Ban } else { Entry::Exception };
            (entry(network), note.cloned().unwrap_or_default())
        });
        let date = env.local_time().format(DATE_FORMAT).to_string();
        let stores = [&lists.filters, &lists.expired].into_iter();
        let stores = stores.filter(|_| !env.cvars.get(SV_FILTER).is_empty());
        let filters = stores.flat_map(|store| store.list().in_force(&date));
        addresses.chain(filters.map(|rule| (Entry::Filter(rule.into()), Note::default()))).collect()
    }

    /// Bans a network. Once this has succeeded, the ban is on the disk.
    pub fn ban(&self, env: &mut Env, network: IpNet, note: Note) -> Result<(), Failure> {
        let lists = &mut *self.0.borrow_mut();
        lists.refresh(env);
        let widest = WIDEST_AROUND_PLAYER[usize::from(network.addr().is_ipv6())];
        let exception =
            lists.addresses.list().networks(Kind::Exception).find(|it| it.contains(&network));
        let outlasts =
            |old: &Note| note.until.is_some_and(|end| old.until.is_none_or(|it| it > end));
        let same =
            lists.addresses.list().noted().find(|(it, _)| *it == Rule { kind: Kind::Ban, network });
        let longer = same.map(|(_, old)| old.cloned().unwrap_or_default()).filter(outlasts);
        let problem = match exception {
            Some(it) => format!("The exception {it} would let {network} in; lift that first."),
            None if let Some(old) = longer => {
                format!("To shorten the ban of {network}, lift it first. It holds {}", old.terms())
            }
            None if matches_nobody(network) => format!("{network} can match nobody."),
            None if network.prefix_len() < widest => {
                format!("{network} is wider than a /{widest}; if that is meant, use banaddr.")
            }
            None => {
                lists.addresses.edit(addresses::Edit::Ban(network, note));
                return lists.addresses.save(env).map_err(Failure::Unsaved);
            }
        };
        Err(Failure::Refused(problem))
    }

    /// Removes an entry.
    pub fn lift(&self, env: &mut Env, entry: &Entry) -> Result<(), Failure> {
        let lists = &mut *self.0.borrow_mut();
        let rule = match *entry {
            Entry::Ban(network) => Rule { kind: Kind::Ban, network },
            Entry::Exception(network) => Rule { kind: Kind::Exception, network },
            Entry::Filter(ref text) => {
                let holders = [&mut lists.filters, &mut lists.expired].into_iter();
                let holders =
                    holders.filter(|it| it.list().in_force("").any(|it| it == text.as_slice()));
                let saved: Vec<_> = holders
                    .map(|store| {
                        store.edit(filter::Edit::Remove(text.clone()));
                        store.save(env)
                    })
                    .collect();
                return saved.into_iter().collect::<Result<_, _>>().map_err(Failure::Unsaved);
            }
        };
        lists.addresses.edit(addresses::Edit::Remove([rule].into()));
        lists.addresses.save(env).map_err(Failure::Unsaved)
    }
}

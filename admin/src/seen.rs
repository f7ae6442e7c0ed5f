//! Who has been here, under which names and from where, for as long as `sv_adminSeenDays` says.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use q3_server::{Env, MatchEvent, MatchEventKind, PlayerId};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::scribe::Scribe;
use crate::settings::SV_ADMIN_SEEN_DAYS;
use crate::text::plain;

const FILE: &str = "seen.json";
const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const PRUNE_INTERVAL: Duration = Duration::from_hours(1);
/// Beyond this many pairs of name and address, the oldest go early.
const MAX_RECORDS: usize = 20_000;
/// A player who keeps changing names must not push everyone else out.
const MAX_NAMES_PER_ADDRESS: usize = 64;

/// One name at one address.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub address: IpAddr,
    pub first: DateTime<Utc>,
    pub last: DateTime<Utc>,
    pub visits: u32,
    /// It goes by then even if the server later runs without the setting.
    expires: DateTime<Utc>,
}

#[derive(Default, Serialize, Deserialize)]
struct File {
    /// The latest first.
    records: Vec<Record>,
}

impl File {
    fn take_in(&mut self, news: Vec<Record>, now: DateTime<Utc>, days: i32) {
        let mut merged = BTreeMap::<_, Record>::new();
        for record in self.records.drain(..).filter(|it| it.expires > now).chain(news) {
            let key = (record.address, record.name.clone());
            let (first, visits) =
                merged.get(&key).map_or((record.first, 0), |it| (it.first, it.visits));
            merged.insert(
                key,
                Record { first, visits: visits.saturating_add(record.visits), ..record },
            );
        }
        self.records = merged.into_values().collect();
        self.records.sort_by_key(|record| std::cmp::Reverse(record.last));
        let mut names = HashMap::<IpAddr, usize>::new();
        self.records.retain(|record| {
            let count = names.entry(record.address).or_default();
            *count += 1;
            *count <= MAX_NAMES_PER_ADDRESS
                && (days == 0 || record.last + TimeDelta::days(days.into()) > now)
        });
        self.records.truncate(MAX_RECORDS);
    }
}

/// The visitors.
#[derive(Default)]
pub struct Seen {
    present: BTreeMap<PlayerId, (String, IpAddr)>,
    unsaved: Vec<Record>,
    /// The setting when it was last looked at.
    days: i32,
    next_save: Duration,
    next_prune: Duration,
}

impl Seen {
    pub fn is_behind(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn hear(&mut self, event: &MatchEvent, env: &Env) {
        let (who, visits) = match &event.kind {
            MatchEventKind::Joined { player, name, address: Some(address) } => {
                self.present.insert(*player, (plain(name), address.ip()));
                (self.present.get(player).cloned(), 1)
            }
            MatchEventKind::Renamed { player, name } => {
                self.present.entry(*player).and_modify(|(known, _)| *known = plain(name));
                (self.present.get(player).cloned(), 1)
            }
            MatchEventKind::Left { player, .. } => (self.present.remove(player), 0),
            _ => return,
        };
        self.note(who, visits, env);
    }

    fn note(&mut self, who: impl IntoIterator<Item = (String, IpAddr)>, visits: u32, env: &Env) {
        let (now, days) = (env.utc(), env.cvars.get(SV_ADMIN_SEEN_DAYS));
        let expires = now + TimeDelta::days(days.into());
        let record =
            |(name, address)| Record { name, address, first: now, last: now, visits, expires };
        self.unsaved.extend(who.into_iter().filter(|_| days > 0).map(record));
    }

    pub fn tend(&mut self, env: &Env, scribe: &mut Scribe) {
        let days = env.cvars.get(SV_ADMIN_SEEN_DAYS);
        match (std::mem::replace(&mut self.days, days), days) {
            (1.., 0) => {
                let path = files::path(env, FILE);
                self.unsaved.clear();
                scribe.queue(move || {
                    files::change(&path, |it: &mut File| it.records.clear()).map(drop)
                });
            }
            (0, 1..) => self.note(self.present.values().cloned().collect::<Vec<_>>(), 0, env),
            _ => {}
        }
        if env.now() >= self.next_prune {
            self.next_prune = env.now() + PRUNE_INTERVAL;
            if files::path(env, FILE).exists() {
                self.write(env, scribe);
            }
        } else if env.now() >= self.next_save {
            self.save(env, scribe);
        }
    }

    /// Has what is new written.
    pub fn save(&mut self, env: &Env, scribe: &mut Scribe) {
        if self.is_behind() {
            self.write(env, scribe);
        }
    }

    fn write(&mut self, env: &Env, scribe: &mut Scribe) {
        self.next_save = env.now() + SAVE_INTERVAL;
        let (path, news) = (files::path(env, FILE), std::mem::take(&mut self.unsaved));
        let (now, days) = (env.utc(), env.cvars.get(SV_ADMIN_SEEN_DAYS));
        scribe.queue(move || {
            files::change(&path, |it: &mut File| it.take_in(news, now, days)).map(drop)
        });
    }

    /// All that is kept, the latest first.
    pub fn records(&mut self, env: &Env, scribe: &mut Scribe) -> Result<Vec<Record>, String> {
        scribe.wait();
        let mut file: File = files::read(&files::path(env, FILE))?.unwrap_or_default();
        file.take_in(self.unsaved.clone(), env.utc(), env.cvars.get(SV_ADMIN_SEEN_DAYS));
        Ok(file.records)
    }

    /// Erases all that is kept of these addresses. Those who are here are not noted as they leave.
    pub fn forget(&mut self, addresses: &[IpAddr], env: &Env) -> Result<(), String> {
        self.present.retain(|_, (_, address)| !addresses.contains(address));
        self.unsaved.retain(|record| !addresses.contains(&record.address));
        let edit = |file: &mut File| file.records.retain(|it| !addresses.contains(&it.address));
        let path = files::path(env, FILE);
        if path.exists() { files::change(&path, edit).map(drop) } else { Ok(()) }
    }
}

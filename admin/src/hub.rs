//! What the game thread shares with other threads: events, reports and the tokens' hashes.
//!
//! Listeners have no queues of their own. Each keeps the number of the last event that it has, and
//! reads on from there at its own pace, so a slow one costs the game nothing. Locks are held only
//! to copy pointers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use q3_server::Env;
use tokio::sync::watch;

use crate::event::{Event, Kind};
use crate::tokens::{Key, TokenHash};
use crate::{Caller, MatchReport, Role, has_listeners};

/// The latest events are kept up to this number, however old.
const USUALLY_KEPT: usize = 10_000;
/// Beyond it they are kept for this long, up to a number that bounds the memory.
const RECENT: Duration = Duration::from_mins(2);
const MAX_KEPT: usize = 100_000;
const MAX_BATCH: usize = 256;

/// An event that has been published.
pub struct Entry {
    /// The event, whole.
    pub event: Event,
    at: Duration,
    /// What each role is sent, made once for all its listeners.
    json: [OnceLock<Option<String>>; 3],
}

impl Entry {
    /// The event as JSON for `role`, unless that may not see it.
    pub fn json(&self, role: Role) -> Option<&str> {
        let render = || serde_json::to_string(&self.event.seen_by(role)?).ok();
        self.json[role as usize].get_or_init(render).as_deref()
    }
}

/// The next events for a listener.
pub struct Batch {
    /// How many before these are no longer kept.
    pub missed: u64,
    /// The events, in order.
    pub entries: Vec<Arc<Entry>>,
    /// The number to read on from.
    pub last: u64,
}

#[derive(Default)]
struct Events {
    /// How many have been dropped from the front.
    dropped: u64,
    /// An event that has been erased leaves its place empty.
    kept: VecDeque<Option<Arc<Entry>>>,
}

/// The shared state.
#[derive(Default)]
pub struct Hub {
    events: Mutex<Events>,
    /// Rings when there are new events, or the tokens have changed.
    bell: watch::Sender<()>,
    /// By id, which is the order of time.
    matches: Mutex<BTreeMap<String, Arc<MatchReport>>>,
    keys: Mutex<Vec<Key>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hub {
    /// Adds an event, unless nobody could ever listen.
    pub(crate) fn publish(&self, env: &Env, kind: impl FnOnce() -> Kind) {
        if !has_listeners(&env.cvars) {
            return;
        }
        let event = Event { id: self.latest() + 1, time: env.utc(), kind: kind() };
        let entry = Arc::new(Entry { event, at: env.now(), json: Default::default() });
        let mut events = lock(&self.events);
        events.kept.push_back(Some(entry));
        // Two at a time, so that the list shrinks again after a burst.
        for _ in 0..2 {
            let is_old = events.kept[0].as_ref().is_none_or(|it| env.now() > it.at + RECENT);
            if events.kept.len() > if is_old { USUALLY_KEPT } else { MAX_KEPT } {
                events.kept.pop_front();
                events.dropped += 1;
            }
        }
        drop(events);
        self.bell.send_replace(());
    }

    /// The number of the latest event.
    pub fn latest(&self) -> u64 {
        let events = lock(&self.events);
        events.dropped + events.kept.len() as u64
    }

    /// Some of the events that follow number `last`.
    pub fn after(&self, last: u64) -> Batch {
        let events = lock(&self.events);
        let start = last.saturating_sub(events.dropped).min(events.kept.len() as u64) as usize;
        let end = events.kept.len().min(start + MAX_BATCH);
        Batch {
            missed: events.dropped.saturating_sub(last),
            entries: events.kept.range(start..end).flatten().cloned().collect(),
            last: events.dropped + end as u64,
        }
    }

    /// Something to wait on for new events and for changes to the tokens.
    pub fn bell(&self) -> watch::Receiver<()> {
        self.bell.subscribe()
    }

    /// Erases the events that tell of a person.
    pub(crate) fn erase(&self, is_meant: &dyn Fn(&str) -> bool) {
        for place in &mut lock(&self.events).kept {
            place.take_if(|entry| entry.event.kind.mentions(is_meant));
        }
    }

    /// The reports that are kept, newest first.
    pub fn matches(&self) -> Vec<Arc<MatchReport>> {
        lock(&self.matches).values().rev().cloned().collect()
    }

    /// Adds or replaces a report, and keeps the newest `limit`.
    pub(crate) fn file_report(&self, report: Arc<MatchReport>, limit: usize) {
        let mut matches = lock(&self.matches);
        matches.insert(report.id.clone(), report);
        while matches.len() > limit {
            matches.pop_first();
        }
    }

    /// Whose token this is, if anyone's.
    pub fn identify(&self, token: &TokenHash) -> Option<Caller> {
        lock(&self.keys).iter().find(|key| key.hash == *token).map(|key| key.caller.clone())
    }

    /// Whether there is any token.
    pub fn has_tokens(&self) -> bool {
        !lock(&self.keys).is_empty()
    }

    pub(crate) fn set_keys(&self, keys: Vec<Key>) {
        *lock(&self.keys) = keys;
        self.bell.send_replace(());
    }
}

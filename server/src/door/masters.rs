//! Listing on master servers.
//!
//! The server sends each master a heartbeat. The master answers with a query, and lists the server
//! if that is answered, so a query from a master is the only sign that listing works.

use std::net::IpAddr;
use std::time::Duration;

use q3_base::{BStr, ByteSlice};
use q3_net::connectionless::Reply;
use tracing::{info, warn};

use crate::address::RemoteHost;
use crate::env::Env;
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::settings::{COM_GAMENAME, DEDICATED, Listing};

const MASTER_PORT: u16 = 27950;
/// The highest `N` of an `sv_masterN`.
const MAX_MASTERS: usize = 32;
/// Masters forget a server after fifteen minutes.
const INTERVAL: Duration = Duration::from_mins(5);
/// Players coming and going cannot make heartbeats more frequent than this.
const MIN_INTERVAL: Duration = Duration::from_secs(5);
/// Masters query within a second or two.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Unknown,
    Listed,
    /// dpmaster rejects an answer that has `sv_maxclients` 0.
    Rejected,
    Silent,
}

#[derive(Default)]
struct Master {
    host: RemoteHost,
    last_beat: Option<Duration>,
    next_beat: Duration,
    unanswered_since: Option<Duration>,
    standing: Standing,
}

/// The masters that the settings name.
#[derive(Default)]
pub struct Masters {
    list: Vec<Master>,
    /// Whether the list has been compared with the settings since a command last ran.
    is_current: bool,
}

impl Masters {
    /// Notes that the settings may have changed.
    pub fn reconsider(&mut self) {
        self.is_current = false;
    }

    /// Brings the next heartbeat forward, because what a browser would show has changed.
    pub fn beat_soon(&mut self) {
        for master in &mut self.list {
            master.next_beat = master.last_beat.map_or(Duration::ZERO, |last| last + MIN_INTERVAL);
        }
    }

    /// Whether `address` is a master's.
    pub fn contains(&self, address: IpAddr) -> bool {
        self.list.iter().any(|master| master.host.is(address))
    }

    /// Notes a query, in case it is a master's.
    pub fn note_query(&mut self, from: IpAddr, has_public_slots: bool) {
        let standing = if has_public_slots { Standing::Listed } else { Standing::Rejected };
        for master in self.list.iter_mut().filter(|master| master.host.is(from)) {
            let name = master.host.setting();
            let is_news = master.unanswered_since.take().is_some()
                && std::mem::replace(&mut master.standing, standing) != standing;
            if is_news && has_public_slots {
                info!("Master {name} has queried this server, so it can list it");
            } else if is_news {
                warn!(
                    "master {name} has queried this server, but will not list one with no public slots. \
                     Make sv_privateClients less than sv_maxclients, or use g_password"
                );
            }
        }
    }

    /// Takes the answer to a look-up. A master that has moved hears from the server at once.
    pub fn resolved(&mut self, name: &str, found: &[IpAddr], now: Duration) {
        for master in &mut self.list {
            if master.host.resolved(name, found, now) {
                master.next_beat = now;
            }
        }
    }

    fn follow(&mut self, settings: impl Iterator<Item = String>) {
        let mut old = std::mem::take(&mut self.list);
        for setting in settings.filter(|setting| !setting.is_empty()) {
            let known = old.iter().position(|master| master.host.setting() == setting);
            let new =
                || Master { host: RemoteHost::new(&setting, MASTER_PORT), ..Master::default() };
            self.list.push(known.map_or_else(new, |index| old.swap_remove(index)));
        }
        self.is_current = true;
    }
}

/// Whether `name` is one of the settings that name a master.
pub fn is_master_setting(name: &[u8]) -> bool {
    (1..=MAX_MASTERS)
        .any(|number| name.eq_ignore_ascii_case(format!("sv_master{number}").as_bytes()))
}

impl Masters {
    /// Sends the heartbeats and asks for the look-ups that are due.
    pub fn tend(&mut self, env: &Env, outputs: &mut Outputs) {
        if env.cvars.get(DEDICATED) != Listing::Internet {
            return;
        }
        if !self.is_current {
            let values = (1..=MAX_MASTERS)
                .filter_map(|number| env.cvars.value(format!("sv_master{number}")));
            self.follow(values.map(|value| value.text().to_str_lossy().trim().to_owned()));
        }
        let (now, tag) = (env.now, heartbeat_tag(env));
        for master in &mut self.list {
            outputs.events.extend(master.host.poll(now));
            let name = master.host.setting();
            if master.standing != Standing::Silent
                && master.unanswered_since.is_some_and(|since| now > since + PATIENCE)
            {
                master.standing = Standing::Silent;
                warn!(
                    "master {name} has not queried this server. Either it is down, or the server's UDP port is closed to the internet"
                );
            }
            if now >= master.next_beat && !master.host.addresses().is_empty() {
                info!("Sending heartbeat to {name}");
                for &to in master.host.addresses() {
                    outputs.outbox.reply(to, Reply::Heartbeat(tag));
                }
                (master.last_beat, master.next_beat) = (Some(now), now + INTERVAL);
                master.unanswered_since.get_or_insert(now);
            }
        }
    }

    /// Sends a last heartbeat, twice since nobody will repeat it. Some masters then query, get no
    /// answer, and take the server off their list. dpmaster keeps it for up to fifteen minutes.
    pub fn leave(&self, env: &Env, outbox: &mut Outbox) {
        let tag = heartbeat_tag(env);
        for &to in self.list.iter().flat_map(|master| master.host.addresses()) {
            outbox.reply(to, Reply::Heartbeat(tag));
            outbox.reply(to, Reply::Heartbeat(tag));
        }
    }
}

/// Masters take any other game's name from its answer to their query.
fn heartbeat_tag(env: &Env) -> &'static BStr {
    let is_quake3 = env.cvars.get(COM_GAMENAME).eq_ignore_ascii_case(b"Quake3Arena");
    BStr::new(if is_quake3 { "QuakeArena-1" } else { "DarkPlaces" })
}

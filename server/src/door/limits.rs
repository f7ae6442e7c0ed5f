//! How many queries and handshakes are answered.
//!
//! Queries have a limit in total as well as for each source, since their answers are large.
//! Challenges have no limit in total: their answers are small, and a flood would use it up.

use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;
use q3_base::{BStr, ByteSlice};
use q3_cvar::Cvars;

use crate::address::parse_network;
use crate::rate::{Allowance, PerSource, Rate};
use crate::settings::{SV_CONNECT_RATE, SV_LIMIT_EXEMPT, SV_QUERY_RATE, SV_QUERY_RATE_TOTAL};

const QUERY_BURST: u32 = 10;
const HANDSHAKE_BURST: u32 = 20;
/// A `connect` must be decompressed before it can be judged. This bounds the time spent on those
/// from sources that are not remembered to have asked for a challenge.
const UNANNOUNCED_CONNECTS: Rate = Rate::per_second(500, 100);

/// How far a source has come in the handshake.
#[derive(Clone, Copy, Default)]
enum Handshake {
    #[default]
    NotBegun,
    Challenged {
        at: Duration,
    },
    Answered {
        round_trip: Duration,
    },
}

/// The allowances of all sources.
pub struct Limits {
    queries: PerSource<Allowance>,
    all_queries: Allowance,
    handshakes: PerSource<(Allowance, Handshake)>,
    unannounced_connects: Allowance,
    /// `sv_limitExempt`, and its change count when it was read.
    exempt: (Vec<IpNet>, i32),
}

impl Limits {
    /// With a secret key for its tables.
    pub fn new(key: [u8; 16]) -> Self {
        let (all_queries, unannounced_connects, exempt) = Default::default();
        Self {
            queries: PerSource::new(key),
            handshakes: PerSource::new(key),
            all_queries,
            unannounced_connects,
            exempt,
        }
    }

    /// Whether the operator trusts `source`.
    pub fn is_exempt(&mut self, source: IpAddr, cvars: &Cvars) -> bool {
        if self.exempt.1 != cvars.changes(SV_LIMIT_EXEMPT) {
            self.exempt = (
                parse_networks(cvars.get(SV_LIMIT_EXEMPT)).flatten().collect(),
                cvars.changes(SV_LIMIT_EXEMPT),
            );
        }
        self.exempt.0.iter().any(|network| network.contains(&source))
    }

    /// Whether to answer a query. A known source is answered even when the total is used up.
    pub fn admits_query(
        &mut self,
        source: IpAddr,
        is_known: impl FnOnce() -> bool,
        cvars: &Cvars,
        now: Duration,
    ) -> bool {
        let each = Rate::per_second(cvars.get(SV_QUERY_RATE) as u32, QUERY_BURST);
        let total = cvars.get(SV_QUERY_RATE_TOTAL) as u32;
        self.is_exempt(source, cvars)
            || self.queries.entry(source).take(each, now)
                && (self.all_queries.take(Rate::per_second(total, total), now) || is_known())
    }

    /// Whether to answer a request for a challenge.
    pub fn admits_challenge(&mut self, source: IpAddr, cvars: &Cvars, now: Duration) -> bool {
        let rate = Rate::per_second(cvars.get(SV_CONNECT_RATE) as u32, HANDSHAKE_BURST);
        self.is_exempt(source, cvars) || self.handshakes.entry(source).0.take(rate, now)
    }

    /// Whether to read a `connect`.
    pub fn admits_connect(&mut self, source: IpAddr, cvars: &Cvars, now: Duration) -> bool {
        let is_announced =
            !matches!(self.handshakes.get(source), None | Some((_, Handshake::NotBegun)));
        self.admits_challenge(source, cvars, now)
            && (is_announced || self.unannounced_connects.take(UNANNOUNCED_CONNECTS, now))
    }

    /// Notes that `source` has been sent its challenge.
    pub fn note_challenge(&mut self, source: IpAddr, now: Duration) {
        self.handshakes.entry(source).1 = Handshake::Challenged { at: now };
    }

    /// The time from a source's challenge to its first `connect`, unless a flood has erased that.
    pub fn round_trip(&mut self, source: IpAddr, now: Duration) -> Option<Duration> {
        let handshake = &mut self.handshakes.entry(source).1;
        let round_trip = match *handshake {
            Handshake::NotBegun => return None,
            Handshake::Challenged { at } => now - at,
            Handshake::Answered { round_trip } => round_trip,
        };
        *handshake = Handshake::Answered { round_trip };
        Some(round_trip)
    }
}

/// The networks in a list, or each word that is not one.
pub fn parse_networks(list: &[u8]) -> impl Iterator<Item = Result<IpNet, &BStr>> {
    let words = list.split(|byte| b" ,\t".contains(byte)).filter(|word| !word.is_empty());
    words.map(|word| parse_network(word).ok_or(word.as_bstr()))
}

//! What the players saw during a run.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::flood::Flood;
use super::player::Player;
use crate::Stats;

/// The spread of some lengths of time, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    /// The median.
    pub p50: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

impl Gaps {
    fn new(mut microseconds: Vec<u32>) -> Self {
        microseconds.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (microseconds.len() * percent).div_ceil(100).saturating_sub(1);
            microseconds.get(rank).map_or(0.0, |&gap| f64::from(gap) / 1000.0)
        };
        Self { p50: percentile(50), p99: percentile(99), max: percentile(100) }
    }
}

/// Totals over all players for one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// How long the run took.
    pub seconds: f64,
    /// How many players joined.
    pub clients: usize,
    /// Messages sent, those lost on purpose included.
    pub packets_sent: u64,
    /// The bytes of all datagrams received.
    pub bytes_received: u64,
    /// Snapshots received and decoded.
    pub snapshots_received: u64,
    /// Messages that the server numbered and that never arrived. A snapshot that it never made
    /// shows in `snapshots_received` and in the gaps.
    pub snapshots_missed: u64,
    /// Snapshots that say that the player's rate held one back.
    pub snapshots_delayed: u64,
    /// The entities in all snapshots together. Servers that do the same work have similar counts.
    pub entities_received: u64,
    /// From one snapshot to the next at the same player.
    pub snapshot_gap_ms: Gaps,
    /// From a user command to the first snapshot that reflects it.
    pub command_delay_ms: Gaps,
    /// Datagrams that could not be decoded or used, since the players started to join.
    pub decode_errors: u64,
    /// Players who are no longer connected.
    pub drops: usize,
    /// Each distinct first error and reason for a drop.
    pub problems: Vec<String>,
    /// Junk and queries sent.
    pub flood_sent: u64,
    /// Answers to those that have been collected.
    pub flood_answers: u64,
}

impl Report {
    pub(super) fn new(elapsed: Duration, players: &[Player], flood: Option<&Flood>) -> Self {
        let total = |count: fn(Stats) -> u64| {
            players.iter().map(|player| count(player.client.stats()) - count(player.before)).sum()
        };
        let endings = players.iter().filter_map(|player| player.client.ending());
        let errors = players.iter().filter_map(|player| player.first_error.as_ref());
        let mut problems: Vec<String> = endings.clone().map(ToString::to_string).collect();
        problems.extend(errors.map(ToString::to_string));
        problems.sort();
        problems.dedup();
        Self {
            seconds: elapsed.as_secs_f64(),
            clients: players.len(),
            packets_sent: total(|stats| stats.messages_sent),
            bytes_received: total(|stats| stats.bytes_received),
            snapshots_received: total(|stats| stats.snapshots),
            snapshots_missed: total(|stats| stats.messages_lost),
            snapshots_delayed: total(|stats| stats.snapshots_delayed),
            entities_received: total(|stats| stats.entities),
            snapshot_gap_ms: Gaps::new(players.iter().flat_map(|p| &p.gaps).copied().collect()),
            command_delay_ms: Gaps::new(players.iter().flat_map(|p| &p.delays).copied().collect()),
            decode_errors: players.iter().map(|player| player.client.stats().errors).sum(),
            drops: endings.count(),
            problems,
            flood_sent: flood.map_or(0, |flood| flood.sent),
            flood_answers: flood.map_or(0, |flood| flood.answers),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let gaps = Gaps::new((1..=200).rev().map(|ms| ms * 1000).collect());
        assert_eq!(gaps, Gaps { p50: 100.0, p99: 198.0, max: 200.0 });
        assert_eq!(Gaps::new(Vec::new()), Gaps::default());
    }
}

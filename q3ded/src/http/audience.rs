//! What the web server keeps of the match events: counts, and who has been let in.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::time::Duration;

use q3_server::address::subscriber;
use q3_server::{MatchEvent, MatchEventKind, PlayerId};

/// A client leaves the game while it downloads, and may have many files to ask for.
const WELCOME_AFTER_LEAVING: Duration = Duration::from_hours(1);
/// Far more than one hour brings.
const MAX_REMEMBERED: usize = 4096;

/// How many times each thing has happened.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub matches: u64,
    /// Of people, as are the leaves.
    pub joins: u64,
    pub leaves: u64,
}

/// The people who are in the game, or have lately been.
#[derive(Default)]
pub struct Audience {
    pub tally: Tally,
    /// Goes up whenever a level starts or ends.
    pub level_changes: u32,
    /// Goes up whenever the list of players changes.
    pub player_changes: u32,
    present: HashMap<PlayerId, IpAddr>,
    left_at: HashMap<IpAddr, Duration>,
}

impl Audience {
    /// Takes the next event.
    pub fn hear(&mut self, MatchEvent { at, kind, .. }: &MatchEvent) {
        match *kind {
            MatchEventKind::LevelStarted { .. } | MatchEventKind::LevelEnded => {
                self.tally.matches += u64::from(*kind != MatchEventKind::LevelEnded);
                self.level_changes = self.level_changes.wrapping_add(1);
            }
            MatchEventKind::Joined { player, address: Some(address), .. } => {
                self.tally.joins += 1;
                self.present.insert(player, subscriber(address.ip()));
            }
            MatchEventKind::Left { player, .. }
                if let Some(source) = self.present.remove(&player) =>
            {
                self.tally.leaves += 1;
                self.left_at.retain(|_, time| *at < *time + WELCOME_AFTER_LEAVING);
                if self.left_at.len() < MAX_REMEMBERED {
                    self.left_at.insert(source, *at);
                }
            }
            MatchEventKind::Joined { .. }
            | MatchEventKind::Left { .. }
            | MatchEventKind::Renamed { .. } => {}
            _ => return,
        }
        self.player_changes = self.player_changes.wrapping_add(1);
    }

    /// Forgets those who have left, because the password that let them in has changed.
    pub fn forget_absent(&mut self) {
        self.left_at.clear();
    }

    /// Where those who have been let in are, each as [`subscriber`] gives it.
    pub fn admitted(&self, now: Duration) -> HashSet<IpAddr> {
        let recent = self.left_at.iter().filter(|(_, time)| now < **time + WELCOME_AFTER_LEAVING);
        recent.map(|(source, _)| source).chain(self.present.values()).copied().collect()
    }
}

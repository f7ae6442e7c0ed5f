//! What happens in a match, as a stream that other threads can keep.
//!
//! Events are handed over after each round, so no listener runs inside a call of the game. They
//! come too late to refuse anything: a feature has vetoes for that.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::ClientNum;
use q3_base::{BString, Words};

/// Far more than one round makes. It bounds the memory of a server whose events nobody takes.
const MAX_KEPT: usize = 4096;

/// One stay of one player. Slots are used again, so the slot alone does not name a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId {
    /// The client number.
    pub slot: ClientNum,
    /// How many were given a slot before.
    pub serial: u64,
}

/// Something that has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchEvent {
    /// Its place in the stream, from 1. A gap shows that events were not taken in time.
    pub number: u64,
    /// When, by the server's clock.
    pub at: Duration,
    /// What.
    pub kind: MatchEventKind,
}

/// The kinds of [`MatchEvent`]. Text is as players and mods wrote it, colour codes included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatchEventKind {
    /// A match begins. What the game prints as it starts comes after this.
    LevelStarted {
        /// The map's name.
        map: BString,
        /// Whether the map stayed loaded from the match before.
        restart: bool,
    },
    /// The map has been unloaded. The players keep their slots.
    LevelEnded,
    /// The game has accepted a player.
    Joined {
        /// Who.
        player: PlayerId,
        /// Its name.
        name: BString,
        /// Where from, unless it is a bot.
        address: Option<SocketAddr>,
    },
    /// A player has come into the world. That happens again in each match.
    Entered {
        /// Who.
        player: PlayerId,
    },
    /// A player has taken another name.
    Renamed {
        /// Who.
        player: PlayerId,
        /// The new name.
        name: BString,
    },
    /// A player who had joined is gone.
    Left {
        /// Who.
        player: PlayerId,
        /// Why, as the others are told.
        reason: BString,
    },
    /// A player's chat has been passed to the game, which may yet mute it.
    Said {
        /// Who.
        player: PlayerId,
        /// To whom.
        audience: Audience,
        /// What.
        text: BString,
    },
    /// The game has printed something. id's game prints each line of `games.log` this way.
    Printed {
        /// The text, which need not be a whole line.
        text: BString,
    },
}

/// Whom chat is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// `say`.
    Everyone,
    /// `say_team`.
    Team,
}

impl Audience {
    /// Whom a player's command speaks to, if it is chat for more than one.
    pub(crate) fn of(words: &Words) -> Option<Self> {
        let kinds = [("say", Self::Everyone), ("say_team", Self::Team)];
        kinds.into_iter().find(|(name, _)| words.is(name) && words.len() > 1).map(|(_, it)| it)
    }
}

/// The events that have not been taken.
#[derive(Debug, Default)]
pub struct Stream {
    events: VecDeque<MatchEvent>,
    /// The number of the latest.
    count: u64,
    /// The number of the latest that the features have heard.
    heard: u64,
}

impl Stream {
    /// Adds an event.
    pub fn push(&mut self, at: Duration, kind: MatchEventKind) {
        // A game that prints without end must not push out a join or a leave that nobody has heard.
        let is_full = self.count - self.heard >= MAX_KEPT as u64;
        if is_full && matches!(kind, MatchEventKind::Printed { .. }) {
            return;
        }
        self.count += 1;
        self.events.push_back(MatchEvent { number: self.count, at, kind });
    }

    /// Whether there are events that the features have not heard.
    pub fn has_news(&self) -> bool {
        self.heard < self.count
    }

    /// The events that the features have not heard. From now on they can be taken.
    pub fn news(&mut self) -> impl Iterator<Item = &MatchEvent> {
        let fresh = (self.count - std::mem::replace(&mut self.heard, self.count)) as usize;
        self.events.drain(..self.events.len().saturating_sub(MAX_KEPT.max(fresh)));
        self.events.range(self.events.len() - fresh..)
    }

    /// Takes the oldest event.
    pub fn pop(&mut self) -> Option<MatchEvent> {
        self.events.pop_front_if(|event| event.number <= self.heard)
    }
}

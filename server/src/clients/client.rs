//! Whoever is in a slot: a human at the far end of a connection, or a bot.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{EntityNum, UserCommand};
use q3_base::{BStr, ByteSlice, Info};
use q3_net::{Netchan, ReliableCommand};

use super::download::Download;
use super::link::{Link, MAX_PING};
use super::reliable::Reliable;
use super::throttle::Throttle;
use super::voice::Ears;
use crate::snapshot::Viewer;

/// Clients and games keep a name in 32 bytes.
const MAX_NAME_LEN: usize = 31;

/// How far a client has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has a slot, and needs a gamestate or is downloading.
    Connected,
    /// It has been sent the gamestate. Its first input will bring it into the world.
    Loading,
    /// It is in the world.
    Playing,
    /// The game is being told that it has gone. Dropping it again does nothing.
    Leaving,
    /// It has gone. The slot is kept for a moment, to repeat why.
    Gone {
        /// When the slot becomes free.
        until: Duration,
    },
}

/// Whoever is in a slot.
pub struct Client {
    /// Tells it from others who have had its slot.
    pub serial: u64,
    /// Whether the match events have told of it.
    pub has_joined: bool,
    /// How many times the game has failed on a command or a userinfo of its.
    pub failures_provoked: u32,
    /// How far it has come.
    pub phase: Phase,
    /// Whether it had the last level's gamestate, and has yet to be sent this one's. Mods greet
    /// players in that time.
    pub is_between_levels: bool,
    /// Its settings.
    pub userinfo: Info,
    /// Its latest input.
    pub input: UserCommand,
    /// The commands on their way to it.
    pub reliable: Reliable,
    /// The configstrings that changed while it was loading.
    pub stale_configstrings: BTreeSet<usize>,
    /// What drives it.
    pub driver: Driver,
}

/// What drives a client.
#[expect(clippy::large_enum_variant, reason = "a box would be one more cache miss per packet")]
pub enum Driver {
    /// A person, over the network.
    Human(Human),
    /// The game itself.
    Bot(Sight),
}

/// What a bot sees. Bots think less often than frames pass, so they look only when they ask.
pub enum Sight {
    /// Where it stood in the latest frame.
    From(Viewer),
    /// What it saw from there.
    Seen(Vec<EntityNum>),
}

/// The state of a client that is on the network.
pub struct Human {
    /// The connection.
    pub link: Link,
    /// The last of its commands that has been taken.
    pub last_command: ReliableCommand,
    /// The message that carried its latest gamestate.
    pub gamestate_message: u32,
    /// Whether that gamestate had room for the baselines.
    pub has_baselines: bool,
    /// Whether it has shown, since that gamestate, that it uses only the server's pk3s.
    pub is_pure: bool,
    /// From when on it counts as idle while it is outside the world.
    pub(super) expected_from: Duration,
    pub(super) download: Option<Download>,
    pub(super) voice: Ears,
    pub(super) throttle: Throttle,
}

impl Client {
    /// A human who has just been given a slot.
    pub fn human(address: SocketAddr, channel: Netchan, userinfo: Info, now: Duration) -> Self {
        let human = Human {
            link: Link::new(address, channel, now),
            last_command: ReliableCommand { sequence: 0, text: Default::default() },
            gamestate_message: 0,
            has_baselines: true,
            is_pure: false,
            expected_from: now,
            download: None,
            voice: Default::default(),
            throttle: Default::default(),
        };
        Self::new(Phase::Connected, userinfo, Driver::Human(human))
    }

    /// A bot, which needs no time to load.
    pub fn bot() -> Self {
        Self::new(Phase::Playing, Info::new(), Driver::Bot(Sight::Seen(Vec::new())))
    }

    fn new(phase: Phase, userinfo: Info, driver: Driver) -> Self {
        let (
            serial,
            has_joined,
            is_between_levels,
            failures_provoked,
            input,
            reliable,
            stale_configstrings,
        ) = Default::default();
        Self {
            serial,
            has_joined,
            is_between_levels,
            failures_provoked,
            phase,
            userinfo,
            input,
            reliable,
            stale_configstrings,
            driver,
        }
    }

    /// Its name, with colour codes.
    pub fn name(&self) -> &BStr {
        q3_base::text::cut(self.userinfo.get("name"), MAX_NAME_LEN).as_bstr()
    }

    /// Whether it has not been dropped.
    pub fn is_present(&self) -> bool {
        matches!(self.phase, Phase::Connected | Phase::Loading | Phase::Playing)
    }

    /// Whether it is a bot.
    pub fn is_bot(&self) -> bool {
        matches!(self.driver, Driver::Bot(_))
    }

    /// Its network state, unless it is a bot.
    pub fn as_human(&self) -> Option<&Human> {
        match &self.driver {
            Driver::Human(human) => Some(human),
            Driver::Bot(_) => None,
        }
    }

    /// Its network state, unless it is a bot.
    pub fn as_human_mut(&mut self) -> Option<&mut Human> {
        self.split().map(|(human, _)| human)
    }

    /// Its address, unless it is a bot.
    pub fn address(&self) -> Option<SocketAddr> {
        self.as_human().map(|human| human.link.address)
    }

    /// The round trip in milliseconds: 0 only for a bot, since browsers rely on that.
    pub fn ping(&self) -> i32 {
        match self.as_human() {
            None => 0,
            Some(human) if self.phase == Phase::Playing => human.link.ping(),
            Some(_) => MAX_PING,
        }
    }

    /// How long a person has made no use of the slot: silent in the world, or not yet in it.
    pub fn idleness(&self, now: Duration) -> Option<Duration> {
        let human = self.as_human()?;
        let is_active = self.phase == Phase::Playing || human.is_downloading();
        Some(now.saturating_sub(if is_active { human.link.heard_at } else { human.expected_from }))
    }

    pub(super) fn split(&mut self) -> Option<(&mut Human, &mut Reliable)> {
        match &mut self.driver {
            Driver::Human(human) => Some((human, &mut self.reliable)),
            Driver::Bot(_) => None,
        }
    }
}

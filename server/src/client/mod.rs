//! The players: humans at the far end of a connection, and bots.

mod commands;
mod download;
mod lifecycle;
mod link;
mod receive;
mod reliable;
mod send;
mod slots;
mod userinfo;
mod voice;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{EntityNum, UserCommand};
use q3_base::{BStr, ByteSlice, Info};
use q3_net::{Netchan, ReliableCommand};

pub use download::DownloadPacing;
pub use link::Link;
pub use reliable::{Command, Reliable};
pub use slots::Slots;
pub use userinfo::clean_userinfo;

use crate::demo::Recording;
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
    /// How far it has come.
    pub phase: Phase,
    /// Its settings.
    pub userinfo: Info,
    /// Its latest input.
    pub input: UserCommand,
    /// The commands on their way to it.
    pub reliable: Reliable,
    /// The configstrings that changed while it was loading.
    pub stale_configstrings: BTreeSet<usize>,
    /// Its demo.
    pub demo: Recording,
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
    download: Option<download::Download>,
    voice: voice::Ears,
    throttle: commands::Throttle,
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
        let (input, reliable, stale_configstrings, demo) = Default::default();
        Self { phase, userinfo, input, reliable, stale_configstrings, demo, driver }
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
            Some(_) => link::MAX_PING,
        }
    }

    fn split(&mut self) -> Option<(&mut Human, &mut Reliable)> {
        match &mut self.driver {
            Driver::Human(human) => Some((human, &mut self.reliable)),
            Driver::Bot(_) => None,
        }
    }
}

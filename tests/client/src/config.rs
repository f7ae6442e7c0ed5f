//! What kind of client to be.

use std::rc::Rc;
use std::time::Duration;

use q3_abi::UserCommand;
use q3_base::{BString, Info};
use q3_net::WireFormat;

/// When the client runs the server's reliable commands. It acknowledges them at once either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommandTiming {
    /// At the end of the message that brought them.
    #[default]
    OnArrival,
    /// As the real client does: only while in the world, and when this many snapshots have followed
    /// the one that they came with. The real client lags by one or two, and by up to four after a
    /// restart.
    AfterSnapshots(usize),
}

/// How the client reads a download's 16-bit block numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockNumbers {
    /// As ioquake3 does: they wrap.
    #[default]
    Wrapping,
    /// As id's client does: they are signed, so a download stalls at block 32768.
    Signed,
}

/// The pure checksums of the paks that a client has loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PureChecksums {
    /// The pak that holds `vm/cgame.qvm`.
    pub cgame: i32,
    /// The pak that holds `vm/ui.qvm`.
    pub ui: i32,
    /// Every pak that it has read a file from.
    pub referenced: Vec<i32>,
}

impl PureChecksums {
    /// The `cp` command that reports them.
    pub fn command(&self, server_id: i32, checksum_feed: i32) -> String {
        let Self { cgame, ui, referenced } = self;
        let list: String = referenced.iter().map(|checksum| format!("{checksum} ")).collect();
        let seal = referenced.iter().fold(checksum_feed ^ referenced.len() as i32, |a, b| a ^ b);
        format!("cp {server_id} {cgame} {ui} @ {list}{seal} ")
    }
}

/// Works out the checksums for a gamestate's checksum feed.
pub type PureSource = Rc<dyn Fn(i32) -> PureChecksums>;

/// A client's settings.
#[derive(Clone)]
pub struct Config {
    /// Decides the qport, the client's challenge and the script.
    pub seed: u64,
    /// The player's settings. The handshake adds `protocol`, `qport` and `challenge`.
    pub userinfo: Info,
    /// The client's `com_gamename`.
    pub game_name: BString,
    /// The format to ask for. [`WireFormat::Ioq3`] falls back to the legacy format as ioquake3
    /// does: if the server's protocol is another, or if the two numbers below are equal.
    pub format: WireFormat,
    /// The number that stands for ioquake3's format.
    pub protocol: i32,
    /// The number that stands for the legacy format.
    pub legacy_protocol: i32,
    /// How long to wait for an answer during the handshake.
    pub resend_interval: Duration,
    /// How long the server may be silent once connected.
    pub timeout: Duration,
    /// The time between messages in play. Each has one new user command.
    pub packet_interval: Duration,
    /// How many earlier user commands each message repeats.
    pub duplicates: usize,
    /// When server commands run.
    pub command_timing: CommandTiming,
    /// What to tell a pure server. Without it no `cp` is sent, and a pure server keeps the client out.
    pub pure: Option<PureSource>,
    /// Files to download before entering the world, such as `baseq3/map.pk3`.
    pub downloads: Vec<BString>,
    /// How block numbers are read.
    pub block_numbers: BlockNumbers,
    /// Whether a [`Script`](crate::Script) plays, in place of [`Controls::input`].
    pub scripted: bool,
    /// Whether to keep every message for [`Client::demo`](crate::Client::demo).
    pub record: bool,
    /// Whether, once in the world, snapshots are counted and acknowledged but not decoded.
    pub skims: bool,
}

impl Config {
    /// ioquake3's client at 125 packets a second, standing still. Give each player of a
    /// server its own seed.
    ///
    /// # Panics
    ///
    /// If an info string cannot hold the name.
    pub fn new(name: &str, seed: u64) -> Self {
        let userinfo = Info::parse(r"\rate\25000\snaps\20\model\sarge\handicap\100");
        let config = Self {
            seed,
            userinfo,
            game_name: "Quake3Arena".into(),
            format: WireFormat::Ioq3,
            protocol: 71,
            legacy_protocol: 68,
            resend_interval: Duration::from_secs(3),
            timeout: Duration::from_secs(200),
            packet_interval: Duration::from_millis(8),
            duplicates: 1,
            command_timing: CommandTiming::default(),
            pure: None,
            downloads: Vec::new(),
            block_numbers: BlockNumbers::default(),
            scripted: false,
            record: false,
            skims: false,
        };
        // OpenArena's game refuses a client without one, or with another player's.
        config.with("name", name).with("cl_guid", format!("{seed:032X}"))
    }

    /// The same with one userinfo key set.
    ///
    /// # Panics
    ///
    /// If the userinfo cannot hold it.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        let set = self.userinfo.set(key, value.to_string());
        set.unwrap_or_else(|error| panic!("userinfo key {key}: {error}"));
        self
    }

    /// The same as OpenArena's client, for which 71 means the legacy format.
    #[must_use]
    pub fn openarena(self) -> Self {
        Self { protocol: 71, legacy_protocol: 71, ..self }
    }
}

/// What can be changed at any moment, to play or to misbehave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// The held keys and the view angles. Its time is ignored.
    pub input: UserCommand,
    /// Send nothing, but go on receiving.
    pub silent: bool,
    /// Send no user commands, and so do not enter the world.
    pub withhold_moves: bool,
    /// Ask for snapshots that stand alone.
    pub no_delta: bool,
    /// Send this server id, whatever the systeminfo says.
    pub server_id: Option<i32>,
}

//! What passes between the game's thread and the station's.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use q3_base::{BStr, BString, Info};
use q3_cvar::{Cvars, Source};
use q3_server::Applicant;

/// The server's settings that a station goes by.
const MIRRORED: [&str; 32] = [
    "com_basegame",
    "dedicated",
    "fs_basegame",
    "fs_basepath",
    "fs_cdpath",
    "fs_excludeReference",
    "fs_gogpath",
    "fs_homepath",
    "fs_steampath",
    "g_password",
    "sv_allowDownload",
    "sv_connectRate",
    "sv_dlRate",
    "sv_dlURL",
    "sv_lanForceRate",
    "sv_limitExempt",
    "sv_maxPing",
    "sv_maxRate",
    "sv_maxclientsPerIP",
    "sv_minPing",
    "sv_minRate",
    "sv_pure",
    "sv_queryRate",
    "sv_queryRateTotal",
    "sv_reconnectlimit",
    "sv_timeout",
    "sv_tvChat",
    "sv_tvDelay",
    "sv_tvMaxViewers",
    "sv_tvPassword",
    "sv_tvSecret",
    "sv_zombietime",
];

/// A copy of the settings that a station goes by. It has passwords, so it cannot be printed.
#[derive(Clone)]
pub struct Settings(Box<[BString; MIRRORED.len()]>);

fn value<'a>(cvars: &'a Cvars, name: &str) -> &'a BStr {
    cvars.value(name).map(|value| value.text()).unwrap_or_default()
}

impl Settings {
    pub(crate) fn of(cvars: &Cvars) -> Self {
        Self(Box::new(MIRRORED.map(|name| value(cvars, name).into())))
    }

    pub(crate) fn are_those_of(&self, cvars: &Cvars) -> bool {
        MIRRORED.iter().zip(&*self.0).all(|(name, copy)| value(cvars, name) == copy)
    }

    pub(crate) fn apply(&self, cvars: &mut Cvars) {
        for (name, value) in MIRRORED.iter().zip(&*self.0) {
            // The server has accepted these very values.
            let _ = cvars.set_named(name, value, Source::Engine);
        }
    }
}

/// From the game's thread to the station.
pub enum Order {
    /// Go by these settings from now on.
    Settings(Settings),
    /// A frame of the stream, and when it was played by the program's clock.
    Frame(Duration, Bytes),
    /// The answer to [`Report::Applicant`]: why not, if it is refused.
    Admit(Box<Applicant>, Option<BString>),
    /// Send a viewer away, for this reason.
    Drop(ViewerId, BString),
    /// Show this to every viewer.
    Say(BString),
    /// Change the course of a replay.
    Control(Control),
    /// Send the answer to [`Report::Rcon`].
    Datagram(SocketAddr, Vec<u8>),
}

/// From the station to the game's thread, for [`Tv::hear`](crate::Tv::hear).
pub enum Report {
    /// Someone asks to watch, and has a slot already or not. The bans are the server's to check.
    Applicant(Box<Applicant>, bool),
    /// A viewer has changed its userinfo, which the server's filters must see.
    Userinfo(ViewerId, SocketAddr, Info),
    /// An rcon packet has come to a relay or a replay, which has no other port.
    Rcon(SocketAddr, Vec<u8>),
    /// How things stand.
    Status(Status),
}

impl std::fmt::Debug for Report {
    /// A report may hold a password.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Report")
    }
}

/// What the operator can do to a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Play at this pace.
    Pace(Pace),
    /// Go to this time.
    Seek(Duration),
}

/// How fast a match is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// In hundredths of its own speed.
    pub percent: u16,
    /// Whether it stands still.
    pub is_paused: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Self { percent: 100, is_paused: false }
    }
}

impl Pace {
    /// Clients count whole milliseconds a frame, and so cannot keep time at a lower speed.
    pub(crate) const PERCENTS: std::ops::RangeInclusive<u16> = 25..=800;

    pub(crate) fn speed(self) -> f32 {
        f32::from(self.percent) / 100.0
    }

    /// How long some time of the match takes to show.
    pub(crate) fn real(self, time: Duration) -> Duration {
        time * 100 / self.percent.into()
    }
}

/// One stay of one viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewerId {
    /// The number that the operator sees.
    pub number: usize,
    pub(crate) serial: u64,
}

/// A viewer, as the operator sees it.
#[derive(Clone, Debug)]
pub struct ViewerRow {
    /// Who.
    pub id: ViewerId,
    /// Its name, with colour codes.
    pub name: BString,
    /// Where it is.
    pub address: SocketAddr,
}

/// How things stand at a station.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// The map that viewers see, once there is one.
    pub map: Option<BString>,
    /// Whether frames have stopped coming.
    pub is_stalled: bool,
    /// The time within a replay.
    pub position: Duration,
    /// The viewers.
    pub viewers: Vec<ViewerRow>,
    /// How many relays are fed.
    pub relays: usize,
    /// The bytes that wait for the delay to pass.
    pub delayed_bytes: usize,
}

//! What every part of the server stands on: settings, files, the time and the console's output.
//!
//! Nothing belongs here that has only one user.

mod downloads;
mod output;

use std::net::IpAddr;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};
use ipnet::IpNet;
use q3_cvar::Cvars;
use q3_fs::{Error, FileSystem};
use rand::SeedableRng;
use rand::rngs::StdRng;

pub use downloads::{DownloadSite, Transport};
pub use output::Output;

use crate::outside::{Calendar, Clock};
use crate::settings::SV_FPS;

/// What the process is for just now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Serving,
    /// Only checking configs: no map loads, and nothing is written.
    Checking,
    /// The same, but only to learn what the settings will be.
    Rehearsing,
    Ended,
}

/// The surroundings that all parts and features share.
pub struct Env {
    /// The settings.
    pub cvars: Cvars,
    /// The game's files.
    pub files: FileSystem,
    /// Where console text goes.
    pub output: Output,
    pub(crate) life: Life,
    pub(crate) clock: Box<dyn Clock>,
    /// The clock's reading for whatever is being handled.
    pub(crate) now: Duration,
    pub(crate) random: StdRng,
    pub(crate) local_networks: Vec<IpNet>,
    pub(crate) download_site: Option<DownloadSite>,
}

impl Env {
    /// For a server, or for a second port on a thread of its own. `seed` must be secret.
    pub fn new(cvars: Cvars, files: FileSystem, clock: Box<dyn Clock>, seed: [u8; 32]) -> Self {
        Self {
            cvars,
            files,
            output: Output::default(),
            life: Life::Serving,
            now: clock.now(),
            clock,
            random: StdRng::from_seed(seed),
            local_networks: Vec::new(),
            download_site: None,
        }
    }

    /// The time of whatever is being handled, since the program started.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The date and the time of day.
    pub fn calendar(&self) -> Calendar {
        self.clock.calendar()
    }

    /// The same in the local time zone.
    pub fn local_time(&self) -> NaiveDateTime {
        let time = self.calendar().local;
        let date =
            NaiveDate::from_ymd_opt(time.year + 1900, time.month as u32 + 1, time.day as u32);
        date.and_then(|date| {
            date.and_hms_opt(time.hour as u32, time.minute as u32, time.second.min(59) as u32)
        })
        .unwrap_or_default()
    }

    /// The same in UTC, to the millisecond.
    pub fn utc(&self) -> DateTime<Utc> {
        let millis = self.clock.since_1970().as_millis() as i64;
        DateTime::from_timestamp_millis(millis).unwrap_or_default()
    }

    /// Whether this is `--check`, which must write nothing.
    pub fn is_checking(&self) -> bool {
        matches!(self.life, Life::Checking | Life::Rehearsing)
    }

    /// Says which networks this machine is on. Their addresses count as LAN.
    pub fn set_local_networks(&mut self, networks: Vec<IpNet>) {
        self.local_networks = networks;
    }

    /// Whether `address` is private, or on one of this machine's own networks.
    pub fn is_lan(&self, address: IpAddr) -> bool {
        let private = match address {
            IpAddr::V4(address) => address.is_private() || address.is_loopback(),
            IpAddr::V6(address) => {
                address.is_unique_local()
                    || address.is_unicast_link_local()
                    || address.is_loopback()
            }
        };
        private || self.local_networks.iter().any(|network| network.contains(&address))
    }

    /// Logs a failure that the operator has not heard of and can do something about.
    pub(crate) fn report_file_error(&mut self, error: Error) {
        if !matches!(error, Error::UnwritableHome(_) | Error::NotFound(_)) {
            self.output.warn(error);
        }
    }

    /// Logs what the file system has come across.
    pub(crate) fn report_file_warnings(&mut self) {
        for warning in self.files.take_warnings() {
            self.output.warn(warning);
        }
    }

    /// Reads the clock again.
    pub fn catch_up(&mut self) {
        self.now = self.now.max(self.clock.now());
    }

    /// Frames are a whole number of milliseconds, because the game's clock is.
    pub(crate) fn frame_interval(&self) -> Duration {
        Duration::from_millis(1000 / self.cvars.get(SV_FPS) as u64)
    }
}

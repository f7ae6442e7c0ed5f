//! What load to apply.

use std::net::SocketAddr;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use q3_net::WireFormat;

use super::Error;
use crate::{CommandTiming, Config};

/// Which wire format the players speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Formats {
    /// ioquake3's protocol 71, or 68 if the server has only that.
    Ioq3,
    /// id's protocol 68.
    Legacy,
    /// Every other player speaks each of those two.
    Mixed,
    /// The legacy format under the number 71.
    Openarena,
}

/// How packets reach the server. One that wakes for each packet has least to do when they bunch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Arrival {
    /// Each player sends on a beat of its own, as real players do.
    Even,
    /// What is due goes once a millisecond, in a bunch.
    Bunched,
    /// All players send at the same moment.
    Together,
}

/// The players and their network. The server needs `sv_pure 0`, since they have no game files.
#[derive(Clone, Debug, Parser)]
pub struct Options {
    /// The server's address and port, which must be on loopback.
    pub server: SocketAddr,
    /// How many players join.
    #[arg(long, default_value_t = 8)]
    pub clients: u8,
    /// Packets a second from each player, each with one new user command.
    #[arg(long, default_value_t = 125)]
    pub packets: u32,
    /// Each player's `rate`, in bytes a second.
    #[arg(long, default_value_t = 90_000)]
    pub rate: u32,
    /// Each player's `snaps`, in snapshots a second.
    #[arg(long, default_value_t = 40)]
    pub snaps: u32,
    /// The wire format.
    #[arg(long, value_enum, default_value_t = Formats::Ioq3)]
    pub format: Formats,
    /// The server's `com_gamename`.
    #[arg(long, default_value = "Quake3Arena")]
    pub game_name: String,
    /// The percentage of datagrams to lose in each direction.
    #[arg(long, default_value_t = 0.0)]
    pub loss: f64,
    /// Junk and queries a second, from other addresses, once the players are in.
    #[arg(long, default_value_t = 0)]
    pub flood: u32,
    /// How the players' packets are spread in time.
    #[arg(long, value_enum, default_value_t = Arrival::Even)]
    pub arrival: Arrival,
    /// Makes them spectators.
    #[arg(long)]
    pub spectate: bool,
    /// Only one in this many decodes its snapshots. The others count and acknowledge them.
    #[arg(long, default_value_t = 1)]
    pub decode_one_in: u8,
    /// Players send from 127.0.SUBNET.1 upwards, and the flood from 127.1.SUBNET.1.
    #[arg(long, default_value_t = 1)]
    pub subnet: u8,
    /// Milliseconds between joins. ioquake3 and Quake3e answer ten challenges a second.
    #[arg(long, default_value_t = 105)]
    pub join_interval_ms: u16,
    /// Seconds that the last player may take to enter the game.
    #[arg(long, default_value_t = 30)]
    pub join_timeout_s: u16,
    /// Decides every move and every lost datagram.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Options {
    /// The defaults, aimed at `server`.
    pub fn new(server: SocketAddr) -> Self {
        Self::parse_from(["q3load", &server.to_string()])
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, name, allowed| match holds {
            true => Ok(()),
            false => Err(Error::BadOption { name, allowed }),
        };
        if !self.server.ip().is_loopback() {
            return Err(Error::NotLoopback(self.server));
        }
        require(usize::from(self.clients) <= q3_abi::MAX_CLIENTS, "clients", "at most 64")?;
        require((1..=1000).contains(&self.packets), "packets", "from 1 to 1000")?;
        require((0.0..100.0).contains(&self.loss), "loss", "at least 0 and below 100")?;
        require(self.flood <= 1_000_000, "flood", "at most 1000000")
    }

    pub(super) fn packet_interval(&self) -> Duration {
        Duration::from_secs(1) / self.packets
    }

    pub(super) fn join_interval(&self) -> Duration {
        Duration::from_millis(self.join_interval_ms.into())
    }

    pub(super) fn join_timeout(&self) -> Duration {
        Duration::from_secs(self.join_timeout_s.into())
    }

    /// The settings of player `index`.
    pub(super) fn config(&self, index: u8) -> Config {
        let seed = self.seed.rotate_left(16) ^ u64::from(u16::from_be_bytes([self.subnet, index]));
        let config = Config {
            game_name: self.game_name.as_str().into(),
            packet_interval: self.packet_interval(),
            resend_interval: Duration::from_secs(1),
            timeout: Duration::from_secs(30),
            command_timing: CommandTiming::AfterSnapshots(1),
            scripted: true,
            ..Config::new(&format!("load{index}"), seed)
        };
        let (skims, command_timing) = match index % self.decode_one_in.max(1) {
            0 => (false, config.command_timing),
            _ => (true, CommandTiming::OnArrival),
        };
        let config = Config { skims, command_timing, ..config }
            .with("rate", self.rate)
            .with("snaps", self.snaps);
        match (self.format, index % 2) {
            (Formats::Ioq3, _) | (Formats::Mixed, 0) => config,
            (Formats::Legacy | Formats::Mixed, _) => {
                Config { format: WireFormat::Legacy, ..config }
            }
            (Formats::Openarena, _) => config.openarena(),
        }
    }
}

//! The game server as a state machine, without sockets or clocks.
//!
//! Datagrams, console lines and the time go in; datagrams and [`Event`]s come out. Given the same
//! seed and inputs, a [`Server`] does the same again, so tests can join it to clients in memory and
//! jump the clock.
//!
//! The game module calls back into the server, and the server into the game, by plain recursion.
//! Every function that can reach the game returns a [`q3_abi::Result`]. An error unwinds to the
//! methods here, which hand it to `level::recovery`.

mod address;
mod admission;
mod client;
mod console;
mod demo;
mod frame;
mod game;
mod level;
mod masters;
mod metrics;
mod outside;
mod query;
mod rate;
mod rcon;
mod report;
mod saved;
mod snapshot;
mod startup;
mod world;

/// Typed handles for the settings that `src/settings/*.toml` declare.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use q3_cvar::Cvars;
use q3_fs::FileSystem;
use q3_net::ServerWriter;
use rand::rngs::StdRng;

pub use demo::{DemoStore, NewDemo, is_demo_name};
pub use metrics::{Drops, Flow, Histogram, Metrics, Part, Timing};
pub use outside::{Calendar, Clock, Event, Outbox, Startup};
pub use report::{DownloadSite, PlayerReport, Report, Team};
pub use startup::StartError;

/// How the process is winding down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Life {
    Serving,
    /// No new players; the end of the match or the last player leaving ends the process.
    Draining,
    /// Only checking configs: no map loads, and nothing is written.
    Checking,
    Ended,
}

/// A Quake III server.
pub struct Server {
    life: Life,
    clock: Box<dyn Clock>,
    /// The clock's reading for whatever is being handled.
    now: Duration,
    random: StdRng,
    cvars: Cvars,
    files: FileSystem,
    console: console::Console,
    saved: saved::Saved,

    level: level::Stage,
    recovery: level::Recovery,
    /// How many calls into the game are in progress.
    game_depth: u32,
    game_time_limit: Duration,
    plugins: game::PluginLayer,
    next_frame: Duration,

    clients: client::Slots,
    /// The change counts of the settings that the clients' links were last tuned to.
    link_settings: [i32; 5],
    next_fragment: Option<Duration>,
    downloads: client::DownloadPacing,
    gate: admission::Gate,
    rcon_guard: rcon::Guard,
    masters: masters::Masters,
    local_networks: Vec<IpNet>,

    /// It comes after the clients, so that their demos have ended when it is dropped.
    demo_store: Option<Box<dyn DemoStore>>,
    download_site: Option<DownloadSite>,
    metrics: Metrics,
    times_frames: bool,

    incoming: Vec<u8>,
    writer: ServerWriter,
    outbox: Outbox,
    events: VecDeque<Event>,
}

impl Server {
    /// Takes a datagram that reached the machine at the clock time `arrived`.
    pub fn receive(&mut self, from: SocketAddr, datagram: &[u8], arrived: Duration) {
        if self.life == Life::Ended {
            return;
        }
        self.now = self.now.max(arrived);
        self.metrics.received.count(datagram.len());
        let outcome = if q3_net::connectionless::is_connectionless(datagram) {
            self.receive_connectionless(from, datagram)
        } else {
            self.receive_sequenced(from, datagram, arrived)
        };
        self.recover_from(outcome);
    }

    /// Queues a line of the operator's, for [`Self::advance`] to run.
    pub fn submit(&mut self, line: &[u8]) {
        self.console.submit(line);
    }

    /// Runs one command at once, as rcon does, and gives its output.
    pub fn run_command(&mut self, line: &[u8]) -> Vec<u8> {
        self.now = self.now.max(self.clock.now());
        self.console.output.begin_capture();
        let outcome = self.execute_line(line);
        self.recover_from(outcome);
        self.console.output.end_capture()
    }

    /// Does all that is due, and says when something next will be.
    pub fn advance(&mut self) -> Option<Duration> {
        self.now = self.now.max(self.clock.now());
        if self.life != Life::Ended {
            self.run_due();
        }
        self.next_due()
    }

    /// The datagrams to send. Clear it once they are sent.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// The next thing that the program around the server must do.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Takes the answer to an [`Event::Resolve`]: no addresses if it failed.
    pub fn resolved(&mut self, host: &str, addresses: Vec<IpAddr>) {
        self.masters.resolved(host, &addresses, self.now);
        self.gate.authorizer.host.resolved(host, &addresses, self.now);
    }

    /// Says which networks this machine is on. Their addresses count as LAN.
    pub fn set_local_networks(&mut self, networks: Vec<IpNet>) {
        self.local_networks = networks;
    }

    /// Tells the players `reason`, lets the game shut down, and asks to exit.
    pub fn quit(&mut self, reason: &str) {
        self.exit(reason.as_bytes(), true);
    }

    /// Takes no new players, and quits when the match ends or the last player has left.
    pub fn drain(&mut self) {
        if self.life == Life::Serving {
            self.life = Life::Draining;
            self.console.output.line(
                "Draining: no new players; the server quits when the match ends or it is empty.",
            );
            self.quit_if_drained();
        }
    }

    /// The settings.
    pub fn cvars(&self) -> &Cvars {
        &self.cvars
    }

    /// The settings, for the program around the server to write its own.
    pub fn cvars_mut(&mut self) -> &mut Cvars {
        &mut self.cvars
    }

    /// How many people are connected.
    pub fn human_count(&self) -> usize {
        self.clients.present().filter(|(_, client)| !client.is_bot()).count()
    }

    /// The folder that the current game's files are written to.
    pub fn game_home(&self) -> PathBuf {
        self.files.home().folder(q3_fs::Place::Game).into()
    }

    /// The running game's file, and how it runs.
    pub fn module_description(&self) -> Option<String> {
        self.level.get().ok()?.game.as_ref().map(ToString::to_string)
    }

    /// The bot library of the running level.
    pub fn bots(&self) -> Option<&q3_botlib_bridge::Bots> {
        self.level.get().ok().map(|level| &level.bots)
    }

    fn is_lan(&self, address: IpAddr) -> bool {
        address::is_lan(address, &self.local_networks)
    }

    fn quit_if_drained(&mut self) {
        if self.life == Life::Draining && self.human_count() == 0 {
            self.quit("Server quit");
        }
    }

    fn exit(&mut self, reason: &[u8], success: bool) {
        if self.life != Life::Ended {
            self.stop(reason);
            self.save_settings();
            self.life = Life::Ended;
            self.events.push_back(Event::Exit { success });
        }
    }
}

//! The server as the program around it sees it. It only routes: the work is done in the parts.

mod features;
mod startup;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use q3_cvar::{Command, Cvars, Flags, Origin};
use q3_fs::{Downloads, FileReader, HomeFolder};

pub use startup::{StartError, Startup};

use crate::commands;
use crate::door::{self, Knock};
use crate::env::{DownloadSite, Env, Life, Transport};
use crate::feature::Features;
use crate::match_event::MatchEvent;
use crate::metrics::Metrics;
use crate::outside::{Event, Outbox, Slack};
use crate::parts::Parts;
use crate::report::{self, Report};
use crate::stage::Stage;

/// A Quake III server.
pub struct Server {
    /// It comes before the parts, so that the game has gone when the features are dropped.
    stage: Stage,
    parts: Parts,
    /// Room for the message that is being read.
    incoming: Vec<u8>,
}

/// What goes in.
impl Server {
    /// Takes a datagram that reached the machine at the clock time `arrived`.
    pub fn receive(&mut self, from: SocketAddr, datagram: &[u8], arrived: Duration) {
        let Self { stage, parts, incoming } = self;
        if parts.env.life == Life::Ended {
            return;
        }
        parts.env.now = parts.env.now.max(arrived);
        parts.outputs.metrics.received.count(datagram.len());
        if q3_net::connectionless::is_connectionless(datagram) {
            self.receive_connectionless(from, datagram);
        } else {
            parts.game_clock.set_back(arrived);
            stage.play(parts, |live| live.receive(from, datagram, arrived, incoming));
            parts.game_clock.set_right();
        }
    }

    #[inline(never)]
    fn receive_connectionless(&mut self, from: SocketAddr, datagram: &[u8]) {
        let (Parts { env, outputs, clients, door, .. }, level) =
            (&mut self.parts, self.stage.level());
        let slots = &clients.slots;
        match door.receive(env, outputs, level.map(|_| slots), from, datagram) {
            Some(Knock::Info(query)) => query.answer_info(env, &mut outputs.outbox, slots),
            Some(Knock::Status(query)) => {
                let score_of = |number| level.map_or(0, |level| level.world.data.score(number));
                query.answer_status(env, &mut outputs.outbox, slots, score_of);
            }
            Some(Knock::Rcon(line)) => {
                let output = self.run_command(&line, Origin::RCON);
                door::send_output(&mut self.parts.outputs.outbox, from, &output);
            }
            Some(Knock::Connect(who)) => self.stage.play(&mut self.parts, |live| live.admit(who)),
            None => {}
        }
    }

    /// Queues a line of the operator's, for [`Self::advance`] to run.
    pub fn submit(&mut self, line: &[u8]) {
        self.parts.console.submit(line, Origin::CONSOLE, &mut self.parts.env.output);
    }

    /// Runs one command at once with the rights of `origin`, and gives its output. A `;` in it
    /// is ordinary text.
    pub fn run_command(&mut self, line: &[u8], origin: Origin) -> Vec<u8> {
        let words = q3_cvar::operator_words(line);
        self.parts.env.catch_up();
        self.parts.env.output.begin_capture();
        self.stage.execute(&mut self.parts, &Command { words, origin, hints: Vec::new() });
        self.parts.env.output.end_capture()
    }

    /// Does all that is due, and says when something next will be.
    pub fn advance(&mut self) -> Option<Duration> {
        self.advance_having_heard(Duration::MAX)
    }

    /// The same, if input has been received only up to the time `until`. A later frame waits.
    pub fn advance_having_heard(&mut self, until: Duration) -> Option<Duration> {
        let Self { stage, parts, .. } = self;
        parts.env.catch_up();
        if parts.env.life != Life::Ended {
            stage.run_due(parts, until);
        }
        parts.features.tell(&mut parts.outputs.match_events, &mut parts.env);
        stage.next_due(parts)
    }

    /// What may be put off until the server is next given something to do.
    pub fn slack(&mut self) -> Slack {
        self.stage.slack(&mut self.parts)
    }

    /// Runs the frames that were put off under [`Slack::Vacant`], each as if it were on time.
    pub fn make_up_frames(&mut self) {
        self.stage.make_up_frames(&mut self.parts);
    }

    /// Takes the answer to an [`Event::Resolve`]: no addresses if it failed.
    pub fn resolved(&mut self, host: &str, addresses: Vec<IpAddr>) {
        self.parts.door.resolved(&self.parts.env, host, &addresses);
    }

    /// Tells the players `reason`, lets the game shut down, and asks to exit.
    pub fn quit(&mut self, reason: &str) {
        self.stage.exit(&mut self.parts, reason.as_bytes(), true);
    }

    /// Says which networks this machine is on. Their addresses count as LAN.
    pub fn set_local_networks(&mut self, networks: Vec<IpNet>) {
        self.parts.env.set_local_networks(networks);
    }

    /// Says which web server has the pk3s of [`Self::web_downloads`], if any.
    pub fn set_download_site(&mut self, site: Option<DownloadSite>) {
        let env = &mut self.parts.env;
        if std::mem::replace(&mut env.download_site, site) != env.download_site {
            env.cvars.mark_changed(Flags::SERVERINFO);
        }
    }

    /// Limits the real time of one call into the QVMs that are loaded from now on.
    pub fn set_game_time_limit(&mut self, limit: Duration) {
        self.stage.set_time_limit(limit);
    }

    /// Turns the timing of frames on or off.
    pub fn time_frames(&mut self, on: bool) {
        self.parts.outputs.times_frames = on;
    }

    /// The settings, for the program around the server to write its own.
    pub fn cvars_mut(&mut self) -> &mut Cvars {
        &mut self.parts.env.cvars
    }

    /// What a second port shares with this one: the surroundings, and the features with their vetoes.
    pub fn lend(&mut self) -> (&mut Env, &mut Features) {
        (&mut self.parts.env, &mut self.parts.features)
    }
}

/// What comes out.
impl Server {
    /// The datagrams to send. Clear it once they are sent.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.parts.outputs.outbox
    }

    /// The next thing that the program around the server must do.
    pub fn next_event(&mut self) -> Option<Event> {
        self.parts.outputs.events.pop_front()
    }

    /// The next thing that has happened in the match, up to the last [`Self::advance`].
    pub fn next_match_event(&mut self) -> Option<MatchEvent> {
        self.parts.outputs.match_events.pop()
    }

    /// The settings.
    pub fn cvars(&self) -> &Cvars {
        &self.parts.env.cvars
    }

    /// The words that the last one of `line` could become, sorted.
    pub fn complete(&self, line: &str) -> Vec<String> {
        commands::complete(&self.parts, line)
    }

    /// The totals so far.
    pub fn metrics(&self) -> Metrics {
        self.parts.outputs.metrics()
    }

    /// The match as it stands.
    pub fn report(&self) -> Report {
        let report = Report::of(&self.parts.env, &self.parts.clients.slots, self.stage.level());
        Report { is_draining: self.is_draining(), ..report }
    }

    /// Whether the server will quit when the match ends.
    pub fn is_draining(&self) -> bool {
        self.parts.features.veto_next_match()
    }

    /// The running map's picture and its file name extension.
    pub fn level_shot(&self) -> Option<(&'static str, FileReader)> {
        self.level_shot_of(&self.stage.level()?.name)
    }

    /// The same for any map.
    pub fn level_shot_of(&self, map: &[u8]) -> Option<(&'static str, FileReader)> {
        report::level_shot(&self.parts.env.files, map)
    }

    /// The pk3s that may be fetched over HTTP now.
    pub fn web_downloads(&self) -> Downloads {
        let level = self.stage.level().filter(|_| self.parts.env.allows_downloads(Transport::Web));
        level.map(|level| level.terms.downloads.clone()).unwrap_or_default()
    }

    /// How many people are connected.
    pub fn human_count(&self) -> usize {
        self.parts.clients.slots.players().filter(|player| !player.is_bot()).count()
    }

    /// The folder that the current game's files are written to.
    pub fn game_home(&self) -> PathBuf {
        self.parts.env.files.home().folder(HomeFolder::Game).into()
    }

    /// The running game's file, and how it runs.
    pub fn module_description(&self) -> Option<String> {
        self.stage.game().map(ToString::to_string)
    }

    /// The bot library of the running level.
    pub fn bots(&self) -> Option<&q3_botlib_bridge::Bots> {
        self.stage.level().map(|level| &level.bots)
    }
}

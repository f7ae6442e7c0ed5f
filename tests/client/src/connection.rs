//! The exchange of messages, once the server has given the client a slot.

use std::time::Duration;

use q3_abi::UserCommand;
use q3_net::limits::MAX_USER_COMMANDS;
use q3_net::{
    ClientHeader, ClientVoip, ClientWriter, CommandKey, Download, Netchan, Received, ServerItem,
    ServerReader, ServerVoip, SnapshotFlags, demo,
};

use crate::clock::ServerClock;
use crate::download::Downloads;
use crate::reliable::Outbox;
use crate::{Config, Controls, Ending, Error, Phase, Result, Script, Stats, View};

/// The real client's time between messages while it waits for a gamestate.
const WAITING_INTERVAL: Duration = Duration::from_secs(1);
/// The real client's time between messages while it downloads.
const DOWNLOAD_INTERVAL: Duration = Duration::from_millis(50);
/// The real client sends its last message this many times, as it does not wait for an answer.
const FAREWELLS: usize = 3;

/// All that outlives a connection, so that it can be inspected before and after.
pub struct Session {
    pub config: Config,
    pub controls: Controls,
    pub view: View,
    pub downloads: Downloads,
    pub stats: Stats,
    pub heard: Vec<ServerVoip>,
    pub recording: Vec<u8>,
    pub ending: Option<Ending>,
}

pub struct Connection {
    pub netchan: Netchan,
    pub outbox: Outbox,
    pub speech: Option<ClientVoip>,
    pub next_send: Duration,
    pub latest_arrival: Duration,
    /// Whether the client has a gamestate and every file that it wanted.
    loaded: bool,
    clock: ServerClock,
    script: Option<Script>,
    /// The latest user commands, oldest first.
    moves: Vec<UserCommand>,
    writer: ClientWriter,
    message: Vec<u8>,
}

impl Connection {
    pub fn new(netchan: Netchan, now: Duration, config: &Config) -> Self {
        Self {
            netchan,
            outbox: Outbox::default(),
            speech: None,
            next_send: now,
            latest_arrival: now,
            loaded: false,
            clock: ServerClock::default(),
            script: config.scripted.then(|| Script::new(config.seed)),
            moves: Vec::new(),
            writer: ClientWriter::default(),
            message: Vec::new(),
        }
    }

    pub fn phase(&self, session: &Session) -> Phase {
        match (self.loaded, session.view.is_in_world()) {
            (true, true) => Phase::Active,
            (true, false) => Phase::Primed,
            (false, _) if session.downloads.current().is_some() => Phase::Downloading,
            (false, _) => Phase::Connected,
        }
    }

    pub fn receive(&mut self, now: Duration, datagram: &[u8], session: &mut Session) -> Result<()> {
        let mut message = std::mem::take(&mut self.message);
        let arrival = self.netchan.receive(datagram, &mut message, |own| self.outbox.text(own));
        let result = match arrival {
            Ok(Some(received)) => self.read_message(now, received, &message, session),
            // Loss and reordering cause these, and the lost messages are counted later.
            Ok(None) | Err(q3_net::Error::Stale { .. } | q3_net::Error::FragmentGap { .. }) => {
                Ok(())
            }
            Err(error) => Err(Error::BadDatagram(error)),
        };
        self.message = message;
        result
    }

    fn read_message(
        &mut self,
        now: Duration,
        Received { sequence, dropped }: Received,
        message: &[u8],
        session: &mut Session,
    ) -> Result<()> {
        self.latest_arrival = now;
        session.stats.messages_lost += u64::from(dropped);
        if session.config.record {
            demo::Record { sequence, message }.write(&mut session.recording);
        }
        let mut reader = ServerReader::new(message)?;
        self.outbox.acknowledge(reader.acknowledged_command())?;
        let mut outcome = Ok(());
        loop {
            if session.config.skims && session.view.is_in_world() && reader.is_at_snapshot() {
                session.stats.snapshots += 1;
                break;
            }
            let is_first = session.downloads.block_zero_is_first();
            let Some(item) = session.view.read(&mut reader, sequence, is_first)? else { break };
            match self.apply(now, sequence, item, session) {
                Err(error) if !error.is_fatal() => outcome = Err(error),
                other => other?,
            }
        }
        session.view.end_message()?;
        if let Some(reason) = session.view.dropped.take() {
            session.ending.get_or_insert(Ending::Dropped(reason));
        }
        outcome
    }

    fn apply(
        &mut self,
        now: Duration,
        sequence: u32,
        item: ServerItem,
        session: &mut Session,
    ) -> Result<()> {
        let Session { view, stats, downloads, .. } = session;
        match item {
            ServerItem::Command(command) => view.add_command(command)?,
            ServerItem::Gamestate(gamestate) => {
                stats.gamestates += 1;
                view.load(gamestate)?;
                self.start_map(now, session)?;
            }
            ServerItem::Snapshot(snapshot) => {
                let (time, flags) = (snapshot.header.server_time, snapshot.header.flags);
                stats.snapshots += 1;
                stats.snapshots_delayed += u64::from(flags.contains(SnapshotFlags::RATE_DELAYED));
                stats.entities += snapshot.entities.len() as u64;
                view.add_snapshot(sequence, snapshot)?;
                if view.is_in_world() {
                    self.clock.observe(now, time);
                }
            }
            ServerItem::UnusableSnapshot(header) => {
                return Err(Error::UnusableSnapshot { sequence, age: header.delta_age });
            }
            ServerItem::Download(Download::Block { number, file_size, data }) => {
                downloads.add_block(number, file_size, &data, &mut self.outbox)?;
            }
            ServerItem::Download(Download::Refused(reason)) => {
                session.ending.get_or_insert(Ending::DownloadRefused(reason));
            }
            ServerItem::Voip(voip) => session.heard.push(voip),
        }
        Ok(())
    }

    fn start_map(&mut self, now: Duration, session: &mut Session) -> Result<()> {
        self.clock = ServerClock::default();
        self.moves.clear();
        self.next_send = now;
        self.loaded = !session.downloads.start_next(&mut self.outbox)?;
        if let (true, Some(pure), Some(gamestate)) =
            (self.loaded, &session.config.pure, session.view.gamestate())
        {
            let (id, feed) = (session.view.configstrings().server_id(), gamestate.checksum_feed);
            self.outbox.push(pure(feed).command(id, feed))?;
        }
        Ok(())
    }

    /// Queues a message on the netchan, if one is due.
    pub fn send_if_due(&mut self, now: Duration, session: &mut Session) -> Result<()> {
        if now < self.next_send {
            return Ok(());
        }
        let interval = match self.phase(session) {
            Phase::Connected => WAITING_INTERVAL,
            Phase::Downloading => DOWNLOAD_INTERVAL,
            _ => session.config.packet_interval,
        };
        // Keep the rhythm when a little late, but do not make up for a long pause.
        let on_the_beat = self.next_send + interval;
        self.next_send = if on_the_beat > now { on_the_beat } else { now + interval };

        if self.loaded && !session.controls.withhold_moves {
            let input = self.script.as_mut().map_or(session.controls.input, |s| s.input(now));
            let kept = session.config.duplicates.min(MAX_USER_COMMANDS - 1);
            self.moves.drain(..self.moves.len().saturating_sub(kept));
            self.moves.push(UserCommand { server_time: self.clock.stamp(now), ..input });
        } else {
            self.moves.clear();
        }
        self.send(session)
    }

    pub fn latest_input(&self) -> Option<UserCommand> {
        self.moves.last().copied()
    }

    pub fn leave(&mut self, session: &mut Session) -> Result<()> {
        self.outbox.push("disconnect")?;
        (0..FAREWELLS).try_for_each(|_| self.send(session))
    }

    fn send(&mut self, session: &mut Session) -> Result<()> {
        let Session { view, controls, stats, config, .. } = session;
        let acknowledged_message = self.netchan.incoming_sequence();
        self.writer.begin(ClientHeader {
            server_id: controls.server_id.unwrap_or(view.configstrings().server_id()),
            acknowledged_message,
            acknowledged_command: view.inbox.latest(),
        });
        for (sequence, text) in self.outbox.unacknowledged() {
            self.writer.command(sequence, text);
        }
        if let Some(speech) = self.speech.take() {
            self.writer.voip(&speech);
        }
        let latest_command = view.inbox.latest_text();
        if let Some(gamestate) = view.gamestate().filter(|_| !self.moves.is_empty()) {
            let key =
                CommandKey::new(gamestate.checksum_feed, acknowledged_message, latest_command);
            let has_base = view.snapshot_sequence() == Some(acknowledged_message)
                || config.skims && view.is_in_world();
            self.writer.moves(has_base && !controls.no_delta, key, &self.moves);
        }
        self.netchan.send(self.writer.finish()?, latest_command)?;
        stats.messages_sent += 1;
        Ok(())
    }
}

//! The client as its driver sees it.

use std::time::Duration;

use q3_base::BString;
use q3_net::connectionless::{Reply, is_connectionless};
use q3_net::{ClientVoip, ServerVoip, Snapshot, WireFormat, demo};

use crate::connection::{Connection, Session};
use crate::download::Downloads;
use crate::handshake::Handshake;
use crate::{Config, Controls, DownloadedFile, Ending, Error, Result, View};

/// How far a client has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Asking for a challenge.
    Challenging,
    /// Asking for a slot. A refusal goes to [`Client::prints`], and the client asks again.
    Connecting,
    /// Waiting for a gamestate.
    Connected,
    /// Fetching the files of [`Config::downloads`].
    Downloading,
    /// Sending input and waiting for the first snapshot.
    Primed,
    /// In the world.
    Active,
    /// See [`Client::ending`].
    Ended,
}

/// Counts since the client was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Gamestates received, each of which makes the real client load the map.
    pub gamestates: u64,
    /// Snapshots received and decoded.
    pub snapshots: u64,
    /// Snapshots that say that the client's rate held one back.
    pub snapshots_delayed: u64,
    /// The entities in all snapshots together.
    pub entities: u64,
    /// Server messages that never arrived whole.
    pub messages_lost: u64,
    /// Messages sent to the server.
    pub messages_sent: u64,
    /// The bytes of all datagrams received.
    pub bytes_received: u64,
    /// How often [`Client::receive`] has failed.
    pub errors: u64,
}

/// One player's connection to one server. Times count from any fixed moment.
pub struct Client {
    session: Session,
    handshake: Handshake,
    connection: Option<Connection>,
    prints: Vec<BString>,
    datagram: Vec<u8>,
}

impl Client {
    /// A client that starts to connect when it is first polled.
    pub fn new(config: Config) -> Self {
        let handshake = Handshake::new(config.seed);
        let session = Session {
            controls: Controls::default(),
            view: View::new(config.command_timing),
            downloads: Downloads::new(&config.downloads, config.block_numbers),
            stats: Stats::default(),
            heard: Vec::new(),
            recording: Vec::new(),
            ending: None,
            config,
        };
        Self { session, handshake, connection: None, prints: Vec::new(), datagram: Vec::new() }
    }

    /// Takes a datagram from the server. After a [fatal](Error::is_fatal) error the client has ended.
    pub fn receive(&mut self, now: Duration, datagram: &[u8]) -> Result<()> {
        if self.session.ending.is_some() {
            return Ok(());
        }
        self.session.stats.bytes_received += datagram.len() as u64;
        let result = match &mut self.connection {
            _ if is_connectionless(datagram) => self.receive_reply(now, datagram),
            Some(connection) => connection.receive(now, datagram, &mut self.session),
            None => Ok(()),
        };
        result.inspect_err(|error| {
            self.session.stats.errors += 1;
            if error.is_fatal() {
                self.session.ending = Some(Ending::Failed(error.clone()));
            }
        })
    }

    fn receive_reply(&mut self, now: Duration, datagram: &[u8]) -> Result<()> {
        let config = &self.session.config;
        match Reply::parse(datagram).map_err(Error::BadDatagram)? {
            Reply::Print(text) => self.prints.push(text.to_owned()),
            reply if self.connection.is_none() => {
                let netchan = self.handshake.receive(reply, config);
                self.connection = netchan.map(|netchan| Connection::new(netchan, now, config));
            }
            _ => {}
        }
        Ok(())
    }

    /// The next datagram to send. Call it until there is none.
    pub fn poll(&mut self, now: Duration) -> Option<&[u8]> {
        if self.session.controls.silent {
            return None;
        }
        self.datagram.clear();
        if self.session.ending.is_none()
            && let Err(error) = self.advance(now)
        {
            self.session.ending = Some(Ending::Failed(error));
        }
        if let Some(connection) = &mut self.connection {
            connection.netchan.write_datagram(&mut self.datagram);
        }
        Some(&self.datagram[..]).filter(|datagram| !datagram.is_empty())
    }

    fn advance(&mut self, now: Duration) -> Result<()> {
        let session = &mut self.session;
        match &mut self.connection {
            Some(connection) if now > connection.latest_arrival + session.config.timeout => {
                session.ending = Some(Ending::TimedOut);
            }
            Some(connection) => connection.send_if_due(now, session)?,
            None => {
                if let Some(request) = self.handshake.poll(now, &session.config)? {
                    request.write(&mut self.datagram);
                }
            }
        }
        Ok(())
    }

    /// When [`poll`](Self::poll) will next have something, unless a datagram arrives first.
    pub fn next_poll(&self) -> Option<Duration> {
        let due = self.connection.as_ref().map_or(self.handshake.next_send, |c| c.next_send);
        (self.session.ending.is_none() && !self.session.controls.silent).then_some(due)
    }

    fn live_connection(&mut self) -> Result<&mut Connection> {
        self.connection
            .as_mut()
            .filter(|_| self.session.ending.is_none())
            .ok_or(Error::NotConnected)
    }

    /// The input, and the ways to misbehave.
    pub fn controls(&mut self) -> &mut Controls {
        &mut self.session.controls
    }

    /// Queues a reliable command, such as `say hello`.
    pub fn command(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.live_connection()?.outbox.push(text.as_ref())
    }

    /// The newest user command in the last message.
    pub fn latest_input(&self) -> Option<q3_abi::UserCommand> {
        self.connection.as_ref()?.latest_input()
    }

    /// How many reliable commands the server has yet to acknowledge.
    pub fn unacknowledged_commands(&self) -> usize {
        self.connection.as_ref().map_or(0, |connection| connection.outbox.waiting())
    }

    /// Changes a userinfo key, and tells the server if connected.
    pub fn set_userinfo(&mut self, key: &str, value: impl AsRef<[u8]>) -> Result<()> {
        let userinfo = &mut self.session.config.userinfo;
        userinfo.set(key, value)?;
        let command = [b"userinfo \"", userinfo.as_bytes(), b"\""].concat();
        if self.connection.is_some() { self.command(command) } else { Ok(()) }
    }

    /// Sends speech with the next message, in place of any that is still waiting.
    pub fn speak(&mut self, speech: ClientVoip) -> Result<()> {
        self.live_connection()?.speech = Some(speech);
        Ok(())
    }

    /// Leaves the server. Poll once more to send the last messages.
    pub fn disconnect(&mut self) {
        if self.session.ending.is_none() {
            let left = self.connection.as_mut().map_or(Ok(()), |c| c.leave(&mut self.session));
            self.session.ending = Some(left.map_or_else(Ending::Failed, |()| Ending::Left));
        }
    }

    /// How far the client has come.
    pub fn phase(&self) -> Phase {
        match &self.connection {
            _ if self.session.ending.is_some() => Phase::Ended,
            Some(connection) => connection.phase(&self.session),
            None if self.handshake.has_challenge() => Phase::Connecting,
            None => Phase::Challenging,
        }
    }

    /// Why the connection is over, if it is.
    pub fn ending(&self) -> Option<&Ending> {
        self.session.ending.as_ref()
    }

    /// The format that the handshake settled on.
    pub fn format(&self) -> Option<WireFormat> {
        self.connection.as_ref().map(|connection| connection.netchan.format())
    }

    /// The number that names this client beside its address.
    pub fn qport(&self) -> u16 {
        self.handshake.qport()
    }

    /// The gamestate, configstrings, snapshot and commands that the server has sent.
    pub fn view(&self) -> &View {
        &self.session.view
    }

    /// The latest snapshot since the gamestate.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.session.view.snapshot()
    }

    /// Removes and returns the server commands that have run. They pile up until this is called.
    pub fn take_commands(&mut self) -> Vec<BString> {
        self.session.view.take_commands()
    }

    /// Removes and returns the speech that has arrived.
    pub fn take_speech(&mut self) -> Vec<ServerVoip> {
        std::mem::take(&mut self.session.heard)
    }

    /// The text of every connectionless `print`, which is how a server refuses a client.
    pub fn prints(&self) -> &[BString] {
        &self.prints
    }

    /// The files that have arrived whole.
    pub fn downloads(&self) -> &[DownloadedFile] {
        &self.session.downloads.finished
    }

    /// The part of the current download that has arrived.
    pub fn partial_download(&self) -> Option<&DownloadedFile> {
        self.session.downloads.current()
    }

    /// Every message so far as a demo file, if [`Config::record`] is set.
    pub fn demo(&self) -> Vec<u8> {
        [&self.session.recording[..], &demo::END].concat()
    }

    /// Counts since the client was made.
    pub fn stats(&self) -> Stats {
        self.session.stats
    }
}

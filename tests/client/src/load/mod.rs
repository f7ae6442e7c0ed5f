//! Many scripted players on real UDP sockets, from one thread.
//!
//! Each player has its own loopback address, because servers limit requests by address. By
//! default every snapshot is decoded in full, so a server cannot look cheap by sending nonsense.
//!
//! [`Load::join`] and [`Load::run`] are separate so that a benchmark can read the server's CPU time
//! between them.

mod alarm;
mod flood;
mod options;
mod player;
mod report;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use self::alarm::{Alarm, RUNG};
use self::flood::Flood;
pub use self::options::{Arrival, Formats, Options};
use self::player::Player;
pub use self::report::{Gaps, Report};
use crate::Phase;

/// The longest run, so that a forgotten generator ends by itself.
pub const MAX_DURATION: Duration = Duration::from_secs(3600);
/// The longest sleep, so that a deadline is never missed by much.
const MAX_SLEEP: Duration = Duration::from_millis(10);
/// Room for any datagram that a server sends.
const RECEIVE_BUFFER: usize = q3_net::limits::MAX_MESSAGE;

/// Why the load could not be applied.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("{0} is not a loopback address; load goes only to servers on this machine")]
    NotLoopback(SocketAddr),
    #[error("{name} must be {allowed}")]
    BadOption { name: &'static str, allowed: &'static str },
    #[error("cannot open a socket on {address}: {source}")]
    Bind { address: IpAddr, source: io::Error },
    #[error("the network failed: {0}")]
    Io(#[from] io::Error),
    #[error("only {joined} of {wanted} players entered the game; {reason}")]
    NotJoined { joined: usize, wanted: usize, reason: String },
}

/// Players who are in a server's game.
pub struct Load {
    poll: Poll,
    events: Events,
    alarm: Option<Alarm>,
    arrival: Arrival,
    packet_interval: Duration,
    start: Instant,
    players: Vec<Player>,
    flood: Option<Flood>,
    buffer: Vec<u8>,
}

impl Load {
    /// Connects the players, and returns when all are in the world.
    pub fn join(options: &Options) -> Result<Self, Error> {
        options.check()?;
        let poll = Poll::new()?;
        let mut players = Vec::new();
        for index in 0..options.clients {
            let mut socket =
                open(options.server, Ipv4Addr::new(127, 0, options.subnet, index + 1))?;
            poll.registry().register(&mut socket, Token(index.into()), Interest::READABLE)?;
            players.push(Player::new(socket, index, options));
        }
        let events = Events::with_capacity(players.len() + 1);
        // A flood does without the precise alarm, which would wake us for each of its datagrams.
        let alarm = if options.flood == 0 { Alarm::new(poll.registry())? } else { None };
        let mut load = Self {
            poll,
            events,
            alarm,
            arrival: options.arrival,
            packet_interval: options.packet_interval(),
            start: Instant::now(),
            players,
            flood: None,
            buffer: vec![0; RECEIVE_BUFFER],
        };

        let deadline = options.join_interval() * options.clients.into() + options.join_timeout();
        while load.playing() < load.players.len() {
            let failed = load.players.iter().find(|player| player.client.ending().is_some());
            let waiting = load.players.iter().find(|player| player.client.phase() != Phase::Active);
            if let Some(player) = failed.or(waiting.filter(|_| load.start.elapsed() > deadline)) {
                let (joined, wanted) = (load.playing(), load.players.len());
                return Err(Error::NotJoined { joined, wanted, reason: player.describe() });
            }
            load.step()?;
        }
        load.flood = Flood::new(options)?;
        Ok(load)
    }

    /// Changes how the packets are spread from now on. Each player keeps its own beat.
    pub fn set_arrival(&mut self, arrival: Arrival) {
        self.arrival = arrival;
    }

    /// Plays for `duration`, and reports on that time alone.
    pub fn run(&mut self, duration: Duration) -> Result<Report, Error> {
        if duration > MAX_DURATION {
            return Err(Error::BadOption { name: "the duration", allowed: "at most an hour" });
        }
        let start = self.start.elapsed();
        self.players.iter_mut().for_each(Player::start_measuring);
        if let Some(flood) = &mut self.flood {
            flood.start_measuring(start);
        }
        while self.start.elapsed() < start + duration {
            self.step()?;
        }
        Ok(Report::new(self.start.elapsed() - start, &self.players, self.flood.as_ref()))
    }

    fn playing(&self) -> usize {
        self.players.iter().filter(|player| player.client.phase() == Phase::Active).count()
    }

    /// Sends what is due, sleeps until there is more to do, and takes what has arrived.
    fn step(&mut self) -> io::Result<()> {
        let now = self.start.elapsed();
        let mut wake = now + MAX_SLEEP;
        let is_together = self.arrival == Arrival::Together;
        let past_beat = Duration::from_nanos_u128(now.as_nanos() % self.packet_interval.as_nanos());
        let due_by = if is_together { now - past_beat } else { now };
        for player in &mut self.players {
            player.send(due_by, now)?;
            wake = wake.min(player.next_send().unwrap_or(wake));
        }
        if is_together {
            wake = due_by + self.packet_interval;
        }
        if let Some(flood) = &mut self.flood {
            wake = wake.min(flood.send(now, &mut self.buffer)?);
        }
        let delay = wake.saturating_sub(self.start.elapsed());
        if let Some(alarm) = self.alarm.as_ref().filter(|_| self.arrival != Arrival::Bunched) {
            alarm.set(delay)?;
        }
        match self.poll.poll(&mut self.events, Some(delay)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            other => other?,
        }
        // The whole batch gets one arrival time, so that the time we take to decode it does not show
        // as gaps between snapshots.
        let now = self.start.elapsed();
        (self.events.iter().filter(|event| event.token() != RUNG))
            .try_for_each(|event| self.players[event.token().0].receive(now, &mut self.buffer))
    }
}

impl Drop for Load {
    /// Frees the slots, so that the server can be used again at once.
    fn drop(&mut self) {
        for player in &mut self.players {
            // If this fails the server times the player out.
            let _ = player.leave(self.start.elapsed());
        }
    }
}

/// A socket that talks only to `server`. IPv6 has a single loopback address, which all must share.
fn open(server: SocketAddr, own: Ipv4Addr) -> Result<UdpSocket, Error> {
    let address = if server.is_ipv4() { own.into() } else { server.ip() };
    let socket = UdpSocket::bind(SocketAddr::new(address, 0));
    let socket = socket.map_err(|source| Error::Bind { address, source })?;
    socket.connect(server)?;
    Ok(socket)
}

/// Whether an error only says that an earlier datagram found no server.
fn is_bounce(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::ConnectionReset)
}

/// Sends a datagram. One that the system has no room for is lost, as it could be on any network.
fn send(socket: &UdpSocket, datagram: &[u8]) -> io::Result<()> {
    match socket.send(datagram) {
        Err(error) if !is_bounce(&error) && error.kind() != io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(()),
    }
}

/// The next datagram that is waiting.
fn receive<'a>(socket: &UdpSocket, buffer: &'a mut [u8]) -> io::Result<Option<&'a [u8]>> {
    loop {
        match socket.recv(buffer) {
            Ok(length) => return Ok(Some(&buffer[..length])),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            Err(error) if is_bounce(&error) => {}
            Err(error) => return Err(error),
        }
    }
}

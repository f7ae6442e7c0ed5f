//! The noise that a public server hears: queries, requests for challenges and plain junk.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use mio::net::UdpSocket;
use q3_net::connectionless::{MARKER, Request};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Error, Options};

/// How many addresses the noise comes from.
const SOURCES: u8 = 32;
/// The most datagrams sent in one go, so that the players keep their rhythm.
const MAX_BURST: u64 = 256;
const MAX_JUNK: usize = 256;

pub struct Flood {
    sockets: Vec<UdpSocket>,
    queries: [Vec<u8>; 3],
    per_second: u32,
    random: SmallRng,
    start: Duration,
    pub sent: u64,
    pub answers: u64,
}

impl Flood {
    pub fn new(options: &Options) -> Result<Option<Self>, Error> {
        if options.flood == 0 {
            return Ok(None);
        }
        let open = |host| super::open(options.server, Ipv4Addr::new(127, 1, options.subnet, host));
        let queries = [
            Request::GetInfo { challenge: "flood".into() },
            Request::GetStatus { challenge: "flood".into() },
            Request::GetChallenge { client_challenge: 1, game: options.game_name.as_str().into() },
        ];
        Ok(Some(Self {
            sockets: (1..=SOURCES).map(open).collect::<Result<_, _>>()?,
            queries: queries.map(|query| query.to_packet()),
            per_second: options.flood,
            random: SmallRng::seed_from_u64(options.seed),
            start: Duration::ZERO,
            sent: 0,
            answers: 0,
        }))
    }

    pub fn start_measuring(&mut self, now: Duration) {
        (self.start, self.sent, self.answers) = (now, 0, 0);
    }

    /// Sends what is due, and returns when more will be.
    pub fn send(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<Duration> {
        let due = ((now - self.start).as_secs_f64() * f64::from(self.per_second)) as u64;
        let socket = &self.sockets[self.random.random_range(..self.sockets.len())];
        if due > self.sent {
            while super::receive(socket, buffer)?.is_some() {
                self.answers += 1;
            }
        }
        for _ in 0..due.saturating_sub(self.sent).min(MAX_BURST) {
            let kind = self.random.random_range(..self.queries.len() + 2);
            if let Some(query) = self.queries.get(kind) {
                super::send(socket, query)?;
            } else {
                let junk = &mut buffer[..self.random.random_range(MARKER.len()..=MAX_JUNK)];
                self.random.fill(junk);
                if kind == self.queries.len() {
                    junk[..MARKER.len()].copy_from_slice(&MARKER);
                }
                super::send(socket, junk)?;
            }
            self.sent += 1;
        }
        Ok(self.start + Duration::from_secs(self.sent + 1) / self.per_second)
    }
}

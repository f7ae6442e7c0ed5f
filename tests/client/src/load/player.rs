//! One client on its socket, and what is measured of it.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use mio::net::UdpSocket;
use q3_base::ByteSlice;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::Options;
use crate::{Client, Phase, Stats};

pub struct Player {
    pub client: Client,
    socket: UdpSocket,
    /// When it joins, and later when its pause ends.
    quiet_until: Duration,
    /// The chance that a datagram is lost.
    loss: f64,
    random: SmallRng,
    /// A pause to take on entering the game, after which its beat owes nothing to anyone else's.
    offbeat: Option<Duration>,
    latest_snapshot: Option<Duration>,
    is_spectator: bool,
    /// The stamp of each user command that no snapshot has reflected, and when it was sent.
    unseen: VecDeque<(i32, Duration)>,
    /// Microseconds from each user command to the first snapshot that reflects it.
    pub delays: Vec<u32>,
    /// The client's counts when measuring started.
    pub before: Stats,
    /// Microseconds from each snapshot to the next.
    pub gaps: Vec<u32>,
    pub first_error: Option<crate::Error>,
}

impl Player {
    pub fn new(socket: UdpSocket, index: u8, options: &Options) -> Self {
        let config = options.config(index);
        let mut random = SmallRng::seed_from_u64(!config.seed);
        Self {
            socket,
            quiet_until: options.join_interval() * index.into(),
            loss: options.loss / 100.0,
            offbeat: Some(config.packet_interval.mul_f64(random.random_range(2.0..3.0))),
            random,
            latest_snapshot: None,
            is_spectator: options.spectate,
            unseen: VecDeque::new(),
            delays: Vec::new(),
            before: Stats::default(),
            gaps: Vec::new(),
            first_error: None,
            client: Client::new(config),
        }
    }

    pub fn start_measuring(&mut self) {
        (self.before, self.latest_snapshot) = (self.client.stats(), None);
        self.gaps.clear();
        self.delays.clear();
        self.unseen.clear();
    }

    pub fn next_send(&self) -> Option<Duration> {
        self.client.next_poll().map(|due| due.max(self.quiet_until))
    }

    /// Sends what was due by `due_by`.
    pub fn send(&mut self, due_by: Duration, now: Duration) -> io::Result<()> {
        if due_by < self.quiet_until {
            return Ok(());
        }
        let before = self.client.latest_input();
        while let Some(datagram) = self.client.poll(due_by) {
            if !self.random.random_bool(self.loss) {
                super::send(&self.socket, datagram)?;
            }
        }
        let sent = self.client.latest_input().filter(|&input| Some(input) != before);
        self.unseen.extend(sent.map(|input| (input.server_time, now)));
        Ok(())
    }

    pub fn leave(&mut self, now: Duration) -> io::Result<()> {
        self.client.disconnect();
        self.quiet_until = now;
        self.send(now, now)
    }

    pub fn receive(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<()> {
        while let Some(datagram) = super::receive(&self.socket, buffer)? {
            if self.random.random_bool(self.loss) {
                continue;
            }
            let snapshots = self.client.stats().snapshots;
            if let Err(error) = self.client.receive(now, datagram) {
                self.first_error.get_or_insert(error);
            }
            if self.client.stats().snapshots > snapshots
                && let Some(previous) = self.latest_snapshot.replace(now)
            {
                self.gaps.push((now - previous).as_micros() as u32);
            }
        }
        let run_until = self.client.snapshot().map_or(0, |it| it.player.command_time);
        while let Some((_, sent)) = self.unseen.pop_front_if(|(stamp, _)| *stamp <= run_until) {
            self.delays.push(now.saturating_sub(sent).as_micros() as u32);
        }
        if let Some(pause) = self.offbeat.take_if(|_| self.client.phase() == Phase::Active) {
            self.quiet_until = now + pause;
            if self.is_spectator
                && let Err(error) = self.client.command("team spectator")
            {
                self.first_error.get_or_insert(error);
            }
        }
        self.client.take_commands();
        Ok(())
    }

    /// Why the player is not in the game.
    pub fn describe(&self) -> String {
        let is_pure = self.client.view().configstrings().systeminfo().int("sv_pure") != 0;
        match (self.client.ending(), self.client.prints().last(), self.client.phase()) {
            (Some(ending), ..) => ending.to_string(),
            (_, Some(refusal), _) => format!("the server said: {}", refusal.trim_ascii().as_bstr()),
            _ if is_pure => "the server is pure: set sv_pure 0".into(),
            (.., Phase::Challenging) => "no server answered".into(),
            (.., phase) => format!("one got no further than the phase {phase:?}"),
        }
    }
}

//! Takes datagrams from the sockets to the server: requests at once, and players' input in batches.

use std::time::Duration;

use q3_net::connectionless::is_connectionless;
use q3_server::{Clock, Server, Slack};

use super::batches::Batches;
use super::inbox::Inbox;
use crate::clock::SystemClock;
use crate::network::{Network, Traffic};

/// More input arrives while a batch runs, so the sockets are read again. Each read finds far less
/// than the one before, unless there is a flood.
const MAX_LOOKS: usize = 3;

/// What one round took in.
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    /// All input that arrived before this time has been read, and has run if a frame was due by then.
    pub heard_until: Duration,
    /// How many of the datagrams would each have ended a wait.
    pub wakers: u32,
    pub traffic: Traffic,
}

/// The input that waits, and when it must run.
#[derive(Default)]
pub struct Intake {
    inbox: Inbox,
    batches: Batches,
    run_by: Duration,
    /// Whether input is left in the system's buffer, where it wakes nobody.
    gathers: bool,
}

impl Intake {
    /// Reads the sockets, and gives the server all that can wait no longer.
    pub fn take(
        &mut self,
        network: &mut Network,
        server: &mut Server,
        clock: SystemClock,
    ) -> Taken {
        let mut taken = Taken { heard_until: clock.now(), wakers: 0, traffic: Traffic::Nothing };
        for looks in 1..=MAX_LOOKS {
            self.look(network, server, clock, &mut taken);
            if taken.heard_until < self.run_by {
                break;
            }
            let is_last = self.inbox.is_empty() || looks == MAX_LOOKS;
            self.run(server, clock);
            if is_last || taken.traffic == Traffic::Backlog || self.run_by.is_zero() {
                break;
            }
            taken.heard_until = clock.now();
            network.expect_input();
        }
        taken
    }

    fn look(
        &mut self,
        network: &mut Network,
        server: &mut Server,
        clock: SystemClock,
        taken: &mut Taken,
    ) {
        let (now, earliest, mut inputs) = (taken.heard_until, self.batches.last_read(), 0);
        taken.traffic = network.receive(|datagram| {
            // Ages come from the wall clock. Setting that must not put a datagram before older ones.
            let arrived = now.saturating_sub(datagram.age).max(earliest);
            if is_connectionless(datagram.bytes) {
                taken.wakers += 1;
                self.run(server, clock);
                return server.receive(datagram.from, datagram.bytes, arrived);
            }
            inputs += 1;
            self.inbox.hold(datagram.from, datagram.bytes, arrived);
            if self.inbox.is_full() {
                self.run(server, clock);
            }
        });
        taken.wakers += if self.gathers { 0 } else { inputs };
        self.batches.note_read(now, inputs, network.input_room().unwrap_or(u32::MAX));
    }

    /// Runs the input that waits. Do that before anything else that the game may see.
    pub fn run(&mut self, server: &mut Server, clock: SystemClock) {
        let start = clock.now();
        self.inbox.release(|from, bytes, arrived| server.receive(from, bytes, arrived));
        self.batches.note_run(start, clock.now());
    }

    /// Plans for the time until the next round, and says when that must be for the input's sake.
    pub fn plan(&mut self, network: &mut Network, slack: Slack) -> Option<Duration> {
        self.run_by = match slack {
            Slack::InputUntil(frame) => self.batches.run_by(frame),
            Slack::None | Slack::Vacant => Duration::ZERO,
        };
        let room = network.input_room().filter(|_| slack != Slack::None);
        self.gathers = room.is_some();
        network.wake_for_input(!self.gathers);
        let has_deadline = matches!(slack, Slack::InputUntil(_)) || !self.inbox.is_empty();
        let read_by = room.map(|room| self.batches.read_by(room));
        has_deadline.then_some(self.run_by).into_iter().chain(read_by).min()
    }
}

//! Commands for one client that must all arrive, in order.
//!
//! Every message repeats the numbered commands that the client has not acknowledged. The client
//! keeps only the last 64, and runs them well after acknowledging them: when its own clock reaches
//! their snapshot, or when it has loaded the map. So a burst waits in a backlog, and is numbered
//! only as fast as the client can be trusted to have run what came before.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use q3_net::CommandKey;
use q3_net::limits::COMMAND_WINDOW as RING;

/// How far numbering may run ahead of what has been run. The rest of the ring is for a farewell.
const WINDOW: u32 = 60;
/// A client has run a command once it has this many later snapshots, and this much time has passed.
///
/// A restart, which is what makes bursts, also puts the server's clock 400 ms ahead. The client
/// halves that gap at each new snapshot, but all but ignores the last 100 ms, and `cl_timeNudge`
/// adds up to 30. The rest of the time is for jitter.
const SNAPSHOT_LAG: u32 = 2;
const TIME_LAG: Duration = Duration::from_millis(250);
/// The most unacknowledged text. Every message repeats it, and needs room for a snapshot too.
const MAX_IN_FLIGHT: usize = 4096;
/// A client this far behind misses chat, so that talk alone can never get it dropped.
const CHAT_BACKLOG: usize = 1024;
/// A restart with 64 players queues a few hundred. A client this far behind has stopped reading.
const MAX_BACKLOG: usize = 8192;

/// The text of a command, shared by all who receive it.
pub type Command = Rc<[u8]>;

/// The client has stopped taking commands.
#[derive(Debug, PartialEq, Eq)]
pub struct Overflow;

/// The sending end of a client's reliable commands.
pub struct Reliable {
    backlog: VecDeque<Command>,
    ring: Box<[Command; RING]>,
    numbered: u32,
    acknowledged: u32,
    /// Its text and its part of the key, which nearly every message needs. The ring is a cache miss.
    latest: (Command, CommandKey),
    /// The last command that the client has had time to run.
    settled: u32,
    /// An acknowledgement that is waiting to count as settled, and when it came.
    settling: (u32, Duration),
    /// How many snapshots the client has had since then.
    snapshots_since: u32,
}

impl Default for Reliable {
    fn default() -> Self {
        let empty = Command::default();
        Self {
            backlog: VecDeque::new(),
            ring: Box::new(std::array::from_fn(|_| empty.clone())),
            numbered: 0,
            acknowledged: 0,
            latest: keyed(&empty),
            settled: 0,
            settling: (0, Duration::ZERO),
            snapshots_since: 0,
        }
    }
}

impl Reliable {
    /// Queues a command.
    pub fn push(&mut self, command: &Command) -> Result<(), Overflow> {
        let is_chat =
            || [&b"print "[..], b"chat ", b"tchat "].iter().any(|name| command.starts_with(name));
        match self.backlog.len() {
            MAX_BACKLOG.. => return Err(Overflow),
            CHAT_BACKLOG.. if is_chat() => {}
            _ => self.backlog.push_back(command.clone()),
        }
        Ok(())
    }

    /// Drops the waiting commands that a new gamestate makes wrong. The game's own, such as the
    /// result of the vote that changed the map, still go out.
    pub fn forget_level(&mut self) {
        let engines = [&b"cs "[..], b"bcs0 ", b"bcs1 ", b"bcs2 ", b"map_restart\n"];
        self.backlog.retain(|command| !engines.iter().any(|name| command.starts_with(name)));
    }

    /// Sends a last command ahead of the backlog and beyond the window.
    pub fn farewell(&mut self, command: Command) {
        self.backlog.clear();
        if self.numbered - self.acknowledged < RING as u32 - 1 {
            self.number(command);
        }
    }

    /// Takes the oldest queued command. Bots read theirs this way.
    pub fn pop(&mut self) -> Option<Command> {
        self.backlog.pop_front()
    }

    /// Numbers as much of the backlog as the client has room for.
    pub fn release(&mut self) {
        if self.backlog.is_empty() {
            return;
        }
        let mut used: usize = self.unacknowledged().map(|(_, text)| text.len()).sum();
        while self.numbered - self.settled < WINDOW
            && let Some(command) =
                self.backlog.pop_front_if(|next| used + next.len() <= MAX_IN_FLIGHT)
        {
            used += command.len();
            self.number(command);
        }
    }

    fn number(&mut self, command: Command) {
        self.numbered += 1;
        self.ring[slot(self.numbered)] = command;
    }

    /// The number of the last command sent.
    pub fn last_number(&self) -> u32 {
        self.numbered
    }

    /// The commands that the next message must carry, with their numbers.
    pub fn unacknowledged(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (self.acknowledged + 1..=self.numbered).map(|number| (number, self.text(number)))
    }

    /// The text of a recent command. Clients key their input with the last one they have.
    pub fn text(&self, number: u32) -> &[u8] {
        if number == self.acknowledged { &self.latest.0 } else { &self.ring[slot(number)] }
    }

    /// That command's part of the key for a message that acknowledges it.
    pub fn key(&self, number: u32) -> CommandKey {
        if number == self.acknowledged {
            self.latest.1
        } else {
            CommandKey::of_command(self.text(number))
        }
    }

    /// Whether `number` has been sent, and is recent enough for its text to be known.
    pub fn could_acknowledge(&self, number: u32) -> bool {
        self.numbered.checked_sub(number).is_some_and(|behind| behind < RING as u32)
    }

    /// Takes the client's word that it has every command up to `number`, if that can be true.
    pub fn acknowledge(&mut self, number: u32) -> bool {
        let plausible = self.could_acknowledge(number);
        if plausible && number > self.acknowledged {
            (self.acknowledged, self.latest) = (number, keyed(&self.ring[slot(number)]));
        }
        plausible
    }

    /// Notes that the client is playing and has one more snapshot at `now`.
    pub fn settle(&mut self, now: Duration) {
        let (number, since) = self.settling;
        self.snapshots_since += 1;
        let has_run = now >= since + TIME_LAG && self.snapshots_since >= SNAPSHOT_LAG;
        if has_run || number == self.settled {
            self.settled = number;
            (self.settling, self.snapshots_since) = ((self.acknowledged, now), 0);
        }
    }

    /// Notes that the client has begun to play, and has yet to run what it got while loading.
    pub fn start_settling(&mut self, now: Duration) {
        (self.settling, self.snapshots_since) = ((self.settled, now), 0);
    }
}

fn keyed(command: &Command) -> (Command, CommandKey) {
    (command.clone(), CommandKey::of_command(command))
}

fn slot(number: u32) -> usize {
    number as usize % RING
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(count: usize, text: &str) -> Reliable {
        let mut reliable = Reliable::default();
        (0..count).for_each(|_| reliable.push(&text.as_bytes().into()).unwrap());
        reliable
    }

    #[test]
    fn a_burst_waits_until_the_client_has_run_the_window() {
        let mut reliable = queue(200, "cs 1 x");
        let mut released_after = |snapshots: &[u64]| {
            assert!(reliable.acknowledge(reliable.last_number()));
            snapshots.iter().for_each(|&time| reliable.settle(Duration::from_millis(time)));
            reliable.release();
            reliable.last_number()
        };
        assert_eq!(released_after(&[]), WINDOW);
        // A command counts as run only after both enough snapshots and enough time.
        assert_eq!(released_after(&[1000, 1050, 1100, 1249]), WINDOW);
        assert_eq!(released_after(&[1250]), 2 * WINDOW);
        assert_eq!(released_after(&[1300, 5000]), 2 * WINDOW);
        assert_eq!(released_after(&[5050]), 3 * WINDOW);
    }

    #[test]
    fn acknowledgements_outside_the_ring_are_refused() {
        let mut reliable = queue(10, "x");
        reliable.release();
        for number in [11, 1 << 31, u32::MAX - 60] {
            assert!(!reliable.acknowledge(number));
        }
        assert_eq!(reliable.unacknowledged().count(), 10);
    }

    #[test]
    fn only_state_can_overflow() {
        assert_eq!(queue(2 * MAX_BACKLOG, "chat x").backlog.len(), CHAT_BACKLOG);
        assert_eq!(queue(MAX_BACKLOG, "cs 1 x").push(&Command::default()), Err(Overflow));
    }
}

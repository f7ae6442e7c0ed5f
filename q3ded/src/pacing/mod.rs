//! Decides how the game thread waits.
//!
//! Being woken costs far more than reading a datagram, and code that runs with cold caches takes
//! several times as long. So [`Intake`] runs players' input in one batch before each frame. On Linux
//! that input gathers in the system, and wakes nobody.
//!
//! Every other datagram ends a wait. Once that would happen more than once a millisecond, the thread
//! naps for a millisecond at a time instead and reads whatever has come: two system calls a round.
//! It goes on napping through short lulls, since the first datagram of each burst would otherwise
//! wake it once more.

mod batches;
mod inbox;
mod intake;
mod timer;

use std::time::Duration;

pub use self::intake::{Intake, Taken};
pub use self::timer::Timer;
use crate::network::Traffic;

/// How long a busy server sleeps between reads. Waking takes about 50 microseconds more, so a query
/// waits a millisecond at most.
const NAP: Duration = Duration::from_micros(950);
/// The time over which datagrams are counted. It is long enough to hold several from each player.
const WINDOW: Duration = Duration::from_millis(100);
/// Above this many datagrams in a window, napping wakes the thread less often than waiting would.
const BUSY_DATAGRAMS: u32 = (WINDOW.as_micros() / NAP.as_micros()) as u32;

/// What the game thread does before its next round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// Sleep this long without watching the sockets, and then read them. It may be zero.
    Nap(Duration),
    /// Sleep until there is input or something is due.
    Wait,
}

/// Counts recent datagrams, to choose between napping and waiting.
#[derive(Debug, Default)]
pub struct Pacer {
    window_start: Duration,
    datagrams: u32,
    busy: bool,
}

/// One round of the game thread, in clock time.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    /// When it began to read the sockets.
    pub start: Duration,
    pub end: Duration,
    /// Those that would each have ended a wait.
    pub datagrams: u32,
    pub traffic: Traffic,
    /// When the server next has something to do.
    pub due: Option<Duration>,
}

impl Pacer {
    /// The pause that should follow `round`.
    pub fn after(&mut self, round: Round) -> Pause {
        self.datagrams += round.datagrams;
        let elapsed = round.end.saturating_sub(self.window_start);
        if elapsed >= WINDOW {
            self.busy = WINDOW * self.datagrams > elapsed * BUSY_DATAGRAMS;
            (self.window_start, self.datagrams) = (round.end, 0);
        }
        let due = round.due.unwrap_or(Duration::MAX);
        match round.traffic {
            Traffic::Backlog => Pause::Nap(Duration::ZERO),
            _ if due <= round.end => Pause::Nap(Duration::ZERO),
            _ if self.busy => Pause::Nap(due.min(round.start + NAP).saturating_sub(round.end)),
            _ => Pause::Wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK: Duration = Duration::from_micros(200);

    /// A pacer that has had one datagram every `gap` microseconds for a second, and its next round.
    fn after_a_second(gap: u64) -> (Pacer, Round) {
        let mut pacer = Pacer::default();
        let round = |micros| {
            let start = Duration::from_micros(micros);
            Round { start, end: start + WORK, datagrams: 1, traffic: Traffic::Drained, due: None }
        };
        (0..1_000_000 / gap).for_each(|count| _ = pacer.after(round(count * gap)));
        (pacer, round(1_000_000))
    }

    #[test]
    fn light_traffic_is_waited_for() {
        let (mut pacer, round) = after_a_second(2000);
        assert_eq!(pacer.after(round), Pause::Wait);
        assert_eq!(
            pacer.after(Round { traffic: Traffic::Backlog, ..round }),
            Pause::Nap(Duration::ZERO)
        );
    }

    #[test]
    fn heavy_traffic_is_gathered_without_delaying_input_or_frames() {
        let (mut pacer, round) = after_a_second(250);
        assert_eq!(pacer.after(round), Pause::Nap(NAP - WORK));
        assert_eq!(pacer.after(Round { due: Some(round.end + WORK), ..round }), Pause::Nap(WORK));
        let lull = Round { datagrams: 0, traffic: Traffic::Nothing, ..round };
        assert_eq!(pacer.after(lull), Pause::Nap(NAP - WORK));
    }

    #[test]
    fn silence_ends_the_naps() {
        let (mut pacer, round) = after_a_second(250);
        let later = round.start + Duration::from_secs(5);
        assert_eq!(pacer.after(Round { start: later, end: later, ..round }), Pause::Wait);
    }
}

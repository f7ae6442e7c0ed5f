//! Decides how the game thread waits.
//!
//! Being woken costs far more than reading a datagram. A quiet server sleeps until a datagram
//! arrives or something is due. Once that would wake it more than once a millisecond, it naps for
//! a millisecond at a time instead and reads whatever has gathered: two system calls a round.
//! It goes on napping through short lulls, since the first datagram of each burst would otherwise
//! wake it once more.

mod timer;

use std::time::Duration;

pub use self::timer::Timer;
use crate::network::Traffic;

/// The longest that input is left waiting. The rest of a millisecond is for waking up.
const NAP: Duration = Duration::from_micros(950);
/// The rate of datagrams is judged over this long: several packets from every player.
const WINDOW: Duration = Duration::from_millis(100);
/// Naps pay once they gather more than one datagram each.
const BUSY_DATAGRAMS: u32 = (WINDOW.as_micros() / NAP.as_micros()) as u32;

/// What the game thread does before its next round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// Sleep this long, which may be no time at all, deaf to the sockets. Then read them.
    Nap(Duration),
    /// Sleep until there is input or something is due.
    Wait,
}

/// Watches the traffic.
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

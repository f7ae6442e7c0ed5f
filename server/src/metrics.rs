//! What the server counts about itself.
//!
//! Counting is an addition here and there, so it is always on. Timing reads the clock several times
//! a frame, so it waits until someone asks for it.

use std::time::Duration;

/// Totals since the server started.
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    /// Frames that have run.
    pub frames: u64,
    /// Those that began more than half a frame after they were due.
    pub late_frames: u64,
    /// Datagrams that arrived.
    pub received: Flow,
    /// Datagrams that were handed over for sending.
    pub sent: Flow,
    /// Packets that a rate limit kept from being answered.
    pub drops: Drops,
    /// Failures of the game module.
    pub game_errors: u64,
    /// Players that a filter left out, counted once for each snapshot.
    pub withheld_players: u64,
    /// The frames that were timed.
    pub timing: Timing,
}

/// Datagrams in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    /// How many.
    pub packets: u64,
    /// Their payload.
    pub bytes: u64,
}

impl Flow {
    #[inline]
    pub(crate) fn count(&mut self, length: usize) {
        self.packets += 1;
        self.bytes += length as u64;
    }
}

/// Ignored packets, by the limit that they met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drops {
    /// `getinfo` and `getstatus`.
    pub queries: u64,
    /// `getchallenge` and `connect`.
    pub handshakes: u64,
    /// `rcon` from those who guess passwords.
    pub rcon: u64,
}

/// A share of a frame's work. They do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The game's frame, with the syscalls that it makes.
    Game,
    /// The bots' thinking and moving.
    Bots,
    /// Building snapshots, for players and for demos.
    Snapshots,
    /// Plugins' hooks, by their own sampled estimate.
    Plugins,
    /// The rest.
    Other,
}

impl Part {
    /// Every part, with its name.
    pub const ALL: [(Self, &str); 5] = [
        (Self::Game, "game"),
        (Self::Bots, "bots"),
        (Self::Snapshots, "snapshots"),
        (Self::Plugins, "plugins"),
        (Self::Other, "other"),
    ];
}

/// How long frames took.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// From a frame's start to its end.
    pub duration: Histogram,
    /// From when it was due to its start.
    pub delay: Histogram,
    parts: [Duration; Part::ALL.len()],
}

impl Timing {
    /// The time that has gone into `part`.
    pub fn spent_on(&self, part: Part) -> Duration {
        self.parts[part as usize]
    }
}

/// Lengths of time, counted by size.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    buckets: [u64; Self::BOUNDS_MICROS.len()],
    /// How many there were.
    pub count: u64,
    /// Their total.
    pub sum: Duration,
}

impl Histogram {
    /// From an empty server's frame, past the 50 ms that one may last, to a stall.
    const BOUNDS_MICROS: [u64; 12] =
        [100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 1_000_000];

    /// Each bound, and how many were no longer than it.
    pub fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> {
        Self::BOUNDS_MICROS.map(Duration::from_micros).into_iter().zip(self.buckets)
    }

    fn add(&mut self, length: Duration) {
        for (bound, bucket) in Self::BOUNDS_MICROS.into_iter().zip(&mut self.buckets) {
            *bucket += u64::from(length <= Duration::from_micros(bound));
        }
        self.count += 1;
        self.sum += length;
    }
}

/// The clock, and the time that plugins have taken so far.
#[derive(Clone, Copy)]
pub struct Reading {
    pub now: Duration,
    pub plugins: Duration,
}

/// Times the parts of one frame.
pub struct Stopwatch {
    start: Duration,
    lap_start: Reading,
}

impl Stopwatch {
    /// For a frame that starts `delay` after it was due.
    pub fn start(timing: &mut Timing, delay: Duration, reading: Reading) -> Self {
        timing.delay.add(delay);
        Self { start: reading.now, lap_start: reading }
    }

    /// Puts the time since the last lap down to `part`, less what plugins took of it.
    pub fn lap(&mut self, timing: &mut Timing, part: Part, reading: Reading) {
        let before = std::mem::replace(&mut self.lap_start, reading);
        let plugins = reading.plugins.saturating_sub(before.plugins);
        timing.parts[Part::Plugins as usize] += plugins;
        timing.parts[part as usize] += (reading.now - before.now).saturating_sub(plugins);
    }

    /// Counts the frame as having ended with the last lap.
    pub fn stop(self, timing: &mut Timing) {
        timing.duration.add(self.lap_start.now - self.start);
    }
}

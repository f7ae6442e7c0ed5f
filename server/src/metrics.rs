//! What the server counts about itself.
//!
//! Counting is an addition here and there, so it is always on. Timing reads the clock several times
//! a frame, so it waits until someone asks for it.

use std::time::Duration;

use crate::Server;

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

/// The clock's and the plugins' readings within one frame.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch {
    start: Duration,
    lap_start: Duration,
    plugins_at_lap_start: Duration,
}

impl Server {
    /// The totals so far.
    pub fn metrics(&self) -> Metrics {
        Metrics { sent: self.outbox.total(), ..self.metrics.clone() }
    }

    /// Turns the timing of frames on or off.
    pub fn time_frames(&mut self, on: bool) {
        self.times_frames = on;
    }

    /// Counts a frame that starts `delay` after it was due, and times it if that is wanted.
    pub(crate) fn count_frame(&mut self, delay: Duration) -> Option<Stopwatch> {
        self.metrics.frames += 1;
        self.metrics.late_frames += u64::from(delay > self.frame_interval() / 2);
        self.times_frames.then(|| {
            self.metrics.timing.delay.add(delay);
            let start = self.clock.now();
            Stopwatch { start, lap_start: start, plugins_at_lap_start: self.plugin_time() }
        })
    }

    /// Puts the time since the last lap down to `part`, less what plugins took of it.
    pub(crate) fn lap(&mut self, stopwatch: &mut Option<Stopwatch>, part: Part) {
        let Some(watch) = stopwatch else { return };
        let (now, plugin_total) = (self.clock.now(), self.plugin_time());
        let plugins = plugin_total.saturating_sub(watch.plugins_at_lap_start);
        let parts = &mut self.metrics.timing.parts;
        parts[Part::Plugins as usize] += plugins;
        parts[part as usize] += (now - watch.lap_start).saturating_sub(plugins);
        (watch.lap_start, watch.plugins_at_lap_start) = (now, plugin_total);
    }

    /// Ends the timing of a frame.
    pub(crate) fn stop_watch(&mut self, mut stopwatch: Option<Stopwatch>) {
        self.lap(&mut stopwatch, Part::Other);
        if let Some(watch) = stopwatch {
            self.metrics.timing.duration.add(watch.lap_start - watch.start);
        }
    }
}

//! How many calls a plugin has seen, and how long it took over them.
//!
//! Reading the clock costs several times as much as a hook that does nothing. So one syscall in
//! [`SAMPLE_PERIOD`] stands for the rest, and so does one `GAME_CLIENT_THINK` in [`THINK_PERIOD`] while
//! every plugin is quick. The other game calls are few, and all are timed.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// A prime, so that the samples do not fall into step with a loop in the game.
pub(crate) const SAMPLE_PERIOD: u32 = 1021;

/// A prime above the number of clients, so that each has its turn.
pub(crate) const THINK_PERIOD: u32 = 67;

/// A sample this long was interrupted or did something rare, so it is counted once and not scaled up.
const OUTLIER: Duration = Duration::from_micros(100);

/// For how many calls a plugin is taken for slow after such a sample: about a second of a match.
const SLOW_CALLS: u64 = 100_000;

#[derive(Default)]
pub(crate) struct Usage {
    calls: Cell<u64>,
    /// The time that was measured directly, and is not scaled up.
    measured: Cell<Duration>,
    /// The nanoseconds estimated from samples. It can be negative, because the cost of reading the
    /// clock is subtracted from each.
    sampled: Cell<i64>,
    /// The count of calls up to which it is taken for slow.
    slow_until: Cell<u64>,
    /// How long the game had run when the plugin was loaded.
    game_time_before: Cell<Duration>,
}

impl Usage {
    pub fn start(&self, game_time: Duration) {
        self.game_time_before.set(game_time);
    }

    #[inline]
    pub fn count_call(&self) {
        self.calls.update(|calls| calls.wrapping_add(1));
    }

    pub fn calls(&self) -> u64 {
        self.calls.get()
    }

    /// Whether it has lately taken so long that samples would understate its time.
    pub fn is_slow(&self) -> bool {
        self.calls() < self.slow_until.get()
    }

    /// Runs a hook, and counts its time `weight` times.
    pub fn time<T>(&self, weight: u32, hook: impl FnOnce() -> T) -> T {
        let before = (weight > 1).then(Instant::now);
        let start = Instant::now();
        let value = hook();
        let elapsed = start.elapsed();
        if elapsed >= OUTLIER {
            self.slow_until.set(self.calls() + SLOW_CALLS);
        }
        match before.map(|before| start - before).filter(|&cost| cost.max(elapsed) < OUTLIER) {
            Some(clock_cost) => {
                let own = elapsed.as_nanos() as i64 - clock_cost.as_nanos() as i64;
                self.sampled.update(|total| total + own * i64::from(weight));
            }
            None => self.measured.update(|total| total + elapsed),
        }
        value
    }

    pub fn total(&self) -> Duration {
        self.measured.get() + Duration::from_nanos(self.sampled.get().try_into().unwrap_or(0))
    }

    /// Its part, from 0 to 1, of the time that game calls have taken since it was loaded.
    pub fn share_of(&self, game_time: Duration) -> f64 {
        let whole = game_time.saturating_sub(self.game_time_before.get());
        if whole.is_zero() { 0.0 } else { self.total().div_duration_f64(whole).min(1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_sample_counts_once_and_marks_the_plugin_as_slow_for_a_while() {
        let usage = Usage::default();
        assert!(!usage.is_slow());
        usage.time(THINK_PERIOD, || std::thread::sleep(OUTLIER));
        assert!(usage.is_slow() && usage.measured.get() >= OUTLIER && usage.sampled.get() == 0);
        (0..SLOW_CALLS).for_each(|_| usage.count_call());
        assert!(!usage.is_slow());
    }
}

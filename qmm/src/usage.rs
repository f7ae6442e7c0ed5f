//! How many calls a plugin has seen, and how long it took over them.
//!
//! Reading the clock costs several times as much as a hook that does nothing. So game calls, which
//! are few, are all timed, and one syscall in [`SAMPLE_PERIOD`] stands for the rest.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// A prime, so that the samples do not fall into step with a loop in the game.
pub(crate) const SAMPLE_PERIOD: u32 = 509;

/// A sample this long was interrupted or did something rare, so it is counted once and not scaled up.
const OUTLIER: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(crate) struct Usage {
    calls: Cell<u64>,
    /// The time that was measured directly, and is not scaled up.
    measured: Cell<Duration>,
    /// The nanoseconds estimated from samples. It can be negative, because the cost of reading the
    /// clock is subtracted from each.
    sampled: Cell<i64>,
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

    /// Runs a hook, and counts its time `weight` times.
    pub fn time<T>(&self, weight: u32, hook: impl FnOnce() -> T) -> T {
        let before = (weight > 1).then(Instant::now);
        let start = Instant::now();
        let value = hook();
        let elapsed = start.elapsed();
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

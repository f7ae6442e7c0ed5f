//! How many calls a plugin has seen, and how long it took over them.
//!
//! Reading the clock costs several times as much as a hook that does nothing. So game calls, which
//! are few, are all timed, and one syscall in [`SAMPLE_PERIOD`] stands for the rest.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// A prime, so that the samples do not fall into step with a loop in the game.
pub(crate) const SAMPLE_PERIOD: u32 = 509;

#[derive(Default)]
pub(crate) struct Usage {
    calls: Cell<u64>,
    /// Signed, because each sample has the clock's own jitter taken off.
    nanoseconds: Cell<i64>,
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

    /// Runs a hook that stands for `weight` of its kind.
    pub fn time<T>(&self, weight: u32, hook: impl FnOnce() -> T) -> T {
        let before = (weight > 1).then(Instant::now);
        let start = Instant::now();
        let value = hook();
        let elapsed = start.elapsed();
        let clock_cost = before.map_or(Duration::ZERO, |before| start - before);
        let own = elapsed.as_nanos() as i64 - clock_cost.as_nanos() as i64;
        self.nanoseconds.update(|total| total.saturating_add(own.saturating_mul(weight.into())));
        value
    }

    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.get().try_into().unwrap_or(0))
    }

    /// Its part, from 0 to 1, of the time that game calls have taken since it was loaded.
    pub fn share_of(&self, game_time: Duration) -> f64 {
        let whole = game_time.saturating_sub(self.game_time_before.get());
        if whole.is_zero() { 0.0 } else { self.total().div_duration_f64(whole).min(1.0) }
    }
}

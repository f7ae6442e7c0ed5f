//! The client's estimate of the server's time, which user commands are stamped with.

use std::time::Duration;

/// An estimate that is further off than this many milliseconds is replaced, not nudged.
const MAX_DRIFT: i64 = 100;

/// Follows the snapshots' time smoothly, so that one late snapshot does not make input stutter.
#[derive(Clone, Copy, Debug, Default)]
pub struct ServerClock {
    /// The server's time less the client's, in milliseconds.
    offset: Option<i64>,
    latest_stamp: i32,
}

impl ServerClock {
    pub fn observe(&mut self, now: Duration, server_time: i32) {
        let seen = i64::from(server_time) - now.as_millis() as i64;
        self.offset = Some(match self.offset {
            Some(offset) if (seen - offset).abs() <= MAX_DRIFT => offset + (seen - offset).signum(),
            _ => seen,
        });
    }

    /// The time for a new user command. It is 0 until there is a snapshot, and then always rises,
    /// because a server skips a command that is no later than the one before.
    pub fn stamp(&mut self, now: Duration) -> i32 {
        if let Some(offset) = self.offset {
            let estimate = (now.as_millis() as i64 + offset).min(i32::MAX.into()) as i32;
            self.latest_stamp = estimate.max(self.latest_stamp.saturating_add(1));
        }
        self.latest_stamp
    }
}

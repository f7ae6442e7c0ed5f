//! The time that the game is told when it asks for it.
//!
//! Input waits for the next frame, and a vacant server's frames wait for each other. The game must
//! not notice, since lag compensation uses the time at which a command arrived. So its clock is set
//! back for work that has waited.

use std::time::Duration;

/// The server's clock, as the game sees it. It never goes backwards.
#[derive(Debug, Default)]
pub struct GameClock {
    setting: Setting,
    latest: Duration,
}

#[derive(Debug, Default)]
enum Setting {
    #[default]
    True,
    /// The next reading gives this time.
    At(Duration),
    /// It runs on from there, for a game that times itself or waits in a loop.
    Behind(Duration),
}

impl GameClock {
    /// Sets it back to the moment at which the coming work could have been done.
    #[inline]
    pub fn set_back(&mut self, moment: Duration) {
        self.setting = Setting::At(moment);
    }

    /// Returns it to the true time.
    #[inline]
    pub fn set_right(&mut self) {
        self.setting = Setting::True;
    }

    /// What it shows when the true time is `now`.
    pub fn read(&mut self, now: Duration) -> Duration {
        if let Setting::At(moment) = self.setting {
            self.setting = Setting::Behind(now.saturating_sub(moment));
        }
        let shown = match self.setting {
            Setting::Behind(lag) => now.saturating_sub(lag),
            _ => now,
        };
        self.latest = self.latest.max(shown);
        self.latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs_on_from_where_it_was_set_and_never_goes_back() {
        let (mut clock, at) = (GameClock::default(), Duration::from_millis);
        clock.set_back(at(10));
        assert_eq!([clock.read(at(50)), clock.read(at(53))], [at(10), at(13)]);
        clock.set_back(at(12));
        assert_eq!(clock.read(at(54)), at(13));
        clock.set_right();
        assert_eq!(clock.read(at(55)), at(55));
    }
}

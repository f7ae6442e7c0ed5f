//! The machine's clocks.
#![allow(unsafe_code)]

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use q3_abi::CalendarTime;
use q3_server::{Calendar, Clock};

/// Real time, counted from the start of the program.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl SystemClock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn calendar(&self) -> Calendar {
        let unix = since_1970().as_secs().cast_signed();
        Calendar { unix, local: local_time(unix) }
    }

    fn since_1970(&self) -> Duration {
        since_1970()
    }
}

/// The system's date as time since 1970. It jumps when the clock is set.
pub fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The local date and time at `unix` seconds after 1970. The C library works it out, so that the
/// answer agrees with what native game modules see.
fn local_time(unix: i64) -> CalendarTime {
    let unix = unix as _;
    // SAFETY: `tm` is integers and a nullable pointer, so zeroes are valid. Each function reads
    // `unix` and writes `time`, and keeps neither pointer.
    let time = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        #[cfg(unix)]
        libc::localtime_r(&unix, &mut time);
        #[cfg(windows)]
        libc::localtime_s(&mut time, &unix);
        time
    };
    CalendarTime {
        second: time.tm_sec,
        minute: time.tm_min,
        hour: time.tm_hour,
        day: time.tm_mday,
        month: time.tm_mon,
        year: time.tm_year,
        weekday: time.tm_wday,
        day_of_year: time.tm_yday,
        daylight_saving: time.tm_isdst,
    }
}

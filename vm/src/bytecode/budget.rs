//! Stops a call that does not return.
//!
//! There is no watchdog thread to wake. The running code looks at a clock itself: after about a
//! millisecond of its own instructions, and every few syscalls.

use std::cell::Cell;
use std::time::Duration;

use crate::error::Trap;
use crate::limits::TIME_LIMIT;

/// How many instructions may run between two looks at the clock.
pub(crate) const INSTRUCTIONS_PER_CHECK: i32 = 1 << 20;

/// How many syscalls may run between two looks, until the call has shown itself to be slow.
const SYSCALLS_PER_CHECK: u32 = 4;

/// The time that the outermost call and those nested in it have used.
pub(crate) struct Budget {
    limit: Cell<Duration>,
    spent: Cell<Duration>,
    last_check: Cell<Duration>,
    syscalls_until_check: Cell<u32>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            limit: Cell::new(TIME_LIMIT),
            spent: Cell::default(),
            last_check: Cell::default(),
            syscalls_until_check: Cell::new(SYSCALLS_PER_CHECK),
        }
    }

    pub fn set_limit(&self, limit: Duration) {
        self.limit.set(limit);
    }

    #[inline]
    pub fn restart(&self) {
        self.spent.set(Duration::ZERO);
        self.last_check.set(now());
        self.syscalls_until_check.set(SYSCALLS_PER_CHECK);
    }

    #[inline]
    pub fn count_syscall(&self) -> Result<(), Trap> {
        self.syscalls_until_check.update(|left| left - 1);
        if self.syscalls_until_check.get() == 0 { self.check() } else { Ok(()) }
    }

    #[inline(never)]
    pub fn check(&self) -> Result<(), Trap> {
        let (now, limit) = (now(), self.limit.get());
        let last_check = self.last_check.replace(now);
        if now != last_check {
            // One long stall is a map being loaded or the process being paused, not a runaway.
            let stretch = now.saturating_sub(last_check).min(limit / 5 * 2);
            self.spent.update(|spent| spent + stretch);
        }
        let spent = self.spent.get();
        self.syscalls_until_check.set(if spent.is_zero() { SYSCALLS_PER_CHECK } else { 1 });
        if spent < limit { Ok(()) } else { Err(Trap::Runaway(limit)) }
    }
}

/// The time of the kernel's last tick, which is several times cheaper to read than the exact time.
#[cfg(target_os = "linux")]
#[inline]
fn now() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The time of the kernel's last tick, which is several times cheaper to read than the exact time.
#[cfg(windows)]
#[inline]
fn now() -> Duration {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetTickCount64() -> u64;
    }
    Duration::from_millis(GetTickCount64())
}

#[cfg(not(any(target_os = "linux", windows)))]
fn now() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

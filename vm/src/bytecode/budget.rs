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
const SYSCALLS_PER_CHECK: u32 = 8;

type Millis = u64;

/// The time that the outermost call and those nested in it have used.
pub(crate) struct Budget {
    limit: Cell<Millis>,
    spent: Cell<Millis>,
    last_check: Cell<Millis>,
    syscalls_until_check: Cell<u32>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            limit: Cell::new(TIME_LIMIT.as_millis() as Millis),
            spent: Cell::default(),
            last_check: Cell::default(),
            syscalls_until_check: Cell::new(SYSCALLS_PER_CHECK),
        }
    }

    pub fn set_limit(&self, limit: Duration) {
        self.limit.set(limit.as_millis().try_into().unwrap_or(Millis::MAX));
    }

    #[inline]
    pub fn restart(&self) {
        self.spent.set(0);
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
        // One long stall is a map being loaded or the process being paused, not a runaway.
        let spent = self.spent.get() + now.saturating_sub(last_check).min(limit / 5 * 2);
        self.spent.set(spent);
        self.syscalls_until_check.set(if spent < limit / 32 { SYSCALLS_PER_CHECK } else { 1 });
        if spent < limit { Ok(()) } else { Err(Trap::Runaway(Duration::from_millis(limit))) }
    }
}

/// The time of the kernel's last tick, which is several times cheaper to read than the exact time.
#[cfg(target_os = "linux")]
#[inline]
fn now() -> Millis {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &raw mut time) };
    time.tv_sec as Millis * 1000 + time.tv_nsec as Millis / 1_000_000
}

/// The time of the kernel's last tick, which is several times cheaper to read than the exact time.
#[cfg(windows)]
#[inline]
fn now() -> Millis {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetTickCount64() -> u64;
    }
    GetTickCount64()
}

#[cfg(not(any(target_os = "linux", windows)))]
fn now() -> Millis {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis
}

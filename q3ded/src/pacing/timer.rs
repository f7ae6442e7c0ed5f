//! A timer that is accurate enough for frames. Tokio's own wakes about a millisecond late.

use std::io;
use std::task::Context;
use std::time::Duration;

use self::system::Alarm;

/// Wakes a task at a clock time.
pub struct Timer {
    alarm: Alarm,
    due: Option<Duration>,
}

impl Timer {
    /// A timer on the current runtime.
    pub fn new() -> io::Result<Self> {
        Ok(Self { alarm: Alarm::new()?, due: None })
    }

    /// Sets it to ring at `due`. That costs nothing if it is set to that already.
    pub fn set(&mut self, due: Duration, now: Duration) -> io::Result<()> {
        if self.due.replace(due) == Some(due) {
            return Ok(());
        }
        // A duration of zero would turn the timer off.
        self.alarm.set(due.saturating_sub(now).max(Duration::from_micros(1)))
    }

    /// Whether it has rung since the last call. If not, the task is woken when it does.
    pub fn poll_rung(&mut self, context: &mut Context<'_>) -> bool {
        let rung = self.alarm.poll_rung(context);
        if rung {
            self.due = None;
        }
        rung
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::AsFd;

    use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

    use super::{Context, Duration, io};
    use crate::watched::Watched;

    /// A `timerfd`. Setting it clears its count, so it never needs to be read.
    pub struct Alarm {
        timer: TimerFd,
        watched: Watched,
    }

    impl Alarm {
        pub fn new() -> io::Result<Self> {
            // By default Linux may end a sleep 50 microseconds late, to group wake-ups.
            let _ = nix::sys::prctl::set_timerslack(1);
            let flags = TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC;
            let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags)?;
            let copy = timer.as_fd().try_clone_to_owned()?;
            Ok(Self { timer, watched: Watched::new(copy)? })
        }

        pub fn set(&mut self, delay: Duration) -> io::Result<()> {
            Ok(self.timer.set(Expiration::OneShot(delay.into()), TimerSetTimeFlags::empty())?)
        }

        pub fn poll_rung(&mut self, context: &mut Context<'_>) -> bool {
            self.watched.take_readiness(context)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::sync::mpsc::{self, RecvTimeoutError};
    use std::thread;
    use std::time::Instant;

    use tokio::sync::mpsc::{Receiver, Sender, channel};

    use super::{Context, Duration, io};

    /// A wait that can be interrupted may overrun by Windows' scheduler tick of 15.6 ms.
    const COARSE_TICK: Duration = Duration::from_millis(17);
    /// The precise sleep cannot be interrupted, so it is taken in steps of this length.
    const STEP: Duration = Duration::from_millis(2);

    /// A thread that sleeps. On Windows, `thread::sleep` uses a high-resolution waitable timer.
    pub struct Alarm {
        times: mpsc::Sender<Instant>,
        rings: Receiver<()>,
    }

    impl Alarm {
        pub fn new() -> io::Result<Self> {
            let ((times, wanted), (ring, rings)) = (mpsc::channel(), channel(1));
            thread::Builder::new().name("timer".into()).spawn(move || run(&wanted, &ring))?;
            Ok(Self { times, rings })
        }

        pub fn set(&mut self, delay: Duration) -> io::Result<()> {
            self.times.send(Instant::now() + delay).map_err(io::Error::other)
        }

        pub fn poll_rung(&mut self, context: &mut Context<'_>) -> bool {
            self.rings.poll_recv(context).is_ready()
        }
    }

    fn run(wanted: &mpsc::Receiver<Instant>, ring: &Sender<()>) {
        while let Ok(mut due) = wanted.recv() {
            while let Some(left) = due.checked_duration_since(Instant::now()) {
                if left <= COARSE_TICK {
                    thread::sleep(left.min(STEP));
                }
                match wanted.recv_timeout(left.saturating_sub(COARSE_TICK)) {
                    Ok(newer) => due = newer,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
            let _ = ring.try_send(());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::task::Poll;
    use std::time::Instant;

    use super::*;

    #[tokio::test]
    async fn it_rings_at_the_latest_setting_and_never_early() {
        let mut timer = Timer::new().unwrap();
        let start = Instant::now();
        for due in [0, 30, 60].map(Duration::from_millis) {
            timer.set(Duration::from_secs(3600), start.elapsed()).unwrap();
            timer.set(due, start.elapsed()).unwrap();
            let rung = poll_fn(|context| match timer.poll_rung(context) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            });
            tokio::time::timeout(Duration::from_secs(20), rung).await.unwrap();
            assert!(start.elapsed() >= due);
        }
    }
}

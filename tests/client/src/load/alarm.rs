//! Ends a poll on time. Its own timeout is rounded up to whole milliseconds, which would send the
//! packets of several players in one burst, as no real players' arrive.

use std::io;
use std::time::Duration;

use mio::{Registry, Token};

/// The token of its events.
pub const RUNG: Token = Token(usize::MAX - 1);

cfg_select! {
    target_os = "linux" => {
        use std::os::fd::{AsFd, AsRawFd};

        use mio::unix::SourceFd;
        use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

        pub struct Alarm(TimerFd);

        impl Alarm {
            pub fn new(registry: &Registry) -> io::Result<Option<Self>> {
                let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)?;
                let descriptor = timer.as_fd().as_raw_fd();
                registry.register(&mut SourceFd(&descriptor), RUNG, mio::Interest::READABLE)?;
                Ok(Some(Self(timer)))
            }

            pub fn set(&self, delay: Duration) -> io::Result<()> {
                Ok(self.0.set(Expiration::OneShot(delay.into()), TimerSetTimeFlags::empty())?)
            }
        }
    }
    _ => {
        /// Only Linux has one, and only Linux runs the benchmark.
        pub enum Alarm {}

        impl Alarm {
            pub fn new(_: &Registry) -> io::Result<Option<Self>> {
                Ok(None)
            }

            pub fn set(&self, _: Duration) -> io::Result<()> {
                match *self {}
            }
        }
    }
}

//! A file descriptor that the runtime watches for input.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::task::{Context, Poll};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The descriptor. Its owner reads it directly, whether or not it was reported ready.
pub struct Watched(AsyncFd<Rc<OwnedFd>>);

impl Watched {
    /// Registers `descriptor` with the current runtime, until this is dropped.
    pub fn new(descriptor: impl Into<Rc<OwnedFd>>) -> io::Result<Self> {
        let descriptor = descriptor.into();
        // Only reading is watched. Watching writes too would wake the thread after every send.
        // SAFETY: an `OwnedFd` stays open, with the same number, until it is dropped.
        Ok(Self(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?))
    }

    /// Whether anything has arrived since the last call that said so. If not, the task is woken
    /// when something does.
    pub fn take_readiness(&self, context: &mut Context<'_>) -> bool {
        let Poll::Ready(guard) = self.0.poll_read_ready(context) else { return false };
        guard.map(|mut guard| guard.clear_ready()).is_ok()
    }
}

impl AsFd for Watched {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

//! What other threads can ask of the game thread.

use std::net::IpAddr;

use tokio::sync::{mpsc, oneshot};

/// Senders wait when this many inputs are queued, so a fast writer is slowed and loses nothing.
const QUEUE_LENGTH: usize = 64;

/// A request to the game thread.
#[derive(Debug)]
pub enum Input {
    /// Run a line of console text.
    Line(Vec<u8>),
    /// List the candidates for the last word of `line`.
    Complete { line: String, reply: oneshot::Sender<Vec<String>> },
    /// Say whether `line` is free of passwords, and so may be saved in the history.
    Vet { line: String, reply: std::sync::mpsc::Sender<bool> },
    /// Take the addresses of a host: none, if the look-up failed.
    Resolved { host: String, addresses: Vec<IpAddr> },
    /// Do something for the API or for Agones.
    Job(q3_admin_web::Job),
    /// Hear what the TV station has to tell.
    Tv(crate::tv::News),
    /// Stop, and show through `seen` that the game thread is still alive.
    Stop { cause: Stop, seen: oneshot::Sender<()> },
}

/// Why the system wants the server to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A supervisor asks, and may be willing to wait.
    Terminate,
    /// Ctrl-C.
    Interrupt,
    /// The terminal or the window has gone.
    Hangup,
}

/// The sending end of the game thread's queue.
pub type Inputs = mpsc::Sender<Input>;

/// Makes the game thread's queue.
pub fn queue() -> (Inputs, mpsc::Receiver<Input>) {
    mpsc::channel(QUEUE_LENGTH)
}

//! Turns signals and Windows' console events into requests to stop.
//!
//! They are handled off the game thread, so that a server stuck inside a native module can still
//! be stopped. The kernel gives process 1 no default actions, so each one needs a handler.
#![allow(unsafe_code)]

use std::time::Duration;

use tokio::sync::oneshot;

pub use self::system::Signals;
use crate::input::{Input, Inputs};

/// Longer than a map takes to load, and shorter than the 10 s after which Docker kills.
pub const PATIENCE: Duration = Duration::from_secs(8);

/// Passes each signal to the game thread. Returns only if that thread fails to take one in time.
pub async fn forward(mut signals: Signals, inputs: Inputs) {
    loop {
        let cause = signals.next().await;
        let (seen, answer) = oneshot::channel();
        let delivery = async {
            // An error means that the game thread has ended, which is what was wanted.
            let _ = inputs.send(Input::Stop { cause, seen }).await;
            let _ = answer.await;
        };
        if tokio::time::timeout(PATIENCE, delivery).await.is_err() {
            return;
        }
    }
}

#[cfg(unix)]
mod system {
    use std::io;

    use tokio::signal::unix::{Signal, SignalKind, signal};

    use crate::input::Stop;

    /// The handlers.
    pub struct Signals {
        terminate: Signal,
        interrupt: Signal,
        quit: Signal,
        hangup: Signal,
        /// The process was started by `nohup`.
        outlives_terminal: bool,
    }

    impl Signals {
        /// Installs the handlers. Needs a runtime.
        pub fn install() -> io::Result<Self> {
            // SAFETY: ignoring a signal runs no code.
            let outlives_terminal = unsafe {
                // Otherwise a server in the background is stopped when it uses its terminal.
                libc::signal(libc::SIGTTIN, libc::SIG_IGN);
                libc::signal(libc::SIGTTOU, libc::SIG_IGN);
                // Otherwise a log that reaches `ulimit -f` ends the process.
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN
            };
            Ok(Self {
                terminate: signal(SignalKind::terminate())?,
                interrupt: signal(SignalKind::interrupt())?,
                quit: signal(SignalKind::quit())?,
                hangup: signal(SignalKind::hangup())?,
                outlives_terminal,
            })
        }

        pub(super) async fn next(&mut self) -> Stop {
            tokio::select! {
                _ = self.terminate.recv() => Stop::Terminate,
                _ = self.interrupt.recv() => Stop::Interrupt,
                _ = self.quit.recv() => Stop::Interrupt,
                _ = self.hangup.recv(), if !self.outlives_terminal => Stop::Hangup,
            }
        }
    }
}

#[cfg(windows)]
mod system {
    use std::io;

    use tokio::signal::windows::{self, CtrlBreak, CtrlC, CtrlClose, CtrlShutdown};

    use crate::input::Stop;

    /// The handlers. After a close or a shutdown, Windows allows a few seconds to finish.
    pub struct Signals(CtrlC, CtrlBreak, CtrlClose, CtrlShutdown);

    impl Signals {
        /// Installs the handlers. Needs a runtime.
        pub fn install() -> io::Result<Self> {
            let (close, shutdown) = (windows::ctrl_close()?, windows::ctrl_shutdown()?);
            Ok(Self(windows::ctrl_c()?, windows::ctrl_break()?, close, shutdown))
        }

        pub(super) async fn next(&mut self) -> Stop {
            tokio::select! {
                _ = self.0.recv() => Stop::Interrupt,
                // The only event that a supervisor can send to one process group.
                _ = self.1.recv() => Stop::Terminate,
                _ = self.2.recv() => Stop::Hangup,
                _ = self.3.recv() => Stop::Hangup,
            }
        }
    }
}

//! Windows' console events.

use std::io;

use tokio::signal::windows::{self, CtrlBreak, CtrlC, CtrlClose, CtrlShutdown};

use super::Order;
use crate::input::Stop;

/// The handlers. After a close or a shutdown, Windows allows a few seconds to finish.
pub struct Signals(CtrlC, CtrlBreak, CtrlClose, CtrlShutdown);

impl Signals {
    /// Installs the handlers. Needs a runtime.
    pub fn install() -> io::Result<Self> {
        let (close, shutdown) = (windows::ctrl_close()?, windows::ctrl_shutdown()?);
        Ok(Self(windows::ctrl_c()?, windows::ctrl_break()?, close, shutdown))
    }

    pub(super) async fn next(&mut self) -> Order {
        Order::Stop(tokio::select! {
            _ = self.0.recv() => Stop::Interrupt,
            // The only event that a supervisor can send to one process group.
            _ = self.1.recv() => Stop::Terminate,
            _ = self.2.recv() => Stop::Hangup,
            _ = self.3.recv() => Stop::Hangup,
        })
    }
}

//! Turns signals and Windows' console events into requests to stop, or to reopen the log.
//!
//! They are handled off the game thread, so that a server stuck inside a native module can still
//! be stopped. The kernel gives process 1 no default actions, so each one needs a handler.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::time::Duration;

use tokio::sync::oneshot;

pub use self::system::Signals;
use crate::input::{Input, Inputs, Stop};
use crate::log::Log;

/// Longer than a map takes to load, and shorter than the 10 s after which Docker kills.
pub const PATIENCE: Duration = Duration::from_secs(8);

/// What a signal asks for.
enum Order {
    Stop(Stop),
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no such event"))]
    ReopenLog,
}

/// Acts on each signal. Returns only if the game thread fails to take a request to stop in time.
pub async fn forward(mut signals: Signals, inputs: Inputs, log: Log) {
    loop {
        let Order::Stop(cause) = signals.next().await else {
            log.reopen();
            continue;
        };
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

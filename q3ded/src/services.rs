//! Work that the game thread hands off because it may block.
//!
//! The main thread runs a tokio runtime for it. A service is a task there; it answers through the
//! game thread's queue of [`Input`]s.

use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::input::{Input, Inputs};

/// The game thread's way to start tasks on the main thread.
#[derive(Clone, Debug)]
pub struct Services {
    runtime: Handle,
    inputs: Inputs,
}

impl Services {
    /// Services on `runtime` that answer to `inputs`.
    pub fn new(runtime: Handle, inputs: Inputs) -> Self {
        Self { runtime, inputs }
    }

    /// A sender to the game thread.
    pub fn inputs(&self) -> Inputs {
        self.inputs.clone()
    }

    /// The main thread's runtime.
    pub fn runtime(&self) -> &Handle {
        &self.runtime
    }

    /// Runs the task that `make` builds around a sender to the game thread.
    pub fn spawn<F>(&self, make: impl FnOnce(Inputs) -> F) -> JoinHandle<()>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.runtime.spawn(make(self.inputs()))
    }

    /// Looks up `host`, and answers with [`Input::Resolved`].
    pub fn resolve(&self, host: String) {
        self.spawn(|inputs| async move {
            let found = tokio::net::lookup_host((host.clone(), 0)).await;
            let addresses = found.into_iter().flatten().map(|address| address.ip()).collect();
            let _ = inputs.send(Input::Resolved { host, addresses }).await;
        });
    }
}

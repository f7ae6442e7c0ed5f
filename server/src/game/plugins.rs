//! QMM plugins around the game. They come just before its first call, and go just after its last.

use std::rc::Rc;
use std::time::Duration;

use q3_qmm::{Plugins, Qmm};
use q3_vm::NativeTrust;

/// The server's side of the plugins.
pub struct PluginLayer {
    /// What the plugins keep from one level to the next.
    pub qmm: Qmm,
    /// The permission to run their code.
    pub trust: NativeTrust,
    /// The way that calls of the game take now.
    pub route: Route,
}

/// How a call reaches the game.
#[derive(Clone)]
pub enum Route {
    /// There is no `qmm2.json`.
    Direct,
    /// The game has not started or has shut down. A plugin can make the server call it even so,
    /// while it attaches or detaches, and those calls are dropped.
    Closed,
    /// Through these plugins.
    Through(Rc<Plugins>),
}

impl PluginLayer {
    /// The plugins, if they are on.
    pub fn active(&self) -> Option<&Rc<Plugins>> {
        match &self.route {
            Route::Through(plugins) => Some(plugins),
            Route::Direct | Route::Closed => None,
        }
    }

    /// How long the loaded plugins have taken so far.
    pub fn time_in_hooks(&self) -> Duration {
        self.active().map_or(Duration::ZERO, |plugins| plugins.time_in_hooks())
    }
}

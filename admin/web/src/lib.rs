//! The network side of administration: the API, the web console, webhooks and Agones.
//!
//! All of it runs on the program's main thread. Events and reports come from the
//! [`Hub`]. Anything else is a short [`Job`] that the game thread does between rounds.

pub mod agones;
mod api;
mod assets;
mod auth;
mod client;
mod game;
mod history;
mod log_tail;
mod plan;
mod tls;
pub mod webhook;

use std::sync::Arc;

use axum::Router;
use bytes::Bytes;
use q3_admin::Hub;
use q3_fs::FileReader;

pub use game::{Game, Job};
pub use log_tail::LogTail;
pub use plan::{Plan, WATCHED_SETTINGS};
pub use tls::Tls;

/// Reads a map's picture, given its file name extension, as a MIME type and an image for browsers.
pub type PictureReader = fn(&str, FileReader) -> Result<(&'static str, Bytes), String>;

/// What all connections to the admin port share.
pub struct Site {
    game: Game,
    hub: Arc<Hub>,
    log: Arc<LogTail>,
    read_picture: PictureReader,
    guard: auth::Guard,
    history: history::History,
}

impl Site {
    /// A site that has yet to be served.
    pub fn new(
        plan: &Plan,
        game: Game,
        hub: Arc<Hub>,
        log: Arc<LogTail>,
        read_picture: PictureReader,
    ) -> Arc<Self> {
        let (guard, history) = (auth::Guard::new(plan.is_behind_proxy), Default::default());
        Arc::new(Self { game, hub, log, read_picture, guard, history })
    }

    /// Every path. Each request must carry its peer's `SocketAddr` as an extension.
    pub fn router(self: &Arc<Self>) -> Router {
        api::router(self).merge(assets::router())
    }

    /// Samples the server for the graphs, until it is dropped.
    pub async fn keep_history(&self) {
        self.history.keep(&self.game).await;
    }
}

//! Telling an Agones sidecar how the server is doing, through its REST interface.
//!
//! The server is ready once a map runs. While people are on it, it is allocated, so that a fleet
//! which shrinks or is updated leaves it alone; when the last has gone it is ready again.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::http::Method;
use q3_server::{MatchState, Report};
use serde_json::{Value, json};
use tracing::{info, warn};

use crate::{Game, client};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const INTERVAL: Duration = Duration::from_secs(1);
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(2);
/// Kubernetes allows no longer value in a label.
const MAX_LABEL_LEN: usize = 63;

/// The sidecar.
pub struct Sidecar {
    port: u16,
    /// What it has accepted, by topic.
    told: HashMap<&'static str, String>,
    /// The latest failure of each topic, which is logged once.
    failures: HashMap<&'static str, String>,
}

impl Sidecar {
    /// The one that the environment names, if any.
    pub fn from_environment() -> Option<Self> {
        let text = std::env::var(PORT_VARIABLE).ok()?;
        let complain =
            |_: &_| warn!("{PORT_VARIABLE} is not a port, so Agones is told nothing: {text:?}");
        let port = text.trim().parse().inspect_err(complain).ok()?;
        Some(Self { port, told: HashMap::new(), failures: HashMap::new() })
    }

    /// Reports until it is dropped. A game thread that is stuck sends no sign of health.
    pub async fn report(&mut self, game: &Game) -> Infallible {
        info!("Reporting to Agones on port {}", self.port);
        loop {
            if let Ok(report) = game.ask(|server| server.report()).await
                && report.state != MatchState::Idle
            {
                self.send("health", Method::POST, "health", &json!({})).await;
                self.describe(&report).await;
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn describe(&mut self, report: &Report) {
        let people = report.players.iter().filter(|player| !player.is_bot).count();
        let map = label(report.map.as_ref().map_or(b"", |map| map));
        for (key, value) in [("map", map), ("players", people.to_string())] {
            self.update(key, Method::PUT, "metadata/label", json!({ "key": key, "value": value }))
                .await;
        }
        let counter = json!({ "count": people.to_string(), "capacity": report.slots.to_string() });
        self.update("counter", Method::PATCH, "v1beta1/counters/players", counter).await;
        // A server must have been ready before it can be allocated.
        let is_in_use = people > 0 && self.told.contains_key("state");
        if is_in_use || !report.is_draining {
            self.update(
                "state",
                Method::POST,
                if is_in_use { "allocate" } else { "ready" },
                json!({}),
            )
            .await;
        }
    }

    /// Asks Agones to take the server away.
    pub async fn shut_down(&mut self) {
        let body = json!({});
        let _ = tokio::time::timeout(
            SHUTDOWN_PATIENCE,
            self.send("shutdown", Method::POST, "shutdown", &body),
        )
        .await;
    }

    /// Sends a request, unless it is the last one that was accepted on its topic.
    async fn update(&mut self, topic: &'static str, method: Method, path: &str, body: Value) {
        let news = format!("{path} {body}");
        if self.told.get(topic) != Some(&news) && self.send(topic, method, path, &body).await {
            self.told.insert(topic, news);
        }
    }

    async fn send(
        &mut self,
        topic: &'static str,
        method: Method,
        path: &str,
        body: &Value,
    ) -> bool {
        let url = format!("http://127.0.0.1:{}/{path}", self.port).parse().expect("a fixed path");
        let failure = match client::send(method, &url, body.to_string()).await {
            Ok(answer) if answer.status.is_success() => {
                self.failures.remove(topic);
                return true;
            }
            Ok(answer) => answer.status.to_string(),
            Err(cause) => cause.to_string(),
        };
        if self.failures.insert(topic, failure.clone()).is_none_or(|last| last != failure) {
            warn!("the Agones sidecar did not take /{path}: {failure}");
        }
        false
    }
}

/// `text` as the value of a label, which has letters and digits, and `-_.` between them.
fn label(text: &[u8]) -> String {
    let safe = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() || b"_.".contains(&byte) { byte.into() } else { '-' }
    };
    let text: String = text.iter().take(MAX_LABEL_LEN).map(safe).collect();
    text.trim_matches(['-', '_', '.']).into()
}

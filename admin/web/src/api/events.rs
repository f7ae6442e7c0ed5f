//! The stream of events.

use std::convert::Infallible;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use q3_admin::TokenHash;
use q3_admin::event::{Event, Kind};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::route::{Call, Outcome, number};
use crate::Site;

/// A comment this often keeps proxies from closing the stream, and finds listeners that have gone.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

struct Listener {
    site: Arc<Site>,
    token: TokenHash,
    bell: watch::Receiver<()>,
    /// The number of the last event that it has been through.
    last: u64,
    unsent: String,
}

pub async fn stream(site: Arc<Site>, call: Call) -> Outcome<Response> {
    let header =
        call.request.headers.get("last-event-id").map(|it| String::from_utf8_lossy(it.as_bytes()));
    let wanted = header.as_deref().filter(|it| !it.is_empty()).or(call.query.as_deref());
    let (bell, latest) = (site.hub.bell(), site.hub.latest());
    let last = wanted.map_or(Ok(latest), number)?;
    let mut listener =
        Listener { site, token: call.token, bell, last, unsent: "retry: 2000\n\n".into() };
    if last > latest {
        // That number is from before the server started again.
        listener.last = 0;
        listener.note_missed(0, None);
    }
    let chunks =
        stream::unfold(listener, async |mut it| Some((Ok::<_, Infallible>(it.next().await?), it)));
    // The second header keeps nginx from holding events back.
    let headers = [("content-type", "text/event-stream"), ("x-accel-buffering", "no")];
    Ok((headers, Body::from_stream(chunks)).into_response())
}

impl Listener {
    /// The next text to send, or `None` once the token has been revoked.
    async fn next(&mut self) -> Option<String> {
        let deadline = Instant::now() + KEEP_ALIVE;
        loop {
            self.bell.mark_unchanged();
            let role = self.site.hub.identify(&self.token)?.role;
            let batch = self.site.hub.after(self.last);
            if batch.missed > 0 {
                self.note_missed(self.last + batch.missed, Some(batch.missed));
            }
            for entry in &batch.entries {
                if let Some(json) = entry.json(role) {
                    self.add(entry.event.id, &entry.event.kind, json);
                }
            }
            let is_idle = std::mem::replace(&mut self.last, batch.last) == batch.last;
            if !self.unsent.is_empty() {
                return Some(std::mem::take(&mut self.unsent));
            } else if is_idle && timeout_at(deadline, self.bell.changed()).await.is_err() {
                return Some(":\n\n".into());
            }
        }
    }

    fn note_missed(&mut self, id: u64, count: Option<u64>) {
        let event = Event { id, time: chrono::Utc::now(), kind: Kind::Missed { count } };
        self.add(id, &event.kind, &serde_json::json!(event).to_string());
    }

    fn add(&mut self, id: u64, kind: &Kind, json: &str) {
        let _ = write!(self.unsent, "id: {id}\nevent: {}\ndata: {json}\n\n", kind.name());
    }
}

//! Posting events to other servers.
//!
//! Each URL has a task that reads the hub at its own pace, so events arrive in order and a dead
//! listener holds up nobody. What it cannot be given is counted, and it is told that count.

mod discord;

use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, StatusCode, Uri};
use chrono::{TimeDelta, Utc};
use q3_admin::Hub;
use q3_admin::event::{Event, Kind};
use q3_admin::settings::{
    SV_ADMIN_WEBHOOK, SV_ADMIN_WEBHOOK_EVENTS, SV_ADMIN_WEBHOOK_FORMAT, WebhookFormat,
};
use q3_cvar::Cvars;
use tracing::{info, warn};

use crate::client;

const MAX_URLS: usize = 8;
/// The pause between tries doubles from the first to the second.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(30)];
/// An event that has not got through by then is no news any more.
const MAX_AGE: TimeDelta = TimeDelta::minutes(5);

/// One URL, and what it is sent.
#[derive(Clone, PartialEq, Eq)]
pub struct Webhook {
    url: Uri,
    is_discord: bool,
    events: Vec<&'static str>,
}

enum Failure {
    /// Trying again would not help.
    Final,
    /// With the wait that the listener has asked for.
    Passing(Option<Duration>),
}

impl Webhook {
    /// Those that the settings ask for, and what is wrong with the settings. No message holds a URL.
    pub fn all(cvars: &Cvars) -> (Vec<Self>, Vec<String>) {
        let (mut hooks, mut events, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let names = cvars.get(SV_ADMIN_WEBHOOK_EVENTS).to_string().to_lowercase();
        for name in names.split([' ', ',']).filter(|name| !name.is_empty()) {
            match Kind::NAMES.into_iter().find(|known| *known == name) {
                Some(known) => events.push(known),
                None => problems.push(format!(
                    "sv_adminWebhookEvents: {name} is not one of {}",
                    Kind::NAMES.join(" ")
                )),
            }
        }
        let is_usable = |url: &Uri| {
            matches!(url.scheme_str(), Some("http" | "https"))
                && url.authority().is_some_and(|it| !it.as_str().contains('@'))
        };
        for (text, number) in cvars.get(SV_ADMIN_WEBHOOK).to_string().split_whitespace().zip(1..) {
            let Some(url) = text.parse().ok().filter(is_usable) else {
                problems.push(format!(
                    "sv_adminWebhook: entry {number} is not an http or https URL without a user name. \
                     In a config, put the value in quotes, since // starts a comment"
                ));
                continue;
            };
            if number > MAX_URLS {
                problems.push(format!("sv_adminWebhook: only the first {MAX_URLS} URLs are used"));
                break;
            }
            let is_discord = match cvars.get(SV_ADMIN_WEBHOOK_FORMAT) {
                WebhookFormat::Auto => discord::is_host(url.host().unwrap_or_default()),
                format => format == WebhookFormat::Discord,
            };
            hooks.push(Self { url, is_discord, events: events.clone() });
        }
        (hooks, problems)
    }

    /// Posts the events that follow number `last`, until it is dropped.
    pub async fn serve(self, hub: Arc<Hub>, mut last: u64) {
        let (mut bell, mut courier) =
            (hub.bell(), Courier { hook: &self, missed: 0, failure: None });
        loop {
            let batch = hub.after(last);
            let is_idle = std::mem::replace(&mut last, batch.last) == batch.last;
            courier.missed += batch.missed;
            for entry in batch.entries.iter().filter(|entry| self.wants(&entry.event.kind)) {
                if let Some(event) = entry.event.for_outsiders() {
                    courier.deliver(&event).await;
                }
            }
            if is_idle && bell.changed().await.is_err() {
                return;
            }
        }
    }

    fn wants(&self, kind: &Kind) -> bool {
        self.events.contains(&kind.name())
            && match kind {
                Kind::Join { player, .. } | Kind::Leave { player, .. } => !player.bot,
                Kind::MatchEnd { report } => report.is_result(),
                _ => true,
            }
    }
}

struct Courier<'a> {
    hook: &'a Webhook,
    /// How many events the listener has yet to be told that it lacks.
    missed: u64,
    /// What went wrong last, which is logged once.
    failure: Option<String>,
}

impl Courier<'_> {
    async fn deliver(&mut self, event: &Event) {
        let mut pause = PAUSES[0];
        while Utc::now() - event.time < MAX_AGE {
            match self.post_in_turn(event).await {
                Ok(()) => return,
                Err(Failure::Final) => break,
                Err(Failure::Passing(wish)) => {
                    tokio::time::sleep(wish.unwrap_or_default().clamp(pause, PAUSES[1])).await
                }
            }
            pause = (pause * 2).min(PAUSES[1]);
        }
        self.missed += 1;
    }

    /// Posts an event, after the news of any that were missed.
    async fn post_in_turn(&mut self, event: &Event) -> Result<(), Failure> {
        if self.missed > 0 {
            let kind = Kind::Missed { count: Some(self.missed) };
            match self.post(&Event { id: event.id - 1, time: event.time, kind }).await {
                Ok(()) => self.missed = 0,
                // A listener that does not understand this may still take the event.
                Err(Failure::Final) => {}
                passing => return passing,
            }
        }
        self.post(event).await
    }

    async fn post(&mut self, event: &Event) -> Result<(), Failure> {
        let Webhook { url, is_discord, .. } = self.hook;
        let body =
            if *is_discord { discord::message(&event.kind) } else { serde_json::json!(event) };
        let host = url.host().unwrap_or_default();
        let (problem, failure) = match client::send(Method::POST, url, body.to_string()).await {
            Ok(answer) if answer.status.is_success() => {
                if self.failure.take().is_some() {
                    info!("The webhook at {host} works again.");
                }
                return Ok(());
            }
            Ok(client::Answer { status, retry_after }) => {
                let is_passing = status.is_server_error()
                    || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS]
                        .contains(&status);
                (
                    status.to_string(),
                    if is_passing { Failure::Passing(retry_after) } else { Failure::Final },
                )
            }
            Err(cause) => (cause.to_string(), Failure::Passing(None)),
        };
        if self.failure.replace(problem.clone()).is_none_or(|last| last != problem) {
            warn!("the webhook at {host} failed: {problem}");
        }
        Err(failure)
    }
}

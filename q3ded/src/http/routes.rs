//! The site's paths, and the headers of their answers.

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY,
    CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::{Site, download, json, metrics, page, throttle};

/// How long frames may be missing before the server counts as unwell. Loading a map takes less.
const MAX_SILENCE: Duration = Duration::from_secs(5);

/// Every path. What is not named here is a pk3 or a 404.
pub fn router(site: Arc<Site>) -> Router {
    Router::new()
        .route("/", get(status_page))
        .route("/status.json", get(status_json))
        .route("/levelshot", get(level_shot))
        .route("/metrics", get(metrics))
        .route("/healthz", get(health))
        .fallback(get(download::pk3).fallback(StatusCode::NOT_FOUND))
        .with_state(site)
}

/// An answer that changes all the time, and so must not be cached.
fn live(media_type: &'static str, text: String) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, text)
}

async fn status_page(State(site): State<Arc<Site>>) -> impl IntoResponse {
    // Names are escaped. Should that ever fail, the browser still runs no script but the page's own.
    let nonce = format!("{:032x}", rand::random::<u128>());
    let policy = format!(
        "default-src 'none'; img-src 'self' data:; connect-src 'self'; style-src 'unsafe-inline'; \
         script-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'"
    );
    let latest = site.latest();
    let page = page::render(
        &latest.report,
        &site.results(),
        latest.files.level_shot_url().as_deref(),
        &nonce,
    );
    ([(CONTENT_SECURITY_POLICY, policy)], live("text/html; charset=utf-8", page))
}

async fn status_json(State(site): State<Arc<Site>>) -> impl IntoResponse {
    let latest = site.latest();
    let status =
        json::status(&latest.report, &site.results(), latest.files.level_shot_url().as_deref());
    // It is public, and a clan's own site may want to show it.
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], live("application/json", format!("{status}\n")))
}

async fn level_shot(State(site): State<Arc<Site>>) -> Response {
    let latest = site.latest();
    let Some(picture) = latest.files.level_shot.get() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let length = picture.bytes.len() as u64;
    let headers = [
        (CONTENT_TYPE, picture.media_type),
        (CACHE_CONTROL, "max-age=3600"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let body = throttle::body(site, Cursor::new(picture.bytes.clone()), length);
    (headers, [(CONTENT_LENGTH, length)], body).into_response()
}

async fn metrics(State(site): State<Arc<Site>>) -> impl IntoResponse {
    live("text/plain; version=0.0.4; charset=utf-8", metrics::render(&site))
}

async fn health(State(site): State<Arc<Site>>) -> impl IntoResponse {
    let latest = site.latest();
    let fault = match latest.last_frame.map(|time| time.elapsed()) {
        _ if !latest.is_running => Some("no map is running".into()),
        None => Some("no frame has run yet".into()),
        Some(age) => (age > MAX_SILENCE).then(|| format!("no frame for {} s", age.as_secs())),
    };
    let status = if fault.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    (status, live("text/plain; charset=utf-8", fault.unwrap_or_else(|| "ok".into()) + "\n"))
}

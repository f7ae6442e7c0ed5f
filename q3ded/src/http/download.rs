//! Sending a pk3, whole or in part.
//!
//! A request's path is only ever looked up in the level's table. It never becomes a path on disk.

use std::fs::Metadata;
use std::io::{self, SeekFrom};
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{
    ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG, IF_RANGE, RANGE,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use q3_fs::Download;
use q3_server::address::subscriber;
use tokio::fs::File;
use tokio::io::AsyncSeekExt;
use tracing::debug;

use super::{Site, throttle};

/// What a request asks for.
#[derive(Debug, PartialEq, Eq)]
enum Wanted {
    Whole,
    Part(Range<u64>),
    BeyondTheEnd,
}

/// Answers any path that is not one of the site's pages.
pub async fn pk3(
    State(site): State<Arc<Site>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
) -> Response {
    let (request, _) = request.into_parts();
    let latest = site.latest();
    let files = Arc::clone(&latest.files);
    // Game clients do not encode the name, and other programs do.
    let name = request.uri.path().trim_start_matches('/');
    let decoded = || percent_decode_str(name).collect::<Vec<u8>>();
    let Ok(pak) = files.downloads.find(name).or_else(|_| files.downloads.find(decoded())) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if latest.admitted.as_ref().is_some_and(|admitted| !admitted.contains(&subscriber(peer.ip()))) {
        return (StatusCode::FORBIDDEN, "Join the game with its password first.\n").into_response();
    }
    send(site, pak, &request.headers).await.unwrap_or_else(|cause| {
        debug!("cannot send {} over HTTP: {cause}", pak.path.display());
        match cause.kind() {
            io::ErrorKind::NotFound => StatusCode::NOT_FOUND.into_response(),
            _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    })
}

async fn send(site: Arc<Site>, pak: &Download, request: &HeaderMap) -> io::Result<Response> {
    let mut file = File::open(&pak.path).await?;
    let metadata = file.metadata().await?;
    let (size, tag) = (metadata.len(), entity_tag(&metadata));
    let (status, part, content_range) = match wanted(request, size, &tag) {
        Wanted::Whole => (StatusCode::OK, 0..size, None),
        Wanted::Part(part) => {
            let described = format!("bytes {}-{}/{size}", part.start, part.end - 1);
            (StatusCode::PARTIAL_CONTENT, part, Some(described))
        }
        Wanted::BeyondTheEnd => {
            (StatusCode::RANGE_NOT_SATISFIABLE, 0..0, Some(format!("bytes */{size}")))
        }
    };
    file.seek(SeekFrom::Start(part.start)).await?;
    let length = part.end - part.start;
    let headers = [
        (CONTENT_TYPE, "application/zip".into()),
        (ACCEPT_RANGES, "bytes".into()),
        (CONTENT_LENGTH, length.to_string()),
        (ETAG, tag),
    ];
    let content_range = content_range.map(|value| [(CONTENT_RANGE, value)]);
    Ok((status, headers, content_range, throttle::body(site, file, length)).into_response())
}

/// Changes when the file does, so that a resumed download cannot join two versions.
fn entity_tag(metadata: &Metadata) -> String {
    let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("\"{:x}-{:x}\"", metadata.len(), age.unwrap_or_default().as_nanos())
}

/// HTTP lets a server answer with the whole file instead, which it does for several ranges at once
/// and for a header that it cannot read.
fn wanted(request: &HeaderMap, size: u64, tag: &str) -> Wanted {
    let is_same_file = request.get(IF_RANGE).is_none_or(|known| known == tag);
    let header = request.get(RANGE).and_then(|value| value.to_str().ok()).filter(|_| is_same_file);
    let ranges = header.and_then(|header| http_range_header::parse_range_header(header).ok());
    match ranges.filter(|ranges| ranges.len() == 1).map(|ranges| ranges.validate(size)) {
        Some(Ok(ranges)) => {
            ranges.first().map_or(Wanted::Whole, |it| Wanted::Part(*it.start()..it.end() + 1))
        }
        Some(Err(_)) => Wanted::BeyondTheEnd,
        None => Wanted::Whole,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_follow_the_standard() {
        for (range, expected) in [
            ("bytes=0-0", Wanted::Part(0..1)),
            ("bytes=90-", Wanted::Part(90..100)),
            ("bytes=90-5000", Wanted::Part(90..100)),
            ("bytes=-30", Wanted::Part(70..100)),
            ("bytes=-5000", Wanted::Part(0..100)),
            ("bytes=100-", Wanted::BeyondTheEnd),
            ("bytes=0-18446744073709551615", Wanted::Part(0..100)),
            ("bytes=0-1,5-6", Wanted::Whole),
            ("lines=1-2", Wanted::Whole),
        ] {
            let request = HeaderMap::from_iter([(RANGE, range.parse().unwrap())]);
            assert_eq!(wanted(&request, 100, "\"a\""), expected, "{range}");
        }
    }
}

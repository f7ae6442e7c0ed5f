//! Past matches and their demos.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use q3_admin::{Cause, MatchReport, Role};
use q3_fs::HomeFolder;
use tokio::io::AsyncReadExt;

use super::route::{Call, Outcome, at_desk};
use crate::Site;

const PAGE_LEN: usize = 50;
const CHUNK_LEN: usize = 64 << 10;

fn shown(report: Arc<MatchReport>, call: &Call) -> MatchReport {
    let mut report = Arc::unwrap_or_clone(report);
    report.demos.retain(|_| call.caller.role == Role::Owner);
    report
}

pub async fn list(site: Arc<Site>, call: Call) -> Outcome<Vec<MatchReport>> {
    let earlier = site
        .hub
        .matches()
        .into_iter()
        .filter(|it| call.query.as_ref().is_none_or(|id| it.id < *id));
    Ok(earlier.take(PAGE_LEN).map(|report| shown(report, &call)).collect())
}

fn named(site: &Site, call: &Call) -> Outcome<MatchReport> {
    let report = site.hub.matches().into_iter().find(|report| report.id == call.parameters[0]);
    Ok(shown(report.ok_or_else(|| Cause::Missing.because("There is no such match."))?, call))
}

pub async fn one(site: Arc<Site>, call: Call) -> Outcome<MatchReport> {
    named(&site, &call)
}

/// Only a file that the report lists can be had, so the request never becomes part of a path.
pub async fn demo(site: Arc<Site>, call: Call) -> Outcome<Response> {
    let listed = named(&site, &call)?
        .demos
        .into_iter()
        .find(|it| it.rsplit('/').next() == Some(&call.parameters[1]));
    let name = listed.ok_or_else(|| Cause::Missing.because("That match has no such demo."))?;
    let locate = move |server: &mut _| {
        at_desk(server, |_, desk| {
            desk.env
                .files
                .home()
                .path(HomeFolder::Root, name)
                .map_err(|it| Cause::Missing.because(it))
        })
    };
    let path = site.game.ask(locate).await??;
    let explain = |cause: io::Error| {
        Cause::Missing.because(format_args!("That demo is no longer there: {cause}"))
    };
    let file = tokio::fs::File::open(path).await.map_err(explain)?;
    // It may still be growing.
    let length = file.metadata().await.map_err(explain)?.len();
    let chunks = stream::try_unfold(file.take(length), async |mut file| {
        let mut chunk = Vec::with_capacity(CHUNK_LEN);
        io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
    });
    Ok((
        [(CONTENT_TYPE, "application/octet-stream")],
        [(CONTENT_LENGTH, length)],
        Body::from_stream(chunks),
    )
        .into_response())
}

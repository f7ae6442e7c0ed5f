//! The API under `/api/v1/`. One table gives each route its role, its code and its description, so
//! no route can lack a check or be missing from `openapi.json`.

mod console;
mod events;
mod maps;
mod matches;
mod moderation;
mod openapi;
mod route;
mod settings;
mod status;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::routing::on;
use q3_admin::Measure::{Ban, Kick, Mute, Unmute};
use q3_admin::Role::{Moderator, Owner, Viewer};

use crate::Site;
use moderation::measure;
use route::{Route, failure};

const PREFIX: &str = "/api/v1/";

#[rustfmt::skip]
fn routes() -> Vec<Route> {
    let get = |path, role, summary| route::Head { method: Method::GET, path, role, summary, query: None };
    let post = |path, role, summary| route::Head { method: Method::POST, ..get(path, role, summary) };
    let put = |path, role, summary| route::Head { method: Method::PUT, ..get(path, role, summary) };
    let delete = |path, role, summary| route::Head { method: Method::DELETE, ..get(path, role, summary) };
    vec![
        get("me", Viewer, "The token's name and role").here(async |_, call| Ok(call.caller)),
        get("status", Viewer, "The server and its match").in_game(status::status),
        get("players", Viewer, "Everyone who is connected").in_game(status::players),
        get("history", Viewer, "Players and frame times of the last hour")
            .taking("after", "Only samples later than this, in seconds since 1970")
            .here(status::history),
        get("events", Viewer, "Server-sent events. Last-Event-ID resumes after that number, and 0 replays all that is kept")
            .taking("after", "The same as Last-Event-ID")
            .raw("text/event-stream", events::stream),
        get("matches", Viewer, "Reports of past matches, newest first, 50 at a time")
            .taking("before", "Only matches before the one with this id")
            .here(matches::list),
        get("matches/{id}", Viewer, "One report").here(matches::one),
        get("matches/{id}/demos/{name}", Owner, "A demo of a match, by its file name")
            .raw("application/octet-stream", matches::demo),
        get("maps", Moderator, "The maps that can be loaded").in_game(maps::list),
        get("maps/{name}/picture", Viewer, "A map's picture").raw("image/*", maps::picture),
        post("map", Moderator, "Changes the map").in_game(maps::change),
        post("players/{slot}/kick", Moderator, "Drops a player").in_game(|server, call, body| measure(Kick, server, call, body)),
        post("players/{slot}/ban", Moderator, "Drops a player, and bans the address").in_game(|server, call, body| measure(Ban, server, call, body)),
        post("players/{slot}/mute", Moderator, "Stops a player's chat, votes and voice").in_game(|server, call, body| measure(Mute, server, call, body)),
        post("players/{slot}/unmute", Moderator, "Takes a mute back").in_game(|server, call, body| measure(Unmute, server, call, body)),
        get("bans", Moderator, "Every ban, filter and mute").in_game(moderation::list),
        post("bans", Moderator, "Bans an address or a network").in_game(moderation::ban),
        delete("bans/{id}", Moderator, "Lifts a ban, a filter or a mute").in_game(moderation::lift),
        get("settings", Owner, "Every setting, with its help").in_game(settings::list),
        put("settings/{name}", Owner, "Changes a setting").in_game(settings::change),
        post("command", Owner, "Runs one console command").in_game(console::command),
        post("complete", Owner, "The words that the last one of a command could become").in_game(console::complete),
        post("say", Owner, "Speaks to the players").in_game(console::say),
        get("log", Owner, "The last 1000 lines of the log")
            .taking("after", "Only lines after the one with this id")
            .here(console::log),
        get("openapi.json", Viewer, "This description").here(async |_, _| Ok(openapi::document(&routes()))),
    ]
}

pub fn router(site: &Arc<Site>) -> Router {
    let add = |router: Router, route: Route| {
        let path = format!("{PREFIX}{}", route.head.path);
        let method = route.head.method.clone().try_into().expect("a usual method");
        let (site, route) = (Arc::clone(site), Arc::new(route));
        router.route(
            &path,
            on(method, async move |request: Request| route.answer(site, request).await),
        )
    };
    let router = routes().into_iter().fold(Router::new(), add);
    router
        .fallback(async || {
            failure(
                StatusCode::NOT_FOUND,
                "There is no such route; /api/v1/openapi.json lists them.",
            )
        })
        .method_not_allowed_fallback(async || {
            failure(StatusCode::METHOD_NOT_ALLOWED, "This route takes another method.")
        })
}

//! The web console's files, which are built into the program. They hold nothing of the server's, so
//! they need no token.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;

/// The scripts only ever set text. Should that change, the browser refuses to take it as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("../console/", $name)))),*] };
}

const PAGE: &str = include_str!("../console/index.html");
const FILES: [(&str, &str); 13] = files![
    "style.css",
    "main.js",
    "api.js",
    "dom.js",
    "players.js",
    "feed.js",
    "graphs.js",
    "terminal.js",
    "log.js",
    "maps.js",
    "settings.js",
    "bans.js",
    "matches.js"
];

pub fn router() -> Router {
    FILES.into_iter().chain([("/", PAGE)]).fold(Router::new(), |router, (path, text)| {
        let media_type = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some(_) => "text/css; charset=utf-8",
            None => "text/html; charset=utf-8",
        };
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (CACHE_CONTROL, "no-cache"),
            (REFERRER_POLICY, "no-referrer"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        router.route(path, get(async move || (headers, text)))
    })
}

//! The maps, their pictures, and changing to one.

use std::sync::Arc;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use q3_admin::Cause;
use q3_admin::event::Action;
use q3_admin::text::decode;
use q3_base::{BString, ByteSlice, Words};
use q3_server::Server;
use q3_server::settings::{MAPNAME, SV_RUNNING, SV_SERVERID};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::route::{Call, Done, Nothing, Outcome, at_desk};
use crate::Site;

/// A map that can be loaded.
#[derive(Serialize, JsonSchema)]
pub struct Map {
    /// Its name.
    name: String,
    /// Whether it is the one that runs.
    current: bool,
}

/// Which map to load.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapChange {
    /// Its name.
    map: String,
}

fn is_running(server: &Server, map: &[u8]) -> bool {
    server.cvars().get(SV_RUNNING) && server.cvars().get(MAPNAME).eq_ignore_ascii_case(map)
}

pub fn list(server: &mut Server, _: &Call, _: Nothing) -> Outcome<Vec<Map>> {
    let names = at_desk(server, |_, desk| Ok(desk.maps()))?;
    Ok(names
        .iter()
        .map(|name| Map { name: decode(name), current: is_running(server, name) })
        .collect())
}

pub fn change(server: &mut Server, call: &Call, MapChange { map }: MapChange) -> Outcome<Done> {
    if server.is_draining() {
        return Err(Cause::Invalid.because("The server is draining, so it would quit instead."));
    }
    let name = at_desk(server, |admin, desk| {
        let name = desk.maps().into_iter().find(|name| decode(name).eq_ignore_ascii_case(&map));
        let name = name
            .ok_or_else(|| Cause::Missing.because(format_args!("There is no map called {map}.")))?;
        admin.audit(desk.env, Action::new(&call.caller.name, "map", decode(&name)));
        Ok(name)
    })?;
    // What the game prints as it starts is for owners, so the answer is made here.
    let id_before = server.cvars().get(SV_SERVERID);
    super::console::run_to_end(server, Words::from_words([BString::from("map"), name.clone()]));
    match is_running(server, &name) && server.cvars().get(SV_SERVERID) != id_before {
        true => Ok(Done { output: format!("Changed the map to {}", name.as_bstr()) }),
        false => {
            Err(Cause::Failed.because(format_args!("{map} could not be loaded; the log says why.")))
        }
    }
}

pub async fn picture(site: Arc<Site>, Call { mut parameters, .. }: Call) -> Outcome<Response> {
    let (name, read) = (parameters.remove(0), site.read_picture);
    let file = site.game.ask(move |server| server.level_shot_of(name.as_bytes())).await?;
    let (extension, file) =
        file.ok_or_else(|| Cause::Missing.because("That map has no picture."))?;
    let picture = tokio::task::spawn_blocking(move || read(extension, file)).await;
    let picture = picture.unwrap_or_else(|cause| Err(cause.to_string()));
    let (media_type, bytes) = picture.map_err(|cause| {
        Cause::Missing.because(format_args!("That picture cannot be shown: {cause}"))
    })?;
    Ok(([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "private, max-age=3600")], bytes)
        .into_response())
}

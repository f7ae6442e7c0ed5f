//! The server, its match and its players.

use std::net::IpAddr;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use q3_admin::Role;
use q3_admin::event::{Team, TeamScores, Who};
use q3_admin::text::{decode, plain};
use q3_server::{PlayerReport, Server};
use schemars::JsonSchema;
use serde::Serialize;

use super::route::{Call, Nothing, Outcome, at_desk, number};
use crate::Site;
use crate::history::Sample;

/// The server and its match.
#[derive(Serialize, JsonSchema)]
pub struct Status {
    /// The server's name, without colour codes.
    hostname: String,
    /// The same with them.
    hostname_raw: String,
    /// q3ded's version.
    version: &'static str,
    /// How long the process has run.
    uptime_seconds: u64,
    /// The mod's folder.
    game: String,
    /// The map, if one runs.
    map: Option<String>,
    /// `g_gametype`.
    gametype: i32,
    /// `idle`, `warmup`, `playing` or `intermission`.
    state: &'static str,
    /// The game's time since the match began.
    clock_seconds: u64,
    /// In minutes. A limit of 0 is none.
    timelimit: i32,
    /// The score that wins.
    fraglimit: i32,
    /// The captures that win.
    capturelimit: i32,
    /// The teams' scores, in a team game.
    team_scores: Option<TeamScores>,
    /// How many people are connected.
    people: usize,
    /// How many bots are.
    bots: usize,
    /// Room for both.
    max_players: usize,
    /// Whether the game asks for a password.
    needs_password: bool,
    /// Whether the server will quit when the match ends.
    draining: bool,
    /// The number of the latest event, to read on from.
    last_event: u64,
}

/// Someone who is connected.
#[derive(Serialize, JsonSchema)]
pub struct Player {
    #[serde(flatten)]
    who: Who,
    /// The side.
    team: Team,
    /// The score.
    score: i32,
    /// The round trip in milliseconds, for a person who is in the world.
    ping: Option<i32>,
    /// The share of that person's recent packets that did not arrive, from 0 to 1.
    loss: Option<f64>,
    /// Where from. Only moderators and owners get this and the next two.
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<IpAddr>,
    /// Whether the player is muted.
    #[serde(skip_serializing_if = "Option::is_none")]
    muted: Option<bool>,
    /// When that ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    muted_until: Option<DateTime<Utc>>,
}

pub fn status(server: &mut Server, _: &Call, _: Nothing) -> Outcome<Status> {
    let (uptime, last_event) =
        at_desk(server, |admin, desk| Ok((desk.env.now(), admin.hub().latest())))?;
    let report = server.report();
    let bots = report.players.iter().filter(|player| player.is_bot).count();
    Ok(Status {
        hostname: plain(&report.hostname),
        hostname_raw: decode(&report.hostname),
        version: env!("CARGO_PKG_VERSION"),
        uptime_seconds: uptime.as_secs(),
        game: decode(&report.game),
        map: report.map.map(|map| decode(&map)),
        gametype: report.game_type,
        state: report.state.name(),
        clock_seconds: report.clock.as_secs(),
        timelimit: report.limits.minutes,
        fraglimit: report.limits.frags,
        capturelimit: report.limits.captures,
        team_scores: report.team_scores.map(TeamScores::from),
        people: report.players.len() - bots,
        bots,
        max_players: report.slots,
        needs_password: report.needs_password,
        draining: report.is_draining,
        last_event,
    })
}

pub fn players(server: &mut Server, call: &Call, _: Nothing) -> Outcome<Vec<Player>> {
    let is_trusted = call.caller.role >= Role::Moderator;
    at_desk(server, |admin, desk| {
        let player = |(row, address): (PlayerReport, Option<IpAddr>)| Player {
            who: Who::new(row.id, &row.name, row.is_bot),
            team: row.team.into(),
            score: row.score,
            ping: row.ping,
            loss: row.loss.map(|per_mille| f64::from(per_mille) / 1000.0),
            address: address.filter(|_| is_trusted),
            muted: is_trusted.then(|| admin.mute_of(row.id).is_some()),
            muted_until: admin.mute_of(row.id).filter(|_| is_trusted).and_then(|note| note.until),
        };
        let addresses = desk.players().map(|player| player.address.map(|it| it.ip()));
        Ok(desk.report().players.into_iter().zip(addresses).map(player).collect())
    })
}

pub async fn history(site: Arc<Site>, call: Call) -> Outcome<Vec<Sample>> {
    Ok(site.history.after(call.query.as_deref().map_or(Ok(0), number)?))
}

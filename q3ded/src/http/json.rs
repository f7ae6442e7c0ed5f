//! The status page's data, for programs.

use std::sync::Arc;

use q3_admin::MatchReport;
use q3_admin::event::Team;
use q3_admin::text::{decode, plain};
use q3_server::{PlayerReport, Report};
use serde_json::{Value, json};

/// The document at `/status.json`.
pub fn status(report: &Report, results: &[Arc<MatchReport>], level_shot: Option<&str>) -> Value {
    json!({
        "hostname": plain(&report.hostname),
        "hostname_raw": decode(&report.hostname),
        "game": decode(&report.game),
        "map": report.map.as_ref().map(|map| decode(map)),
        "levelshot": level_shot,
        "gametype": report.game_type,
        "max_players": report.slots,
        "needs_password": report.needs_password,
        "team_scores": report.team_scores.map(|[red, blue]| json!({ "red": red, "blue": blue })),
        "players": report.players.iter().map(player).collect::<Vec<_>>(),
        "state": report.state.name(),
        "clock_seconds": report.clock.as_secs(),
        "timelimit": report.limits.minutes,
        "fraglimit": report.limits.frags,
        "capturelimit": report.limits.captures,
        "draining": report.is_draining,
        "results": results.iter().map(|it| result(it)).collect::<Vec<_>>(),
    })
}

fn player(player: &PlayerReport) -> Value {
    json!({
        "name": plain(&player.name),
        "name_raw": decode(&player.name),
        "score": player.score,
        "ping": player.ping,
        "bot": player.is_bot,
        "team": Team::from(player.team),
    })
}

fn result(report: &MatchReport) -> Value {
    let players =
        report.players.iter().map(|it| json!({ "name": it.player.name, "score": it.score }));
    json!({
        "map": report.map,
        "ended": report.ended,
        "completed": report.completed,
        "team_scores": report.team_scores,
        "players": players.collect::<Vec<_>>(),
    })
}

//! The status page's data, for programs.

use q3_server::{PlayerReport, Report, Team};
use serde_json::{Value, json};

use super::text::{decode, plain};

/// The document at `/status.json`.
pub fn status(report: &Report, level_shot: Option<&str>) -> Value {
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
    })
}

fn player(player: &PlayerReport) -> Value {
    let team = match player.team {
        Team::Free => "free",
        Team::Red => "red",
        Team::Blue => "blue",
        Team::Spectator => "spectator",
        Team::Connecting => "connecting",
    };
    json!({
        "name": plain(&player.name),
        "name_raw": decode(&player.name),
        "score": player.score,
        "ping": player.ping,
        "bot": player.is_bot,
        "team": team,
    })
}

//! The status page.
//!
//! It is complete as it is sent, and needs no script. The few lines that it has fetch it again and
//! swap the contents, so this is the only place where names meet HTML.

use std::cmp::Reverse;

use q3_server::{PlayerReport, Report, Team};

use super::text::{Coloured, Html, decode, plain};

/// The whole page. Its script carries `nonce`.
pub fn render(report: &Report, level_shot: Option<&str>, nonce: &str) -> String {
    let picture = level_shot.map(|url| format!(r#"<img src="{}" alt="">"#, Html(url)));
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        title = Html(&plain(&report.hostname)),
        hostname = Coloured(&report.hostname),
        picture = picture.unwrap_or_default(),
        facts = facts(report),
        scoreboard = scoreboard(report),
        nonce = nonce,
    )
}

fn facts(report: &Report) -> String {
    let Some(map) = &report.map else { return String::new() };
    let facts = [
        Some(decode(map)),
        Some(game_type(report.game_type)),
        Some(format!("{} / {} players", report.players.len(), report.slots)),
        Some(decode(&report.game)),
        report.needs_password.then(|| "Password needed".into()),
    ];
    facts.iter().flatten().map(|fact| format!("<li>{}</li>", Html(fact))).collect()
}

/// Beyond id's own, each mod numbers its modes as it likes.
fn game_type(number: i32) -> String {
    match number {
        0 => "Free for all".into(),
        1 => "Duel".into(),
        3 => "Team deathmatch".into(),
        4 => "Capture the flag".into(),
        _ => format!("Game type {number}"),
    }
}

fn scoreboard(report: &Report) -> String {
    if report.players.is_empty() {
        let news = if report.map.is_some() { "Nobody is playing." } else { "No map is running." };
        return format!(r#"<p class="empty">{news}</p>"#);
    }
    let mut players: Vec<&PlayerReport> = report.players.iter().collect();
    players.sort_by_key(|player| (player.team, Reverse(player.score)));
    let teams = players.chunk_by(|left, right| left.team == right.team);
    teams.map(|team| table(team, report.team_scores.unwrap_or_default())).collect()
}

fn table(players: &[&PlayerReport], [red, blue]: [i32; 2]) -> String {
    let (class, heading) = match players[0].team {
        Team::Free => ("free", "Players".into()),
        Team::Red => ("red", format!("Red team <b>{red}</b>")),
        Team::Blue => ("blue", format!("Blue team <b>{blue}</b>")),
        Team::Spectator => ("aside", "Spectators".into()),
        Team::Connecting => ("aside", "Connecting".into()),
    };
    let has_scores = class != "aside";
    let rows: String = players.iter().map(|player| row(player, has_scores)).collect();
    let score = if has_scores { "Score" } else { "" };
    format!(
        "<table class=\"{class}\"><thead><tr><th>{heading}<th>{score}<th>Ping</thead>\n\
         <tbody>{rows}</tbody></table>\n"
    )
}

fn row(player: &PlayerReport, has_score: bool) -> String {
    let score = if has_score { player.score.to_string() } else { String::new() };
    let ping = match player.ping {
        Some(ping) => ping.to_string(),
        None if player.is_bot => "bot".into(),
        None => String::new(),
    };
    // The isolation keeps a name's right-to-left marks to itself.
    format!("<tr><td><bdi>{}</bdi><td>{score}<td>{ping}</tr>\n", Coloured(&player.name))
}

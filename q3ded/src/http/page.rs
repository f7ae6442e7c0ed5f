//! The status page.
//!
//! It is complete as it is sent, and needs no script. The few lines that it has fetch it again and
//! swap the contents, so `page.html` is the only place where names meet HTML. That template escapes
//! every value.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use q3_admin::MatchReport;
use q3_admin::text::{Stretch, decode, plain, stretches};
use q3_server::{Limits, MatchState, PlayerReport, Report, Team};

/// From this game type on, id's game is won by captures.
const CAPTURE_THE_FLAG: i32 = 4;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: String,
    hostname: Vec<Stretch>,
    level_shot: Option<&'a str>,
    facts: Vec<String>,
    has_map: bool,
    tables: Vec<Table>,
    results: &'a [Arc<MatchReport>],
    nonce: &'a str,
}

/// The players of one team.
struct Table {
    class: &'static str,
    heading: &'static str,
    team_score: Option<i32>,
    has_scores: bool,
    rows: Vec<Row>,
}

struct Row {
    name: Vec<Stretch>,
    score: i32,
    ping: Option<i32>,
    is_bot: bool,
}

/// The whole page. Its script carries `nonce`.
pub fn render(
    report: &Report,
    results: &[Arc<MatchReport>],
    level_shot: Option<&str>,
    nonce: &str,
) -> String {
    let mut players: Vec<&PlayerReport> = report.players.iter().collect();
    players.sort_by_key(|player| (player.team, Reverse(player.score)));
    let teams = players.chunk_by(|left, right| left.team == right.team);
    let page = Page {
        title: plain(&report.hostname),
        hostname: stretches(&report.hostname),
        level_shot,
        facts: facts(report),
        has_map: report.map.is_some(),
        tables: teams.map(|team| table(team, report.team_scores.unwrap_or_default())).collect(),
        results,
        nonce,
    };
    page.to_string()
}

fn facts(report: &Report) -> Vec<String> {
    let Some(map) = &report.map else { return Vec::new() };
    let mut facts = vec![
        decode(map),
        game_type(report.game_type),
        format!("{} / {} players", report.players.len(), report.slots),
        decode(&report.game),
    ];
    facts.extend(report.needs_password.then(|| "Password needed".into()));
    facts.extend(progress(report));
    facts.extend(report.is_draining.then(|| "Closing after this match".into()));
    facts
}

/// The clock, and what ends the match.
fn progress(report: &Report) -> Vec<String> {
    let (Limits { minutes, frags, captures }, seconds) = (report.limits, report.clock.as_secs());
    let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
    let clock = match report.state {
        MatchState::Warmup => "Warm-up".into(),
        MatchState::Intermission => "Match over".into(),
        _ if minutes > 0 => format!("{clock} of {minutes}:00"),
        _ => clock,
    };
    let (limit, what) =
        if report.game_type >= CAPTURE_THE_FLAG { (captures, "Capture") } else { (frags, "Frag") };
    [clock].into_iter().chain((limit > 0).then(|| format!("{what} limit {limit}"))).collect()
}

/// Only id's game types get a name, since mods give the higher numbers different meanings.
fn game_type(number: i32) -> String {
    match number {
        0 => "Free for all".into(),
        1 => "Duel".into(),
        3 => "Team deathmatch".into(),
        4 => "Capture the flag".into(),
        _ => format!("Game type {number}"),
    }
}

fn table(players: &[&PlayerReport], [red, blue]: [i32; 2]) -> Table {
    let (class, heading, team_score) = match players[0].team {
        Team::Free => ("free", "Players", None),
        Team::Red => ("red", "Red team", Some(red)),
        Team::Blue => ("blue", "Blue team", Some(blue)),
        Team::Spectator => ("aside", "Spectators", None),
        Team::Connecting => ("aside", "Connecting", None),
    };
    let row = |&&PlayerReport { ref name, score, ping, is_bot, .. }| Row {
        name: stretches(name),
        score,
        ping,
        is_bot,
    };
    let rows = players.iter().map(row).collect();
    Table { class, heading, team_score, has_scores: class != "aside", rows }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_even_when_split_by_a_colour() {
        let page =
            render(&Report { hostname: "<^1b>&\"^9'".into(), ..Report::default() }, &[], None, "");
        let expected = r#"<h1>&#60;<span class="c1">b&#62;&#38;&#34;</span><span class="c1">&#39;</span></h1>"#;
        assert!(page.contains(expected), "{page}");
    }

    #[test]
    fn each_team_has_a_table() {
        let player = |name: &str, team, ping: Option<i32>| PlayerReport {
            id: q3_server::PlayerId { slot: q3_abi::ClientNum::new(0).unwrap(), serial: 0 },
            loss: None,
            name: name.into(),
            score: 3,
            ping,
            is_bot: ping.is_none(),
            team,
        };
        let players = vec![player("<b>", Team::Spectator, Some(48)), player("a", Team::Red, None)];
        let (map, team_scores) = (Some("<i>".into()), Some([2, 1]));
        let page =
            render(&Report { map, team_scores, players, ..Report::default() }, &[], None, "");
        for part in [
            "<ul><li>&#60;i&#62;</li><li>Free for all</li>",
            "<table class=\"red\"><thead><tr><th>Red team <b>2</b><th>Score<th>Ping</thead>",
            "<tr><td><bdi>a</bdi><td>3<td>bot</tr>",
            "<th>Spectators<th><th>Ping",
            "<tr><td><bdi>&#60;b&#62;</bdi><td><td>48</tr>",
        ] {
            assert!(page.contains(part), "{part} is not in {page}");
        }
    }
}

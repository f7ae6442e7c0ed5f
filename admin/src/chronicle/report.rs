//! The report of a match, which is filled in as the match goes on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use q3_server::{MatchState, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Team, TeamScores, Who};
use crate::text::plain;

/// These bound a report, whatever players and mods do.
const MAX_PARTICIPANTS: usize = 256;
const MAX_WEAPONS: usize = 128;

/// How a match went.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MatchReport {
    /// Ids sort by time.
    pub id: String,
    /// The server's name.
    pub server: String,
    /// The mod's folder.
    pub game: String,
    /// The map.
    pub map: String,
    /// `g_gametype`.
    pub gametype: i32,
    /// When it began.
    pub started: DateTime<Utc>,
    /// When it ended.
    pub ended: DateTime<Utc>,
    /// How long it lasted by the game's clock.
    pub seconds: u64,
    /// Whether it reached the final scoreboard. If not, a restart or another map cut it short.
    pub completed: bool,
    /// Whether it was only a warm-up.
    pub warmup: bool,
    /// The teams' scores, in a team game.
    pub team_scores: Option<TeamScores>,
    /// How many deaths the game logged, whatever their cause.
    pub kills: u32,
    /// The same, by weapon.
    pub weapons: BTreeMap<String, u32>,
    /// Everyone who played, the best score first.
    pub players: Vec<Participant>,
    /// The demos recorded during it, as paths in the home folder. Only owners get them.
    pub demos: Vec<String>,
}

/// One stay of one player in a match.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Participant {
    /// Who, under the last name.
    #[serde(flatten)]
    pub player: Who,
    /// The last side that it played on.
    pub team: Team,
    /// The game's score.
    pub score: i32,
    /// How often it killed someone else.
    pub kills: u32,
    /// How often it died, whatever the cause.
    pub deaths: u32,
    /// How many of those deaths were by its own hand or by the map.
    pub suicides: u32,
    /// Its kills, by weapon.
    pub weapons: BTreeMap<String, u32>,
    /// Whether it had gone before the end.
    pub left: bool,
}

fn count(weapons: &mut BTreeMap<String, u32>, weapon: &str) {
    let is_known = weapons.len() < MAX_WEAPONS || weapons.contains_key(weapon);
    *weapons.entry(if is_known { weapon } else { "other" }.into()).or_default() += 1;
}

impl MatchReport {
    /// A player's row, which is made if there is room.
    fn row(&mut self, who: &Who) -> Option<&mut Participant> {
        if let Some(index) = self.players.iter().position(|it| it.player.serial == who.serial) {
            return self.players.get_mut(index);
        }
        if self.players.len() == MAX_PARTICIPANTS {
            let gone = self.players.iter().enumerate().filter(|(_, it)| it.left);
            self.players.remove(gone.min_by_key(|(_, it)| it.kills + it.deaths)?.0);
        }
        let (score, kills, deaths, suicides, weapons, left) = Default::default();
        let (player, team) = (who.clone(), Team::Free);
        self.players.push(Participant {
            player,
            team,
            score,
            kills,
            deaths,
            suicides,
            weapons,
            left,
        });
        self.players.last_mut()
    }

    pub(super) fn count_kill(&mut self, killer: Option<&Who>, victim: &Who, weapon: &str) {
        let killer = killer.filter(|killer| killer.serial != victim.serial);
        self.kills += 1;
        count(&mut self.weapons, weapon);
        if let Some(row) = self.row(victim) {
            row.deaths += 1;
            row.suicides += u32::from(killer.is_none());
        }
        if let Some(row) = killer.and_then(|killer| self.row(killer)) {
            row.kills += 1;
            count(&mut row.weapons, weapon);
        }
    }

    /// Takes a player's new name, or its leaving.
    pub(super) fn update(&mut self, who: &Who, has_left: bool) {
        if let Some(row) = self.players.iter_mut().find(|it| it.player.serial == who.serial) {
            (row.player, row.left) = (who.clone(), has_left);
        }
    }

    /// Takes the side and the score of someone who plays.
    pub(super) fn score(&mut self, who: &Who, team: Team, score: i32) {
        if let Some(row) = self.row(who) {
            (row.team, row.score) = (team, score);
        }
    }

    /// Takes how the match as a whole stands.
    pub(super) fn follow(&mut self, report: &Report) {
        self.server = plain(&report.hostname);
        self.seconds = report.clock.as_secs();
        self.warmup = report.state == MatchState::Warmup;
        self.team_scores = report.team_scores.map(TeamScores::from).or(self.team_scores);
    }

    pub(super) fn rank(&mut self) {
        self.players.sort_by_key(|row| (row.left, Reverse(row.score)));
    }

    /// Whether it is worth telling the public: someone played, and it was no warm-up.
    pub fn is_result(&self) -> bool {
        !self.warmup && !self.players.is_empty()
    }

    /// Who won, in a few words: `Red 5, Blue 3` or `Sarge 20, Doom 14, Major 9`.
    pub fn outcome(&self) -> String {
        let best = self.players.iter().take(3).map(|it| format!("{} {}", it.player.name, it.score));
        match self.team_scores {
            Some(TeamScores { red, blue }) => format!("Red {red}, Blue {blue}"),
            None => best.collect::<Vec<_>>().join(", "),
        }
    }
}

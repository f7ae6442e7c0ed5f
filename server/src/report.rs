//! The match as the public may see it.
//!
//! A [`Report`] is public, so it has no field for an address or for a setting of the operator's.

use std::time::Duration;

use q3_abi::ClientNum;
use q3_base::number::atoi;
use q3_base::{BString, Info};
use q3_fs::{FileReader, FileSystem};

use crate::clients::{Client, Phase, Slots};
use crate::env::Env;
use crate::level::{Level, SINGLE_PLAYER, WARMUP};
use crate::match_event::PlayerId;
use crate::settings::{G_GAMETYPE, SV_HOSTNAME, SV_PRIVATE_CLIENTS};

/// The configstrings in which id's game, and the mods made from it, keep these.
const RED_SCORE: usize = 6;
const BLUE_SCORE: usize = 7;
const START_TIME: usize = 21;
const INTERMISSION: usize = 22;
const FIRST_PLAYER: usize = 544;
/// How players move while the final scoreboard is shown.
const AT_INTERMISSION: i32 = 5;

/// The server as the public may see it. Text keeps its colour codes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// `sv_hostname`.
    pub hostname: BString,
    /// The folder of the mod, or of the base game.
    pub game: BString,
    /// The running map, unless there is none or it is a single-player game.
    pub map: Option<BString>,
    /// `g_gametype`.
    pub game_type: i32,
    /// How many slots there are.
    pub slots: usize,
    /// Whether the game asks for a password.
    pub needs_password: bool,
    /// Whether nobody can play without a password: the game's, or that of the private slots.
    pub is_private: bool,
    /// The red and the blue team's scores, if anyone is on a team.
    pub team_scores: Option<[i32; 2]>,
    /// Everyone who is connected, by slot.
    pub players: Vec<PlayerReport>,
    /// How far the match has come.
    pub state: MatchState,
    /// The game's time since the match began.
    pub clock: Duration,
    /// What ends the match.
    pub limits: Limits,
    /// Whether the server will quit when the match ends.
    pub is_draining: bool,
}

/// How far a match has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MatchState {
    /// No map runs.
    #[default]
    Idle,
    /// It waits for players, or counts down to its start.
    Warmup,
    /// It is on.
    Playing,
    /// It is over, and the scores are shown.
    Intermission,
}

/// The game's limits. Zero is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// `timelimit`.
    pub minutes: i32,
    /// `fraglimit`.
    pub frags: i32,
    /// `capturelimit`.
    pub captures: i32,
}

impl MatchState {
    /// Its name, for programs.
    pub fn name(self) -> &'static str {
        ["idle", "warmup", "playing", "intermission"][self as usize]
    }

    pub(crate) fn of(slots: &Slots, level: Option<&Level>) -> Self {
        let Some(level) = level else { return Self::Idle };
        let playing = slots.present().filter(|(_, client)| client.phase == Phase::Playing);
        let mut states = playing.filter_map(|(it, _)| level.world.data.player(it)).peekable();
        // The configstring is set a second before the end, in which scores can still change.
        let is_over = match states.peek() {
            Some(_) => states.any(|it| it.field(|p| &p.move_kind).get() == AT_INTERMISSION),
            None => atoi(level.configstrings.get(INTERMISSION)) == 1,
        };
        match atoi(level.configstrings.get(WARMUP)) {
            _ if is_over => Self::Intermission,
            0 => Self::Playing,
            // A restart that the operator has announced uses the same countdown.
            _ if level.restart_at.is_some() => Self::Playing,
            _ => Self::Warmup,
        }
    }
}

/// A row of the scoreboard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerReport {
    /// Who it is.
    pub id: PlayerId,
    /// The name.
    pub name: BString,
    /// The score.
    pub score: i32,
    /// The round trip in milliseconds, for a person who is in the world.
    pub ping: Option<i32>,
    /// How many of each thousand of that person's recent messages were lost.
    pub loss: Option<u32>,
    /// Whether it is a bot.
    pub is_bot: bool,
    /// The side.
    pub team: Team,
}

/// Where a player stands in the match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Team {
    /// Playing alone.
    Free,
    /// On the red team.
    Red,
    /// On the blue team.
    Blue,
    /// Watching.
    Spectator,
    /// Not in the world yet.
    Connecting,
}

impl Report {
    pub(crate) fn of(env: &Env, slots: &Slots, level: Option<&Level>) -> Self {
        let game_type = env.cvars.get(G_GAMETYPE);
        let number = |name| env.cvars.value(name).map_or(0, |value| value.int());
        let mut report = Self {
            hostname: env.cvars.get(SV_HOSTNAME).into(),
            game: env.files.layout().current_game().into(),
            game_type,
            slots: slots.capacity(),
            needs_password: number("g_needpass") != 0,
            state: MatchState::of(slots, level),
            limits: Limits {
                minutes: number("timelimit"),
                frags: number("fraglimit"),
                captures: number("capturelimit"),
            },
            ..Self::default()
        };
        // Not every mod sets `g_needpass`, and none does before its first frame.
        let password = env.cvars.value("g_password").map(|value| value.text()).unwrap_or_default();
        report.is_private = report.needs_password
            || !password.is_empty() && !password.eq_ignore_ascii_case(b"none")
            || env.cvars.get(SV_PRIVATE_CLIENTS) as usize >= slots.capacity();
        if let Some(level) = level.filter(|_| game_type != SINGLE_PLAYER) {
            report.map = Some(level.name.clone());
            let start = level.configstrings.get(START_TIME);
            let start = if start.is_empty() { level.started_at } else { atoi(start) };
            report.clock = Duration::from_millis(level.time.saturating_sub(start).max(0) as u64);
            report.players = slots.present().map(|(it, who)| row(level, it, who)).collect();
            let has_teams =
                report.players.iter().any(|it| matches!(it.team, Team::Red | Team::Blue));
            let score = |index| atoi(level.configstrings.get(index));
            report.team_scores = has_teams.then(|| [RED_SCORE, BLUE_SCORE].map(score));
        }
        report
    }
}

/// A map's picture and its file name extension, found as a client would find it.
pub fn level_shot(files: &FileSystem, map: &[u8]) -> Option<(&'static str, FileReader)> {
    ["tga", "jpg", "jpeg", "png"].into_iter().find_map(|extension| {
        let name = [b"levelshots/", map, b".", extension.as_bytes()].concat();
        Some((extension, files.peek(name).ok()?))
    })
}

fn row(level: &Level, number: ClientNum, client: &Client) -> PlayerReport {
    let is_playing = client.phase == Phase::Playing;
    let team = match Info::parse(level.configstrings.get(FIRST_PLAYER + number.index())).int("t") {
        _ if !is_playing => Team::Connecting,
        1 => Team::Red,
        2 => Team::Blue,
        3 => Team::Spectator,
        _ => Team::Free,
    };
    // A spectator's player state is that of whoever it follows.
    let has_score = !matches!(team, Team::Spectator | Team::Connecting);
    PlayerReport {
        id: client.id(number),
        name: client.name().into(),
        score: if has_score { level.world.data.score(number) } else { 0 },
        ping: (is_playing && !client.is_bot()).then(|| client.ping()),
        loss: client.as_human().filter(|_| is_playing).map(|human| human.link.loss.per_mille()),
        is_bot: client.is_bot(),
        team,
    }
}

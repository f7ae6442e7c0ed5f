//! What the server shows and offers to the web: the match, its pk3s, and where to get those.
//!
//! A [`Report`] is public, so it has no field for an address or for a setting of the operator's.

use q3_abi::ClientNum;
use q3_base::number::atoi;
use q3_base::{BString, Info, info};
use q3_fs::{Downloads, FileReader};

use crate::Server;
use crate::client::{Client, Phase};
use crate::level::{Level, SINGLE_PLAYER};
use crate::settings::{G_GAMETYPE, SV_ALLOW_DOWNLOAD, SV_DL_URL, SV_HOSTNAME};

/// The configstrings in which id's game, and the mods made from it, keep these.
const RED_SCORE: usize = 6;
const BLUE_SCORE: usize = 7;
const FIRST_PLAYER: usize = 544;
/// The bits of `sv_allowDownload`.
const DOWNLOADS_ON: i32 = 1;
const NO_REDIRECT: i32 = 2;
const URL_KEY: &str = "sv_dlURL";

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
    /// The red and the blue team's scores, if anyone is on a team.
    pub team_scores: Option<[i32; 2]>,
    /// Everyone who is connected, by slot.
    pub players: Vec<PlayerReport>,
}

/// A row of the scoreboard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerReport {
    /// The name.
    pub name: BString,
    /// The score.
    pub score: i32,
    /// The round trip in milliseconds, for a person who is in the world.
    pub ping: Option<i32>,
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

/// A web server with the pk3s, to be named to clients while `sv_dlURL` is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DownloadSite {
    /// Its address, without a final slash.
    pub url: String,
    /// Whether only the LAN can reach it. A client that cannot reach `sv_dlURL` gives up instead of
    /// trying UDP, so the others must not hear of it.
    pub is_private: bool,
}

impl Server {
    /// The match as it stands.
    pub fn report(&self) -> Report {
        let game_type = self.cvars.get(G_GAMETYPE);
        let mut report = Report {
            hostname: self.cvars.get(SV_HOSTNAME).into(),
            game: self.files.layout().current_game().into(),
            game_type,
            slots: self.clients.capacity(),
            needs_password: self.cvars.value("g_needpass").is_some_and(|value| value.int() != 0),
            ..Report::default()
        };
        if let Some(level) = self.level.get().ok().filter(|_| game_type != SINGLE_PLAYER) {
            report.map = Some(level.name.clone());
            report.players = self.clients.present().map(|(it, who)| row(level, it, who)).collect();
            let has_teams =
                report.players.iter().any(|it| matches!(it.team, Team::Red | Team::Blue));
            let score = |index| atoi(level.configstrings.get(index));
            report.team_scores = has_teams.then(|| [RED_SCORE, BLUE_SCORE].map(score));
        }
        report
    }

    /// The running map's picture and its file name extension, found as a client would find it.
    pub fn level_shot(&self) -> Option<(&'static str, FileReader)> {
        let map = &self.level.get().ok()?.name;
        ["tga", "jpg", "jpeg", "png"].into_iter().find_map(|extension| {
            let name = [b"levelshots/", map.as_slice(), b".", extension.as_bytes()].concat();
            Some((extension, self.files.peek(name).ok()?))
        })
    }

    /// The pk3s that may be fetched over HTTP now.
    pub fn web_downloads(&self) -> Downloads {
        let level = self.level.get().ok().filter(|_| self.allows_web_downloads());
        level.map(|level| level.downloads.clone()).unwrap_or_default()
    }

    /// Says which web server has the pk3s of [`Self::web_downloads`], if any.
    pub fn set_download_site(&mut self, site: Option<DownloadSite>) {
        if std::mem::replace(&mut self.download_site, site) != self.download_site {
            self.cvars.mark_changed(q3_cvar::Flags::SERVERINFO);
        }
    }

    fn allows_web_downloads(&self) -> bool {
        self.cvars.get(SV_ALLOW_DOWNLOAD) & (DOWNLOADS_ON | NO_REDIRECT) == DOWNLOADS_ON
    }

    fn offered_site(&self) -> Option<&DownloadSite> {
        let is_wanted = || self.allows_web_downloads() && self.cvars.get(SV_DL_URL).is_empty();
        self.download_site.as_ref().filter(|_| is_wanted())
    }

    /// The pair that the serverinfo gets beyond the cvars. `sv_dlURL` itself is left alone, since
    /// it is saved, and would pass for the operator's choice in the next run.
    pub(crate) fn download_site_info(&self) -> Info {
        let mut pair = Info::new();
        // A URL that an info string cannot carry is left out.
        let _ = self.offered_site().map(|site| pair.set(URL_KEY, &site.url));
        pair
    }

    /// The serverinfo for the gamestate of one client, if it differs from everyone's.
    pub(crate) fn serverinfo_for(&self, number: ClientNum) -> Option<BString> {
        let address = self.clients.get(number)?.address()?;
        self.offered_site().filter(|site| site.is_private && !self.is_lan(address.ip()))?;
        let mut serverinfo = self.serverinfo(info::MAX_LEN).info;
        serverinfo.remove(URL_KEY);
        Some(serverinfo.as_bytes().into())
    }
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
        name: client.name().into(),
        score: if has_score { level.world.data.score(number) } else { 0 },
        ping: (is_playing && !client.is_bot()).then(|| client.ping()),
        is_bot: client.is_bot(),
        team,
    }
}

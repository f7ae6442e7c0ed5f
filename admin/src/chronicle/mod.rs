//! Turns what the engine saw into events for listeners, and into a report of each match.
//!
//! Who joined, left or spoke comes from the engine, and scores and sides from the game's state.
//! Only kills are read from what the game prints.

mod archive;
mod kill;
mod report;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use q3_base::BString;
use q3_fs::HomeFolder;
use q3_server::settings::{G_GAMETYPE, MAPNAME, SV_HOSTNAME};
use q3_server::{Audience, Desk, Env, MatchEvent, MatchEventKind, MatchState, PlayerId, Report};

pub use report::{MatchReport, Participant};

use crate::demo_notes::DemoNotes;
use crate::event::{Kind, Team, Who};
use crate::scribe::Scribe;
use crate::settings::SV_ADMIN_MATCHES;
use crate::text::{decode, plain};
use crate::{Hub, files, has_listeners};
use kill::Kill;

const FOLDER: &str = "matches";
/// How often the scores are read when nothing has hinted at a change.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// The players, and the match that is on.
#[derive(Default)]
pub struct Chronicle {
    pub demos: DemoNotes,
    pub keeps_results: bool,
    /// By slot, each with the side that listeners know of.
    roster: BTreeMap<usize, (Who, Team)>,
    current: Option<MatchReport>,
    /// When someone last spoke, from which slot, and what.
    last_chat: Option<(Duration, usize, BString)>,
    last_start: DateTime<Utc>,
    next_look: Duration,
    has_loaded: bool,
}

impl Chronicle {
    fn is_on(&self, env: &Env) -> bool {
        self.keeps_results || has_listeners(&env.cvars)
    }

    fn who(&self, player: PlayerId) -> Option<Who> {
        self.roster.get(&player.slot.index()).map(|(who, _)| who.clone())
    }

    pub fn hear(&mut self, event: &MatchEvent, env: &Env, hub: &Arc<Hub>, scribe: &mut Scribe) {
        if let MatchEventKind::Said { player, text, .. } = &event.kind {
            self.last_chat = Some((event.at, player.slot.index(), text.clone()));
        }
        match &event.kind {
            // Most of what is printed is items being picked up, which changes no score.
            MatchEventKind::Printed { text } if text.starts_with(b"Item:") => return,
            MatchEventKind::Printed { text } => self.read(text, event.at, env, hub),
            MatchEventKind::LevelStarted { map, .. } => {
                self.end_match(None, env, hub, scribe);
                self.demos.begin_match();
                if self.is_on(env) {
                    self.start_match(map, env, hub);
                }
            }
            MatchEventKind::LevelEnded => self.end_match(None, env, hub, scribe),
            kind => _ = self.follow_player(kind, env, hub),
        }
        self.next_look = Duration::ZERO;
    }

    fn follow_player(&mut self, kind: &MatchEventKind, env: &Env, hub: &Hub) -> Option<()> {
        match kind {
            MatchEventKind::Joined { player, name, address } => {
                let player = Who::new(*player, name, address.is_none());
                self.roster.insert(player.slot, (player.clone(), Team::Free));
                hub.publish(env, || Kind::Join {
                    player,
                    address: address.map(|it| it.ip()),
                    people: self.roster.values().filter(|(who, _)| !who.bot).count(),
                    map: decode(env.cvars.get(MAPNAME)),
                    server: plain(env.cvars.get(SV_HOSTNAME)),
                });
            }
            MatchEventKind::Renamed { player, name } => {
                let (who, _) = self.roster.get_mut(&player.slot.index())?;
                let old_name = std::mem::replace(who, Who::new(*player, name, who.bot)).name;
                self.current.iter_mut().for_each(|report| report.update(who, false));
                hub.publish(env, || Kind::Rename { player: who.clone(), old_name });
            }
            MatchEventKind::Left { player, reason } => {
                let (player, _) = self.roster.remove(&player.slot.index())?;
                self.current.iter_mut().for_each(|report| report.update(&player, true));
                hub.publish(env, || Kind::Leave { player, reason: plain(reason) });
            }
            MatchEventKind::Said { player, audience, text } => {
                let (player, team_only) = (self.who(*player)?, *audience != Audience::Everyone);
                hub.publish(env, || Kind::Chat { player, text: plain(text), team_only });
            }
            _ => {}
        }
        Some(())
    }

    fn read(&mut self, printed: &[u8], at: Duration, env: &Env, hub: &Hub) {
        let Some(report) = &mut self.current else { return };
        let Some(Kill { killer, victim, weapon }) = Kill::parse(printed) else { return };
        let is_forged_by = |(who, _): &(Who, Team)| {
            let chat =
                self.last_chat.as_ref().filter(|(time, slot, _)| (*time, *slot) == (at, who.slot));
            kill::is_players_text(printed, &who.name, chat.map(|(.., text)| text.as_slice()))
        };
        if self.roster.values().any(is_forged_by) {
            return;
        }
        let [killer, victim] =
            [killer, victim].map(|slot| self.roster.get(&slot).map(|(who, _)| who));
        if let Some(victim) = victim {
            report.count_kill(killer, victim, &weapon);
            hub.publish(env, || Kind::Kill {
                killer: killer.cloned(),
                victim: victim.clone(),
                weapon,
            });
        }
    }

    fn start_match(&mut self, map: &[u8], env: &Env, hub: &Hub) {
        self.last_start = env.utc().max(self.last_start + TimeDelta::milliseconds(1));
        let id = self.last_start.format("%Y%m%d-%H%M%S-%3f").to_string();
        let (map, gametype) = (decode(map), env.cvars.get(G_GAMETYPE));
        hub.publish(env, || Kind::MatchStart { match_id: id.clone(), map: map.clone(), gametype });
        let (game, started) = (decode(env.files.layout().current_game()), env.utc());
        self.current =
            Some(MatchReport { id, game, map, gametype, started, ..MatchReport::default() });
    }

    /// Ends the match that is on: with the final scoreboard, or cut short.
    pub fn end_match(
        &mut self,
        last: Option<&Report>,
        env: &Env,
        hub: &Arc<Hub>,
        scribe: &mut Scribe,
    ) {
        let Some(mut report) = self.current.take() else { return };
        (report.completed, report.ended) = (last.is_some(), env.utc());
        report.rank();
        let home = env.files.home().folder(HomeFolder::Root);
        let paths = self.demos.paths();
        let relative = paths.iter().filter_map(|path| path.strip_prefix(home).ok()?.to_str());
        report.demos = relative.map(|path| path.replace('\\', "/")).collect();
        let (report, limit) = (Arc::new(report), env.cvars.get(SV_ADMIN_MATCHES) as usize);
        if report.is_result() || report.kills > 0 {
            hub.file_report(Arc::clone(&report), limit);
            if has_listeners(&env.cvars) {
                let (folder, report) = (files::path(env, FOLDER), Arc::clone(&report));
                scribe.queue(move || archive::save(&folder, &report, limit));
            }
        }
        hub.publish(env, || Kind::MatchEnd { report: Box::new(Arc::unwrap_or_clone(report)) });
    }

    /// Reads the scores and the sides, and sees whether the match is over.
    pub fn tend(&mut self, desk: &Desk<'_>, hub: &Arc<Hub>, scribe: &mut Scribe) {
        let env = &*desk.env;
        if !self.is_on(env) {
            self.current = None;
            return;
        }
        if has_listeners(&env.cvars) && !std::mem::replace(&mut self.has_loaded, true) {
            let (folder, hub) = (files::path(env, FOLDER), Arc::clone(hub));
            let limit = env.cvars.get(SV_ADMIN_MATCHES) as usize;
            scribe.queue(move || {
                archive::load(&folder, limit, &hub);
                Ok(())
            });
        }
        let state = desk.match_state();
        let is_over = state == MatchState::Intermission;
        if state == MatchState::Idle
            || env.now() < self.next_look && is_over != self.current.is_some()
        {
            return;
        }
        self.next_look = env.now() + LOOK_INTERVAL;
        let report = desk.report();
        if self.current.is_none() && !is_over {
            self.start_match(env.cvars.get(MAPNAME), env, hub);
        }
        self.follow_scores(&report, env, hub);
        if is_over && report.players.iter().any(|it| it.team != q3_server::Team::Connecting) {
            self.end_match(Some(&report), env, hub, scribe);
        }
    }

    fn follow_scores(&mut self, report: &Report, env: &Env, hub: &Hub) {
        self.current.iter_mut().for_each(|current| current.follow(report));
        for row in report.players.iter().filter(|it| it.team != q3_server::Team::Connecting) {
            let Some((who, known)) = self.roster.get_mut(&row.id.slot.index()) else { continue };
            let team = Team::from(row.team);
            if std::mem::replace(known, team) != team {
                hub.publish(env, || Kind::Team { player: who.clone(), team });
            }
            if let Some(current) = self.current.as_mut().filter(|_| team != Team::Spectator) {
                current.score(who, team, row.score);
            }
        }
    }

    /// Takes some names, in lower case, out of the reports and the events.
    pub fn forget(&mut self, names: Vec<String>, env: &Env, hub: &Arc<Hub>, scribe: &mut Scribe) {
        let is_meant = move |name: &str| names.contains(&name.to_lowercase());
        self.current.iter_mut().for_each(|report| _ = archive::anonymise(report, &is_meant));
        hub.erase(&is_meant);
        let (folder, hub) = (files::path(env, FOLDER), Arc::clone(hub));
        scribe.queue(move || archive::forget(&folder, &hub, &is_meant));
    }
}

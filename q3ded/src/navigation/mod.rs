//! Compiles the navigation that bots need, for maps that come without it.
//!
//! [`command`] is `--compile-aas`. The rest is the server's own compiling: [`AutoCompile`] notices
//! that a bot is wanted, a [`job`] has a [`child`] process do the work, and the [`cache`] keeps it.

mod cache;
pub mod child;
pub mod command;
mod job;
mod roster;

use std::time::Duration;

use q3_base::BString;
use q3_base::text::Escaped;
use q3_cvar::{Command, Origin};
use q3_server::settings::{MAPNAME, SV_RUNNING};
use q3_server::{Desk, Env, Feature, MapId, MatchEvent, Supply};
use tracing::{info, warn};

use crate::settings::BOT_AUTO_COMPILE;
use cache::Cache;
use job::Job;
use roster::Roster;

/// As many as a server has slots.
const MAX_WAITING: usize = 64;
/// The server ignores a restart in the frame in which a match began, so it is asked again.
const RESTART_INTERVAL: Duration = Duration::from_secs(1);

/// Compiles a map's navigation once a bot is wanted there, and lets the bots in afterwards.
#[derive(Default)]
pub struct AutoCompile {
    cache: Cache,
    job: Option<Job>,
    roster: Roster,
    /// The `addbot` commands that wait for the navigation of the map that is named.
    waiting: (BString, Vec<Command>),
    next_restart: Duration,
}

impl Feature for AutoCompile {
    fn supply_navigation(
        &mut self,
        checksum: i32,
        env: &Env,
        load: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Supply {
        if !env.cvars.get(BOT_AUTO_COMPILE) {
            return Supply::Never;
        }
        if self.cache.lend(env.files.home(), checksum, load) {
            Supply::Loaded
        } else if self.cache.failure(checksum).is_some() {
            Supply::Never
        } else {
            Supply::WhenWanted
        }
    }

    fn holds_bot(&mut self, command: &Command, desk: &mut Desk<'_>) -> bool {
        let Some(map) = self.map_to_compile(desk) else { return false };
        if let Some(cause) = self.cache.failure(map.checksum) {
            // The game asks again and again for the bots of `bot_minplayers`.
            if !command.origin.source().is_game() {
                desk.reply(format_args!("Bots cannot play on {}: {cause}", Escaped(map.name)));
            }
            return true;
        }
        self.forget_other_maps(desk);
        if command.origin.source().is_game() && keeps_bots_in(desk.env) {
            return true;
        }
        if self.waiting.1.len() < MAX_WAITING {
            self.waiting.1.push(command.clone());
            let when = if is_in_use(desk) { "in the next match on this map, " } else { "" };
            desk.reply(format_args!(
                "The bot will join {when}once the map's navigation is compiled."
            ));
        } else {
            desk.reply(format_args!("{MAX_WAITING} bots are waiting to join already."));
        }
        true
    }

    fn hear(&mut self, event: &MatchEvent, _: &mut Env) {
        self.roster.hear(&event.kind);
    }

    fn tend(&mut self, desk: &mut Desk<'_>) {
        self.finish_job(desk);
        let gone = self.roster.take_gone(desk);
        if !self.waiting.1.is_empty() || !gone.is_empty() {
            self.forget_other_maps(desk);
        }
        let Some(map) = self.map_to_compile(desk) else {
            for Command { words, origin, .. } in self.waiting.1.drain(..) {
                desk.queue(words.line(), origin);
            }
            return;
        };
        if !keeps_bots_in(desk.env) {
            let command = |words| Command { words, origin: Origin::CONSOLE, hints: Vec::new() };
            self.waiting.1.extend(gone.into_iter().map(command));
        }
        if self.cache.failure(map.checksum).is_some() {
            self.waiting.1.clear();
        } else if !self.waiting.1.is_empty() || keeps_bots_in(desk.env) {
            self.provide(map, desk);
        }
    }
}

impl AutoCompile {
    fn map_to_compile<'a>(&self, desk: &Desk<'a>) -> Option<MapId<'a>> {
        desk.map_without_navigation().filter(|_| desk.env.cvars.get(BOT_AUTO_COMPILE))
    }

    fn forget_other_maps(&mut self, desk: &Desk<'_>) {
        let (cvars, (map, commands)) = (&desk.env.cvars, &mut self.waiting);
        if !cvars.get(SV_RUNNING) || !map.eq_ignore_ascii_case(cvars.get(MAPNAME)) {
            *map = cvars.get(MAPNAME).into();
            commands.clear();
        }
    }

    /// Takes the next step towards bots on this map. The game looks for flags and other goals only
    /// as a match begins, so the last step is a restart.
    fn provide(&mut self, map: MapId<'_>, desk: &mut Desk<'_>) {
        if self.cache.is_fresh(map.checksum) {
            if !is_in_use(desk) && desk.env.now() >= self.next_restart {
                self.next_restart = desk.env.now() + RESTART_INTERVAL;
                desk.queue(b"map_restart 0", Origin::CONSOLE);
            }
        } else if self.job.as_ref().is_none_or(|job| job.checksum != map.checksum) {
            info!("Compiling navigation for bots on {}, in the background", Escaped(map.name));
            // That ends any job for a map that has been left.
            self.job = Some(Job::start(map, &desk.env.files));
        }
    }

    fn finish_job(&mut self, desk: &Desk<'_>) {
        let Some(outcome) = self.job.as_ref().and_then(Job::outcome) else { return };
        let Some(job) = self.job.take() else { return };
        let name = Escaped(&job.name);
        match outcome {
            Ok(compiled) => {
                let is_now = !is_in_use(desk)
                    && desk
                        .map_without_navigation()
                        .is_some_and(|map| map.checksum == job.checksum);
                let when = if is_now { "now" } else { "from the next match there" };
                let seconds = job.started.elapsed().as_secs_f32();
                info!("Compiled navigation for {name} in {seconds:.1} s; bots can play {when}");
                self.cache.keep(job.checksum, compiled);
            }
            Err(cause) => {
                warn!("bots cannot play on {name}: {cause}");
                self.cache.note_failure(job.checksum, cause);
            }
        }
    }
}

/// Whether a restart would interrupt somebody.
fn is_in_use(desk: &Desk<'_>) -> bool {
    desk.players().any(|player| player.is_playing && !player.is_bot())
}

/// Some games ask for no bots while there is no navigation, so their setting is read too.
fn keeps_bots_in(env: &Env) -> bool {
    env.cvars.value("bot_minplayers").is_some_and(|it| it.float() >= 1.0)
}

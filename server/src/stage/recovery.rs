//! Keeping a match going when the game fails.
//!
//! The failed game is unloaded, with the players still connected. Then the first of these that
//! works takes its place:
//!
//! 1. The same level, unless it has now failed often enough to be set aside.
//! 2. The next steps of the rotation.
//! 3. The levels that have worked, the latest first and those that are set aside last.
//! 4. The lost map from memory, if its file has gone.
//! 5. A few other maps that are installed.
//!
//! Each is tried once until a level has worked again. When none is left, the process exits.

use std::time::Duration;

use q3_abi::{GameError, Result};
use q3_base::BString;
use q3_base::text::Escaped;

use super::change::{Change, free_bots};
use super::record::{Key, Lineup, Record};
use super::{Running, Stage, rotation};
use crate::clients::Phase;
use crate::env::Env;
use crate::game::{Game, Loader, Prepared};
use crate::level::Progress;
use crate::level::map_file::{self, MapFile};
use crate::parts::Parts;
use crate::settings::{COM_ERROR_MESSAGE, NEXTMAP};

/// A level has worked once it has run this long, or has been left for another without a failure.
const PROOF: Duration = Duration::from_secs(5);
const MAX_STAND_INS: usize = 3;

/// What recovery knows.
#[derive(Default)]
pub struct Recovery {
    record: Record,
    /// The running level as it started.
    current: Option<Lineup>,
    /// When that will have shown that it works, unless it has.
    proven_at: Option<Duration>,
    /// Whether a level was lost or could not begin, and nothing has replaced it.
    has_lost_level: bool,
    /// The level to load again before anything else.
    reload: Option<Lineup>,
    /// The bots from this serial number on came during the last call of the game.
    first_new_serial: u64,
    tried: Tried,
    spare: Spare,
}

/// What has been tried since a level last worked.
#[derive(Default)]
struct Tried {
    steps: Vec<BString>,
    levels: Vec<Key>,
    stand_ins: usize,
}

/// What is kept in memory until a level works, in case its file has gone or gone bad.
#[derive(Default)]
struct Spare {
    map: Option<MapFile>,
    game: Option<Game>,
    /// Whether that game is the one that worked before the game on disk was replaced.
    is_earlier_game: bool,
}

impl Recovery {
    /// Whether a level has been lost, and nothing has replaced it.
    pub fn has_lost_level(&self) -> bool {
        self.has_lost_level
    }

    /// Why the map `name` is set aside, if it is.
    pub fn why_set_aside(&self, env: &Env, name: &[u8]) -> Option<String> {
        self.record.why_set_aside(&Key::next(&env.cvars, name), env.now)
    }

    /// Notes that a map has been loaded and its match has begun.
    pub fn note_started(&mut self, env: &Env) {
        (self.current, self.proven_at) = (Some(Lineup::of(&env.cvars)), Some(env.now + PROOF));
        (self.has_lost_level, self.reload) = (false, None);
    }

    /// Notes that the level has run until now.
    pub fn note_running(&mut self, now: Duration) {
        if self.proven_at.take_if(|time| now >= *time).is_some() {
            self.note_worked();
        }
    }

    /// Notes that the level is being left for another. If that has other code, this is the old.
    pub fn note_left(&mut self, Parts { env, clients, .. }: &Parts, replaced_game: Option<Game>) {
        self.note_rotation(env);
        if let Some(current) = &mut self.current {
            let bots = clients.slots.players().filter(|player| player.is_bot());
            current.bots = bots.map(|bot| (bot.id.slot, bot.userinfo.clone())).collect();
        }
        self.note_worked();
        (self.current, self.proven_at) = (None, None);
        self.spare =
            Spare { is_earlier_game: replaced_game.is_some(), game: replaced_game, map: None };
    }

    fn note_rotation(&mut self, env: &Env) {
        if let Some(current) = &mut self.current {
            current.nextmap = env.cvars.get(NEXTMAP).into();
        }
    }

    fn note_worked(&mut self) {
        if let Some(current) = &self.current {
            self.record.note_good(current.clone());
        }
        (self.tried, self.spare) = Default::default();
    }

    /// Whether the game of a lost level is still in memory.
    pub fn has_spare_game(&self) -> bool {
        self.spare.game.is_some()
    }

    /// The game for a level that takes the place of a lost one.
    pub fn find_game(
        &mut self,
        loader: &Loader,
        env: &mut Env,
    ) -> std::result::Result<Prepared, String> {
        let cause = match self.spare.is_earlier_game {
            true => "the new build of the game has failed".into(),
            false => match loader.prepare(env, self.spare.game.as_ref()) {
                Ok(prepared) => return Ok(prepared),
                Err(cause) => cause,
            },
        };
        self.spare.is_earlier_game = false;
        let revived = self.spare.game.take().and_then(|game| loader.revive(env, game));
        let revived = revived.ok_or_else(|| cause.clone())?;
        env.output.error(format_args!("{cause}; going on with the game that is in memory"));
        Ok(revived)
    }

    /// Keeps what a level that has ended was made of.
    fn keep(&mut self, Running { level, game, .. }: Running) {
        let has_run = level.progress != Progress::Loading;
        let map = level.into_map_file();
        if has_run && self.spare.map.is_none() {
            self.spare.map = Some(map);
        }
        // A native game must be unloaded before it can be loaded afresh.
        self.spare.game.get_or_insert(game);
        self.spare.game.take_if(|game| game.module.backend() == q3_vm::Backend::Native);
        self.spare.is_earlier_game &= self.spare.game.is_some();
    }
}

impl Stage {
    /// If `outcome` is a failure of the game, reports it and unloads the game.
    #[inline]
    pub(super) fn recover_from(&mut self, parts: &mut Parts, outcome: Result) {
        match outcome {
            Ok(()) => self.recovery.first_new_serial = parts.clients.slots.next_serial(),
            Err(error) => self.take_failure(parts, &error),
        }
    }

    #[cold]
    fn take_failure(&mut self, parts: &mut Parts, error: &GameError) {
        let (env, reason) = (&mut parts.env, error.to_string());
        parts.outputs.metrics.game_errors += 1;
        let game = self.game().map_or_else(|| "the game".into(), ToString::to_string);
        env.output.error(format_args!("{game} failed: {}", reason.trim_end()));
        error
            .stack()
            .iter()
            .for_each(|function| env.output.line(format_args!("    in {function}")));
        env.cvars.set(COM_ERROR_MESSAGE, reason.as_bytes());

        let is_provoked = self.level().is_some_and(|level| level.is_failure_provoked);
        let (recovery, key) = (&mut self.recovery, Key::last(&env.cvars));
        let key = recovery.current.as_ref().map_or(key, |current| current.key.clone());
        let had_started = recovery.current.is_some();
        // If the game has just been replaced, that is a likelier cause than the map.
        let count = match recovery.spare.is_earlier_game {
            true => 0,
            false => recovery.record.note_failure(key.clone(), had_started, reason, env.now),
        };
        // A player may be able to make any level fail, and must not be able to end the process.
        if is_provoked {
            recovery.tried = Tried::default();
        }
        let aside = recovery.record.why_set_aside(&key, env.now).filter(|_| count > 0);
        // Bots go if they have just come, or if a level that has no other suspect keeps failing.
        let is_trusted = recovery.record.good().next().is_none()
            || recovery.record.good().any(|it| it.key == key);
        let first_suspect =
            if had_started && count > 1 && is_trusted { 0 } else { recovery.first_new_serial };
        if is_provoked || recovery.proven_at.is_none() {
            recovery.note_rotation(env);
            if let Some(current) = &recovery.current {
                recovery.record.note_good(current.clone());
            }
        }

        self.retire_level(parts);
        free_bots(parts, first_suspect);
        for number in parts.clients.slots.numbers() {
            if parts.clients.slots.get(number).is_some_and(|client| client.phase == Phase::Leaving)
            {
                parts.clients.close(&parts.env, &mut parts.outputs, number, b"disconnected");
            }
        }
        if let Some(aside) = aside {
            parts.env.output.line(aside);
            self.recovery.reload = None;
        }
    }

    /// Ends the level, and has it loaded again as soon as the running script has ended.
    pub(super) fn retire_level(&mut self, parts: &mut Parts) {
        if let Some(ended) = self.end_level(parts) {
            self.recovery.keep(ended);
        }
        let recovery = &mut self.recovery;
        let lineup = recovery.current.take().unwrap_or_else(|| Lineup::of(&parts.env.cvars));
        (recovery.reload, recovery.proven_at, recovery.has_lost_level) = (Some(lineup), None, true);
    }

    /// Notes a map that could not be loaded. At start-up, that leaves the server without a level.
    pub(super) fn note_failed_load(&mut self, parts: &mut Parts) {
        self.rotation.note_failure(parts.env.cvars.get(NEXTMAP));
        self.recovery.has_lost_level |= self.running.is_none() && !parts.console.has_started;
    }

    /// Tries the next remedy for a lost level.
    pub(super) fn replace_lost_level(&mut self, parts: &mut Parts) {
        let (recovery, now) = (&mut self.recovery, parts.env.now);
        if let Some(Lineup { name, .. }) = recovery.reload.take() {
            return self.fall_back_on(parts, &name, None);
        }
        if rotation::move_on(parts, &mut recovery.tried.steps) {
            return;
        }
        let Recovery { record, tried, spare, .. } = recovery;
        let is_aside = |key: &Key| record.why_set_aside(key, now).is_some();
        let untried = record.good().filter(|lineup| !tried.levels.contains(&lineup.key));
        if let Some(lineup) = untried.min_by_key(|lineup| is_aside(&lineup.key)).cloned() {
            tried.levels.push(lineup.key.clone());
            lineup.restore(parts);
            return self.fall_back_on(parts, &lineup.name, None);
        }
        let is_unreadable =
            |map: &MapFile| map_file::read(&parts.env.files, &parts.env.cvars, &map.name).is_err();
        if let Some(map) = spare.map.take().filter(is_unreadable) {
            return self.fall_back_on(parts, &map.name.clone(), Some(map));
        }
        // A start-up map that fails is the operator's to mend, not to find replaced by another.
        let may_stand_in = record.good().next().is_some() && tried.stand_ins < MAX_STAND_INS;
        let installed = if may_stand_in { map_file::names(&parts.env.files) } else { Vec::new() };
        let mut keys = installed.iter().map(|name| (name, Key::next(&parts.env.cvars, name)));
        let Some((name, key)) = keys.find(|(_, key)| !is_aside(key) && !tried.levels.contains(key))
        else {
            parts.env.output.line("No map is left that the game can run on; giving up.");
            return self.exit(parts, b"No map could be loaded", false);
        };
        tried.stand_ins += 1;
        tried.levels.push(key);
        self.fall_back_on(parts, name, None);
    }

    fn fall_back_on(&mut self, parts: &mut Parts, name: &[u8], in_memory: Option<MapFile>) {
        parts.env.output.line(format_args!("Falling back on {}.", Escaped(name)));
        self.rotation.note_fallback();
        let outcome = match in_memory {
            None => self.change_level(parts, name, Change::Reload),
            Some(map) => match self.recovery.find_game(&self.loader, &mut parts.env) {
                Ok(game) => self.begin_level(parts, map, game, Change::Reload),
                Err(cause) => return parts.env.output.error(cause),
            },
        };
        self.recover_from(parts, outcome);
    }
}

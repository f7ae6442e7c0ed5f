//! Which levels have worked and which have failed, and so which to try next.

use std::time::Duration;

use q3_abi::ClientNum;
use q3_base::text::Escaped;
use q3_base::{BString, Info};
use q3_cvar::{Cvars, Source};

use crate::parts::Parts;
use crate::settings::{G_GAMETYPE, MAPNAME, NEXTMAP, SV_CHEATS};

/// A level is set aside at this many failures within [`IN_A_ROW`], or at once if it cannot start.
const MAX_FAILURES: u32 = 3;
const IN_A_ROW: Duration = Duration::from_mins(2);
const SET_ASIDE_FOR: Duration = Duration::from_mins(10);
/// How many good levels, and how many that have failed, are remembered.
const MAX_GOOD: usize = 8;
const MAX_FAILED: usize = 256;

/// What failures are counted by. A map that lacks team spawn points fails in some game types only.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub map: BString,
    game_type: i32,
}

impl Key {
    /// For the map `name`, were it loaded now.
    pub fn next(cvars: &Cvars, name: &[u8]) -> Self {
        let pending = cvars.pending(G_GAMETYPE).map(|text| q3_base::number::atoi(text));
        Self {
            map: name.to_ascii_lowercase().into(),
            game_type: pending.unwrap_or(cvars.get(G_GAMETYPE)),
        }
    }

    /// For the map that was loaded last.
    pub fn last(cvars: &Cvars) -> Self {
        Self { game_type: cvars.get(G_GAMETYPE), ..Self::next(cvars, cvars.get(MAPNAME)) }
    }
}

/// A level, with all that it takes to bring it back as it was.
#[derive(Clone, Debug)]
pub struct Lineup {
    pub key: Key,
    /// The map's name as it was given.
    pub name: BString,
    rules: Vec<(BString, BString)>,
    has_cheats: bool,
    pub nextmap: BString,
    /// The slot and the userinfo of each bot that it had when it was left for another level.
    pub bots: Vec<(ClientNum, Info)>,
}

impl Lineup {
    /// The level that is running.
    pub fn of(cvars: &Cvars) -> Self {
        Self {
            key: Key::last(cvars),
            name: cvars.get(MAPNAME).into(),
            rules: cvars.level_rules(),
            has_cheats: cvars.get(SV_CHEATS),
            nextmap: cvars.get(NEXTMAP).into(),
            bots: Vec::new(),
        }
    }

    /// Gives the settings the values that the level had, and seats its bots again. A map without
    /// navigation will have dropped those.
    pub fn restore(&self, Parts { env, outputs, clients, .. }: &mut Parts) {
        for (slot, userinfo) in &self.bots {
            if clients.slots.first_free(slot.index()) == Some(*slot) {
                clients.seat_bot(*slot);
                clients.set_userinfo(env, outputs, *slot, userinfo.clone());
            }
        }
        let cvars = &mut env.cvars;
        for (name, value) in &self.rules {
            let _ = cvars.set_named(name, value, Source::Engine);
        }
        cvars.set(SV_CHEATS, self.has_cheats);
        cvars.set(NEXTMAP, &self.nextmap);
    }
}

struct Failures {
    key: Key,
    count: u32,
    last_at: Duration,
    reason: String,
}

/// The levels' record.
#[derive(Default)]
pub struct Record {
    /// Those that have worked, the latest last.
    good: Vec<Lineup>,
    failed: Vec<Failures>,
}

impl Record {
    /// Notes that a level has worked.
    pub fn note_good(&mut self, lineup: Lineup) {
        self.good.retain(|old| old.key != lineup.key);
        self.good.drain(..self.good.len().saturating_sub(MAX_GOOD - 1));
        self.good.push(lineup);
    }

    /// Notes a failure, and says how many that level has had in a row.
    pub fn note_failure(
        &mut self,
        key: Key,
        had_started: bool,
        reason: String,
        now: Duration,
    ) -> u32 {
        let earlier = self.failed.extract_if(.., |it| it.key == key).last();
        let before = earlier.filter(|it| now < it.last_at + IN_A_ROW).map_or(0, |it| it.count);
        let count = if had_started { before + 1 } else { MAX_FAILURES.max(before + 1) };
        self.failed.drain(..self.failed.len().saturating_sub(MAX_FAILED - 1));
        self.failed.push(Failures { key, count, last_at: now, reason });
        count
    }

    /// Why a level is set aside, if it is.
    pub fn why_set_aside(&self, key: &Key, now: Duration) -> Option<String> {
        let failures = self.failed.iter().find(|it| it.key == *key && it.count >= MAX_FAILURES)?;
        let minutes = (failures.last_at + SET_ASIDE_FOR).checked_sub(now)?.as_secs().div_ceil(60);
        let (map, reason) = (Escaped(&key.map), &failures.reason);
        Some(format!(
            "{map} is set aside for {minutes} min, because the game failed on it: {reason}"
        ))
    }

    /// The levels that have worked, the latest first.
    pub fn good(&self) -> impl Iterator<Item = &Lineup> {
        self.good.iter().rev()
    }
}

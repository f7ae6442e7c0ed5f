//! One list of everything that keeps people out or quiet: the ban file, the filter file, the
//! game's own `addip` list, and the mutes.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use ipnet::IpNet;
use q3_bans::{Entry, Note};
use q3_base::ByteSlice;
use q3_cvar::{Origin, Source};
use q3_server::{Desk, Env, MatchState};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::event::Action;
use crate::secrets::Secrets;
use crate::text::decode;
use crate::{Admin, Refusal};

/// Where id's game keeps what `addip` has added, as patterns such as `192.0.2.*`.
const GAME_LIST: &str = "g_banIPs";

/// An entry of the list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Sanction {
    /// What it is lifted by. It stays the same across restarts.
    pub id: String,
    /// `ban`, `exception`, `filter`, `mute`, or `addip` for the game's own list.
    pub kind: &'static str,
    /// The network, or the filter's rule.
    pub target: String,
    /// When it ends, or null. A filter has its date in its rule.
    pub until: Option<DateTime<Utc>>,
    /// The player's name at the time, if known.
    pub name: String,
    /// Who made it, if known.
    pub by: String,
    /// Why, if known.
    pub reason: String,
    #[serde(skip)]
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Bans(Entry),
    Game(String),
    Mutes(IpNet),
}

impl Sanction {
    fn new(place: Place, Note { until, name, by, reason }: Note, secrets: &Secrets) -> Self {
        let (kind, text) = match &place {
            Place::Bans(Entry::Ban(network)) => ("ban", network.to_string()),
            Place::Bans(Entry::Exception(network)) => ("exception", network.to_string()),
            Place::Bans(Entry::Filter(rule)) => {
                let lines = rule.lines().map(|line| secrets.mask(&decode(line.trim_ascii())));
                ("filter", lines.collect::<Vec<_>>().join(" "))
            }
            Place::Game(pattern) => ("addip", pattern.clone()),
            Place::Mutes(network) => ("mute", network.to_string()),
        };
        let id = crate::tokens::hex(&Sha256::digest(format!("{place:?}"))[..6]);
        Self { id, kind, target: text, until, name, by, reason, place }
    }

    /// The network that it applies to, if it is one.
    pub(crate) fn network(&self) -> Option<IpNet> {
        match self.place {
            Place::Bans(Entry::Ban(it) | Entry::Exception(it)) | Place::Mutes(it) => Some(it),
            _ => None,
        }
    }
}

/// The numbers by which the console shows entries. An entry keeps its number while the server runs,
/// so a ban that ends between `admin bans` and `admin unban` does not move the others.
#[derive(Default)]
pub struct Numbers {
    given: HashMap<String, usize>,
    count: usize,
}

impl Numbers {
    /// Pairs each entry with its number, and forgets those that have gone.
    pub fn assign(&mut self, list: Vec<Sanction>) -> Vec<(usize, Sanction)> {
        let old = std::mem::take(&mut self.given);
        let number = |entry: Sanction| {
            let number = old.get(&entry.id).copied().unwrap_or(self.count + 1);
            self.count = self.count.max(number);
            self.given.insert(entry.id.clone(), number);
            (number, entry)
        };
        list.into_iter().map(number).collect()
    }
}

/// The game's patterns. Anything else in its cvar could break out of the command that lifts it.
fn game_patterns(env: &Env) -> Vec<String> {
    let text = env.cvars.value(GAME_LIST).map(|value| value.text().to_string()).unwrap_or_default();
    let is_pattern =
        |word: &&str| word.bytes().all(|it| it.is_ascii_hexdigit() || b".:*/".contains(&it));
    text.split_whitespace().filter(is_pattern).map(String::from).collect()
}

impl Admin {
    /// Every ban, exception, filter and mute that is in force.
    pub fn sanctions(&mut self, env: &mut Env) -> Vec<Sanction> {
        let bans =
            self.bans.entries(env).into_iter().map(|(entry, note)| (Place::Bans(entry), note));
        let game = game_patterns(env).into_iter().map(|it| (Place::Game(it), Note::default()));
        let mutes = self.mutes.list(env).into_iter().map(|it| (Place::Mutes(it.network), it.note));
        let secrets = Secrets::of(&env.cvars);
        bans.chain(game)
            .chain(mutes)
            .map(|(place, note)| Sanction::new(place, note, &secrets))
            .collect()
    }

    /// Lifts one of them.
    pub fn lift(
        &mut self,
        entry: &Sanction,
        by: &str,
        desk: &mut Desk<'_>,
    ) -> Result<String, Refusal> {
        let action =
            Action::new(by, if entry.kind == "mute" { "unmute" } else { "unban" }, entry.kind);
        self.audit(
            desk.env,
            Action { player: entry.name.clone(), address: entry.target.clone(), ..action },
        );
        match &entry.place {
            Place::Bans(entry) => self.bans.lift(desk.env, entry)?,
            Place::Mutes(network) => self.mutes.lift(*network, desk)?,
            // A running game has its own copy of the list, and writes the cvar from that.
            Place::Game(pattern) if desk.match_state() != MatchState::Idle => {
                desk.queue(format!("removeip \"{pattern}\"").as_bytes(), Origin::CONSOLE);
            }
            Place::Game(pattern) => {
                let rest = game_patterns(desk.env).into_iter().filter(|it| it != pattern);
                let rest: String = rest.map(|it| it + " ").collect();
                let _ = desk.env.cvars.set_named(GAME_LIST, rest, Source::Console);
            }
        }
        let name = if entry.name.is_empty() { String::new() } else { format!(" ({})", entry.name) };
        Ok(format!("Lifted the {} {}{name}", entry.kind, entry.target))
    }
}

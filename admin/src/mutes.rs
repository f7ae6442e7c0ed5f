//! Keeping players quiet.
//!
//! A mute holds for the player that it was made for, and for whoever joins from that address later,
//! since a player has no other identity. Others who are there already are left alone.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;
use q3_bans::Note;
use q3_base::text::{matches, plain};
use q3_base::{BString, ByteSlice, Words};
use q3_server::{Desk, Env, MatchState, PlayerId};
use serde::{Deserialize, Serialize};

use crate::files::{self, Cached};
use crate::settings::SV_ADMIN_CHAT_COMMANDS;
use crate::{Cause, Refusal};

const FILE: &str = "mutes.json";
/// The commands by which id's game and the common mods carry a player's words or taunts to others.
const CHAT_COMMANDS: &str =
    "*say* *tell* *chat* *msg* *message* *taunt* *whisper* call*vote cv gc m mt me pm w r reply";
const REMINDER_INTERVAL: Duration = Duration::from_secs(5);

/// A muted network.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mute {
    pub network: IpNet,
    #[serde(flatten)]
    pub note: Note,
}

#[derive(Default, Serialize, Deserialize)]
struct File {
    mutes: Vec<Mute>,
}

/// A muted player who is here.
struct Muted {
    /// A bot has none.
    network: Option<IpNet>,
    note: Note,
    wants_reminder: bool,
    next_reminder: Duration,
}

/// The mutes.
#[derive(Default)]
pub struct Mutes {
    file: Cached<File>,
    present: BTreeMap<PlayerId, Muted>,
    /// While the scores are shown, id's game takes every command but `score` as chat.
    is_intermission: bool,
    more_commands: BString,
}

fn has_ended(note: &Note, env: &Env) -> bool {
    note.until.is_some_and(|end| end <= env.utc())
}

impl Mutes {
    /// The mute that a player is under.
    pub fn of(&self, player: PlayerId) -> Option<&Note> {
        self.present.get(&player).map(|muted| &muted.note)
    }

    /// The muted networks.
    pub fn list(&mut self, env: &mut Env) -> Vec<Mute> {
        self.file.refresh(env, FILE);
        self.file.content.mutes.iter().filter(|it| !has_ended(&it.note, env)).cloned().collect()
    }

    /// Whether a player's command is chat that must not go on.
    pub fn silences(&mut self, player: PlayerId, words: &Words) -> bool {
        let Some(muted) = self.present.get_mut(&player) else { return false };
        // Some mods clean a command's name before they look it up.
        let name = plain(words.get(0));
        let lists = [CHAT_COMMANDS.as_bytes(), &self.more_commands];
        let mut patterns = lists.into_iter().flat_map(|list| list.split_str(" "));
        let is_chat = patterns.any(|pattern| matches(pattern, name.trim_ascii()))
            || self.is_intermission && !words.is("score");
        muted.wants_reminder |= is_chat;
        is_chat
    }

    /// Mutes someone who has come from a muted network.
    pub fn greet(&mut self, player: PlayerId, address: IpAddr, env: &mut Env) {
        if let Some(mute) = self.list(env).into_iter().find(|it| it.network.contains(&address)) {
            self.hold(player, Some(mute.network), mute.note, env);
        }
    }

    fn hold(&mut self, player: PlayerId, network: Option<IpNet>, note: Note, env: &Env) {
        self.more_commands = env.cvars.get(SV_ADMIN_CHAT_COMMANDS).into();
        let muted = Muted { network, note, wants_reminder: false, next_reminder: Duration::ZERO };
        self.present.insert(player, muted);
    }

    /// Mutes a player, in place of any mute of that network.
    pub fn add(
        &mut self,
        player: PlayerId,
        network: Option<IpNet>,
        note: Note,
        env: &Env,
    ) -> Result<(), Refusal> {
        self.hold(player, network, note.clone(), env);
        network.map_or(Ok(()), |network| self.store(network, Some(Mute { network, note }), env))
    }

    /// Lifts the mute that a player is under.
    pub fn release(&mut self, player: PlayerId, desk: &mut Desk<'_>) -> Result<(), Refusal> {
        match self.present.get(&player).and_then(|muted| muted.network) {
            Some(network) => self.lift(network, desk),
            None => {
                self.present.remove(&player);
                Ok(())
            }
        }
    }

    /// Lifts the mute of a network.
    pub fn lift(&mut self, network: IpNet, desk: &mut Desk<'_>) -> Result<(), Refusal> {
        for (player, _) in self.present.extract_if(.., |_, muted| muted.network == Some(network)) {
            desk.tell(Some(player), b"^3You are no longer muted.");
        }
        self.store(network, None, desk.env)
    }

    fn store(&mut self, network: IpNet, mute: Option<Mute>, env: &Env) -> Result<(), Refusal> {
        let edit = |file: &mut File| {
            file.mutes.retain(|old| old.network != network && !has_ended(&old.note, env));
            file.mutes.extend(mute.clone());
        };
        edit(&mut self.file.content);
        let explain = |cause| format!("That is in force, but will not outlast a restart: {cause}");
        let saved = files::change(&files::path(env, FILE), edit);
        self.file.content = saved.map_err(|cause| Cause::Failed.because(explain(cause)))?;
        Ok(())
    }

    /// Ends the mutes that are over, and tells those who have tried to speak why they cannot.
    pub fn tend(&mut self, desk: &mut Desk<'_>) {
        if self.present.is_empty() {
            return;
        }
        self.is_intermission = desk.match_state() == MatchState::Intermission;
        desk.env.cvars.get(SV_ADMIN_CHAT_COMMANDS).clone_into(&mut self.more_commands);
        let now = desk.env.now();
        self.present.retain(|&player, muted| {
            if has_ended(&muted.note, desk.env) {
                desk.tell(Some(player), b"^3You are no longer muted.");
                return false;
            }
            if std::mem::take(&mut muted.wants_reminder) && now >= muted.next_reminder {
                muted.next_reminder = now + REMINDER_INTERVAL;
                desk.tell(
                    Some(player),
                    format!("^3You are muted {}", muted.note.terms()).as_bytes(),
                );
            }
            desk.players().any(|it| it.id == player)
        });
    }
}

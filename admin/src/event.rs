//! The events that listeners get, and how much of each a role may see.

use std::net::IpAddr;

use chrono::{DateTime, Utc};
use q3_server::PlayerId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{decode, plain};
use crate::{MatchReport, Role};

/// Something that has happened.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Event {
    /// Its place in the stream, from 1 each time that the server starts.
    pub id: u64,
    /// When.
    pub time: DateTime<Utc>,
    /// What.
    #[serde(flatten)]
    pub kind: Kind,
}

/// A player, as the engine knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Who {
    /// The client number.
    pub slot: usize,
    /// Tells this stay from others in the same slot.
    pub serial: u64,
    /// The name, without colour codes.
    pub name: String,
    /// The name as the player wrote it.
    pub name_raw: String,
    /// Whether the game drives it.
    pub bot: bool,
}

impl Who {
    /// The player `id`, under this name.
    pub fn new(id: PlayerId, name: &[u8], bot: bool) -> Self {
        Self {
            slot: id.slot.index(),
            serial: id.serial,
            name: plain(name),
            name_raw: decode(name),
            bot,
        }
    }
}

/// Where a player stands in the match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Team {
    Free,
    Red,
    Blue,
    Spectator,
    Connecting,
}

impl From<q3_server::Team> for Team {
    fn from(team: q3_server::Team) -> Self {
        match team {
            q3_server::Team::Free => Self::Free,
            q3_server::Team::Red => Self::Red,
            q3_server::Team::Blue => Self::Blue,
            q3_server::Team::Spectator => Self::Spectator,
            q3_server::Team::Connecting => Self::Connecting,
        }
    }
}

/// The two teams' scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct TeamScores {
    pub red: i32,
    pub blue: i32,
}

impl From<[i32; 2]> for TeamScores {
    fn from([red, blue]: [i32; 2]) -> Self {
        Self { red, blue }
    }
}

/// The kinds of event.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kind {
    /// The game has accepted a player.
    Join {
        /// Who.
        player: Who,
        /// Where from. Only moderators and owners get it.
        #[serde(skip_serializing_if = "Option::is_none")]
        address: Option<IpAddr>,
        /// How many people there are now, without the bots.
        people: usize,
        /// The map.
        map: String,
        /// The server's name.
        server: String,
    },
    /// A player is gone.
    Leave {
        /// Who.
        player: Who,
        /// Why, as the others are told.
        reason: String,
    },
    /// A player has taken another name.
    Rename {
        /// Who, with the new name.
        player: Who,
        /// The name before.
        old_name: String,
    },
    /// A player has changed sides.
    Team {
        /// Who.
        player: Who,
        /// The new side.
        team: Team,
    },
    /// A player has spoken. Private messages are never events.
    Chat {
        /// Who.
        player: Who,
        /// What, without colour codes.
        text: String,
        /// Whether it was for the team alone. Only moderators and owners get those.
        team_only: bool,
    },
    /// A player has died.
    Kill {
        /// Who did it, which may be the victim. Null is the map.
        killer: Option<Who>,
        /// Who died.
        victim: Who,
        /// The game's name for the means, such as `MOD_RAILGUN`.
        weapon: String,
    },
    /// A match, or its warm-up, has begun.
    MatchStart {
        /// The id that its report will have.
        match_id: String,
        /// The map.
        map: String,
        /// `g_gametype`.
        gametype: i32,
    },
    /// A match is over, or was cut short.
    MatchEnd {
        /// How it went.
        report: Box<MatchReport>,
    },
    /// An operator has done something. Moderators get those about players, and owners get all.
    Admin(Action),
    /// Stands for events that this listener cannot be given any more.
    Missed {
        /// How many, or null if the server has started again since.
        count: Option<u64>,
    },
}

/// Something that an operator has done.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Action {
    /// A token's name, `console`, `rcon`, or a config and its line.
    pub by: String,
    /// `kick`, `ban`, `unban`, `mute`, `unmute`, `map`, `say`, `set`, `command`, `timer`, `cancel`, `token`, `revoke` or `forget`.
    pub action: &'static str,
    /// The name of the player that it was done to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub player: String,
    /// The network or the filter that it applies to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub address: String,
    /// When it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
    /// The reason, the map or the command, without secrets.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Action {
    /// One that is about no player.
    pub fn new(by: &str, action: &'static str, detail: impl Into<String>) -> Self {
        Self { by: by.into(), action, detail: detail.into(), ..Self::default() }
    }

    fn is_moderation(&self) -> bool {
        ["kick", "ban", "unban", "mute", "unmute", "map"].contains(&self.action)
    }
}

impl Kind {
    /// The names that listeners can choose among.
    pub const NAMES: [&str; 9] =
        ["join", "leave", "rename", "team", "chat", "kill", "match_start", "match_end", "admin"];

    /// Its `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Join { .. } => "join",
            Self::Leave { .. } => "leave",
            Self::Rename { .. } => "rename",
            Self::Team { .. } => "team",
            Self::Chat { .. } => "chat",
            Self::Kill { .. } => "kill",
            Self::MatchStart { .. } => "match_start",
            Self::MatchEnd { .. } => "match_end",
            Self::Admin(_) => "admin",
            Self::Missed { .. } => "missed",
        }
    }

    /// Whether it tells of a player whose name or address `is_meant` picks.
    pub(crate) fn mentions(&self, is_meant: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Join { player, address, .. } => {
                is_meant(&player.name) || address.is_some_and(|it| is_meant(&it.to_string()))
            }
            Self::Rename { player, old_name } => is_meant(&player.name) || is_meant(old_name),
            Self::Leave { player, .. } | Self::Team { player, .. } | Self::Chat { player, .. } => {
                is_meant(&player.name)
            }
            Self::Kill { killer, victim, .. } => {
                killer.iter().chain([victim]).any(|it| is_meant(&it.name))
            }
            Self::MatchEnd { report } => report.players.iter().any(|it| is_meant(&it.player.name)),
            Self::Admin(action) => is_meant(&action.player),
            Self::MatchStart { .. } | Self::Missed { .. } => false,
        }
    }
}

impl Event {
    /// As much of it as `role` may see.
    pub fn seen_by(&self, role: Role) -> Option<Self> {
        let mut event = self.clone();
        match &mut event.kind {
            _ if role == Role::Owner => {}
            Kind::MatchEnd { report } => report.demos.clear(),
            Kind::Admin(action) if role == Role::Viewer || !action.is_moderation() => return None,
            Kind::Join { address, .. } if role == Role::Viewer => *address = None,
            Kind::Chat { team_only: true, .. } if role == Role::Viewer => return None,
            _ => {}
        }
        Some(event)
    }

    /// As much of it as may go to a webhook: what a viewer sees, and moderation without addresses.
    pub fn for_outsiders(&self) -> Option<Self> {
        match &self.kind {
            Kind::Admin(action) if action.is_moderation() => {
                let kind = Kind::Admin(Action { address: String::new(), ..action.clone() });
                Some(Self { kind, ..*self })
            }
            _ => self.seen_by(Role::Viewer),
        }
    }
}

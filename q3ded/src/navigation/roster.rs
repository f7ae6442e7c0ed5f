//! The bots that are playing. The game turns them away at a map without navigation, and this knows
//! the commands that bring them back.

use q3_base::{ByteSlice, Words};
use q3_server::{Desk, MatchEventKind, Player, PlayerId};

#[derive(Default)]
pub struct Roster {
    /// Each bot, and its `addbot` once that has been worked out.
    bots: Vec<(PlayerId, Option<Words>)>,
    gone: Vec<Words>,
    /// Whether a map has been loaded since the last look. A bot that left before that was kicked.
    is_new_map: bool,
}

impl Roster {
    pub fn hear(&mut self, event: &MatchEventKind) {
        match event {
            MatchEventKind::Joined { player, address: None, .. } => self.bots.push((*player, None)),
            MatchEventKind::Left { player, .. } => {
                let left = self.bots.extract_if(.., |(bot, _)| bot == player);
                self.gone
                    .extend(left.filter_map(|(_, command)| command.filter(|_| self.is_new_map)));
            }
            MatchEventKind::LevelStarted { restart: false, .. } => self.is_new_map = true,
            _ => {}
        }
    }

    /// The commands for the bots that a new map has turned away since the last call.
    pub fn take_gone(&mut self, desk: &Desk<'_>) -> Vec<Words> {
        for (bot, command) in self.bots.iter_mut().filter(|(_, command)| command.is_none()) {
            *command = desk.players().find(|player| player.id == *bot).map(|it| command_for(&it));
        }
        self.is_new_map = false;
        std::mem::take(&mut self.gone)
    }
}

/// A bot may play under any name, but its character's file is named after its kind.
fn command_for(bot: &Player<'_>) -> Words {
    let value = |key: &str| bot.userinfo.get(key).as_bytes();
    let file = value("characterfile").rsplit_str("/").next().unwrap_or_default();
    let kind = file.strip_suffix(b"_c.c").unwrap_or(bot.name);
    let team = Some(value("team")).filter(|it| !it.is_empty()).unwrap_or(b"free");
    Words::from_words([b"addbot", kind, value("skill"), team, b"0", bot.name])
}

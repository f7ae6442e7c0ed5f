//! Configstrings: numbered strings of which every client keeps a copy.

use q3_abi::{ClientNum, EntityFlags, MAX_CONFIGSTRINGS, Result};
use q3_base::BString;
use q3_base::text::{Escaped, cut};
use q3_net::limits::{MAX_BIG_STRING, MAX_GAMESTATE_CHARS};

use super::Progress;
use crate::Server;
use crate::client::{Command, Phase};

/// The settings that browsers see.
pub const SERVERINFO: usize = 0;
/// The settings that clients copy.
pub const SYSTEMINFO: usize = 1;
/// The time at which the match restarts.
pub const WARMUP: usize = 5;
/// The most text that one command carries. A longer string goes in pieces.
const PIECE_LEN: usize = 999;

/// A level's configstrings.
pub struct Configstrings(Vec<BString>);

impl Configstrings {
    /// All empty.
    pub fn new() -> Self {
        Self(vec![BString::default(); MAX_CONFIGSTRINGS])
    }

    /// One string.
    pub fn get(&self, index: usize) -> &[u8] {
        &self.0[index]
    }

    /// The strings that are set.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &BString)> {
        self.0.iter().enumerate().filter(|(_, text)| !text.is_empty())
    }

    /// Whether a client has room for them all.
    pub fn fit_in_client(&self) -> bool {
        self.room_needed() <= MAX_GAMESTATE_CHARS
    }

    /// Names what takes up the room, for an operator who must make some.
    pub fn largest(&self) -> String {
        let mut strings: Vec<_> = self.iter().collect();
        strings.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let describe = |&(index, text): &(usize, &BString)| match index {
            SERVERINFO => format!("the serverinfo ({} bytes)", text.len()),
            SYSTEMINFO => format!("the systeminfo with its lists of pk3s ({} bytes)", text.len()),
            _ => format!(
                "configstring {index} ({} bytes, \"{}...\")",
                text.len(),
                Escaped(cut(text, 20))
            ),
        };
        let largest: Vec<_> = strings.iter().take(5).map(describe).collect();
        format!(
            "its strings take {} of {MAX_GAMESTATE_CHARS} bytes, and the largest are {}",
            self.room_needed(),
            largest.join(", ")
        )
    }

    fn room_needed(&self) -> usize {
        1 + self.iter().map(|(_, text)| text.len() + 1).sum::<usize>()
    }

    /// The commands that bring a client's copy of one string up to date.
    fn commands(&self, index: usize) -> Vec<Command> {
        let text = &self.0[index];
        let command = |name: &str, piece: &[u8]| {
            [format!("{name} {index} \"").as_bytes(), piece, b"\"\n"].concat().into()
        };
        if text.len() <= PIECE_LEN {
            return vec![command("cs", text)];
        }
        let last = (text.len() - 1) / PIECE_LEN;
        let name = |position| {
            if position == 0 {
                "bcs0"
            } else if position == last {
                "bcs2"
            } else {
                "bcs1"
            }
        };
        text.chunks(PIECE_LEN)
            .enumerate()
            .map(|(position, piece)| command(name(position), piece))
            .collect()
    }
}

impl Server {
    /// Changes a configstring, and sees to it that every client hears.
    pub(crate) fn set_configstring(&mut self, index: usize, text: &[u8]) -> Result {
        let level = self.level.get_mut()?;
        // A client gathers the pieces into a command, which must leave room for its own words.
        let text = cut(text, MAX_BIG_STRING - "cs 1023 \"\"".len());
        if level.configstrings.0[index] == text {
            return Ok(());
        }
        level.configstrings.0[index] = text.into();
        if level.progress == Progress::Loading {
            return Ok(());
        }
        for (_, client) in
            self.clients.iter_mut().filter(|(_, client)| client.phase == Phase::Loading)
        {
            client.stale_configstrings.insert(index);
        }
        self.send_configstring(index, None)
    }

    /// Sends a configstring to one client that is playing, or to all of them.
    pub(crate) fn send_configstring(&mut self, index: usize, to: Option<ClientNum>) -> Result {
        let commands = self.level.get()?.configstrings.commands(index);
        for number in self.clients.numbers().filter(|&number| to.is_none_or(|to| to == number)) {
            let is_playing =
                self.clients.get(number).is_some_and(|client| client.phase == Phase::Playing);
            if is_playing && !(index == SERVERINFO && self.declines_serverinfo(number)?) {
                commands.iter().try_for_each(|command| self.queue_command(number, command))?;
            }
        }
        Ok(())
    }

    fn declines_serverinfo(&self, number: ClientNum) -> Result<bool> {
        let entity = self.level.get()?.world.data.entities().get(number.into());
        Ok(entity.is_some_and(|entity| {
            entity.field(|e| &e.shared.flags).get().contains(EntityFlags::NO_SERVERINFO)
        }))
    }
}

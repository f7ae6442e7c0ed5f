//! Reliable commands and configstrings on their way to the players.
//!
//! A client that has stopped reading is dropped at once, and so any of these can call the game.

use q3_abi::{ClientNum, Result};
use q3_base::ByteSlice;
use q3_net::limits::MAX_SERVER_COMMAND;
use tracing::debug;

use super::Live;
use crate::clients::{Command, Phase};
use crate::level::{Progress, SERVERINFO};

impl Live<'_> {
    /// Sends a reliable command to one client, or to all.
    pub fn send_command(&mut self, to: Option<ClientNum>, text: &[u8]) -> Result {
        if text.len() > MAX_SERVER_COMMAND {
            debug!("a server command of {} bytes is too long for clients", text.len());
            return Ok(());
        }
        let command = Command::from(text);
        if !self.parts.clients.note_remark(to, &command, &self.parts.console.current) {
            return Ok(());
        }
        if let Some(number) = to {
            return self.queue_command(number, &command);
        }
        if text.starts_with(b"print") {
            self.parts.env.output.line_of(&[b"broadcast: ", &text.replace("\n", "\\n")]);
        }
        let mut everyone = self.parts.clients.slots.numbers();
        everyone.try_for_each(|number| self.queue_command(number, &command))
    }

    pub(super) fn queue_command(&mut self, number: ClientNum, command: &Command) -> Result {
        let queued = self.parts.clients.queue(number, command);
        queued.or_else(|_| self.drop_client(number, b"Server command overflow"))
    }

    /// Changes a configstring, and sees to it that every client hears.
    pub fn set_configstring(&mut self, index: usize, text: &[u8]) -> Result {
        let has_changed = self.level.configstrings.set(index, text);
        if has_changed { self.announce_configstring(index) } else { Ok(()) }
    }

    /// Brings the serverinfo and the systeminfo up to date with the cvars.
    pub(super) fn publish_info(&mut self) -> Result {
        let changed = self.level.refresh_info(&mut self.parts.env);
        changed.into_iter().try_for_each(|index| self.announce_configstring(index))
    }

    fn announce_configstring(&mut self, index: usize) -> Result {
        if self.level.progress == Progress::Loading {
            return Ok(());
        }
        self.parts.clients.mark_stale(index);
        self.send_configstring(index, self.parts.clients.slots.numbers())
    }

    /// Sends a configstring to those among `clients` who are in the world.
    pub(super) fn send_configstring(
        &mut self,
        index: usize,
        clients: impl IntoIterator<Item = ClientNum>,
    ) -> Result {
        let commands = self.level.configstrings.commands(index);
        for number in clients {
            let client = self.parts.clients.slots.get(number);
            let is_playing = client.is_some_and(|client| client.phase == Phase::Playing);
            if is_playing && !(index == SERVERINFO && self.level.withholds_serverinfo(number)) {
                commands.iter().try_for_each(|command| self.queue_command(number, command))?;
            }
        }
        Ok(())
    }
}

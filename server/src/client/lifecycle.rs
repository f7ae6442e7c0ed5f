//! Entering the world, being sent commands, and leaving.

use std::time::Duration;

use q3_abi::{ClientNum, GameCall, Result, UserCommand};
use q3_base::ByteSlice;
use q3_base::text::{Escaped, cut};
use q3_net::limits::MAX_SERVER_COMMAND;
use tracing::debug;

use super::{Client, Command, Phase};
use crate::Server;
use crate::settings::{SV_TIMEOUT, SV_ZOMBIETIME};

/// Leaves room in a command for the name and the words around it.
const MAX_REASON_LEN: usize = 900;

impl Server {
    /// Brings a client that has loaded the map into the world.
    pub(crate) fn enter_world(&mut self, number: ClientNum, input: UserCommand) -> Result {
        let Some(client) = self.clients.get_mut(number).filter(|client| client.is_present()) else {
            return Ok(());
        };
        if client.phase != Phase::Playing {
            client.reliable.start_settling(self.now);
        }
        client.phase = Phase::Playing;
        client.input = input;
        if let Some(human) = client.as_human_mut() {
            human.link.next_message = Duration::ZERO;
        }
        for index in std::mem::take(&mut client.stale_configstrings) {
            self.send_configstring(index, Some(number))?;
        }
        self.number_entity(number)?;
        self.call_game(GameCall::ClientBegin(number)).map(drop)
    }

    /// Writes a client's number into its entity, which games leave to the engine.
    pub(crate) fn number_entity(&self, number: ClientNum) -> Result {
        if let Some(entity) = self.level.get()?.world.data.entities().get(number.into()) {
            entity.field(|e| &e.state.number).set(number.get());
        }
        Ok(())
    }

    /// Sends a reliable command to one client, or to all.
    pub(crate) fn send_command(&mut self, to: Option<ClientNum>, text: &[u8]) -> Result {
        if text.len() > MAX_SERVER_COMMAND {
            debug!("a server command of {} bytes is too long for clients", text.len());
            return Ok(());
        }
        let command = Command::from(text);
        if let Some(number) = to {
            return self.queue_command(number, &command);
        }
        if text.starts_with(b"print") {
            self.console.output.line_of(&[b"broadcast: ", &text.replace("\n", "\\n")]);
        }
        self.clients.numbers().try_for_each(|number| self.queue_command(number, &command))
    }

    /// Queues a command for a client that has a gamestate, and drops one that has stopped reading.
    pub(crate) fn queue_command(&mut self, number: ClientNum, command: &Command) -> Result {
        let client = self
            .clients
            .get_mut(number)
            .filter(|client| matches!(client.phase, Phase::Loading | Phase::Playing));
        let queued = client.map(|client| {
            client.demo.note(command);
            client.reliable.push(command)
        });
        match queued {
            Some(Err(_)) => self.drop_client(number, b"Server command overflow"),
            _ => Ok(()),
        }
    }

    /// Removes a client from the game, and tells it and everyone else why.
    pub(crate) fn drop_client(&mut self, number: ClientNum, reason: &[u8]) -> Result {
        let Some(client) = self.clients.get_mut(number).filter(|client| client.is_present()) else {
            return Ok(());
        };
        client.phase = Phase::Leaving;
        debug!("dropping client {number}: {}", Escaped(reason));
        let notice = [b"print \"", &**client.name(), b"^7 ", &quotable(reason), b"\n\""].concat();
        let told = self
            .send_command(None, &notice)
            .and_then(|()| self.call_game(GameCall::ClientDisconnect(number)));
        self.close_slot(number, reason);
        if self.clients.present().next().is_none() {
            self.masters.beat_soon();
        }
        told.map(drop)
    }

    /// Ends a connection without telling the game.
    pub(crate) fn close_slot(&mut self, number: ClientNum, reason: &[u8]) {
        let Some(client) = self.clients.get_mut(number) else { return };
        let Some((human, reliable)) = client.split() else { return self.free_bot_slot(number) };
        reliable.farewell([b"disconnect \"", &*quotable(reason), b"\""].concat().into());
        human.download = None;
        human.link.next_message = Duration::ZERO;
        client.userinfo = Default::default();
        client.phase = Phase::Gone { until: self.now + seconds(self.cvars.get(SV_ZOMBIETIME)) };
    }

    /// Leaves a time in which the server was not listening out of every client's silence.
    pub(crate) fn excuse_silence(&mut self, stall: Duration) {
        for human in self.clients.iter_mut().filter_map(|(_, client)| client.as_human_mut()) {
            human.link.heard_at = self.now.min(human.link.heard_at + stall);
        }
    }

    /// Frees the slots of those who have gone, and drops those who have fallen silent.
    pub(crate) fn check_timeouts(&mut self) -> Result {
        let timeout = seconds(self.cvars.get(SV_TIMEOUT));
        for number in self.clients.numbers() {
            let Some(client) = self.clients.get(number) else { continue };
            let is_silent = |client: &Client| {
                client.as_human().is_some_and(|human| self.now > human.link.heard_at + timeout)
            };
            match client.phase {
                Phase::Gone { until } if self.now > until => self.clients.free(number),
                _ if is_silent(client) => self.drop_client(number, b"timed out")?,
                _ => self.apply_waiting_userinfo(number)?,
            }
        }
        Ok(())
    }
}

/// `text` made fit to stand between double quotes in a command.
fn quotable(text: &[u8]) -> Vec<u8> {
    cut(text, MAX_REASON_LEN).replace("\"", "'")
}

fn seconds(count: i32) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}

//! Messages from a connected client.

use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{ClientNum, GameCall, Result, UserCommand};
use q3_net::{ClientHeader, ClientItem, ClientReader, Moves, Netchan, UserCommands};
use tracing::{debug, info};

use super::{Client, Phase};
use crate::Server;

impl Server {
    /// Takes a datagram that belongs to a connection. One that does not validate is dropped.
    pub(crate) fn receive_sequenced(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        arrived: Duration,
    ) -> Result {
        let number = Netchan::peek_qport(datagram)
            .and_then(|qport| self.clients.by_connection(from.ip(), qport));
        let Some(number) = number.filter(|_| self.level.is_running()) else { return Ok(()) };
        let world = &self.level.get()?.world;
        world.prefetch_player(number);
        self.clients.prefetch(number);
        world.prefetch_surroundings(number);
        let Some(client) = self.clients.get_mut(number).filter(|client| client.is_present()) else {
            return Ok(());
        };
        let mut message = std::mem::take(&mut self.incoming);
        let outcome = match client.accept(from, datagram, arrived, &mut message) {
            Some(reader) => self.read_message(number, reader),
            None => Ok(()),
        };
        self.incoming = message;
        outcome
    }

    fn read_message(&mut self, number: ClientNum, reader: ClientReader<'_>) -> Result {
        let header = reader.header();
        let knows_level = self.level.get()?.knows_id(header.server_id);
        let Some(client) = self.clients.get(number) else { return Ok(()) };
        // A download goes on through a change of map; the client asks for a gamestate afterwards.
        if !knows_level && !client.as_human().is_some_and(|human| human.is_downloading()) {
            return if client.lacks_gamestate() { self.send_gamestate(number) } else { Ok(()) };
        }

        let mut moved = false;
        for item in reader {
            match item {
                Ok(ClientItem::Command(command)) => self.take_command(number, command)?,
                Ok(ClientItem::Voip(speech)) => self.relay_voice(number, &speech),
                Ok(ClientItem::Moves(moves)) if knows_level => {
                    moved = true;
                    self.take_moves(number, header, moves)?;
                }
                Ok(ClientItem::Moves(_)) => {}
                Err(error) => debug!("bad message from client {number}: {error}"),
            }
        }
        self.notice_lost_blocks(number);

        // After a download the client already has this level's id, so the id cannot show that it
        // missed the gamestate. But any client that gets one answers with a command.
        let awaits_gamestate = |client: &Client| {
            client.phase == Phase::Loading
                && client.as_human().is_some_and(|human| human.last_command.text == "donedl")
                && client.lacks_gamestate()
        };
        if !moved && self.clients.get(number).is_some_and(awaits_gamestate) {
            self.send_gamestate(number)?;
        }
        Ok(())
    }

    fn take_moves(&mut self, number: ClientNum, header: ClientHeader, moves: Moves<'_>) -> Result {
        let (feed, needs_purity) = (self.level.get()?.checksum_feed, self.needs_purity());
        let Some(client) = self.clients.get_mut(number) else { return Ok(()) };
        let phase = client.phase;
        let Some((human, reliable)) = client.split() else { return Ok(()) };
        human.link.wants_delta = moves.wants_delta && phase == Phase::Playing;
        let key =
            reliable.key(header.acknowledged_command).complete(feed, header.acknowledged_message);
        let mut commands = UserCommands::new();
        if let Err(error) = moves.decode(key, &mut commands) {
            debug!("bad input from client {number}: {error}");
            return Ok(());
        }
        let (Some(&first), Some(&last)) = (commands.first(), commands.last()) else {
            return Ok(());
        };

        match (phase, needs_purity && !human.is_pure) {
            // Its list of pk3s was lost to a restart of its renderer. A gamestate asks again.
            (Phase::Playing, true) => return self.send_gamestate(number),
            (Phase::Playing, false) => {}
            (Phase::Loading, false) => self.enter_world(number, first)?,
            _ => return Ok(()),
        }
        // Each message repeats earlier input, and some of that may be from before a change of map.
        for &command in commands.iter().filter(|command| command.server_time <= last.server_time) {
            let now = self.now;
            let is_new = |client: &mut Client| {
                command.server_time > client.input.server_time
                    && client.as_human_mut().is_some_and(|human| human.throttle.admits_input(now))
            };
            if self.clients.get_mut(number).is_some_and(is_new) {
                self.think(number, command)?;
            }
        }
        Ok(())
    }

    /// Has the game run one sample of a client's input.
    pub(crate) fn think(&mut self, number: ClientNum, input: UserCommand) -> Result {
        let Some(client) = self.clients.get_mut(number) else { return Ok(()) };
        client.input = input;
        if client.phase == Phase::Playing {
            self.call_game(GameCall::ClientThink(number))?;
        }
        Ok(())
    }
}

impl Client {
    /// Passes a datagram through the channel, and takes the acknowledgements of a whole message.
    fn accept<'a>(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        arrived: Duration,
        message: &'a mut Vec<u8>,
    ) -> Option<ClientReader<'a>> {
        let is_playing = self.phase == Phase::Playing;
        let (human, reliable) = self.split()?;
        let link = &mut human.link;
        // A datagram from a new port is tried on a copy, so that a forged one changes nothing.
        let mut trial = (from != link.address).then(|| link.channel.clone());
        let channel = trial.as_mut().unwrap_or(&mut link.channel);
        channel.receive(datagram, message, |number| reliable.text(number)).ok()??;

        let reader = ClientReader::new(message).ok()?;
        let header = reader.header();
        if header.acknowledged_message >= channel.outgoing_sequence()
            || !human.throttle.admits_message(arrived)
            || from != link.address && !human.throttle.admits_new_port(arrived)
            || !reliable.acknowledge(header.acknowledged_command)
        {
            return None;
        }
        if let Some(channel) = trial {
            info!("{} has moved to port {}", link.address, from.port());
            (link.channel, link.address) = (channel, from);
        }
        link.heard_at = arrived;
        if link.acknowledge(header.acknowledged_message, arrived) && is_playing {
            reliable.settle(arrived);
        }
        Some(reader)
    }

    /// Given that it shows no sign of this level: whether none was sent, or a later message came
    /// through while the gamestate did not.
    fn lacks_gamestate(&self) -> bool {
        let overtaken = self
            .as_human()
            .is_some_and(|human| human.link.acknowledged() > human.gamestate_message);
        self.phase == Phase::Connected || self.phase == Phase::Loading && overtaken
    }
}

//! Messages from a connected client.
//!
//! A message is read one [`Step`] at a time, because each step may call the game, and the game may
//! drop the client or change what the rest of the message means.

use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{ClientNum, UserCommand};
use q3_base::{Info, Words};
use q3_net::{ClientItem, ClientReader, ClientVoip, Moves, Netchan, UserCommands};
use tracing::{debug, info};

use super::commands::pure_rules;
use super::{Client, Clients, Phase};
use crate::env::Env;
use crate::level::Terms;

/// Something that a client needs or has done, which its connection alone cannot see to.
#[derive(Debug)]
pub enum Step {
    /// It lacks this level's gamestate.
    NeedsGamestate,
    /// It has loaded the map, and this is its first input.
    Enter(UserCommand),
    /// A new sample of input.
    Input(UserCommand),
    /// A command that is not the engine's, made safe for a game.
    Command(Words),
    /// It asks for these settings, which have been cleaned.
    Userinfo(Info),
    /// Speech for other players.
    Voice(ClientVoip),
    /// It must be dropped, for this reason.
    Drop(&'static str),
}

/// A whole message that is being read.
pub struct Message<'a> {
    sender: ClientNum,
    reader: ClientReader<'a>,
    stage: Stage,
    knows_level: bool,
    has_moved: bool,
    input: UserCommands,
    input_taken: usize,
}

enum Stage {
    Header,
    Items,
    Done,
}

impl Clients {
    /// The client that a datagram claims to be from.
    #[inline]
    pub fn sender_of(&self, from: SocketAddr, datagram: &[u8]) -> Option<ClientNum> {
        self.slots.by_connection(from.ip(), Netchan::peek_qport(datagram)?)
    }

    /// Takes a datagram of `sender`'s. If it validates and completes a message, gives that, with
    /// its bytes in `buffer`.
    #[inline]
    pub fn open<'a>(
        &mut self,
        sender: ClientNum,
        from: SocketAddr,
        datagram: &[u8],
        arrived: Duration,
        buffer: &'a mut Vec<u8>,
    ) -> Option<Message<'a>> {
        let client = self.slots.get_mut(sender).filter(|client| client.is_present())?;
        Some(Message {
            sender,
            reader: client.accept(from, datagram, arrived, buffer)?,
            stage: Stage::Header,
            knows_level: false,
            has_moved: false,
            input: UserCommands::new(),
            input_taken: 0,
        })
    }
}

impl Message<'_> {
    /// The next thing to do for this message. Do it before asking again.
    #[inline]
    pub fn next_step(&mut self, clients: &mut Clients, env: &Env, terms: &Terms) -> Option<Step> {
        loop {
            let step = match self.stage {
                Stage::Header => self.begin(clients.slots.get(self.sender)?, terms),
                Stage::Items if self.input_taken < self.input.len() => {
                    self.take_input(clients.slots.get_mut(self.sender)?, env.now)
                }
                Stage::Items => self.read_item(clients, env, terms),
                Stage::Done => return None,
            };
            if step.is_some() {
                return step;
            }
        }
    }

    fn begin(&mut self, client: &Client, terms: &Terms) -> Option<Step> {
        self.knows_level = terms.knows_id(self.reader.header().server_id);
        // A download goes on through a change of map; the client asks for a gamestate afterwards.
        if self.knows_level || client.as_human().is_some_and(|human| human.is_downloading()) {
            self.stage = Stage::Items;
            return None;
        }
        self.stage = Stage::Done;
        client.lacks_gamestate().then_some(Step::NeedsGamestate)
    }

    fn read_item(&mut self, clients: &mut Clients, env: &Env, terms: &Terms) -> Option<Step> {
        match self.reader.next() {
            Some(Ok(ClientItem::Command(it))) => clients.take_command(env, terms, self.sender, it),
            Some(Ok(ClientItem::Voip(speech))) => Some(Step::Voice(speech)),
            Some(Ok(ClientItem::Moves(moves))) if self.knows_level => {
                self.has_moved = true;
                self.read_moves(clients.slots.get_mut(self.sender)?, env, terms, moves)
            }
            Some(Ok(ClientItem::Moves(_))) => None,
            Some(Err(error)) => {
                debug!("bad message from client {}: {error}", self.sender);
                None
            }
            None => self.finish(clients),
        }
    }

    fn read_moves(
        &mut self,
        client: &mut Client,
        env: &Env,
        terms: &Terms,
        moves: Moves<'_>,
    ) -> Option<Step> {
        let (phase, header) = (client.phase, self.reader.header());
        let (human, reliable) = client.split()?;
        human.link.wants_delta = moves.wants_delta && phase == Phase::Playing;
        let key = reliable.key(header.acknowledged_command);
        let key = key.complete(terms.checksum_feed, header.acknowledged_message);
        let decoded = moves.decode(key, &mut self.input);
        // Mark the input as used. Only a client that is in the world, or entering it, has it run.
        self.input_taken = self.input.len();
        decoded
            .inspect_err(|error| debug!("bad input from client {}: {error}", self.sender))
            .ok()?;

        let is_trusted = human.is_pure || pure_rules(env, terms).is_none();
        match (phase, is_trusted) {
            // Restarting its renderer has voided its list of pk3s. A gamestate makes it send one.
            (Phase::Playing, false) => Some(Step::NeedsGamestate),
            (Phase::Playing | Phase::Loading, true) => {
                self.input_taken = 0;
                self.input.first().filter(|_| phase == Phase::Loading).copied().map(Step::Enter)
            }
            _ => None,
        }
    }

    /// Each message repeats earlier input, and some of that may be from before a change of map.
    fn take_input(&mut self, client: &mut Client, now: Duration) -> Option<Step> {
        let (input, latest) = (self.input[self.input_taken], self.input.last()?.server_time);
        self.input_taken += 1;
        let is_new = input.server_time > client.input.server_time && input.server_time <= latest;
        (is_new && client.as_human_mut()?.throttle.admits_input(now)).then_some(Step::Input(input))
    }

    fn finish(&mut self, clients: &mut Clients) -> Option<Step> {
        self.stage = Stage::Done;
        clients.notice_lost_blocks(self.sender);
        // After a download the client already has this level's id, so the id cannot show that it
        // missed the gamestate. But any client that gets one answers with a command.
        let client = clients.slots.get(self.sender).filter(|_| !self.has_moved)?;
        let awaits_gamestate = client.phase == Phase::Loading
            && client.as_human()?.last_command.text == "donedl"
            && client.lacks_gamestate();
        awaits_gamestate.then_some(Step::NeedsGamestate)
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
        let received =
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
        link.loss.count(received.dropped);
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

    /// Whether it must be sent the gamestate, given that it does not know this level's id. That is
    /// so if none was sent, or if it has acknowledged a later message, so the gamestate was lost.
    fn lacks_gamestate(&self) -> bool {
        let overtaken = self
            .as_human()
            .is_some_and(|human| human.link.acknowledged() > human.gamestate_message);
        self.phase == Phase::Connected || self.phase == Phase::Loading && overtaken
    }
}

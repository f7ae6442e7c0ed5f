//! Taking a slot, entering the world, being sent commands, and leaving.
//!
//! Every way in and out passes through here, so this is where the match events are made.

use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{ClientNum, UserCommand};
use q3_base::text::cut;
use q3_base::{ByteSlice, Info};
use q3_net::Netchan;
use q3_net::connectionless::Reply;

use super::{Client, Clients, Command, Overflow, Phase, Step};
use crate::env::Env;
use crate::match_event::{MatchEventKind, PlayerId};
use crate::outputs::Outputs;
use crate::settings::{SV_TIMEOUT, SV_ZOMBIETIME};

/// Leaves room in a command for the name and the words around it.
const MAX_REASON_LEN: usize = 900;

/// What a client that has shown itself to be real is allowed for loading a map on a full server.
pub(super) const LOADING_TIME: Duration = Duration::from_mins(1);
/// A real client in the world sends many packets a second.
const LIVELY: Duration = Duration::from_secs(3);

/// A client that has proved its address and passed the engine's checks.
pub struct Applicant {
    /// Where it is.
    pub address: SocketAddr,
    /// The connection that it asks for.
    pub channel: Netchan,
    /// Its settings, with the true `ip`.
    pub userinfo: Info,
}

impl Clients {
    /// Gives an applicant a slot, in place of whoever had it. Follow with [`Self::welcome`], or
    /// with [`Self::free`] if it is refused after all.
    pub fn seat(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum, who: Applicant) {
        self.free(env, outputs, number, b"reconnected");
        self.slots.occupy(number, Client::human(who.address, who.channel, who.userinfo, env.now));
    }

    /// Tells a client that has been seated that it is in.
    pub fn welcome(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum) {
        self.tune_link(env, number);
        let Some(client) = self.slots.get_mut(number) else { return };
        if let Some(link) = client.as_human().map(|human| &human.link) {
            let challenge = Some(link.channel.challenge());
            outputs.outbox.reply(link.address, Reply::Connected { challenge });
        }
        if client.is_present() {
            client.announce_join(env, outputs, number);
        }
    }

    /// Puts a bot into a free slot. It counts as having joined once it has a userinfo.
    pub(crate) fn seat_bot(&mut self, number: ClientNum) {
        self.slots.occupy(number, Client::bot());
    }

    /// Brings a client that has loaded the map into the world. Gives the configstrings that have
    /// changed meanwhile, or `None` if the client has gone.
    pub fn enter(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        number: ClientNum,
        input: UserCommand,
    ) -> Option<impl Iterator<Item = usize> + use<>> {
        let client = self.slots.get_mut(number).filter(|client| client.is_present())?;
        if client.phase != Phase::Playing {
            client.reliable.start_settling(env.now);
        }
        (client.phase, client.input) = (Phase::Playing, input);
        if let Some(human) = client.as_human_mut() {
            human.link.next_message = Duration::ZERO;
        }
        outputs.match_events.push(env.now, MatchEventKind::Entered { player: client.id(number) });
        Some(std::mem::take(&mut client.stale_configstrings).into_iter())
    }

    /// Has the clients that are loading the map sent a configstring when they enter the world.
    pub fn mark_stale(&mut self, index: usize) {
        for (_, client) in self.slots.iter_mut().filter(|(_, it)| it.phase == Phase::Loading) {
            client.stale_configstrings.insert(index);
        }
    }

    /// Queues a command for a client that has or had a gamestate. One that overflows must be dropped.
    pub fn queue(&mut self, number: ClientNum, command: &Command) -> Result<(), Overflow> {
        let has_gamestate = |it: &&mut Client| match it.phase {
            Phase::Loading | Phase::Playing => true,
            Phase::Connected => it.is_between_levels,
            Phase::Leaving | Phase::Gone { .. } => false,
        };
        let Some(client) = self.slots.get_mut(number).filter(has_gamestate) else { return Ok(()) };
        if let Some(journal) = &mut self.journal {
            journal.queued.push((number, command.clone()));
        }
        client.reliable.push(command)
    }

    /// Ends a connection, and keeps the slot for a moment to repeat why. A bot's is free at once.
    pub fn close(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum, reason: &[u8]) {
        let Some(client) = self.slots.get_mut(number) else { return };
        client.announce_leave(env, outputs, number, reason);
        let Some((human, reliable)) = client.split() else { return self.slots.free(number) };
        reliable.farewell([b"disconnect \"", &*quotable(reason), b"\""].concat().into());
        human.download = None;
        human.link.next_message = Duration::ZERO;
        client.userinfo = Info::default();
        client.phase = Phase::Gone { until: env.now + seconds(env.cvars.get(SV_ZOMBIETIME)) };
    }

    /// Empties a slot, without a word to whoever had it.
    pub fn free(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum, reason: &[u8]) {
        if let Some(client) = self.slots.get_mut(number) {
            client.announce_leave(env, outputs, number, reason);
            self.slots.free(number);
        }
    }

    /// Takes everyone out of the world, because its map has gone. Bots need no time to load.
    pub fn leave_world(&mut self, env: &Env) {
        for (_, client) in self.slots.iter_mut().filter(|(_, client)| client.is_present()) {
            client.input = UserCommand::default();
            client.reliable.forget_level();
            client.is_between_levels |= client.phase != Phase::Connected && !client.is_bot();
            let was_playing =
                client.phase == Phase::Playing && client.idleness(env.now) < Some(LIVELY);
            if let Some(human) = client.as_human_mut() {
                if was_playing {
                    human.expected_from = env.now + LOADING_TIME;
                }
                client.phase = Phase::Connected;
            }
        }
    }

    /// Leaves a time in which the server was not listening out of every client's silence.
    pub fn excuse_silence(&mut self, env: &Env, stall: Duration) {
        for human in self.slots.iter_mut().filter_map(|(_, client)| client.as_human_mut()) {
            human.link.heard_at = env.now.min(human.link.heard_at + stall);
        }
    }

    /// Looks at a slot once a frame: frees it if its client has gone, and says what else is due.
    pub fn tend(&mut self, env: &Env, number: ClientNum) -> Option<Step> {
        let client = self.slots.get(number)?;
        let timeout = seconds(env.cvars.get(SV_TIMEOUT));
        match client.phase {
            Phase::Gone { until } if env.now > until => self.slots.free(number),
            _ if env.now > client.as_human()?.link.heard_at + timeout => {
                return Some(Step::Drop("timed out"));
            }
            _ => return self.due_userinfo(env, number),
        }
        None
    }
}

impl Client {
    /// Who it is, given its slot.
    pub fn id(&self, slot: ClientNum) -> PlayerId {
        PlayerId { slot, serial: self.serial }
    }

    pub(super) fn announce_join(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum) {
        self.has_joined = true;
        let (player, name, address) = (self.id(number), self.name().into(), self.address());
        outputs.match_events.push(env.now, MatchEventKind::Joined { player, name, address });
    }

    fn announce_leave(&mut self, env: &Env, outputs: &mut Outputs, number: ClientNum, why: &[u8]) {
        if std::mem::take(&mut self.has_joined) {
            let left = MatchEventKind::Left { player: self.id(number), reason: why.into() };
            outputs.match_events.push(env.now, left);
        }
    }
}

/// `text` made fit to stand between double quotes in a command.
pub fn quotable(text: &[u8]) -> Vec<u8> {
    cut(text, MAX_REASON_LEN).replace("\"", "'")
}

fn seconds(count: i32) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}

//! What players do, as far as it involves the game: joining, moving, talking and leaving.

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::{ClientNum, EntityFlags, GameCall, Result, UserCommand};
use q3_base::text::Escaped;
use q3_base::{Info, Words};
use tracing::span::EnteredSpan;
use tracing::{debug, info_span};

use super::Live;
use crate::clients::{Applicant, Gamestate, Phase, Step, quotable};
use crate::door::Seat;
use crate::feature::Visitor;
use crate::match_event::{Audience, MatchEventKind};
use crate::parts::Parts;

const MAX_FAILURES_PROVOKED: u32 = 3;

/// Names a slot in the log, until it is dropped.
fn log_as(number: ClientNum) -> EnteredSpan {
    info_span!("client", slot = number.get()).entered()
}

impl Live<'_> {
    /// Gives an applicant a slot, unless the features or the game refuse.
    pub fn admit(&mut self, applicant: Applicant) -> Result {
        let Parts { env, outputs, clients, features, .. } = &mut *self.parts;
        let seat = Seat::find(env, &mut outputs.outbox, &clients.slots, features, &applicant);
        let Some(seat) = seat else { return Ok(()) };
        let (number, address, _span) = (seat.number(), applicant.address, log_as(seat.number()));
        if let Seat::Idle(_) = seat {
            self.drop_client(number, b"timed out")?;
        } else if let Some(earlier) = clients.slots.get_mut(number).filter(|it| it.is_present()) {
            // Old mods lose a carried flag if a slot is taken over without this.
            earlier.phase = Phase::Leaving;
            self.call(GameCall::ClientDisconnect(number))?;
        }

        self.parts.clients.seat(&self.parts.env, &mut self.parts.outputs, number, applicant);
        let connect = GameCall::ClientConnect { client: number, first_time: true, is_bot: false };
        let refusal = self.call(connect).map(|verdict| verdict.text());
        let Parts { env, outputs, clients, door, .. } = &mut *self.parts;
        if let Ok(None) = refusal {
            clients.welcome(env, outputs, number);
            if [1, clients.slots.capacity()].contains(&clients.slots.present().count()) {
                door.masters.beat_soon();
            }
            return Ok(());
        }
        // If it is this client that made the game fail, it must not be there at the reload.
        clients.free(env, outputs, number, b"");
        self.level.is_failure_provoked = refusal.is_err();
        refusal.map(|refusal| outputs.outbox.refuse(address, refusal.unwrap_or_default()))
    }

    /// Takes a datagram that belongs to a connection. One that does not validate is dropped.
    #[inline]
    pub fn receive(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        arrived: Duration,
        buffer: &mut Vec<u8>,
    ) -> Result {
        let (clients, world) = (&mut self.parts.clients, &self.level.world);
        let Some(number) = clients.sender_of(from, datagram) else { return Ok(()) };
        world.prefetch_player(number);
        clients.slots.prefetch(number);
        world.prefetch_surroundings(number);
        let message = clients.open(number, from, datagram, arrived, buffer);
        let Some(mut message) = message else { return Ok(()) };
        while let Some(step) =
            message.next_step(&mut self.parts.clients, &self.parts.env, &self.level.terms)
        {
            match step {
                Step::Input(input) => self.think(number, input)?,
                step => self.take_step(number, step)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn take_step(&mut self, number: ClientNum, step: Step) -> Result {
        let _span = log_as(number);
        match step {
            Step::NeedsGamestate => self.send_gamestate(number),
            Step::Enter(input) => self.enter_world(number, input),
            Step::Input(input) => self.think(number, input),
            Step::Command(words) => {
                self.pass_command(number, words).inspect_err(|_| self.blame(number))
            }
            Step::Userinfo(info) => {
                self.change_userinfo(number, info).inspect_err(|_| self.blame(number))
            }
            Step::Voice(speech) => {
                let Parts { env, clients, features, .. } = &mut *self.parts;
                if clients.slots.player(number).is_some_and(|it| !features.veto_voice(&it)) {
                    clients.relay_voice(env, number, &speech);
                }
                Ok(())
            }
            Step::Drop(reason) => self.drop_client(number, reason.as_bytes()),
        }
    }

    /// Notes that the game has failed on what a player sent. One who keeps at it is sent away.
    fn blame(&mut self, number: ClientNum) {
        self.level.is_failure_provoked = true;
        let Parts { env, outputs, clients, .. } = &mut *self.parts;
        let Some(client) = clients.slots.get_mut(number) else { return };
        client.failures_provoked += 1;
        if client.failures_provoked >= MAX_FAILURES_PROVOKED {
            clients.close(env, outputs, number, b"keeps making the game fail");
        }
    }

    fn send_gamestate(&mut self, number: ClientNum) -> Result {
        self.publish_info()?;
        let Parts { env, outputs, clients, .. } = &mut *self.parts;
        let gamestate = Gamestate::of(self.level);
        if clients.send_gamestate(env, &mut outputs.outbox, number, gamestate).is_ok() {
            return Ok(());
        }
        env.output.error(self.level.configstrings.explain_overflow());
        self.drop_client(number, b"The server's gamestate is too large. Tell its operator.")
    }

    /// Brings a client that has loaded the map into the world.
    pub(super) fn enter_world(&mut self, number: ClientNum, input: UserCommand) -> Result {
        let Parts { env, outputs, clients, .. } = &mut *self.parts;
        let Some(mut stale) = clients.enter(env, outputs, number, input) else { return Ok(()) };
        stale.try_for_each(|index| self.send_configstring(index, [number]))?;
        self.level.number_entity(number);
        self.call(GameCall::ClientBegin(number)).map(drop)
    }

    /// Has the game run one sample of a client's input.
    #[inline]
    pub(super) fn think(&mut self, number: ClientNum, input: UserCommand) -> Result {
        let Some(client) = self.parts.clients.slots.get_mut(number) else { return Ok(()) };
        client.input = input;
        if client.phase == Phase::Playing {
            self.call(GameCall::ClientThink(number))?;
        }
        Ok(())
    }

    /// Gives the game a player's command that has been screened, unless a feature vetoes it.
    pub(super) fn pass_command(&mut self, number: ClientNum, words: Words) -> Result {
        let Parts { env, outputs, clients, features, .. } = &mut *self.parts;
        let allowed = clients.slots.player(number).filter(|it| !features.veto_command(it, &words));
        let Some(player) = allowed.map(|player| player.id) else { return Ok(()) };
        if let Some(audience) = Audience::of(&words) {
            let said = MatchEventKind::Said { player, audience, text: words.join_from(1) };
            outputs.match_events.push(env.now, said);
        }
        self.call_with(Rc::new(words), GameCall::ClientCommand(number)).map(drop)
    }

    /// Gives the game a command in a player's name, and keeps the answer from that player.
    pub fn ask_as(&mut self, number: ClientNum, words: Words) -> Result {
        // Games send bots no scores, so a bot passes for a person while it asks.
        let is_marked = self.level.unmark_bot(number);
        self.parts.clients.impersonated = Some(number);
        let asked = self.call_with(Rc::new(words), GameCall::ClientCommand(number));
        self.parts.clients.impersonated = None;
        let is_here = self.parts.clients.slots.player(number).is_some();
        if let Some(entity) = self.level.entity_of(number).filter(|_| is_marked && is_here) {
            let flags = entity.field(|e| &e.shared.flags);
            flags.set(flags.get() | EntityFlags::BOT);
        }
        asked.map(drop)
    }

    fn change_userinfo(&mut self, number: ClientNum, userinfo: Info) -> Result {
        let Parts { env, outputs, clients, features, .. } = &mut *self.parts;
        let address = clients.slots.get(number).and_then(|client| client.address());
        let Some(address) = address else { return Ok(()) };
        let visitor =
            Visitor { address, userinfo: &userinfo, is_connecting: false, has_slot: true };
        if let Some(reason) = features.veto_visitor(&visitor, env) {
            return self.drop_client(number, &reason);
        }
        clients.set_userinfo(env, outputs, number, userinfo);
        clients.tune_link(env, number);
        self.call(GameCall::ClientUserinfoChanged(number)).map(drop)
    }

    /// Removes a client from the game, and tells it and everyone else why. It is never put off,
    /// because a game that drops a client expects to hear of that before its syscall returns.
    pub fn drop_client(&mut self, number: ClientNum, reason: &[u8]) -> Result {
        let client = self.parts.clients.slots.get_mut(number).filter(|it| it.is_present());
        let Some(client) = client else { return Ok(()) };
        let (is_bot, _span) = (client.is_bot(), log_as(number));
        client.phase = Phase::Leaving;
        debug!("dropping client {number}: {}", Escaped(reason));
        let notice = [b"print \"", &**client.name(), b"^7 ", &quotable(reason), b"\n\""].concat();
        let told = self
            .send_command(None, &notice)
            .and_then(|()| self.call(GameCall::ClientDisconnect(number)));

        let Parts { env, outputs, clients, door, .. } = &mut *self.parts;
        clients.close(env, outputs, number, reason);
        if is_bot {
            self.level.unmark_bot(number);
        }
        if clients.slots.present().next().is_none() {
            door.masters.beat_soon();
        }
        told.map(drop)
    }
}

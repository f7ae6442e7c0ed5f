//! What viewers and strangers send to a station.

use std::net::SocketAddr;

use q3_base::text::{cut, starts_with_folded};
use q3_base::{BString, Info, Words};
use q3_net::connectionless::is_connectionless;
use q3_server::{Applicant, Knock, Rate, ServerCommand, Slots, Step, quotable};

use super::Station;
use super::audience::Place;
use super::source::Kind;
use super::viewer::{Scene, Switch};
use crate::Report;
use crate::settings::SV_TV_CHAT;

/// Each line of chat goes to every viewer, so all of them together have a limit too.
const CHAT: Rate = Rate::per_second(1, 3);
const ALL_CHAT: Rate = Rate::per_second(5, 10);
const ANSWERS: Rate = Rate::per_second(2, 6);
/// What clients show of a line of chat.
const MAX_CHAT: usize = 150;
const HELP: &[u8] = b"print \"^5[TV]^7 Fire or jump: another player.\n\
    ^5[TV]^7 Crouch: the director chooses.\n\"";

impl Station {
    /// Takes a datagram that has come to the TV port.
    pub fn receive(&mut self, from: SocketAddr, datagram: &[u8]) {
        if is_connectionless(datagram) {
            return self.receive_connectionless(from, datagram);
        }
        let Some(place) = self.audience.sender_of(from, datagram) else { return };
        let (mut buffer, now) = (std::mem::take(&mut self.incoming), self.env.now());
        let message =
            self.audience.clients(place).open(place.slot, from, datagram, now, &mut buffer);
        if let Some(mut message) = message {
            while let Some(show) = &self.show
                && let Some(step) =
                    message.next_step(self.audience.clients(place), &self.env, &show.terms)
            {
                self.take_step(place, step);
            }
        }
        self.incoming = buffer;
    }

    fn receive_connectionless(&mut self, from: SocketAddr, datagram: &[u8]) {
        if starts_with_folded(&datagram[4..], b"rcon") {
            // A game server has a port of its own for this, which its operator may have fenced off.
            if !matches!(self.source.0, Kind::Game(_)) {
                self.report(Report::Rcon(from, datagram.into()));
            }
            return;
        }
        let nobody = Slots::default();
        let slots = self.audience.groups.first().map_or(&nobody, |group| &group.clients.slots);
        if self.show.is_none() && starts_with_folded(&datagram[4..], b"getchallenge") {
            if self.door.admits_handshake(&self.env, from) {
                let notice = self.why_no_show();
                self.outputs.outbox.refuse(from, notice);
            }
            return;
        }
        let slots = self.show.as_ref().map(|_| slots);
        match self.door.receive(&self.env, &mut self.outputs, slots, from, datagram) {
            Some(Knock::Info(query)) => self.answer_info(&query),
            Some(Knock::Status(query)) => self.answer_status(&query),
            Some(Knock::Connect(who)) => {
                let has_slot = self.audience.players().any(|(_, it)| it.address == Some(from));
                self.report(Report::Applicant(Box::new(who), has_slot));
            }
            Some(Knock::Rcon(_)) | None => {}
        }
    }

    /// A client shows this, and asks again every few seconds.
    fn why_no_show(&self) -> String {
        match self.source.due(self.delay()).map(|due| due.saturating_sub(self.env.now())) {
            Some(wait) => format!("TV starts in {} s", wait.as_secs() + 1),
            None => "TV has no match yet".into(),
        }
    }

    /// Seats an applicant, unless the server has refused it or it lacks the password.
    pub(super) fn admit(&mut self, applicant: Applicant, refusal: Option<BString>) {
        let lacks_password = !self.knows_password(&applicant.userinfo);
        match refusal.or(lacks_password.then(|| "Invalid password".into())) {
            Some(refusal) => self.outputs.outbox.refuse(applicant.address, refusal),
            None => self.audience.seat(&self.env, &mut self.outputs, applicant),
        }
        self.viewers = self.audience.players().count();
    }

    pub(super) fn knows_password(&self, userinfo: &Info) -> bool {
        self.lock.is_none_or(|lock| lock.opens_to(userinfo.get("password")))
    }

    pub(super) fn take_step(&mut self, place: Place, step: Step) {
        let Self { env, outputs, audience, show: Some(show), .. } = self else { return };
        match step {
            Step::Input(input) => {
                if let Some(switch) = audience.viewer(place).press(input, env.now()) {
                    self.switch(place, switch);
                }
            }
            Step::NeedsGamestate => {
                let (clients, gamestate) = (audience.clients(place), show.gamestate());
                if clients.send_gamestate(env, &mut outputs.outbox, place.slot, gamestate).is_err()
                {
                    env.output.warn_once(show.strings.explain_overflow());
                    self.dismiss(place, b"The server's gamestate is too large. Tell its operator.");
                }
            }
            Step::Enter(input) => {
                let stale = audience.clients(place).enter(env, outputs, place.slot, input);
                for command in stale.into_iter().flatten().flat_map(|it| show.strings.commands(it))
                {
                    audience.tell(place, &command);
                }
                audience.viewer(place).enter();
                if !std::mem::replace(&mut audience.viewer(place).was_welcomed, true) {
                    audience.tell(place, &HELP.into());
                }
            }
            Step::Command(words) => self.run(place, &words),
            Step::Userinfo(userinfo) => {
                audience.clients(place).set_userinfo(env, outputs, place.slot, userinfo.clone());
                audience.clients(place).tune_link(env, place.slot);
                let player = audience.player(place);
                if let Some((id, address)) =
                    player.and_then(|it| Some((place.id(&it), it.address?)))
                {
                    self.report(Report::Userinfo(id, address, userinfo));
                }
            }
            Step::Voice(_) => {}
            Step::Drop(reason) => self.dismiss(place, reason.as_bytes()),
        }
    }

    fn switch(&mut self, place: Place, switch: Switch) {
        let scene = Scene {
            state: &self.state,
            directors_choice: self.director.choice,
            is_standing_still: false,
        };
        let viewer = self.audience.viewer(place);
        let had_choice = viewer.choice.is_some();
        viewer.switch(switch, scene);
        if had_choice && switch == Switch::Director {
            self.answer(place, &[b"cp \"The director chooses\""[..].into()]);
        }
    }

    /// Runs a viewer's command. Client games send some of their own accord, so others are ignored.
    fn run(&mut self, place: Place, words: &Words) {
        let text = words.join_from(1);
        match &words.get(0).to_ascii_lowercase()[..] {
            b"say" | b"say_team" => self.chat(place, &text),
            b"score" => self.answer(place, &self.state.scores.clone()),
            b"follownext" => self.switch(place, Switch::Next),
            b"followprev" => self.switch(place, Switch::Previous),
            b"follow" if text.is_empty() => self.switch(place, Switch::Director),
            b"follow" if !self.audience.viewer(place).follow(&text, &self.state) => {
                self.answer(
                    place,
                    &[b"print \"^5[TV]^7 Nobody of that name or number is playing.\n\""[..].into()],
                );
            }
            b"help" | b"team" | b"tell" | b"callvote" | b"vote" | b"kill" => {
                self.answer(place, &[HELP.into()])
            }
            _ => {}
        }
    }

    fn answer(&mut self, place: Place, commands: &[ServerCommand]) {
        if self.audience.viewer(place).answers.take(ANSWERS, self.env.now()) {
            commands.iter().for_each(|command| self.audience.tell(place, command));
        }
    }

    fn chat(&mut self, place: Place, text: &[u8]) {
        let player = self.audience.player(place).filter(|it| it.is_playing && !text.is_empty());
        let (Some(name), now) = (player.map(|it| it.name.to_owned()), self.env.now()) else {
            return;
        };
        if !self.env.cvars.get(SV_TV_CHAT) {
            self.answer(place, &[b"print \"^5[TV]^7 Chat is off.\n\""[..].into()]);
        } else if self.audience.viewer(place).chat.take(CHAT, now)
            && self.all_chat.take(ALL_CHAT, now)
        {
            self.say(&[b"^5[TV] ^7", &name[..], b"^7: ^2", text].concat());
        } else {
            self.answer(
                place,
                &[b"print \"^5[TV]^7 Too much chat: that line was left out.\n\""[..].into()],
            );
        }
    }

    /// Shows a line of chat to every viewer.
    pub(super) fn say(&mut self, line: &[u8]) {
        let mut line = quotable(cut(line, MAX_CHAT));
        line.retain(|byte| !byte.is_ascii_control());
        self.audience.tell_all(&[[b"chat \"", &line[..], b"\""].concat().into()]);
    }
}

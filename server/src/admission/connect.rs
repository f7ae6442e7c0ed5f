//! The handshake: `getchallenge`, then `connect`.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use q3_abi::{ClientNum, GameCall, Result};
use q3_base::{BString, Info};
use q3_net::connectionless::Reply;
use q3_net::{Netchan, WireFormat};
use subtle::ConstantTimeEq;
use tracing::info;

use crate::client::{Client, Phase, clean_userinfo};
use crate::settings::{
    COM_GAMENAME, COM_LEGACYPROTOCOL, COM_PROTOCOL, SV_MAX_PING, SV_MAXCLIENTS_PER_IP, SV_MIN_PING,
    SV_PRIVATE_CLIENTS, SV_PRIVATE_PASSWORD, SV_RECONNECTLIMIT,
};
use crate::{Life, Server};

/// What a refused client is shown.
type Refusal = BString;

/// A client that has proved its address and passed the engine's checks.
struct Applicant {
    address: SocketAddr,
    channel: Netchan,
    userinfo: Info,
}

impl Server {
    pub(crate) fn admits_connect(&mut self, source: IpAddr) -> bool {
        if !self.level.is_running() {
            return false;
        }
        let admitted = self.gate.limits.admits_connect(source, &self.cvars, self.now);
        self.metrics.drops.handshakes += u64::from(!admitted);
        admitted
    }

    pub(crate) fn answer_challenge(
        &mut self,
        from: SocketAddr,
        client_challenge: i32,
        game: &[u8],
    ) {
        if !self.gate.limits.admits_challenge(from.ip(), &self.cvars, self.now) {
            self.metrics.drops.handshakes += 1;
            return;
        }
        let own_game = self.cvars.get(COM_GAMENAME);
        // id's clients name no game.
        if game != own_game && !(game.is_empty() && self.cvars.get(COM_LEGACYPROTOCOL) != 0) {
            return self.outbox.refuse(from, format!("Game mismatch: This is a {own_game} server"));
        }
        if !self.ask_authorizer(from, client_challenge) {
            self.send_challenge(from, client_challenge);
        }
    }

    pub(super) fn send_challenge(&mut self, to: SocketAddr, client_challenge: i32) {
        self.gate.limits.note_challenge(to.ip(), self.now);
        let challenge = self.gate.challenges.issue(to, self.now);
        let protocol = Some(self.cvars.get(COM_PROTOCOL));
        self.outbox.reply(
            to,
            Reply::Challenge { challenge, client_challenge: Some(client_challenge), protocol },
        );
    }

    pub(crate) fn answer_connect(&mut self, from: SocketAddr, userinfo: &Info) -> Result {
        let applicant = match self.examine(from, userinfo) {
            Ok(applicant) => applicant,
            Err(refusal) => return self.refuse(from, &refusal),
        };
        let Some(number) = self.clients.reconnecting(from, applicant.channel.qport()) else {
            return match self.find_slot(&applicant) {
                Ok(number) => self.seat(number, applicant),
                Err(refusal) => self.refuse(from, &refusal),
            };
        };

        let Some(client) = self.clients.get(number) else { return Ok(()) };
        let Some(link) = client.as_human().map(|human| &human.link) else { return Ok(()) };
        let challenge = applicant.channel.challenge();
        let missed_answer = client.is_present()
            && link.channel.incoming_sequence() == 0
            && link.channel.challenge() == challenge
            && link.channel.qport() == applicant.channel.qport();
        if missed_answer {
            self.outbox.reply(from, Reply::Connected { challenge: Some(challenge) });
            return Ok(());
        }
        if self.now
            < link.connected_at + Duration::from_secs(self.cvars.get(SV_RECONNECTLIMIT) as u64)
        {
            return Ok(());
        }
        info!("{}:reconnect", from.ip());
        if let Some(client) = self.clients.get_mut(number).filter(|client| client.is_present()) {
            // Old mods lose a carried flag if a slot is taken over without this.
            client.phase = Phase::Leaving;
            self.call_game(GameCall::ClientDisconnect(number))?;
        }
        self.seat(number, applicant)
    }

    fn refuse(&mut self, to: SocketAddr, refusal: &[u8]) -> Result {
        self.outbox.refuse(to, refusal);
        Ok(())
    }

    fn examine(
        &mut self,
        address: SocketAddr,
        userinfo: &Info,
    ) -> std::result::Result<Applicant, Refusal> {
        if self.gate.bans.refuses(address.ip()) {
            return Err("You are banned from this server.".into());
        }
        let format = self.wire_format(userinfo.int("protocol"))?;
        let challenge = userinfo.int("challenge");
        if !self.gate.challenges.accepts(address, challenge, self.now) {
            return Err("No or bad challenge for your address.".into());
        }
        self.check_ping(address.ip())?;
        let channel = Netchan::server(format, challenge, userinfo.int("qport") as u16);
        let userinfo = clean_userinfo(userinfo.as_bytes(), address.ip())
            .ok_or("Userinfo string length exceeded.  Try removing setu cvars from your config.")?;
        self.filter_refusal(&userinfo).map_or(Ok(Applicant { address, channel, userinfo }), Err)
    }

    fn wire_format(&self, protocol: i32) -> std::result::Result<WireFormat, Refusal> {
        let own = self.cvars.get(COM_PROTOCOL);
        if protocol > 0 && protocol == self.cvars.get(COM_LEGACYPROTOCOL) {
            Ok(WireFormat::Legacy)
        } else if protocol == own {
            Ok(WireFormat::Ioq3)
        } else {
            Err(format!("Server uses protocol version {own} (yours is {protocol}).").into())
        }
    }

    fn check_ping(&mut self, source: IpAddr) -> std::result::Result<(), Refusal> {
        let round_trip =
            self.gate.limits.round_trip(source, self.now).filter(|_| !self.is_lan(source));
        let [min, max] = [SV_MIN_PING, SV_MAX_PING].map(|setting| self.cvars.get(setting) as u128);
        match round_trip.map(|time| time.as_millis()) {
            Some(ping) if ping < min => Err("Server is for high pings only".into()),
            Some(ping) if ping > max && max != 0 => Err("Server is for low pings only".into()),
            _ => Ok(()),
        }
    }

    fn find_slot(&self, applicant: &Applicant) -> std::result::Result<ClientNum, Refusal> {
        if self.life == Life::Draining {
            return Err("This server is shutting down.".into());
        }
        let limit = self.cvars.get(SV_MAXCLIENTS_PER_IP) as usize;
        let is_neighbour = |client: &Client| {
            client.address().is_some_and(|address| address.ip() == applicant.address.ip())
        };
        if limit != 0 && self.clients.select(is_neighbour).len() >= limit {
            return Err("Too many connections.".into());
        }
        let password = applicant.userinfo.get("password");
        let is_member =
            !password.is_empty() && bool::from(password.ct_eq(self.cvars.get(SV_PRIVATE_PASSWORD)));
        let first = if is_member { 0 } else { self.cvars.get(SV_PRIVATE_CLIENTS) as usize };
        self.clients.first_free(first).ok_or_else(|| "Server is full".into())
    }

    /// Gives the applicant a slot, unless the game refuses.
    fn seat(
        &mut self,
        number: ClientNum,
        Applicant { address, channel, userinfo }: Applicant,
    ) -> Result {
        let challenge = Some(channel.challenge());
        self.clients.occupy(number, Client::human(address, channel, userinfo, self.now));
        let verdict = self.call_game(GameCall::ClientConnect {
            client: number,
            first_time: true,
            is_bot: false,
        });
        // If it is this client that makes the game fail, it must not be there at the reload.
        if let Some(refusal) = verdict.inspect_err(|_| self.clients.free(number))?.text() {
            self.clients.free(number);
            return self.refuse(address, &refusal);
        }
        self.tune_link(number);
        self.outbox.reply(address, Reply::Connected { challenge });
        if [1, self.clients.capacity()].contains(&self.clients.present().count()) {
            self.masters.beat_soon();
        }
        Ok(())
    }
}

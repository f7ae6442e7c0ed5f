//! The handshake: `getchallenge`, then `connect`.

use std::net::{IpAddr, SocketAddr};

use q3_base::{BString, Info};
use q3_net::connectionless::Reply;
use q3_net::{Netchan, WireFormat};

use super::Door;
use crate::clients::{Applicant, clean_userinfo};
use crate::env::Env;
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::settings::{COM_GAMENAME, COM_LEGACYPROTOCOL, COM_PROTOCOL, SV_MAX_PING, SV_MIN_PING};

/// What a refused client is shown.
pub type Refusal = BString;

impl Door {
    pub(super) fn answer_challenge(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        from: SocketAddr,
        client_challenge: i32,
        game: &[u8],
    ) {
        if !self.limits.admits_challenge(from.ip(), &env.cvars, env.now) {
            outputs.metrics.drops.handshakes += 1;
            return;
        }
        let (own_game, outbox) = (env.cvars.get(COM_GAMENAME), &mut outputs.outbox);
        // id's clients name no game.
        if game != own_game && !(game.is_empty() && env.cvars.get(COM_LEGACYPROTOCOL) != 0) {
            return outbox.refuse(from, format!("Game mismatch: This is a {own_game} server"));
        }
        if !self.ask_authorizer(env, outbox, from, client_challenge) {
            self.send_challenge(env, outbox, from, client_challenge);
        }
    }

    pub(super) fn send_challenge(
        &mut self,
        env: &Env,
        outbox: &mut Outbox,
        to: SocketAddr,
        client_challenge: i32,
    ) {
        self.limits.note_challenge(to.ip(), env.now);
        let challenge = self.challenges.issue(to, env.now);
        let (client_challenge, protocol) = (Some(client_challenge), env.cvars.get(COM_PROTOCOL));
        outbox
            .reply(to, Reply::Challenge { challenge, client_challenge, protocol: Some(protocol) });
    }

    /// Checks a `connect` packet.
    pub(super) fn examine(
        &mut self,
        env: &Env,
        address: SocketAddr,
        userinfo: &Info,
    ) -> Result<Applicant, Refusal> {
        let format = wire_format(env, userinfo.int("protocol"))?;
        let challenge = userinfo.int("challenge");
        if !self.challenges.accepts(address, challenge, env.now) {
            return Err("No or bad challenge for your address.".into());
        }
        self.check_ping(env, address.ip())?;
        let channel = Netchan::server(format, challenge, userinfo.int("qport") as u16);
        let userinfo = clean_userinfo(userinfo.as_bytes(), address.ip())
            .ok_or("Userinfo string length exceeded.  Try removing setu cvars from your config.")?;
        Ok(Applicant { address, channel, userinfo })
    }

    fn check_ping(&mut self, env: &Env, source: IpAddr) -> Result<(), Refusal> {
        let round_trip = self.limits.round_trip(source, env.now).filter(|_| !env.is_lan(source));
        let [min, max] = [SV_MIN_PING, SV_MAX_PING].map(|setting| env.cvars.get(setting) as u128);
        match round_trip.map(|time| time.as_millis()) {
            Some(ping) if ping < min => Err("Server is for high pings only".into()),
            Some(ping) if ping > max && max != 0 => Err("Server is for low pings only".into()),
            _ => Ok(()),
        }
    }
}

fn wire_format(env: &Env, protocol: i32) -> Result<WireFormat, Refusal> {
    let own = env.cvars.get(COM_PROTOCOL);
    if protocol > 0 && protocol == env.cvars.get(COM_LEGACYPROTOCOL) {
        Ok(WireFormat::Legacy)
    } else if protocol == own {
        Ok(WireFormat::Ioq3)
    } else {
        Err(format!("Server uses protocol version {own} (yours is {protocol}).").into())
    }
}

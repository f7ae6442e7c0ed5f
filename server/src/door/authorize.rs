//! id's CD-key exchange: a client gets its challenge only once a key server has approved it.
//!
//! It is off unless `sv_authorizeHost` is set, and a key server that is silent lets everyone in.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use q3_base::ByteSlice;
use q3_net::connectionless::Reply;

use super::Door;
use crate::address::RemoteHost;
use crate::env::Env;
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::settings::{SV_AUTHORIZE_HOST, SV_STRICT_AUTH};

const AUTHORIZE_PORT: u16 = 27952;
const PATIENCE: Duration = Duration::from_secs(5);
/// Beyond this many open questions, clients are let in unasked, so a flood locks nobody out.
const MAX_WAITING: usize = 256;

struct Waiting {
    client: SocketAddr,
    challenge: i32,
    client_challenge: i32,
    since: Duration,
}

/// The key server, and the clients that it has been asked about.
#[derive(Default)]
pub struct Authorizer {
    /// The key server.
    pub(super) host: RemoteHost,
    waiting: VecDeque<Waiting>,
}

impl Authorizer {
    /// Where the key server is. The exchange knows only IPv4.
    pub fn address(&self) -> Option<SocketAddr> {
        self.host.addresses().iter().copied().find(SocketAddr::is_ipv4)
    }
}

impl Door {
    /// Asks the key server about a client, and says whether the challenge must wait for that.
    pub(super) fn ask_authorizer(
        &mut self,
        env: &Env,
        outbox: &mut Outbox,
        client: SocketAddr,
        client_challenge: i32,
    ) -> bool {
        let (Some(host), IpAddr::V4(address)) = (self.authorizer.address(), client.ip()) else {
            return false;
        };
        if env.is_lan(client.ip()) || self.authorizer.waiting.len() >= MAX_WAITING {
            return false;
        }
        let waiting = &mut self.authorizer.waiting;
        if !waiting.iter().any(|other| other.client == client) {
            let challenge = self.challenges.issue(client, env.now);
            waiting.push_back(Waiting { client, challenge, client_challenge, since: env.now });
            let (game, strict) =
                (env.files.layout().current_game().as_bstr(), env.cvars.get(SV_STRICT_AUTH));
            outbox.reply(host, Reply::GetIpAuthorize { challenge, address, game, strict });
        }
        true
    }

    /// Takes the key server's word on a client, and its reason.
    pub(super) fn take_verdict(
        &mut self,
        env: &Env,
        outbox: &mut Outbox,
        from: SocketAddr,
        challenge: i32,
        [verdict, reason]: [&[u8]; 2],
    ) {
        let authorizer = &mut self.authorizer;
        let index = authorizer.waiting.iter().position(|waiting| waiting.challenge == challenge);
        let index = index.filter(|_| authorizer.host.is(from.ip()));
        let Some(Waiting { client, client_challenge, .. }) =
            index.and_then(|index| authorizer.waiting.remove(index))
        else {
            return;
        };
        match (verdict.to_ascii_lowercase().as_slice(), reason) {
            (b"accept", _) => self.send_challenge(env, outbox, client, client_challenge),
            (b"demo", _) => outbox.refuse(client, "Server is not a demo server"),
            (b"unknown", b"") => outbox.refuse(client, "Awaiting CD key authorization"),
            (_, b"") => outbox.refuse(client, "Someone is using this CD Key"),
            _ => outbox.refuse(client, reason),
        }
    }

    /// Follows `sv_authorizeHost`, and lets in those about whom it has been silent.
    pub(crate) fn tend_authorizer(&mut self, env: &Env, outputs: &mut Outputs) {
        let (setting, now) = (env.cvars.get(SV_AUTHORIZE_HOST).to_str_lossy(), env.now);
        let host = &mut self.authorizer.host;
        if host.setting() != setting.trim() {
            *host = RemoteHost::new(setting.trim(), AUTHORIZE_PORT);
        }
        outputs.events.extend(host.poll(now));
        while let Some(waiting) =
            self.authorizer.waiting.pop_front_if(|waiting| now > waiting.since + PATIENCE)
        {
            self.send_challenge(env, &mut outputs.outbox, waiting.client, waiting.client_challenge);
        }
    }
}

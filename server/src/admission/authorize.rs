//! id's CD-key exchange: a client gets its challenge only once a key server has approved it.
//!
//! It is off unless `sv_authorizeHost` is set, and a key server that is silent lets everyone in.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use q3_base::ByteSlice;
use q3_net::connectionless::Reply;

use crate::Server;
use crate::address::RemoteHost;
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
    pub host: RemoteHost,
    waiting: VecDeque<Waiting>,
}

impl Authorizer {
    /// Where the key server is. The exchange knows only IPv4.
    pub fn address(&self) -> Option<SocketAddr> {
        self.host.addresses().iter().copied().find(SocketAddr::is_ipv4)
    }
}

impl Server {
    /// Asks the key server about a client, and says whether the challenge must wait for that.
    pub(super) fn ask_authorizer(&mut self, client: SocketAddr, client_challenge: i32) -> bool {
        let (Some(host), IpAddr::V4(address)) = (self.gate.authorizer.address(), client.ip())
        else {
            return false;
        };
        if self.is_lan(client.ip()) || self.gate.authorizer.waiting.len() >= MAX_WAITING {
            return false;
        }
        let waiting = &mut self.gate.authorizer.waiting;
        if !waiting.iter().any(|other| other.client == client) {
            let challenge = self.gate.challenges.issue(client, self.now);
            waiting.push_back(Waiting { client, challenge, client_challenge, since: self.now });
            let (game, strict) =
                (self.files.layout().current_game().as_bstr(), self.cvars.get(SV_STRICT_AUTH));
            self.outbox.reply(host, Reply::GetIpAuthorize { challenge, address, game, strict });
        }
        true
    }

    pub(crate) fn take_verdict(
        &mut self,
        from: SocketAddr,
        challenge: i32,
        verdict: &[u8],
        reason: &[u8],
    ) {
        let authorizer = &mut self.gate.authorizer;
        let index = authorizer.waiting.iter().position(|waiting| waiting.challenge == challenge);
        let index = index.filter(|_| authorizer.host.is(from.ip()));
        let Some(Waiting { client, client_challenge, .. }) =
            index.and_then(|index| authorizer.waiting.remove(index))
        else {
            return;
        };
        match (verdict.to_ascii_lowercase().as_slice(), reason) {
            (b"accept", _) => self.send_challenge(client, client_challenge),
            (b"demo", _) => self.outbox.refuse(client, "Server is not a demo server"),
            (b"unknown", b"") => self.outbox.refuse(client, "Awaiting CD key authorization"),
            (_, b"") => self.outbox.refuse(client, "Someone is using this CD Key"),
            _ => self.outbox.refuse(client, reason),
        }
    }

    pub(crate) fn tend_authorizer(&mut self) {
        let (setting, now) = (self.cvars.get(SV_AUTHORIZE_HOST).to_str_lossy(), self.now);
        let host = &mut self.gate.authorizer.host;
        if host.setting() != setting.trim() {
            *host = RemoteHost::new(setting.trim(), AUTHORIZE_PORT);
        }
        self.events.extend(host.poll(now));
        while let Some(waiting) =
            self.gate.authorizer.waiting.pop_front_if(|waiting| now > waiting.since + PATIENCE)
        {
            self.send_challenge(waiting.client, waiting.client_challenge);
        }
    }
}

//! Getting a slot: `getchallenge`, then `connect`, each repeated until it is answered.

use std::time::Duration;

use q3_base::BString;
use q3_net::connectionless::{Reply, Request};
use q3_net::{Netchan, WireFormat};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{Config, Result};

pub struct Handshake {
    qport: u16,
    client_challenge: i32,
    /// The server's challenge, and the format that its answer settled.
    offer: Option<(i32, WireFormat)>,
    pub next_send: Duration,
}

impl Handshake {
    pub fn new(seed: u64) -> Self {
        let (qport, client_challenge) = SmallRng::seed_from_u64(seed).random();
        Self { qport, client_challenge, offer: None, next_send: Duration::ZERO }
    }

    pub fn qport(&self) -> u16 {
        self.qport
    }

    pub fn has_challenge(&self) -> bool {
        self.offer.is_some()
    }

    /// The packet to send, if one is due.
    pub fn poll(&mut self, now: Duration, config: &Config) -> Result<Option<Request>> {
        if now < self.next_send {
            return Ok(None);
        }
        self.next_send = now + config.resend_interval;
        let Some((challenge, format)) = self.offer else {
            let game: BString = config.game_name.clone();
            return Ok(Some(Request::GetChallenge {
                client_challenge: self.client_challenge,
                game,
            }));
        };
        let protocol = match format {
            WireFormat::Legacy => config.legacy_protocol,
            WireFormat::Ioq3 => config.protocol,
        };
        let mut userinfo = config.userinfo.clone();
        userinfo.set("protocol", protocol.to_string())?;
        userinfo.set("qport", self.qport.to_string())?;
        userinfo.set("challenge", challenge.to_string())?;
        Ok(Some(Request::Connect { userinfo }))
    }

    /// Takes a reply, and returns the connection once there is one. Only ioquake3's format insists
    /// that replies echo what the client sent.
    pub fn receive(&mut self, reply: Reply<'_>, config: &Config) -> Option<Netchan> {
        match (reply, self.offer) {
            (Reply::Challenge { challenge, client_challenge, protocol }, None) => {
                let agreed = protocol == Some(config.protocol);
                let distinct = config.protocol != config.legacy_protocol;
                let format = if agreed && distinct { config.format } else { WireFormat::Legacy };
                if format == WireFormat::Legacy || client_challenge == Some(self.client_challenge) {
                    (self.offer, self.next_send) = (Some((challenge, format)), Duration::ZERO);
                }
                None
            }
            (Reply::Connected { challenge: echo }, Some((challenge, format))) => {
                let genuine = format == WireFormat::Legacy || echo == Some(challenge);
                genuine.then(|| Netchan::client(format, challenge, self.qport))
            }
            _ => None,
        }
    }
}

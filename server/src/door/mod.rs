//! The way in: every packet from outside a connection, and the limits on those.
//!
//! What needs no level is answered here. The rest comes back as a [`Knock`], so a door can stand
//! before a port that has no game.

mod authorize;
mod challenge;
mod connect;
mod limits;
mod masters;
mod query;
mod rcon;
mod seat;

use std::net::{IpAddr, SocketAddr};

use q3_base::BString;
use q3_net::connectionless::Request;
use rand::Rng;

pub use limits::parse_networks;
pub use masters::is_master_setting;
pub use query::Query;
pub use rcon::send_output;
pub use seat::Seat;

use crate::clients::{Applicant, Slots};
use crate::env::Env;
use crate::level::SINGLE_PLAYER;
use crate::outputs::Outputs;
use crate::settings::G_GAMETYPE;

/// All that stands between a stranger and a slot.
pub struct Door {
    limits: limits::Limits,
    challenges: challenge::Challenges,
    rcon_guard: rcon::Guard,
    pub(crate) authorizer: authorize::Authorizer,
    pub(crate) masters: masters::Masters,
}

/// A packet that has passed the door's checks, and needs an answer.
pub enum Knock {
    /// `getinfo`.
    Info(Query),
    /// `getstatus`.
    Status(Query),
    /// A command with the right rcon password.
    Rcon(BString),
    /// A client with a valid challenge. [`Seat::find`] decides on it.
    Connect(Applicant),
}

impl Door {
    /// With fresh secret keys.
    pub fn new(env: &mut Env) -> Self {
        Self {
            limits: limits::Limits::new(env.random.random()),
            challenges: challenge::Challenges::new(env.random.random()),
            rcon_guard: rcon::Guard::new(env.random.random()),
            authorizer: Default::default(),
            masters: Default::default(),
        }
    }

    /// Takes a connectionless packet. One that is malformed or over a limit is dropped. Without
    /// `slots`, which means that no map runs, only rcon is heard.
    pub fn receive(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        slots: Option<&Slots>,
        from: SocketAddr,
        datagram: &[u8],
    ) -> Option<Knock> {
        if Request::is_compressed(datagram) {
            slots?;
            if !self.limits.admits_connect(from.ip(), &env.cvars, env.now) {
                outputs.metrics.drops.handshakes += 1;
                return None;
            }
        }
        let slots = slots.filter(|_| env.cvars.get(G_GAMETYPE) != SINGLE_PLAYER);
        match (Request::parse(datagram).ok()?, slots) {
            (Request::Rcon { password, command }, _) => self
                .approves_rcon(env, outputs, from, &password, &command)
                .then_some(Knock::Rcon(command)),
            (Request::GetInfo { challenge }, Some(slots)) => {
                self.admit_query(env, outputs, slots, Query { from, challenge }).map(Knock::Info)
            }
            (Request::GetStatus { challenge }, Some(slots)) => {
                self.admit_query(env, outputs, slots, Query { from, challenge }).map(Knock::Status)
            }
            (Request::GetChallenge { client_challenge, game }, Some(_)) => {
                self.answer_challenge(env, outputs, from, client_challenge, &game);
                None
            }
            (Request::Connect { userinfo }, Some(_)) => {
                let applicant = self.examine(env, from, &userinfo);
                applicant.map_err(|why| outputs.outbox.refuse(from, why)).ok().map(Knock::Connect)
            }
            (Request::IpAuthorize { challenge, verdict, reason }, Some(_)) => {
                self.take_verdict(env, &mut outputs.outbox, from, challenge, [&verdict, &reason]);
                None
            }
            _ => None,
        }
    }

    /// Counts a step of a handshake that is answered elsewhere, and says whether it is within limits.
    pub fn admits_handshake(&mut self, env: &Env, from: SocketAddr) -> bool {
        self.limits.admits_challenge(from.ip(), &env.cvars, env.now)
    }

    /// Takes the answer to a look-up of a master or of the CD-key server.
    pub(crate) fn resolved(&mut self, env: &Env, host: &str, addresses: &[IpAddr]) {
        self.masters.resolved(host, addresses, env.now);
        self.authorizer.host.resolved(host, addresses, env.now);
    }
}

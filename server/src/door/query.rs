//! The answers that server browsers get.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use q3_abi::ClientNum;
use q3_base::{BStr, BString, ByteSlice, Info, info};
use q3_net::connectionless::{PlayerRow, Reply};
use q3_net::limits::MAX_QUERY_CHALLENGE;

use super::Door;
use crate::clients::Slots;
use crate::env::Env;
use crate::level::info::serverinfo;
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::settings::{
    COM_GAMENAME, FS_GAME, G_GAMETYPE, MAPNAME, PROTOCOL, SV_HOSTNAME, SV_MAX_PING, SV_MIN_PING,
    SV_PRIVATE_CLIENTS, SV_PURE, SV_VOIP_PROTOCOL,
};

/// A browser's or a master's question.
#[derive(Clone, Debug)]
pub struct Query {
    /// Who asks.
    pub from: SocketAddr,
    /// The text that the answer must repeat.
    pub challenge: BString,
}

impl Door {
    /// A reply is far larger than its query, so without limits a forged sender could be flooded.
    pub(super) fn admit_query(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        slots: &Slots,
        query: Query,
    ) -> Option<Query> {
        if query.challenge.len() > MAX_QUERY_CHALLENGE {
            return None;
        }
        let (from, masters) = (query.from.ip(), &self.masters);
        let is_known = || {
            [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)].contains(&from)
                || masters.contains(from)
                || slots.players().any(|player| player.address.is_some_and(|it| it.ip() == from))
        };
        if !self.limits.admits_query(from, is_known, &env.cvars, env.now) {
            outputs.metrics.drops.queries += 1;
            return None;
        }
        self.masters
            .note_query(from, slots.capacity() > env.cvars.get(SV_PRIVATE_CLIENTS) as usize);
        Some(query)
    }
}

impl Query {
    /// Answers `getinfo`.
    pub fn answer_info(&self, env: &Env, outbox: &mut Outbox, slots: &Slots) {
        let cvars = &env.cvars;
        let private = (cvars.get(SV_PRIVATE_CLIENTS) as usize).min(slots.capacity());
        let public = || slots.present().filter(|(number, _)| number.index() >= private);
        let needs_password = cvars.value("g_needpass").map_or(0, |value| value.int());
        let number = |number: usize| number.to_string().into_bytes();
        let unless_zero = |setting| {
            if cvars.get(setting) == 0_i32 { Vec::new() } else { cvars.text(setting).to_vec() }
        };
        // Leave out the bytes that an info string cannot hold, or the whole name would be lost.
        let hostname = cvars
            .get(SV_HOSTNAME)
            .iter()
            .copied()
            .filter(|&byte| info::reserved_byte(&[byte]).is_none());

        let mut info = Info::new();
        for (key, value) in [
            ("challenge", self.challenge.to_vec()),
            ("gamename", cvars.get(COM_GAMENAME).to_vec()),
            ("protocol", cvars.text(PROTOCOL).to_vec()),
            ("hostname", hostname.take(255).collect()),
            ("mapname", cvars.get(MAPNAME).to_vec()),
            ("clients", number(public().count())),
            ("g_humanplayers", number(public().filter(|(_, client)| !client.is_bot()).count())),
            ("sv_maxclients", number(slots.capacity() - private)),
            ("gametype", cvars.get(G_GAMETYPE).to_string().into()),
            ("pure", number(cvars.get(SV_PURE).into())),
            ("g_needpass", needs_password.to_string().into()),
            ("voip", cvars.get(SV_VOIP_PROTOCOL).to_vec()),
            ("minPing", unless_zero(SV_MIN_PING)),
            ("maxPing", unless_zero(SV_MAX_PING)),
            ("game", cvars.get(FS_GAME).to_vec()),
        ] {
            // Only a challenge with a reserved character can fail, and it is then left out.
            let _ = info.set(key, value);
        }
        outbox.reply(self.from, Reply::Info(info.as_bytes().as_bstr()));
    }

    /// Answers `getstatus`.
    pub fn answer_status(
        &self,
        env: &Env,
        outbox: &mut Outbox,
        slots: &Slots,
        score_of: impl Fn(ClientNum) -> i32,
    ) {
        let mut echo = Info::new();
        let _ = echo.set("challenge", &self.challenge);
        let serverinfo = serverinfo(env, info::MAX_LEN - echo.as_bytes().len()).info;
        let info = [echo.as_bytes(), serverinfo.as_bytes()].concat();

        let mut players = Vec::new();
        for (number, client) in slots.present() {
            PlayerRow { score: score_of(number), ping: client.ping(), name: client.name() }
                .write(&mut players);
        }
        let (info, players) = (BStr::new(&info), BStr::new(&players));
        outbox.reply(self.from, Reply::Status { info, players });
    }
}

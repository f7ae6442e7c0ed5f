//! Connectionless packets, and the answers that server browsers get.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use q3_abi::Result;
use q3_base::{BStr, ByteSlice, Info, info};
use q3_net::connectionless::{PlayerRow, Reply, Request};
use q3_net::limits::MAX_QUERY_CHALLENGE;

use crate::Server;
use crate::settings::{
    COM_GAMENAME, FS_GAME, G_GAMETYPE, MAPNAME, PROTOCOL, SV_HOSTNAME, SV_MAX_PING, SV_MIN_PING,
    SV_PRIVATE_CLIENTS, SV_PURE, SV_VOIP_PROTOCOL,
};

impl Server {
    /// Takes a packet from outside any connection. One that is malformed or over a limit is dropped.
    pub(crate) fn receive_connectionless(&mut self, from: SocketAddr, datagram: &[u8]) -> Result {
        if Request::is_compressed(datagram) && !self.admits_connect(from.ip()) {
            return Ok(());
        }
        match Request::parse(datagram) {
            Ok(Request::Rcon { password, command }) => self.answer_rcon(from, &password, &command),
            _ if !self.level.is_running() || self.is_single_player() => {}
            Ok(Request::GetInfo { challenge }) if self.takes_query(from.ip(), &challenge) => {
                let info = self.browser_info(&challenge);
                self.outbox.reply(from, Reply::Info(info.as_bytes().as_bstr()));
            }
            Ok(Request::GetStatus { challenge }) if self.takes_query(from.ip(), &challenge) => {
                return self.answer_status(from, &challenge);
            }
            Ok(Request::GetChallenge { client_challenge, game }) => {
                self.answer_challenge(from, client_challenge, &game)
            }
            Ok(Request::Connect { userinfo }) => return self.answer_connect(from, &userinfo),
            Ok(Request::IpAuthorize { challenge, verdict, reason }) => {
                self.take_verdict(from, challenge, &verdict, &reason)
            }
            _ => {}
        }
        Ok(())
    }

    fn is_single_player(&self) -> bool {
        self.cvars.get(G_GAMETYPE) == crate::level::SINGLE_PLAYER
    }

    /// A reply is far larger than its query, so without limits a forged sender could be flooded.
    fn takes_query(&mut self, from: IpAddr, challenge: &[u8]) -> bool {
        if challenge.len() > MAX_QUERY_CHALLENGE {
            return false;
        }
        let (masters, clients) = (&self.masters, &self.clients);
        let is_known = || {
            [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)].contains(&from)
                || masters.contains(from)
                || clients
                    .present()
                    .any(|(_, client)| client.address().is_some_and(|address| address.ip() == from))
        };
        let admitted = self.gate.limits.admits_query(from, is_known, &self.cvars, self.now);
        if admitted {
            self.masters.note_query(from);
        } else {
            self.metrics.drops.queries += 1;
        }
        admitted
    }

    fn browser_info(&self, challenge: &[u8]) -> Info {
        let cvars = &self.cvars;
        let private = (cvars.get(SV_PRIVATE_CLIENTS) as usize).min(self.clients.capacity());
        let public = || self.clients.present().filter(|(number, _)| number.index() >= private);
        let needs_password = cvars.value("g_needpass").map_or(0, |value| value.int());
        let number = |number: usize| number.to_string().into_bytes();
        let unless_zero = |setting| {
            if cvars.get(setting) == 0_i32 { Vec::new() } else { cvars.text(setting).to_vec() }
        };
        // Browsers show a name that the format cannot carry whole, rather than none.
        let hostname = cvars
            .get(SV_HOSTNAME)
            .iter()
            .copied()
            .filter(|&byte| info::reserved_byte(&[byte]).is_none());

        let mut info = Info::new();
        for (key, value) in [
            ("challenge", challenge.to_vec()),
            ("gamename", cvars.get(COM_GAMENAME).to_vec()),
            ("protocol", cvars.text(PROTOCOL).to_vec()),
            ("hostname", hostname.take(255).collect()),
            ("mapname", cvars.get(MAPNAME).to_vec()),
            ("clients", number(public().count())),
            ("g_humanplayers", number(public().filter(|(_, client)| !client.is_bot()).count())),
            ("sv_maxclients", number(self.clients.capacity() - private)),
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
        info
    }

    fn answer_status(&mut self, to: SocketAddr, challenge: &[u8]) -> Result {
        let mut echo = Info::new();
        let _ = echo.set("challenge", challenge);
        let serverinfo = self.serverinfo(info::MAX_LEN - echo.as_bytes().len()).info;
        let info = [echo.as_bytes(), serverinfo.as_bytes()].concat();

        let (data, mut players) = (&self.level.get()?.world.data, Vec::new());
        for (number, client) in self.clients.present() {
            PlayerRow { score: data.score(number), ping: client.ping(), name: client.name() }
                .write(&mut players);
        }
        self.outbox
            .reply(to, Reply::Status { info: BStr::new(&info), players: BStr::new(&players) });
        Ok(())
    }
}

//! The answers that server browsers get from a TV port. They tell only what viewers have seen.
//!
//! `getinfo` counts the viewers, since it tells a browser whether there is room. `getstatus` lists
//! the match's players.

use q3_base::{BStr, ByteSlice, Info, info};
use q3_net::connectionless::{PlayerRow, Reply};
use q3_server::settings::{COM_GAMENAME, PROTOCOL};
use q3_server::{Query, SERVERINFO, SYSTEMINFO};

use super::Station;
use super::show::with_pairs;
use crate::roles::{SCORE, takes_part};
use crate::settings::SV_TV_MAX_VIEWERS;

impl Station {
    pub(super) fn answer_info(&mut self, query: &Query) {
        let Some(show) = &self.show else { return };
        let [serverinfo, systeminfo] =
            [SERVERINFO, SYSTEMINFO].map(|it| Info::parse(show.strings.get(it)));
        let (cvars, viewers) = (&self.env.cvars, self.audience.players().count().to_string());
        let pairs = [
            ("challenge", query.challenge.as_bytes()),
            ("gamename", cvars.get(COM_GAMENAME)),
            ("protocol", cvars.text(PROTOCOL)),
            ("hostname", &hostname(&serverinfo)),
            ("mapname", &self.state.level.map),
            ("clients", viewers.as_bytes()),
            ("g_humanplayers", viewers.as_bytes()),
            ("sv_maxclients", cvars.text(SV_TV_MAX_VIEWERS)),
            ("gametype", serverinfo.get("g_gametype")),
            ("pure", systeminfo.get("sv_pure")),
            ("g_needpass", self.needs_password()),
            ("game", systeminfo.get("fs_game")),
        ];
        let info = with_pairs(&Info::new(), &pairs, info::MAX_LEN);
        self.outputs.outbox.reply(query.from, Reply::Info(info.as_bytes().as_bstr()));
    }

    pub(super) fn answer_status(&mut self, query: &Query) {
        let Some(show) = &self.show else { return };
        let serverinfo = Info::parse(show.strings.get(SERVERINFO));
        let viewers = self.audience.players().count().to_string();
        let own = [
            ("challenge", query.challenge.as_bytes()),
            ("sv_hostname", &hostname(&serverinfo)),
            ("mapname", &self.state.level.map),
            ("g_needpass", self.needs_password()),
            ("tv_viewers", viewers.as_bytes()),
        ];
        let (info, mut players) = (with_pairs(&serverinfo, &own, info::MAX_LEN), Vec::new());
        for (slot, seat) in self.state.players() {
            // A spectator's state is that of whoever it follows.
            let (score, ping) = match takes_part(slot, &seat.player) {
                true => (seat.player.persistent[SCORE], seat.player.ping),
                false => (0, seat.player.ping),
            };
            let name = q3_base::text::cut(&seat.name, 31).as_bstr();
            PlayerRow { score, ping, name }.write(&mut players);
        }
        let (info, players) = (BStr::new(info.as_bytes()), BStr::new(&players));
        self.outputs.outbox.reply(query.from, Reply::Status { info, players });
    }

    fn needs_password(&self) -> &'static [u8] {
        if self.lock.is_some() { b"1" } else { b"0" }
    }
}

fn hostname(serverinfo: &Info) -> Vec<u8> {
    [b"TV: ", q3_base::text::cut(serverinfo.get("sv_hostname"), 251)].concat()
}

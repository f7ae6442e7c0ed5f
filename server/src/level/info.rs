//! The two configstrings that the engine fills from cvars: serverinfo and systeminfo.

use std::net::IpAddr;

use q3_base::text::Escaped;
use q3_base::{BString, Info, info};
use q3_cvar::{Flags, InfoString};

use super::{Level, SERVERINFO, SYSTEMINFO};
use crate::env::Env;

const URL_KEY: &str = "sv_dlURL";

/// What clients and browsers cannot do without, the most needed first.
const ESSENTIAL_SERVERINFO: &[&str] = &[
    "mapname",
    "g_gametype",
    "sv_maxclients",
    "protocol",
    "com_protocol",
    "com_gamename",
    "gamename",
    "version",
    "g_needpass",
    "sv_privateClients",
    "fraglimit",
    "timelimit",
    "capturelimit",
    "dmflags",
    "sv_allowDownload",
    "sv_hostname",
    "sv_dlURL",
];
const ESSENTIAL_SYSTEMINFO: &[&str] = &[
    "sv_serverid",
    "sv_pure",
    "fs_game",
    "sv_cheats",
    "timescale",
    "sv_referencedPaks",
    "sv_referencedPakNames",
];
/// The most that systeminfo may take, so that it can be sent as commands too.
pub const SYSTEMINFO_LEN: usize = info::MAX_BIG_LEN - 16;

/// The serverinfo, in at most `limit` bytes.
pub fn serverinfo(env: &Env, limit: usize) -> InfoString {
    // The built-in web server's address is added here and not put into `sv_dlURL`. That setting is
    // saved, so the next run would take the address for the operator's choice.
    let mut site = Info::new();
    if let Some(offered) = env.offered_site() {
        // A URL that an info string cannot carry is left out.
        let _ = site.set(URL_KEY, &offered.url);
    }
    let room = limit.saturating_sub(site.as_bytes().len());
    let mut string = env.cvars.info_string(Flags::SERVERINFO, room, ESSENTIAL_SERVERINFO);
    string.info = Info::parse([string.info.as_bytes(), site.as_bytes()].concat());
    string
}

/// The serverinfo for the gamestate of a client at `address`, if it differs from everyone's.
pub fn serverinfo_for(env: &Env, address: IpAddr) -> Option<BString> {
    env.offered_site().filter(|site| site.is_private && !env.is_lan(address))?;
    let mut serverinfo = serverinfo(env, info::MAX_LEN).info;
    serverinfo.remove(URL_KEY);
    Some(serverinfo.as_bytes().into())
}

/// The systeminfo.
pub fn systeminfo(env: &Env) -> InfoString {
    env.cvars.info_string(Flags::SYSTEMINFO, SYSTEMINFO_LEN, ESSENTIAL_SYSTEMINFO)
}

impl Level {
    /// Brings the two configstrings up to date with the cvars, and gives those that changed.
    pub fn refresh_info(&mut self, env: &mut Env) -> Vec<usize> {
        let (is_new, mut changed) = (self.serverinfo.is_none(), Vec::new());
        if env.cvars.take_changed(Flags::SYSTEMINFO) || is_new {
            let info = without_dropped(systeminfo(env), "systeminfo", env);
            changed
                .extend(self.configstrings.set(SYSTEMINFO, info.as_bytes()).then_some(SYSTEMINFO));
        }
        if env.cvars.take_changed(Flags::SERVERINFO) || is_new {
            let info = without_dropped(serverinfo(env, info::MAX_LEN), "serverinfo", env);
            changed
                .extend(self.configstrings.set(SERVERINFO, info.as_bytes()).then_some(SERVERINFO));
            self.serverinfo = Some(info);
        }
        if is_new && !self.configstrings.fit_in_client() {
            env.output.error(self.configstrings.explain_overflow());
        }
        changed
    }
}

/// The pairs that fitted. The operator hears once of each that did not.
fn without_dropped(string: InfoString, title: &str, env: &mut Env) -> Info {
    for (name, cause) in string.dropped {
        if env.output.is_news(&[title.as_bytes(), &name].concat()) {
            env.output.warn(format_args!("{} is left out of the {title}: {cause}", Escaped(&name)));
        }
    }
    string.info
}

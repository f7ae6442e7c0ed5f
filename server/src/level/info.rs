//! The two configstrings that the engine fills from cvars: serverinfo and systeminfo.

use q3_abi::Result;
use q3_base::text::Escaped;
use q3_base::{BString, Info, info};
use q3_cvar::{Flags, InfoString};
use q3_fs::PakList;

use super::configstrings::{SERVERINFO, SYSTEMINFO};
use crate::Server;
use crate::settings::{SV_PAK_NAMES, SV_PAKS, SV_REFERENCED_PAK_NAMES, SV_REFERENCED_PAKS};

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
const SYSTEMINFO_LEN: usize = info::MAX_BIG_LEN - 16;
/// The part of that which the lists of pk3s may take. The rest is for the game's settings.
const PAK_LISTS_LEN: usize = SYSTEMINFO_LEN - 1024;

impl Server {
    /// The serverinfo, in at most `limit` bytes.
    pub(crate) fn serverinfo(&self, limit: usize) -> InfoString {
        let site = self.download_site_info();
        let room = limit.saturating_sub(site.as_bytes().len());
        let mut string = self.cvars.info_string(Flags::SERVERINFO, room, ESSENTIAL_SERVERINFO);
        string.info = Info::parse([string.info.as_bytes(), site.as_bytes()].concat());
        string
    }

    /// The systeminfo.
    pub(crate) fn systeminfo(&self) -> InfoString {
        self.cvars.info_string(Flags::SYSTEMINFO, SYSTEMINFO_LEN, ESSENTIAL_SYSTEMINFO)
    }

    /// Brings the two configstrings up to date with the cvars.
    pub(crate) fn publish_info(&mut self) -> Result {
        let is_new = self.level.get()?.serverinfo.is_none();
        if self.cvars.take_changed(Flags::SYSTEMINFO) || is_new {
            self.publish(SYSTEMINFO, "systeminfo", self.systeminfo())?;
        }
        if self.cvars.take_changed(Flags::SERVERINFO) || is_new {
            let serverinfo = self.serverinfo(info::MAX_LEN);
            self.level.get_mut()?.serverinfo = Some(serverinfo.info.clone());
            self.publish(SERVERINFO, "serverinfo", serverinfo)?;
        }
        let configstrings = &self.level.get()?.configstrings;
        if is_new && !configstrings.fit_in_client() {
            self.console.output.error(format_args!(
                "the gamestate is too large for clients; {}",
                configstrings.largest()
            ));
        }
        Ok(())
    }

    fn publish(&mut self, index: usize, title: &str, string: InfoString) -> Result {
        for (name, cause) in string.dropped {
            if self.console.advice.is_news([title.as_bytes(), &name].concat()) {
                self.console
                    .output
                    .warn(format_args!("{} is left out of the {title}: {cause}", Escaped(&name)));
            }
        }
        self.set_configstring(index, string.info.as_bytes())
    }

    /// Tells clients which pk3s they need and which they may use, as far as there is room.
    pub(super) fn publish_paks(&mut self) -> Result {
        let level = self.level.get_mut()?;
        let mut loaded = PakList(Vec::new());
        if let Some(rules) = &level.pure_rules {
            if let Some(obstacle) = rules.obstacle() {
                self.console
                    .output
                    .warn(format_args!("sv_pure is on, but no client can pass: {obstacle}"));
            }
            self.files.reference_client_modules();
            loaded = self.files.loaded_paks();
        }
        level.downloads = self.files.downloads();

        let mut needed = self.files.referenced_paks();
        let (count, mut room) = (needed.0.len(), PAK_LISTS_LEN);
        let size = |pak: &q3_fs::ListedPak| pak.name.len() + pak.checksum.to_string().len() + 2;
        needed.0.retain(|pak| room.checked_sub(size(pak)).map(|left| room = left).is_some());
        if needed.0.len() < count {
            let left_out = count - needed.0.len();
            self.console.output.warn(format_args!(
                "{left_out} of the {count} pk3s that clients need do not fit in the systeminfo, so clients will not download \
                 them. Merge the mod's pk3s, move maps to the base game's folder, or use fs_excludeReference"
            ));
        }
        self.cvars.set(SV_REFERENCED_PAKS, &needed.checksums());
        self.cvars.set(SV_REFERENCED_PAK_NAMES, &needed.names());

        let (mut checksums, mut names) = (loaded.checksums(), loaded.names());
        if checksums.len() + names.len() > room {
            let effect = if checksums.len() > room {
                checksums = BString::default();
                "Clients will not be told which pk3s are allowed: one that has pk3s of its own may load them and be refused as unpure"
            } else {
                "Their names are left out; clients go by their checksums and will notice nothing"
            };
            names = BString::default();
            self.console.output.warn(format_args!(
                "{} pk3s are too many to list in the systeminfo. {effect}",
                loaded.0.len()
            ));
        }
        self.cvars.set(SV_PAKS, &checksums);
        self.cvars.set(SV_PAK_NAMES, &names);
        Ok(())
    }
}

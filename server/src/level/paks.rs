//! The lists of pk3s in the systeminfo.

use q3_base::BString;
use q3_fs::PakList;

use super::Terms;
use super::info::SYSTEMINFO_LEN;
use crate::env::Env;
use crate::settings::{SV_PAK_NAMES, SV_PAKS, SV_REFERENCED_PAK_NAMES, SV_REFERENCED_PAKS};

/// The part of the systeminfo that the lists may take. The rest is for the game's settings.
const PAK_LISTS_LEN: usize = SYSTEMINFO_LEN - 1024;

impl Terms {
    /// Tells clients which pk3s they need and which they may use, as far as there is room.
    pub fn publish_paks(&mut self, env: &mut Env) {
        let mut loaded = PakList(Vec::new());
        if let Some(rules) = &self.pure_rules {
            if let Some(obstacle) = rules.obstacle() {
                env.output.warn(format_args!("sv_pure is on, but no client can pass: {obstacle}"));
            }
            env.files.reference_client_modules();
            loaded = env.files.loaded_paks();
        }
        self.downloads = env.files.downloads();

        let mut needed = env.files.referenced_paks();
        let (count, mut room) = (needed.0.len(), PAK_LISTS_LEN);
        let size = |pak: &q3_fs::ListedPak| pak.name.len() + pak.checksum.to_string().len() + 2;
        needed.0.retain(|pak| room.checked_sub(size(pak)).map(|left| room = left).is_some());
        if needed.0.len() < count {
            let left_out = count - needed.0.len();
            env.output.warn(format_args!(
                "{left_out} of the {count} pk3s that clients need do not fit in the systeminfo, so clients will not download \
                 them. Merge the mod's pk3s, move maps to the base game's folder, or use fs_excludeReference"
            ));
        }
        env.cvars.set(SV_REFERENCED_PAKS, &needed.checksums());
        env.cvars.set(SV_REFERENCED_PAK_NAMES, &needed.names());

        let (mut checksums, mut names) = (loaded.checksums(), loaded.names());
        if checksums.len() + names.len() > room {
            let effect = if checksums.len() > room {
                checksums = BString::default();
                "Clients will not be told which pk3s are allowed: one that has pk3s of its own may load them and be refused as unpure"
            } else {
                "Their names are left out; clients go by their checksums and will notice nothing"
            };
            names = BString::default();
            env.output.warn(format_args!(
                "{} pk3s are too many to list in the systeminfo. {effect}",
                loaded.0.len()
            ));
        }
        env.cvars.set(SV_PAKS, &checksums);
        env.cvars.set(SV_PAK_NAMES, &names);
    }
}

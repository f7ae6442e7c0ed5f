//! A level as viewers are given it: the match's own, on this station's terms.
//!
//! Pure checks and downloads go by the station's pk3s, so it has a checksum feed, a server id and
//! lists of its own. They replace the match's in the configstrings.

use q3_abi::{ClientNum, MAX_CLIENTS, MAX_CONFIGSTRINGS};
use q3_base::number::{atof, atoi};
use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice, Info, info};
use q3_cvar::Source;
use q3_server::settings::{
    FS_EXCLUDE_REFERENCE, SV_ALLOW_DOWNLOAD, SV_DL_URL, SV_PAK_NAMES, SV_PAKS,
    SV_REFERENCED_PAK_NAMES, SV_REFERENCED_PAKS,
};
use q3_server::{Configstrings, Env, Gamestate, History, SERVERINFO, SYSTEMINFO, Terms};

use crate::Pace;
use crate::capture::LEVEL_SETTINGS;
use crate::roles::FIRST_PLAYER;
use crate::stream::State;

/// The slot that every viewer takes for its own. It is the last that a game would give a player.
pub const VIEWERS_SLOT: usize = MAX_CLIENTS - 1;
/// Client games look their own team up in their slot's configstring.
const VIEWERS_STRING: &[u8] = br"n\TV\t\3\model\sarge\hmodel\sarge\c1\4\c2\5\hc\100\w\0\l\0";

/// The level that is on.
pub struct Show {
    pub terms: Terms,
    pub strings: Configstrings,
    pub history: History,
    /// What viewers were last sent: the ids of the level and the match, and the game's time.
    level_id: i32,
    pub match_id: i32,
    pub time: i32,
    /// The pairs of the systeminfo that are this station's.
    own_pairs: Vec<(&'static str, BString)>,
}

impl Show {
    /// Opens the files of the level in `state`, which viewers will know by the server id `id`.
    pub fn load(env: &mut Env, state: &State, id: i32, pace: Pace) -> Self {
        for name in LEVEL_SETTINGS.into_iter().filter(|name| *name != "sv_dlURL") {
            let _ = env.cvars.set_named(name, state.level.settings.get(name), Source::Engine);
        }
        let systeminfo = Info::parse(state.strings.get(SYSTEMINFO));
        let files = open_files(env, &state.level.map, &systeminfo);
        let mut terms = Terms::new(env, id);
        terms.pure_rules.take_if(|_| files.is_err() || systeminfo.int("sv_pure") == 0);
        let mut own_pairs = vec![
            ("sv_serverid", id.to_string().into()),
            ("sv_pure", u8::from(terms.pure_rules.is_some()).to_string().into()),
            ("sv_voipProtocol", BString::default()),
        ];
        match files {
            Ok(()) => {
                terms.publish_paks(env);
                let lists = [
                    ("sv_referencedPaks", SV_REFERENCED_PAKS),
                    ("sv_referencedPakNames", SV_REFERENCED_PAK_NAMES),
                    ("sv_paks", SV_PAKS),
                    ("sv_pakNames", SV_PAK_NAMES),
                ];
                own_pairs.extend(lists.map(|(key, list)| (key, env.cvars.get(list).into())));
            }
            Err(lack) => env.output.warn_once(format_args!(
                "TV can neither check nor send viewers' pk3s on {}, since {lack}",
                Escaped(&state.level.map)
            )),
        }
        let mut show = Self {
            terms,
            strings: Configstrings::default(),
            history: state.level.history(),
            level_id: state.level.id,
            match_id: state.match_id,
            time: state.time,
            own_pairs,
        };
        (0..MAX_CONFIGSTRINGS).for_each(|index| _ = show.refresh(index, env, state, pace));
        show
    }

    /// Whether viewers can go on to `state` without loading. A client's time cannot go back.
    pub fn leads_to(&self, state: &State) -> bool {
        self.level_id == state.level.id && self.time <= state.time
    }

    /// Brings one configstring up to date, and says whether that changed it.
    pub fn refresh(&mut self, index: usize, env: &Env, state: &State, pace: Pace) -> bool {
        let text = state.strings.get(index);
        match index {
            SERVERINFO => self.strings.set(index, serverinfo(env, state).as_bytes()),
            SYSTEMINFO => self.strings.set(index, self.systeminfo(text, pace).as_bytes()),
            _ if index == FIRST_PLAYER + VIEWERS_SLOT && text.is_empty() => {
                self.strings.set(index, VIEWERS_STRING)
            }
            _ => self.strings.set(index, text),
        }
    }

    fn systeminfo(&self, matchs: &[u8], pace: Pace) -> Info {
        let matchs = Info::parse(matchs);
        // Clients run their clocks at `timescale`, which makes a replay smooth at any speed.
        let timescale = Some(atof(matchs.get("timescale")) as f32).filter(|it| *it > 0.0);
        let timescale = (timescale.unwrap_or(1.0) * pace.speed()).to_string();
        let own = self.own_pairs.iter().map(|(key, value)| (*key, value.as_bytes()));
        let own: Vec<_> = own.chain([("timescale", timescale.as_bytes())]).collect();
        with_pairs(&matchs, &own, info::MAX_BIG_LEN)
    }

    pub fn gamestate(&self) -> Gamestate<'_> {
        Gamestate {
            checksum_feed: self.terms.checksum_feed,
            configstrings: &self.strings,
            history: &self.history,
            client: ClientNum::new(VIEWERS_SLOT),
        }
    }
}

/// The match's serverinfo, with this station's means of download. The source's built-in web server
/// is not among those, since it has moved on to the next map's pk3s by the time that viewers do.
fn serverinfo(env: &Env, state: &State) -> Info {
    let own_url = Some(env.cvars.get(SV_DL_URL)).filter(|url| !url.is_empty());
    let url = own_url.unwrap_or(state.level.settings.get("sv_dlURL"));
    let own = [("sv_allowDownload", &**env.cvars.text(SV_ALLOW_DOWNLOAD)), ("sv_dlURL", url)];
    with_pairs(&Info::parse(state.strings.get(SERVERINFO)), &own, info::MAX_LEN)
}

/// `info` with the `own` pairs first, in place of its own for those keys. Empty values are left
/// out, and so is what does not fit in `limit`.
pub fn with_pairs(info: &Info, own: &[(&str, &[u8])], limit: usize) -> Info {
    let mut merged = Info::with_limit(limit);
    let own = || own.iter().map(|(key, value)| (key.as_bytes(), *value));
    let others = info.pairs().map(|(key, value)| (key.as_bytes(), value.as_bytes()));
    let others = others.filter(|(key, _)| !own().any(|(own, _)| own.eq_ignore_ascii_case(key)));
    for (key, value) in own().filter(|(_, value)| !value.is_empty()).chain(others) {
        let _ = merged.push(key, value);
    }
    merged
}

/// Opens the match's mod, and references the pk3s that the match needs. If it fails, it says what
/// this machine lacks.
fn open_files(env: &mut Env, map: &[u8], systeminfo: &Info) -> Result<(), String> {
    let game = systeminfo.get("fs_game");
    if env.files.layout().game == game {
        env.files.rescan();
    } else {
        env.files = q3_server::open_files(&env.cvars, game)?;
    }
    // The server has reported those of its own files already.
    env.files.take_warnings();
    env.files.clear_references();
    env.files.set_excluded(env.cvars.get(FS_EXCLUDE_REFERENCE));
    let words = |key| systeminfo.get(key).fields_with(|it| it == ' ');
    for (checksum, name) in words("sv_referencedPaks").zip(words("sv_referencedPakNames")) {
        if !env.files.reference_by_checksum(atoi(checksum)) {
            return Err(format!("this machine lacks the match's {}.pk3", Escaped(name)));
        }
    }
    let found = env.files.reader([b"maps/", map, b".bsp"].concat());
    found.map(drop).map_err(|_| "this machine lacks the map".into())
}

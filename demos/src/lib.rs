//! Demos that the server records, one for each player and level.
//!
//! [`Demos`] is an onlooker. In each frame it starts and ends recorders as the operator wishes, and
//! gives each one its player's commands and view. A recorder loses nothing and has no rate.

mod commands;
mod encoder;
mod name;
mod recorder;

/// Typed handles for the settings that `src/settings.toml` declares.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use q3_abi::ClientNum;
use q3_base::text::Escaped;
use q3_cvar::{Command, Table};
use q3_fs::HomeFolder;
use q3_net::ServerWriter;
use q3_server::settings::PROTOCOL;
use q3_server::{
    Desk, Env, Feature, Frame, FrameNum, MatchEvent, MatchEventKind, Onlooker, Player, PlayerId,
    Word,
};
use tracing::{info, warn};

pub use encoder::Encoder;
pub use name::{is_demo_name, name_start};
use recorder::Recorder;
use settings::{SV_AUTO_RECORD, SV_AUTO_RECORD_LIMIT};

/// Where demos go. The server calls it during a frame, so none of it may block.
pub trait DemoStore {
    /// Starts a file. The server flushes it once a second, and drops it when the demo ends or a
    /// write has failed.
    fn create(&mut self, demo: NewDemo) -> io::Result<Box<dyn Write>>;
}

/// A demo that is about to be recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewDemo {
    /// Its place on disk. The folder may not exist yet.
    pub path: PathBuf,
    /// For an automatic one, how many bytes those in its folder may take together.
    pub folder_limit: Option<u64>,
}

/// Why a player is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Asked,
    /// By `sv_autoRecord`, or at a mod's wish. These count against the limit on room.
    Automatic,
}

/// What has been decided for one player, in place of `sv_autoRecord`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wish {
    Record(Reason),
    /// No demo for the rest of this level.
    Stop,
}

/// The recording of players.
pub struct Demos {
    wishes: BTreeMap<PlayerId, Wish>,
    recorders: BTreeMap<ClientNum, Recorder>,
    /// The people who are here. While there are none, `sv_autoRecord` needs no frames.
    people: BTreeSet<PlayerId>,
    writer: ServerWriter,
    /// It comes after the recorders, so that their demos have ended when it is dropped.
    store: Box<dyn DemoStore>,
}

impl Demos {
    /// Records into `store`.
    pub fn new(store: Box<dyn DemoStore>) -> Self {
        let (wishes, recorders, people, writer) = Default::default();
        Self { wishes, recorders, people, writer, store }
    }

    fn reason_to_record(&self, player: &Player<'_>, env: &Env) -> Option<Reason> {
        match self.wishes.get(&player.id) {
            _ if !player.is_playing => None,
            Some(Wish::Record(reason)) => Some(*reason),
            Some(Wish::Stop) => None,
            None => {
                (env.cvars.get(SV_AUTO_RECORD) && !player.is_bot()).then_some(Reason::Automatic)
            }
        }
    }

    /// Ends a player's demo, and starts no other on this level. Says whether there was one or was
    /// about to be.
    fn stop(&mut self, player: PlayerId) -> bool {
        let wish = self.wishes.insert(player, Wish::Stop);
        self.end_demo(player) || matches!(wish, Some(Wish::Record(_)))
    }

    fn end_demo(&mut self, player: PlayerId) -> bool {
        let is_theirs =
            self.recorders.get(&player.slot).is_some_and(|it| it.subject.player == player);
        is_theirs && self.recorders.remove(&player.slot).is_some()
    }

    /// Brings a player's recorder into line with the wishes, and adds the frame to it.
    fn record(&mut self, player: &Player<'_>, frame: &mut Frame<'_>) -> io::Result<()> {
        let slot = player.id.slot;
        let Some(reason) = self.reason_to_record(player, frame.env()) else {
            self.recorders.remove(&slot);
            return Ok(());
        };
        let subject = Subject { player: player.id, level_id: frame.terms().first_id, reason };
        if let Some(recorder) = self.recorders.get_mut(&slot).filter(|it| it.subject == subject) {
            return recorder.add_frame(frame, &mut self.writer);
        }
        self.recorders.remove(&slot);
        let (name, demo) = new_demo(player, reason, frame)?;
        let mut recorder =
            Recorder::start(self.store.create(demo)?, subject, frame, &mut self.writer)?;
        info!("Recording {}^7 to {name}", Escaped(player.name));
        recorder.add_frame(frame, &mut self.writer)?;
        self.recorders.insert(slot, recorder);
        Ok(())
    }
}

/// What one demo is of. When any of it changes, another demo begins.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Subject {
    player: PlayerId,
    /// The id that the level began with.
    level_id: i32,
    reason: Reason,
}

/// A demo that starts now, and its name within the game's folder.
fn new_demo(
    player: &Player<'_>,
    reason: Reason,
    frame: &Frame<'_>,
) -> io::Result<(String, NewDemo)> {
    let env = frame.env();
    let (date, protocol) = (env.local_time(), env.cvars.get(PROTOCOL));
    let file = name::file_name(date, frame.map(), player.id.slot, player.name, protocol);
    let limit = match env.cvars.get(SV_AUTO_RECORD_LIMIT) as u64 {
        0 => u64::MAX,
        mebibytes => mebibytes << 20,
    };
    let (name, folder_limit) = match reason {
        Reason::Asked => (format!("demos/{file}"), None),
        Reason::Automatic => (format!("demos/auto/{file}"), Some(limit)),
    };
    let path = env.files.home().path(HomeFolder::Game, &name).map_err(io::Error::other)?;
    Ok((name, NewDemo { path, folder_limit }))
}

impl Onlooker for Demos {
    fn oldest_needed(&self, env: &Env) -> Option<FrameNum> {
        let may_start = || {
            !self.people.is_empty() && env.cvars.get(SV_AUTO_RECORD)
                || self.wishes.values().any(|wish| *wish != Wish::Stop)
        };
        let bases =
            self.recorders.values().map(|it| it.encoder.last_frame().unwrap_or(FrameNum::MAX));
        bases.min().or_else(|| may_start().then_some(FrameNum::MAX))
    }

    fn see(&mut self, frame: &mut Frame<'_>) {
        for (slot, command) in frame.commands() {
            if let Some(recorder) = self.recorders.get_mut(slot) {
                recorder.encoder.note(command);
            }
        }
        for player in frame.players() {
            if let Err(cause) = self.record(&player, frame) {
                warn!("stopped recording client {}: {cause}", player.id.slot);
                self.stop(player.id);
            }
        }
    }
}

impl Feature for Demos {
    fn settings(&self) -> Option<&'static Table> {
        Some(&settings::TABLE)
    }

    fn words(&self) -> &'static [Word] {
        &commands::WORDS
    }

    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {
        if command.words.is("record") {
            commands::record(self, command, desk)
        } else {
            commands::stop(self, command, desk)
        }
    }

    fn vetoes_write(&self, path: &Path, _: &Env) -> bool {
        path.file_name().is_some_and(|name| is_demo_name(name.as_encoded_bytes()))
    }

    fn hear(&mut self, event: &MatchEvent, _: &mut Env) {
        match event.kind {
            MatchEventKind::Joined { player, address: Some(_), .. } => {
                _ = self.people.insert(player)
            }
            MatchEventKind::Left { player, .. } => {
                self.people.remove(&player);
                self.wishes.remove(&player);
                self.end_demo(player);
            }
            MatchEventKind::LevelEnded => {
                self.recorders.clear();
                self.wishes.retain(|_, wish| *wish != Wish::Stop);
            }
            _ => {}
        }
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self)
    }
}

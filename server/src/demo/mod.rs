//! Demos that the server records, one for each player and level.
//!
//! A recorder is one more receiver of a player's snapshots and commands, which loses nothing and has
//! no rate. It lives in the player's slot, so whatever empties the slot also ends the demo. Once a
//! frame, each slot's recorder is brought into line with what the operator wishes for it.

mod name;
mod recorder;

use std::io::{self, Write};
use std::path::PathBuf;

use q3_abi::{ClientNum, Result};
use q3_base::text::Escaped;
use q3_fs::Place;
use tracing::{info, warn};

use self::recorder::Recorder;
use crate::Server;
use crate::client::{Client, Command, Phase};
use crate::settings::{PROTOCOL, SV_AUTO_RECORD, SV_AUTO_RECORD_LIMIT};
use crate::snapshot::FrameNum;

pub use name::is_demo_name;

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
    Automatic,
}

/// What has been decided for one player.
#[derive(Clone, Copy, Debug, Default)]
enum Wish {
    /// Nothing, so `sv_autoRecord` decides.
    #[default]
    Unstated,
    Record,
    /// No demo for the rest of the level that began with this id.
    Stop(i32),
}

/// The recording of one player.
#[derive(Default)]
pub struct Recording {
    wish: Wish,
    recorder: Option<Box<Recorder>>,
}

impl Recording {
    /// Takes a copy of a command that the player is being sent.
    #[inline]
    pub fn note(&mut self, command: &Command) {
        if let Some(recorder) = &mut self.recorder {
            recorder.note(command);
        }
    }

    /// The frame that the next snapshot will be a delta from, if one is being recorded.
    pub fn oldest_frame_needed(&self) -> Option<FrameNum> {
        self.recorder.as_ref().map(|recorder| recorder.last_frame().unwrap_or(FrameNum::MAX))
    }

    /// Records from the next frame on. Gives false if that has been asked for already.
    pub fn ask(&mut self) -> bool {
        !matches!(std::mem::replace(&mut self.wish, Wish::Record), Wish::Record)
    }

    /// Ends the demo, and starts no other on the level with `level_id`. Says whether there was one
    /// or was about to be.
    pub fn stop(&mut self, level_id: i32) -> bool {
        let wish = std::mem::replace(&mut self.wish, Wish::Stop(level_id));
        self.recorder.take().is_some() || matches!(wish, Wish::Record)
    }

    fn give_up(&mut self, level_id: i32, number: ClientNum, cause: &io::Error) {
        warn!("stopped recording client {number}: {cause}");
        self.stop(level_id);
    }
}

impl Client {
    fn reason_to_record(&self, level_id: i32, records_everyone: bool) -> Option<Reason> {
        match self.demo.wish {
            _ if self.phase != Phase::Playing => None,
            Wish::Record => Some(Reason::Asked),
            Wish::Stop(id) if id == level_id => None,
            _ => (records_everyone && !self.is_bot()).then_some(Reason::Automatic),
        }
    }
}

impl Server {
    /// Lets the server record demos.
    pub fn set_demo_store(&mut self, store: Box<dyn DemoStore>) {
        self.demo_store = Some(store);
    }

    /// Starts and ends demos. It comes before the frame is captured, which recorders have a say in.
    pub(crate) fn tend_recorders(&mut self) -> Result {
        let (level_id, everyone) = (self.level.get()?.first_id, self.cvars.get(SV_AUTO_RECORD));
        for number in self.clients.numbers() {
            let Some(client) = self.clients.get_mut(number) else { continue };
            let reason = client.reason_to_record(level_id, everyone);
            client.demo.recorder.take_if(|it| (it.level_id, Some(it.reason)) != (level_id, reason));
            if let (Some(reason), None) = (reason, &client.demo.recorder) {
                let started = self.start_recorder(number, reason);
                let Some(client) = self.clients.get_mut(number) else { continue };
                match started {
                    Ok(recorder) => client.demo.recorder = Some(Box::new(recorder)),
                    Err(cause) => client.demo.give_up(level_id, number, &cause),
                }
            }
        }
        Ok(())
    }

    /// Adds the frame that has been captured to every demo.
    pub(crate) fn record_frame(&mut self) -> Result {
        let flags = self.level.count_flag();
        let level = self.level.get_mut()?;
        for (number, client) in self.clients.iter_mut() {
            if let Some(recorder) = &mut client.demo.recorder
                && let Err(cause) = recorder.add_frame(level, flags, &mut self.writer, self.now)
            {
                client.demo.give_up(level.first_id, number, &cause);
            }
        }
        Ok(())
    }

    fn start_recorder(&mut self, number: ClientNum, reason: Reason) -> io::Result<Recorder> {
        let level = self.level.get().map_err(|error| io::Error::other(error.to_string()))?;
        let player = self.clients.get(number).map(Client::name).unwrap_or_default();
        let (date, protocol) = (self.clock.calendar().local, self.cvars.get(PROTOCOL));
        let file = name::file_name(&date, &level.name, number, player, protocol);
        let limit = match self.cvars.get(SV_AUTO_RECORD_LIMIT) as u64 {
            0 => u64::MAX,
            mebibytes => mebibytes << 20,
        };
        let (name, folder_limit) = match reason {
            Reason::Asked => (format!("demos/{file}"), None),
            Reason::Automatic => (format!("demos/auto/{file}"), Some(limit)),
        };
        let path = self.files.home().path(Place::Game, &name).map_err(io::Error::other)?;
        let store = self.demo_store.as_mut().ok_or(io::ErrorKind::Unsupported)?;
        let out = store.create(NewDemo { path, folder_limit })?;
        let recorder = Recorder::start(out, number, reason, level, &mut self.writer)?;
        info!("Recording {}^7 to {name}", Escaped(player));
        Ok(recorder)
    }
}

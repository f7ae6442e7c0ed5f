//! `sv_matchRecord`: a file for each match.

use std::io::{self, Write};
use std::time::Duration;

use q3_demos::{DemoStore, NewDemo};
use q3_fs::HomeFolder;
use q3_server::{Env, Frame};
use tracing::{info, warn};

use crate::file::{MAX_LENGTH, Writer, write_mail};
use crate::settings::{SV_MATCH_RECORD, SV_MATCH_RECORD_LIMIT};

/// The most that one frame adds to a file's length, however long the server stood still.
const MAX_STEP: Duration = Duration::from_secs(5);

struct Recording {
    writer: Writer<Box<dyn Write>>,
    /// The game's time in the last frame, unless frames have been left out since.
    time: Option<i32>,
    flushed_in: u64,
}

/// Writes the stream to files. Frames in which nobody has a slot are left out, apart from a match's
/// first, so an empty server neither fills the disk nor stays awake.
pub struct Recorder {
    /// The server id of the match that was begun last. After a failure it has no recording.
    match_id: Option<i32>,
    recording: Option<Recording>,
    /// Whether a match has begun or someone is here.
    pub has_subject: bool,
    mail: Vec<u8>,
    /// It comes after the recording, so that the file has ended when it is dropped.
    store: Box<dyn DemoStore>,
}

impl Recorder {
    pub fn new(store: Box<dyn DemoStore>) -> Self {
        Self { match_id: None, recording: None, has_subject: true, mail: Vec::new(), store }
    }

    /// Whether it wants the coming frame.
    pub fn is_wanting(&self, env: &Env) -> bool {
        env.cvars.get(SV_MATCH_RECORD) && self.has_subject
    }

    /// Begins a file if this frame needs one, and says whether it must be a key frame.
    pub fn prepare(&mut self, frame: &Frame<'_>) -> bool {
        let is_full =
            self.recording.as_ref().is_some_and(|it| it.writer.duration() + MAX_STEP > MAX_LENGTH);
        if self.match_id != Some(frame.terms().id) || is_full {
            self.end();
            self.match_id = Some(frame.terms().id);
            self.recording = self.begin(frame).inspect_err(give_up).ok();
        }
        self.recording.as_ref().is_some_and(|it| it.time.is_none())
    }

    fn begin(&mut self, frame: &Frame<'_>) -> io::Result<Recording> {
        let env = frame.env();
        let name =
            format!("demos/matches/{}.q3m", q3_demos::name_start(env.local_time(), frame.map()));
        let path = env.files.home().path(HomeFolder::Game, &name).map_err(io::Error::other)?;
        let folder_limit = Some(match env.cvars.get(SV_MATCH_RECORD_LIMIT) as u64 {
            0 => u64::MAX,
            mebibytes => mebibytes << 20,
        });
        let out = self.store.create(NewDemo { path, folder_limit })?;
        info!("Recording the match to {name}");
        Ok(Recording { writer: Writer::new(out, env.calendar().unix)?, time: None, flushed_in: 0 })
    }

    /// Adds a frame, which has been written as `bytes`.
    pub fn add(&mut self, frame: &Frame<'_>, bytes: &[u8]) {
        self.has_subject = frame.playing().next().is_some() || frame.players().next().is_some();
        let Some(Recording { writer, time, flushed_in }) = &mut self.recording else {
            self.has_subject = false;
            return;
        };
        let step = time.map_or(1, |before| frame.time().abs_diff(before));
        *time = self.has_subject.then(|| frame.time());
        self.mail.clear();
        write_mail(frame.commands(), &mut self.mail);
        let second = frame.env().now().as_secs();
        let is_due = std::mem::replace(flushed_in, second) != second || !self.has_subject;
        let added = writer.add(step.min(MAX_STEP.as_millis() as u32), bytes, &self.mail);
        if let Err(cause) = added.and_then(|()| if is_due { writer.flush() } else { Ok(()) }) {
            give_up(&cause);
            self.recording = None;
        }
    }

    /// Ends the file. The next frame that is wanted begins another.
    pub fn end(&mut self) {
        (self.match_id, self.has_subject) = (None, true);
        if let Some(Err(cause)) = self.recording.take().map(|it| it.writer.finish()) {
            warn!("the recording of the match lacks its end: {cause}");
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.end();
    }
}

fn give_up(cause: &io::Error) {
    warn!("stopped recording the match: {cause}");
}

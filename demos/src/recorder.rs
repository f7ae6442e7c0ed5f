//! One demo on its way from the running match to its file.

use std::io::{self, Write};

use q3_net::ServerWriter;
use q3_net::demo::END;
use q3_server::Frame;
use tracing::warn;

use crate::{Encoder, Subject};

/// A demo in the making. Dropping it ends the file.
pub struct Recorder {
    /// What it is of.
    pub subject: Subject,
    /// It holds what has yet to be flushed.
    pub encoder: Encoder,
    out: Box<dyn Write>,
    /// The second of the server's clock in which it was last flushed. All demos share these
    /// moments, so the disk is woken once a second however many there are.
    flushed_in: Option<u64>,
}

impl Recorder {
    /// Begins with the level as it is now.
    pub fn start(
        out: Box<dyn Write>,
        subject: Subject,
        frame: &Frame<'_>,
        writer: &mut ServerWriter,
    ) -> io::Result<Self> {
        let encoder = Encoder::start(frame.gamestate(), subject.player.slot, writer)?;
        Ok(Self { subject, encoder, out, flushed_in: None })
    }

    /// Adds the player's view of the frame that has just been captured.
    pub fn add_frame(
        &mut self,
        frame: &mut Frame<'_>,
        writer: &mut ServerWriter,
    ) -> io::Result<()> {
        let now = frame.env().now();
        let snapshot = (frame.view(self.subject.player.slot), frame.time(), frame.flags());
        self.encoder.add(now, snapshot, writer, |out, view, how| frame.write(out, view, how))?;

        let second = Some(now.as_secs());
        if std::mem::replace(&mut self.flushed_in, second) == second {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.out.write_all(&self.encoder.bytes).and_then(|()| self.out.flush());
        if written.is_err() {
            // Anything after a gap would be deltas from a snapshot that the file lacks.
            self.out = Box::new(io::sink());
        }
        self.encoder.bytes.clear();
        written
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.encoder.bytes.extend(END);
        if let Err(cause) = self.flush() {
            warn!("the demo of client {} lacks its last second: {cause}", self.subject.player.slot);
        }
    }
}

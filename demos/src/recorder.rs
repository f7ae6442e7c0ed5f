//! One demo: a gamestate, then a message for each frame.
//!
//! It numbers its own messages and commands, and each snapshot is a delta from the one before, so
//! nothing in it depends on the player's connection.

use std::io::{self, Write};

use q3_net::demo::{END, Record};
use q3_net::{GamestateHeader, ServerWriter};
use q3_server::{Delivery, Frame, FrameNum, Reliable, ServerCommand, View};
use tracing::warn;

use crate::Subject;

/// A demo in the making. Dropping it ends the file.
pub struct Recorder {
    /// What it is of.
    pub subject: Subject,
    out: Box<dyn Write>,
    unflushed: Vec<u8>,
    /// The second of the server's clock in which it was last flushed. All demos share these
    /// moments, so the disk is woken once a second however many there are.
    flushed_in: Option<u64>,
    sequence: u32,
    commands: Reliable,
    has_overflowed: bool,
    has_baselines: bool,
    last_view: Option<View>,
}

impl Recorder {
    /// Begins with the level as it is now.
    pub fn start(
        out: Box<dyn Write>,
        subject: Subject,
        frame: &Frame<'_>,
        writer: &mut ServerWriter,
    ) -> io::Result<Self> {
        let (gamestate, client) = (frame.gamestate(), subject.player.slot);
        let header =
            GamestateHeader { command_sequence: 0, client, checksum_feed: gamestate.checksum_feed };
        let mut unflushed = Vec::new();
        let has_baselines = [true, false].into_iter().find(|&with_baselines| {
            writer.begin(0);
            let baselines = gamestate.history.baselines().filter(|_| with_baselines);
            writer.gamestate(header, gamestate.configstrings.iter(), baselines);
            let record = writer.finish().map(|message| Record { sequence: 1, message });
            record.map(|record| record.write(&mut unflushed)).is_ok()
        });
        Ok(Self {
            subject,
            out,
            unflushed,
            flushed_in: None,
            sequence: 1,
            commands: Reliable::default(),
            has_overflowed: false,
            has_baselines: has_baselines
                .ok_or_else(|| io::Error::other("the gamestate is too large for clients"))?,
            last_view: None,
        })
    }

    /// Takes a command, for the next message that has room.
    pub fn note(&mut self, command: &ServerCommand) {
        self.has_overflowed |= self.commands.push(command).is_err();
    }

    /// The frame of the latest snapshot.
    pub fn last_frame(&self) -> Option<FrameNum> {
        self.last_view.as_ref().map(|view| view.selection.frame)
    }

    /// Adds the player's view of the frame that has just been captured.
    pub fn add_frame(
        &mut self,
        frame: &mut Frame<'_>,
        writer: &mut ServerWriter,
    ) -> io::Result<()> {
        let now = frame.env().now();
        if self.has_overflowed {
            return Err(io::Error::other("the game sends more commands than a client can run"));
        }
        // A client that plays a demo also reads ahead of the commands that it has run, so a burst is
        // spread out as it is on the network.
        self.commands.settle(now);
        self.commands.release();
        writer.begin(0);
        self.commands.unacknowledged().for_each(|(number, text)| writer.command(number, text));

        let view = frame.view(self.subject.player.slot);
        let base = self.last_view.as_ref().map(|view| (view, 1));
        let delivery = Delivery {
            time: frame.time(),
            flags: frame.flags(),
            base,
            has_baselines: self.has_baselines,
        };
        frame.write(writer, &view, delivery);
        // A frame too large for a message is left out, and its commands wait for the next one.
        if let Ok(message) = writer.finish() {
            self.sequence += 1;
            Record { sequence: self.sequence, message }.write(&mut self.unflushed);
            self.commands.acknowledge(self.commands.last_number());
            self.last_view = Some(view);
        }

        let second = Some(now.as_secs());
        if std::mem::replace(&mut self.flushed_in, second) == second {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.out.write_all(&self.unflushed).and_then(|()| self.out.flush());
        if written.is_err() {
            // Anything after a gap would be deltas from a snapshot that the file lacks.
            self.out = Box::new(io::sink());
        }
        self.unflushed.clear();
        written
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.unflushed.extend(END);
        if let Err(cause) = self.flush() {
            warn!("the demo of client {} lacks its last second: {cause}", self.subject.player.slot);
        }
    }
}

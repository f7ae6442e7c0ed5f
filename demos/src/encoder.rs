//! The bytes of one demo: a gamestate, then a message for each frame.
//!
//! It numbers its own messages and commands, and each snapshot is a delta from the one before, so
//! nothing in it depends on the player's connection.

use std::io;
use std::time::Duration;

use q3_abi::ClientNum;
use q3_net::demo::Record;
use q3_net::{GamestateHeader, ServerWriter, SnapshotFlags};
use q3_server::{Delivery, FrameNum, Gamestate, Reliable, ServerCommand, View};

/// Turns one player's commands and views into a demo.
pub struct Encoder {
    /// What has been encoded, for the owner to take. The demo's end mark is the owner's to add.
    pub bytes: Vec<u8>,
    sequence: u32,
    commands: Reliable,
    has_overflowed: bool,
    has_baselines: bool,
    last_view: Option<View>,
}

impl Encoder {
    /// Begins with the level as it is now.
    pub fn start(
        gamestate: Gamestate<'_>,
        client: ClientNum,
        writer: &mut ServerWriter,
    ) -> io::Result<Self> {
        let header =
            GamestateHeader { command_sequence: 0, client, checksum_feed: gamestate.checksum_feed };
        let mut bytes = Vec::new();
        let has_baselines = [true, false].into_iter().find(|&with_baselines| {
            writer.begin(0);
            let baselines = gamestate.history.baselines().filter(|_| with_baselines);
            writer.gamestate(header, gamestate.configstrings.iter(), baselines);
            let record = writer.finish().map(|message| Record { sequence: 1, message });
            record.map(|record| record.write(&mut bytes)).is_ok()
        });
        Ok(Self {
            bytes,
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

    /// Adds a view of the frame at the game's `time`. `write` puts it into the message.
    pub fn add(
        &mut self,
        now: Duration,
        (view, time, flags): (View, i32, SnapshotFlags),
        writer: &mut ServerWriter,
        write: impl FnOnce(&mut ServerWriter, &View, Delivery<'_>),
    ) -> io::Result<()> {
        if self.has_overflowed {
            return Err(io::Error::other("the game sends more commands than a client can run"));
        }
        // A client that plays a demo also reads ahead of the commands that it has run, so a burst is
        // spread out as it is on the network.
        self.commands.settle(now);
        self.commands.release();
        writer.begin(0);
        self.commands.unacknowledged().for_each(|(number, text)| writer.command(number, text));

        let base = self.last_view.as_ref().map(|view| (view, 1));
        write(writer, &view, Delivery { time, flags, base, has_baselines: self.has_baselines });
        // A frame too large for a message is left out, and its commands wait for the next one.
        if let Ok(message) = writer.finish() {
            self.sequence += 1;
            Record { sequence: self.sequence, message }.write(&mut self.bytes);
            self.commands.acknowledge(self.commands.last_number());
            self.last_view = Some(view);
        }
        Ok(())
    }
}

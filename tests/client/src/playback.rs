//! Playing a demo file, to check it.

use q3_net::demo::Records;
use q3_net::{ServerItem, ServerReader};

use crate::{CommandTiming, Error, Result, View};

/// Steps through a demo as a client would.
#[derive(Clone, Debug)]
pub struct Playback<'a> {
    records: Records<'a>,
    view: View,
    snapshots: usize,
}

impl<'a> Playback<'a> {
    /// Starts before the first message of `file`.
    pub fn new(file: &'a [u8]) -> Self {
        Self {
            records: Records::new(file),
            view: View::new(CommandTiming::OnArrival),
            snapshots: 0,
        }
    }

    /// Plays one message, and returns its items or nothing at the end of the demo. A file that was
    /// cut short plays as far as it goes, and then gives [`q3_net::Error::Truncated`].
    pub fn step(&mut self) -> Result<Option<Vec<ServerItem>>> {
        let Some(record) = self.records.next().transpose()? else { return Ok(None) };
        let sequence = record.sequence;
        let mut reader = ServerReader::new(record.message)?;
        let mut items = Vec::new();
        while let Some(item) = self.view.read(&mut reader, sequence, true)? {
            match items.push_mut(item).clone() {
                // The gamestate says where the count of commands starts.
                ServerItem::Command(_) if self.view.gamestate().is_none() => {}
                ServerItem::Command(command) => self.view.add_command(command)?,
                ServerItem::Gamestate(gamestate) => self.view.load(gamestate)?,
                ServerItem::Snapshot(snapshot) => {
                    self.view.add_snapshot(sequence, snapshot)?;
                    self.snapshots += 1;
                }
                ServerItem::UnusableSnapshot(header) => {
                    return Err(Error::UnusableSnapshot { sequence, age: header.delta_age });
                }
                ServerItem::Download(_) | ServerItem::Voip(_) => {}
            }
        }
        self.view.end_message()?;
        Ok(Some(items))
    }

    /// Plays the rest of the demo.
    pub fn finish(&mut self) -> Result<()> {
        while self.step()?.is_some() {}
        Ok(())
    }

    /// The game as of the last message played.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// How many snapshots have been played.
    pub fn snapshots(&self) -> usize {
        self.snapshots
    }
}

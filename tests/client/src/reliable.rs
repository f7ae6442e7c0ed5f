//! Reliable commands in both directions, in rings of the real client's size.

use q3_base::BString;
use q3_net::ReliableCommand;
use q3_net::limits::{COMMAND_WINDOW, MAX_STRING};

use crate::{Error, Result};

/// The latest commands of one direction, each in the slot that its number picks.
#[derive(Clone, Debug)]
struct Ring {
    slots: [(u32, BString); COMMAND_WINDOW],
    latest: u32,
}

impl Default for Ring {
    fn default() -> Self {
        Self { slots: std::array::from_fn(|_| Default::default()), latest: 0 }
    }
}

impl Ring {
    fn slot(&self, sequence: u32) -> &(u32, BString) {
        &self.slots[sequence as usize % COMMAND_WINDOW]
    }

    fn push(&mut self, text: BString) {
        self.latest += 1;
        self.slots[self.latest as usize % COMMAND_WINDOW] = (self.latest, text);
    }
}

/// The client's commands.
#[derive(Clone, Debug, Default)]
pub struct Outbox {
    ring: Ring,
    acknowledged: u32,
}

impl Outbox {
    pub fn push(&mut self, text: impl Into<BString>) -> Result<()> {
        let text = text.into();
        if text.len() > MAX_STRING {
            return Err(Error::CommandTooLong);
        } else if self.waiting() >= COMMAND_WINDOW {
            return Err(Error::CommandOverflow);
        }
        self.ring.push(text);
        Ok(())
    }

    pub fn acknowledge(&mut self, sequence: u32) -> Result<()> {
        if sequence > self.ring.latest {
            return Err(Error::UnsentAcknowledged(sequence));
        }
        self.acknowledged = self.acknowledged.max(sequence);
        Ok(())
    }

    pub fn waiting(&self) -> usize {
        (self.ring.latest - self.acknowledged) as usize
    }

    pub fn unacknowledged(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (self.acknowledged + 1..=self.ring.latest).map(|sequence| (sequence, self.text(sequence)))
    }

    /// Whatever is in the command's slot, which is what the real client makes its keys from.
    pub fn text(&self, sequence: u32) -> &[u8] {
        &self.ring.slot(sequence).1
    }
}

/// The server's commands.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    ring: Ring,
    executed: u32,
}

impl Inbox {
    pub fn latest(&self) -> u32 {
        self.ring.latest
    }

    pub fn latest_text(&self) -> &[u8] {
        &self.ring.slot(self.ring.latest).1
    }

    /// Stores a command, and returns whether it is new.
    pub fn store(&mut self, command: ReliableCommand) -> Result<bool> {
        let (latest, got) = (self.ring.latest, command.sequence);
        if got > latest.saturating_add(1) {
            return Err(Error::CommandGap { latest, got });
        } else if got > latest {
            self.ring.push(command.text);
        }
        Ok(got > latest)
    }

    /// Takes a gamestate's word for the latest command. Earlier ones that have not run still will,
    /// as in the real client, unless the count jumps as it does at the start of a demo.
    pub fn resume_at(&mut self, sequence: u32) {
        if sequence != self.ring.latest {
            (self.ring.latest, self.executed) = (sequence, sequence);
        }
    }

    /// The next command to run, if its number is at most `limit`.
    pub fn take(&mut self, limit: u32) -> Result<Option<BString>> {
        if self.executed >= limit.min(self.ring.latest) {
            return Ok(None);
        }
        self.executed += 1;
        match self.ring.slot(self.executed) {
            (sequence, text) if *sequence == self.executed => Ok(Some(text.clone())),
            _ => Err(Error::CommandOverrun(self.executed)),
        }
    }
}

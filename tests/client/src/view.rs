//! What a client knows of the game, built up from server messages. Live play and demos share it.

use std::collections::VecDeque;

use q3_abi::{ClientNum, EntityNum, EntityState};
use q3_base::{BString, Words};
use q3_net::limits::SNAPSHOT_WINDOW;
use q3_net::{
    Gamestate, GamestateHeader, History, ReliableCommand, ServerItem, ServerReader, Snapshot,
    SnapshotFlags,
};

use crate::reliable::Inbox;
use crate::{CommandTiming, Configstrings, Error, Result};

/// The game as one client sees it.
#[derive(Clone, Debug, Default)]
pub struct View {
    timing: CommandTiming,
    gamestate: Option<GamestateHeader>,
    configstrings: Configstrings,
    /// In rising order.
    baselines: Vec<EntityState>,
    /// Those that a delta may yet start from, oldest first, each with its message's number.
    snapshots: VecDeque<(u32, Box<Snapshot>)>,
    in_world: bool,
    pub(crate) inbox: Inbox,
    /// The latest command as of each snapshot whose commands have not run.
    commands_due: VecDeque<u32>,
    commands_run: Vec<BString>,
    /// The reason in the server's `disconnect` command.
    pub(crate) dropped: Option<BString>,
}

/// A [`View`] while one message is being read.
struct Reading<'a> {
    view: &'a View,
    sequence: u32,
    block_zero_is_first: bool,
}

impl History for Reading<'_> {
    fn snapshot(&self, age: u8) -> Option<&Snapshot> {
        let wanted = self.sequence.checked_sub(age.into())?;
        let found = self.view.snapshots.iter().find(|(sequence, _)| *sequence == wanted);
        found.map(|(_, snapshot)| &**snapshot)
    }

    fn baseline(&self, entity: EntityNum) -> Option<&EntityState> {
        self.view.baseline(entity)
    }

    fn block_zero_is_first(&self) -> bool {
        self.block_zero_is_first
    }
}

impl View {
    pub(crate) fn new(timing: CommandTiming) -> Self {
        Self { timing, ..Self::default() }
    }

    /// The fixed part of the latest gamestate.
    pub fn gamestate(&self) -> Option<GamestateHeader> {
        self.gamestate
    }

    /// The client's slot, once it has a gamestate.
    pub fn slot(&self) -> Option<ClientNum> {
        self.gamestate.map(|header| header.client)
    }

    /// The configstrings, as of the last command that has run.
    pub fn configstrings(&self) -> &Configstrings {
        &self.configstrings
    }

    /// An entity's baseline, if the gamestate gave one.
    pub fn baseline(&self, entity: EntityNum) -> Option<&EntityState> {
        let index = self.baselines.binary_search_by_key(&entity.get(), |state| state.number);
        index.ok().map(|index| &self.baselines[index])
    }

    /// The latest snapshot since the gamestate.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshots.back().map(|(_, snapshot)| &**snapshot)
    }

    /// The number of the message that brought that snapshot.
    pub fn snapshot_sequence(&self) -> Option<u32> {
        self.snapshots.back().map(|&(sequence, _)| sequence)
    }

    /// Whether a snapshot to draw has come since the gamestate.
    pub fn is_in_world(&self) -> bool {
        self.in_world
    }

    /// The server commands that have run, oldest first.
    pub fn commands(&self) -> &[BString] {
        &self.commands_run
    }

    pub(crate) fn take_commands(&mut self) -> Vec<BString> {
        std::mem::take(&mut self.commands_run)
    }

    /// Reads the next item of message `sequence`.
    pub(crate) fn read(
        &self,
        reader: &mut ServerReader<'_>,
        sequence: u32,
        block_zero_is_first: bool,
    ) -> Result<Option<ServerItem>> {
        Ok(reader.next_item(&Reading { view: self, sequence, block_zero_is_first })?)
    }

    pub(crate) fn add_command(&mut self, command: ReliableCommand) -> Result<()> {
        // Commands wait for a snapshot, but none follows `disconnect`. The real client runs it
        // anyway as its clock moves on, so run it now.
        let is_last = command.text.starts_with(b"disconnect");
        if self.inbox.store(command)? && is_last {
            self.run_commands(self.inbox.latest())?;
        }
        Ok(())
    }

    pub(crate) fn load(&mut self, gamestate: Gamestate) -> Result<()> {
        self.end_message()?;
        self.inbox.resume_at(gamestate.header.command_sequence);
        self.gamestate = Some(gamestate.header);
        self.configstrings.replace_all(gamestate.configstrings);
        self.baselines = gamestate.baselines;
        self.baselines.sort_by_key(|state| state.number);
        self.snapshots.clear();
        self.commands_due.clear();
        self.in_world = false;
        Ok(())
    }

    pub(crate) fn add_snapshot(&mut self, sequence: u32, snapshot: Box<Snapshot>) -> Result<()> {
        let to = snapshot.header.server_time;
        if let Some(from) = self.snapshot().map(|latest| latest.header.server_time)
            && self.in_world
            && to < from
        {
            return Err(Error::TimeWentBack { from, to });
        }
        self.in_world |= !snapshot.header.flags.contains(SnapshotFlags::NOT_ACTIVE);

        // Acknowledgements only move forward, so no later delta can start before this one's base.
        let oldest = sequence.saturating_sub(match snapshot.header.delta_age {
            0 => SNAPSHOT_WINDOW as u32 - 1,
            age => u32::from(age).min(SNAPSHOT_WINDOW as u32 - 1),
        });
        self.snapshots.retain(|&(kept, _)| (oldest..sequence).contains(&kept));
        self.snapshots.push_back((sequence, snapshot));

        if let (CommandTiming::AfterSnapshots(lag), true) = (self.timing, self.in_world) {
            self.commands_due.push_back(self.inbox.latest());
            if self.commands_due.len() > lag
                && let Some(due) = self.commands_due.pop_front()
            {
                self.run_commands(due)?;
            }
        }
        Ok(())
    }

    pub(crate) fn end_message(&mut self) -> Result<()> {
        match self.timing {
            CommandTiming::OnArrival => self.run_commands(self.inbox.latest()),
            CommandTiming::AfterSnapshots(_) => Ok(()),
        }
    }

    fn run_commands(&mut self, limit: u32) -> Result<()> {
        while let Some(text) = self.inbox.take(limit)? {
            let words = Words::parse(&text);
            self.commands_run.push(text);
            self.configstrings.run(&words)?;
            if words.get(0) == "disconnect" {
                self.dropped.get_or_insert_with(|| words.get(1).to_owned());
            }
        }
        Ok(())
    }
}

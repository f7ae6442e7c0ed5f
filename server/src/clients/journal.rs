//! The commands since the last frame, kept only while an onlooker wants them.

use std::rc::Rc;

use q3_abi::ClientNum;
use q3_base::Words;

use super::{Clients, Command};

/// A command as the game or the console gave it, before it was queued for anyone.
#[derive(Clone, Debug)]
pub struct Remark {
    /// Its text.
    pub command: Command,
    /// Whom it was addressed to.
    pub to: Addressee,
    /// The player's or the operator's command that the game was running. It is empty in a frame.
    pub cause: Rc<Words>,
}

/// Whom a [`Remark`] was addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressee {
    /// All slots at once.
    Everyone,
    /// One slot.
    Player(ClientNum),
    /// A slot in whose name a feature had asked. Its player was not sent the command.
    Asker,
}

/// What has been sent since the last frame.
#[derive(Default)]
pub struct Journal {
    /// Each command that was queued for a slot, the engine's own included.
    pub queued: Vec<(ClientNum, Command)>,
    /// What the game and the console have said.
    pub remarks: Vec<Remark>,
}

impl Clients {
    /// The journal, unless nobody wanted it at the last frame.
    pub(crate) fn journal(&self) -> Option<&Journal> {
        self.journal.as_ref()
    }

    /// Notes a command, and says whether it is to be sent.
    pub(crate) fn note_remark(
        &mut self,
        to: Option<ClientNum>,
        command: &Command,
        cause: &Rc<Words>,
    ) -> bool {
        let to = match to {
            None => Addressee::Everyone,
            Some(_) if to == self.impersonated => Addressee::Asker,
            Some(slot) => Addressee::Player(slot),
        };
        if let Some(journal) = &mut self.journal {
            journal.remarks.push(Remark { command: command.clone(), to, cause: cause.clone() });
        }
        to != Addressee::Asker
    }

    /// Empties the journal, and keeps it from now on only if it `is_wanted`.
    pub(crate) fn restart_journal(&mut self, is_wanted: bool) {
        if is_wanted {
            let journal = self.journal.get_or_insert_default();
            journal.queued.clear();
            journal.remarks.clear();
        } else {
            self.journal = None;
        }
    }
}

//! Commands that run later, once or again and again.

use std::time::Duration;

use q3_base::BString;
use q3_cvar::Origin;
use q3_server::Desk;

use crate::{Cause, Refusal};

const MAX_TIMERS: usize = 256;

/// Console text that waits.
pub struct Timer {
    /// What it is cancelled by. Numbers are not used again.
    pub number: u64,
    pub due: Duration,
    /// For one that repeats.
    pub period: Option<Duration>,
    pub text: BString,
    /// Its author's rights.
    pub origin: Origin,
    pub by: String,
}

/// The timers. They belong to the process, and so outlive maps and mods.
#[derive(Default)]
pub struct Timers {
    list: Vec<Timer>,
    made: u64,
}

impl Timers {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn list(&self) -> &[Timer] {
        &self.list
    }

    /// The timer that already repeats this. A config that runs at each map must not pile them up.
    pub fn repeating(&self, period: Duration, text: &[u8], origin: &Origin) -> Option<&Timer> {
        let has_same_rights = |it: &Timer| it.origin.is_rcon() == origin.is_rcon();
        self.list
            .iter()
            .find(|it| it.period == Some(period) && it.text == text && has_same_rights(it))
    }

    /// Adds a timer under the next number, and gives that.
    pub fn add(&mut self, timer: Timer) -> Result<u64, Refusal> {
        if self.list.len() == MAX_TIMERS {
            return Err(
                Cause::Invalid.because(format_args!("There are {MAX_TIMERS} timers already."))
            );
        }
        self.made += 1;
        self.list.push(Timer { number: self.made, ..timer });
        Ok(self.made)
    }

    /// Removes the timers that `is_meant` picks.
    pub fn cancel(&mut self, is_meant: impl Fn(&Timer) -> bool) -> Vec<Timer> {
        self.list.extract_if(.., |timer| is_meant(timer)).collect()
    }

    /// Queues what is due. After a stall a timer runs once, not once for each period missed.
    pub fn tend(&mut self, desk: &mut Desk<'_>) {
        let now = desk.env.now();
        self.list.retain_mut(|timer| {
            if now < timer.due {
                return true;
            }
            desk.queue(&timer.text, timer.origin.clone());
            let Some(period) = timer.period else { return false };
            timer.due = Some(timer.due + period).filter(|due| *due > now).unwrap_or(now + period);
            true
        });
    }
}

//! `drain`: taking no new players, and quitting once the match is over.

use q3_base::BString;
use q3_cvar::{Command, Origin};

use crate::env::Env;
use crate::feature::{Desk, Feature, Visitor, Word};

const WORDS: [Word; 1] = [Word::new(
    "drain",
    "Takes no new players, and quits when the match ends or the last player has left. drain cancel takes that back.",
)
.taking("[cancel]", 0, 1)
.operator_only()];

/// Whether the server is draining.
#[derive(Default)]
pub struct Drain {
    is_on: bool,
}

impl Feature for Drain {
    fn words(&self) -> &'static [Word] {
        &WORDS
    }

    fn run(&mut self, Command { words, .. }: &Command, desk: &mut Desk<'_>) {
        let is_wanted = words.len() == 1;
        if !is_wanted && !words.get(1).eq_ignore_ascii_case(b"cancel") {
            return desk.env.output.warn("drain was not run. Usage: drain [cancel]");
        } else if desk.env.is_checking() {
            return;
        }
        match (std::mem::replace(&mut self.is_on, is_wanted), is_wanted) {
            (false, true) => {
                desk.reply(
                    "Draining: no new players; the server quits when the match ends or it is empty.",
                );
                desk.tell(None, b"^3This server will shut down when the match ends.");
                self.tend(desk);
            }
            (true, false) => {
                desk.reply("No longer draining.");
                desk.tell(None, b"^3This server will stay up after all.");
            }
            (true, true) => desk.reply("Already draining; drain cancel takes that back."),
            (false, false) => desk.reply("The server is not draining."),
        }
    }

    fn veto_visitor(&mut self, visitor: &Visitor<'_>, _: &mut Env) -> Option<BString> {
        (self.is_on && !visitor.has_slot).then(|| "This server is shutting down.".into())
    }

    fn vetoes_next_match(&self) -> bool {
        self.is_on
    }

    fn tend(&mut self, desk: &mut Desk<'_>) {
        if self.is_on && desk.players().all(|player| player.is_bot()) {
            desk.queue(b"quit", Origin::CONSOLE);
        }
    }
}

//! The `admin` word: finding which of its parts is meant, and answering.

mod keys;
mod people;
mod players;
mod timing;

use q3_base::{BString, Words};
use q3_cvar::{Command, Origin};
use q3_server::{Argument, Desk, Word};

use crate::text::decode;
use crate::{Admin, Cause, Measure, Refusal};

pub const WORDS: [Word; 1] = [Word::new(
    "admin",
    "Kicks, bans and mutes, runs timers, looks people up and makes tokens. By itself it lists how.",
)
.taking("[what] [arguments]", 0, Word::MANY)
.starting_with(Argument::Part(&PART_NAMES, &["kick", "ban", "mute", "unmute", "seen"]))
.operator_only()];

/// One use of a part of the word.
struct Call<'a, 'b> {
    admin: &'a mut Admin,
    desk: &'a mut Desk<'b>,
    words: &'a Words,
    origin: &'a Origin,
    /// The name for the audit log.
    by: &'a str,
}

impl<'a> Call<'a, '_> {
    /// What follows the part's name.
    fn arguments(&self) -> &'a [BString] {
        &self.words.arguments()[1..]
    }

    /// The same as one text.
    fn rest(&self) -> BString {
        self.words.join_from(2)
    }
}

/// A part's name, its arguments, the fewest and the most of those, what it does, and its code.
type Part = (
    &'static str,
    &'static str,
    [usize; 2],
    &'static str,
    fn(&mut Call<'_, '_>) -> Result<(), Refusal>,
);

const MEASURE: &str = "PLAYER [DURATION] [REASON]";
const SOME: [usize; 2] = [1, Word::MANY];
#[rustfmt::skip]
const PARTS: [Part; 13] = [
    ("kick", MEASURE, SOME, "drops a player; with a duration, also bans", |it| players::take(it, Measure::Kick)),
    ("ban", MEASURE, SOME, "drops and keeps out a player or an address", |it| players::take(it, Measure::Ban)),
    ("mute", MEASURE, SOME, "stops a player's chat, votes and voice", |it| players::take(it, Measure::Mute)),
    ("unmute", "PLAYER", SOME, "takes that back", |it| players::take(it, Measure::Unmute)),
    ("bans", "", [0, 0], "lists every ban, filter and mute", players::list),
    ("unban", "NUMBER|ADDRESS|NAME", SOME, "lifts one of those", players::lift),
    ("every", "DURATION COMMAND", [2, Word::MANY], "runs a command again and again", |it| timing::add(it, true)),
    ("after", "DURATION COMMAND", [2, Word::MANY], "runs a command once", |it| timing::add(it, false)),
    ("timers", "", [0, 0], "lists those", timing::list),
    ("cancel", "NUMBER|all", [1, 1], "stops a timer", timing::cancel),
    ("seen", "NAME|ADDRESS", SOME, "gives names, addresses and times", people::seen),
    ("forget", "NAME|ADDRESS", SOME, "erases a person", people::forget),
    ("token", keys::USAGE, [0, 3], "makes, revokes and lists the API's tokens", keys::run),
];

const PART_NAMES: [&str; PARTS.len()] = {
    let (mut names, mut index) = ([""; PARTS.len()], 0);
    while index < PARTS.len() {
        names[index] = PARTS[index].0;
        index += 1;
    }
    names
};

pub fn run(admin: &mut Admin, Command { words, origin, .. }: &Command, desk: &mut Desk<'_>) {
    if words.len() == 1 || words.get(1).eq_ignore_ascii_case(b"help") {
        for (name, usage, _, help, _) in PARTS {
            desk.reply(format_args!("{:46} {help}", format!("admin {name} {usage}")));
        }
        return desk.reply(
            "A player is a slot or a part of a name. A duration is like 30s, 10m, 2h or 7d.",
        );
    }
    let by = match &admin.acting {
        Some(token) => token.clone(),
        None if origin.is_rcon() => "rcon".into(),
        None => origin.to_string(),
    };
    match run_part(&mut Call { admin, desk, words, origin, by: &by }) {
        Ok(()) => {}
        // In a config that is a mistake to find. At the console it is a question to answer.
        Err(refusal)
            if origin.file().is_some()
                || desk.env.is_checking()
                || refusal.cause == Cause::Failed =>
        {
            desk.env.output.warn_at(origin, refusal);
        }
        Err(refusal) => desk.reply(refusal),
    }
}

fn run_part(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    let typed = call.words.get(1);
    let part = PARTS.iter().find(|(name, ..)| typed.eq_ignore_ascii_case(name.as_bytes()));
    let Some((name, usage, [fewest, most], _, run)) = part else {
        let names = PART_NAMES.join(", ");
        return Err(Cause::Invalid
            .because(format_args!("admin has no \"{}\". It has {names}.", decode(typed))));
    };
    if !(*fewest..=*most).contains(&call.arguments().len()) {
        return Err(Cause::Invalid.because(format!("Usage: admin {name} {usage}").trim_end()));
    }
    // A check must change nothing, and timers are only in memory.
    if call.desk.env.is_checking() && !["every", "after"].contains(name) {
        Ok(())
    } else {
        run(call)
    }
}

//! Which of the game's commands viewers may see.
//!
//! Games send chat to each player in turn, and `say` and `tell` look alike. So a command is judged
//! by who got it and by what the game was answering. In doubt it is private.

use std::rc::Rc;

use q3_base::Words;
use q3_server::{Addressee, Remark, ServerCommand};

use crate::stream::MAX_COMMANDS;

/// The commands with which a player speaks to all.
const OPEN_SPEECH: [&str; 4] = ["say", "vsay", "vosay", "vtaunt"];
/// Mods take chat that starts with one of these as a command, such as `!pm`.
const COMMAND_MARKS: &[u8] = b"!/\\@.";
/// The parts of their names that give away the commands for private speech.
const PRIVATE_SPEECH: [&str; 3] = ["tell", "say_", "sayteam"];
/// Server commands that are for a team or one player, whoever else happens to be there.
const ALWAYS_PRIVATE: [&str; 4] = ["tchat", "vtchat", "vtell", "tinfo"];
/// Server commands that show a player's words.
const CHAT: [&str; 2] = ["chat", "vchat"];

/// The slots that are in the world, a bit each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Company {
    pub people: u64,
    pub bots: u64,
}

fn is_among(command: &[u8], names: &[&str]) -> bool {
    let name = command.trim_ascii_start().split(|byte| *byte <= b' ' || *byte == b'"').next();
    names.iter().any(|it| name.is_some_and(|name| name.eq_ignore_ascii_case(it.as_bytes())))
}

/// The commands among a frame's remarks that everyone may see.
pub fn public(remarks: &[Remark], company: Company) -> Vec<ServerCommand> {
    let is_repeat = |a: &Remark, b: &Remark| {
        matches!((a.to, b.to), (Addressee::Player(_), Addressee::Player(_)))
            && Rc::ptr_eq(&a.cause, &b.cause)
            && a.command == b.command
    };
    let rounds = remarks.chunk_by(is_repeat).filter(|round| is_public(round, company));
    rounds.map(|round| round[0].command.clone()).take(MAX_COMMANDS).collect()
}

/// Judges one command, given each time that the game sent it in a row.
fn is_public(round: &[Remark], Company { people, bots }: Company) -> bool {
    let Remark { command, to, cause } = &round[0];
    if is_among(command, &ALWAYS_PRIVATE) {
        return false;
    }
    let reached = round.iter().fold(0, |slots, remark| match remark.to {
        Addressee::Player(slot) => slots | 1_u64 << slot.index(),
        _ => slots,
    });
    // With one player, all that is said to that player has reached everyone.
    let (is_several, is_chat) = (reached.count_ones() > 1, is_among(command, &CHAT));
    match to {
        Addressee::Asker => false,
        Addressee::Everyone => !is_private_speech(cause),
        // Some mods spare the bots their chat.
        Addressee::Player(_) if is_open_speech(cause) => {
            let needed = if people == 0 { bots } else { people };
            needed & !reached == 0 && (is_several || is_chat && people | bots == reached)
        }
        // Chat that answers no command may be a private message that the mod had put off.
        Addressee::Player(_) => {
            cause.is_empty() && (people | bots) & !reached == 0 && is_several && !is_chat
        }
    }
}

fn is_open_speech(cause: &Words) -> bool {
    let text = q3_base::text::plain(&cause.join_from(1));
    let is_command = matches!(text.trim_ascii_start(),
        [mark, letter, ..] if COMMAND_MARKS.contains(mark) && letter.is_ascii_alphanumeric());
    OPEN_SPEECH.iter().any(|name| cause.is(name)) && !is_command
}

fn is_private_speech(cause: &Words) -> bool {
    let name = cause.get(0).to_string().to_ascii_lowercase();
    PRIVATE_SPEECH.iter().any(|part| name.contains(part))
}

/// The game's answer to a `score` that was asked in a player's name, without any words for them.
pub fn scores(remarks: &[Remark]) -> Vec<ServerCommand> {
    let answers = remarks.iter().filter(|it| it.to == Addressee::Asker).map(|it| &it.command);
    let is_text = |command: &[u8]| {
        [&CHAT[..], &ALWAYS_PRIVATE, &["print", "cp"]].iter().any(|names| is_among(command, names))
    };
    answers.filter(|command| !is_text(command)).take(MAX_COMMANDS).cloned().collect()
}

#[cfg(test)]
mod tests {
    use q3_abi::ClientNum;

    use super::*;

    /// Whether viewers see `command`, if it goes to `slots`, or to all at once if there are none.
    fn passes(cause: &str, command: &str, slots: &[usize], (people, bots): (u64, u64)) -> bool {
        let cause = Rc::new(Words::parse(cause));
        let to = slots.iter().map(|&slot| Addressee::Player(ClientNum::new(slot).unwrap()));
        let to = to.chain(slots.is_empty().then_some(Addressee::Everyone));
        let remark = |to| Remark { command: command.as_bytes().into(), to, cause: cause.clone() };
        !public(&to.map(remark).collect::<Vec<_>>(), Company { people, bots }).is_empty()
    }

    #[test]
    fn only_what_everyone_was_meant_to_see_passes() {
        let (duel, alone, with_bot) = ((0b11, 0), (0b1, 0), (0b11, 0b100));
        for (cause, command, slots, company, is_public) in [
            ("say gg", "chat gg", &[0, 1][..], duel, true),
            ("say ...", "chat ...", &[0, 1], with_bot, true),
            ("say hi", "chat hi", &[0], alone, true),
            ("callvote map x", "print voted", &[], duel, true),
            ("", "cp fight", &[0, 1], duel, true),
            ("say hi", "chat hi", &[1], duel, false),
            ("say hi", "print muted", &[0], alone, false),
            ("say ^1!pm 1 x", "chat x", &[1, 0], duel, false),
            ("tell 1 x", "chat x", &[1, 0], duel, false),
            ("m 1 x", "print x", &[1, 0], duel, false),
            ("say_team x", "chat x", &[0, 1], duel, false),
            ("SAY_TEAM x", "chat x", &[], duel, false),
            ("", "chat x", &[1, 0], duel, false),
            ("", "tinfo 2", &[0, 1], duel, false),
            ("", "print plan", &[0, 1], with_bot, false),
            ("", "print password", &[0], alone, false),
        ] {
            assert_eq!(passes(cause, command, slots, company), is_public, "{cause}: {command}");
        }
    }
}

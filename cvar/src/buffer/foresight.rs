//! Finding out whether a script that waits is a loop, by reading ahead without running anything.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use q3_base::{BString, Words};

use super::piece::{Kind, Piece};
use super::{Command, decode, is_set_command};

/// How far ahead to read. Loops of adverts have dozens of commands.
const MAX_COMMANDS: usize = 2048;
const MAX_BYTES: usize = 1 << 20;

/// Gives the name and the text of what a `vstr` or an `exec` would run.
pub type Callee<'a> = &'a dyn Fn(&Words) -> Option<(BString, Vec<u8>)>;

/// A loop that a script is in.
pub struct Loop {
    /// The first of its cvars and configs by name, which is the same wherever it was entered.
    pub name: Rc<[u8]>,
    /// How many of the script's pieces it is made of. Those after them would never be reached.
    pub pieces: usize,
}

/// A `vstr` or an `exec` that has not returned.
struct OpenCall {
    name: Rc<[u8]>,
    text: Vec<u8>,
    /// How many pieces were left when it began.
    beneath: usize,
}

/// The loop that `pieces` are in, if they are in one. One that they only lead to does not count,
/// since what comes before it may have to run before the commands that follow.
pub fn find_loop(pieces: &VecDeque<Piece>, callee: Callee<'_>) -> Option<Loop> {
    let (mut stack, mut open) = (Vec::<Piece>::new(), Vec::<OpenCall>::new());
    let (mut assigned, mut reached, mut bytes) = (HashMap::<Vec<u8>, BString>::new(), 0, 0);
    for _ in 0..MAX_COMMANDS {
        if stack.is_empty() {
            stack.push(pieces.get(reached)?.clone());
            reached += 1;
            open.clear();
        }
        while open.pop_if(|call| call.beneath >= stack.len()).is_some() {}
        let (Command { words, origin, .. }, was_last) = stack.last_mut()?.take();
        stack.pop_if(|_| was_last);
        if is_set_command(words.get(0)) && words.len() > 2 {
            assigned.insert(words.get(1).to_ascii_lowercase(), words.join_from(2));
        }
        let Some((name, text)) = callee(&words) else { continue };
        let name = name.to_ascii_lowercase();
        let text = match words.is("vstr") {
            true => assigned.get(&name).map_or(text, |text| text.to_vec()),
            false => decode::config(&text)?,
        };
        if let Some(first) = open.iter().position(|call| *call.name == name && call.text == text) {
            let mut names = open[first..].iter().map(|call| &call.name);
            let name = Rc::clone(names.clone().min()?);
            let is_inside = names.any(|name| *name == pieces[reached - 1].name);
            return is_inside.then_some(Loop { name, pieces: reached });
        }
        bytes = Some(bytes + text.len()).filter(|&total| total <= MAX_BYTES)?;
        stack.push(Piece::new(&text, Kind::Typed, origin));
        open.push(OpenCall { name: name.into(), text, beneath: stack.len() - 1 });
    }
    None
}

//! Keeps the game from choosing the plugins that watch it. q3ded's file system and console do that,
//! and another engine's do not.

mod fence;
mod names;

use q3_base::{ByteSlice, Words};
use q3_qmm::{Caller, changes_plugins};

pub use fence::Fence;
pub use names::Protected;

/// The engines' commands that write to a file of any name.
const WRITERS: [&str; 2] = ["writeconfig", "condump"];

/// Splits console text into what may run, and the commands that may not.
pub fn sift<'a>(text: &'a [u8], caller: Caller, protected: &Protected) -> (Vec<u8>, Vec<&'a [u8]>) {
    let (mut allowed, mut refused) = (Vec::new(), Vec::new());
    for (command, end) in commands(text) {
        let words = Words::parse(command);
        let is_write = caller == Caller::Bytecode && WRITERS.iter().any(|it| words.is(it));
        if changes_plugins(&words) || is_write && protected.refusal(words.get(1)).is_some() {
            refused.push(command.trim_ascii());
        } else {
            allowed.extend_from_slice(command);
        }
        allowed.extend_from_slice(end);
    }
    (allowed, refused)
}

/// Each command, and the line end or semicolon after it.
fn commands(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut is_quoted = false;
        let is_end = |&byte: &u8| {
            is_quoted ^= byte == b'"';
            matches!(byte, b'\n' | b'\r') || byte == b';' && !is_quoted
        };
        let (command, after) = rest.split_at(rest.iter().position(is_end).unwrap_or(rest.len()));
        let (end, later) = after.split_at(after.len().min(1));
        (!std::mem::replace(&mut rest, later).is_empty()).then_some((command, end))
    })
}

/// Whether text that [`sift`] has passed could still lead to a `qmm load`: by a config or a cvar, or
/// in a spelling that only the engine understands.
fn could_change_plugins(text: &[u8], caller: Caller) -> bool {
    let text = text.to_ascii_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| text.contains_str(part));
    // Plugins run their own configs at every start, and are as trusted as the operator.
    let runs_more = caller != Caller::Plugin && has_any(&["exec", "vstr", "/*"]);
    runs_more || has_any(&["qmm"]) && has_any(&["load", "pause", "resume"])
}

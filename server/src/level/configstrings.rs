//! Configstrings: numbered strings of which every client keeps a copy.

use std::rc::Rc;

use q3_abi::MAX_CONFIGSTRINGS;
use q3_base::BString;
use q3_base::text::{Escaped, cut};
use q3_net::limits::{MAX_BIG_STRING, MAX_GAMESTATE_CHARS};

/// The settings that browsers see.
pub const SERVERINFO: usize = 0;
/// The settings that clients copy.
pub const SYSTEMINFO: usize = 1;
/// The time at which the match restarts.
pub const WARMUP: usize = 5;
/// The most text that one command carries. A longer string goes in pieces.
const PIECE_LEN: usize = 999;

/// A level's configstrings.
#[derive(Clone, Debug)]
pub struct Configstrings {
    strings: Vec<BString>,
    changes: u64,
}

impl Default for Configstrings {
    fn default() -> Self {
        Self { strings: vec![BString::default(); MAX_CONFIGSTRINGS], changes: 0 }
    }
}

impl Configstrings {
    /// Replaces one string, and says whether that changed it.
    pub fn set(&mut self, index: usize, text: &[u8]) -> bool {
        // A client gathers the pieces into a command, which must leave room for its own words.
        let text = cut(text, MAX_BIG_STRING - "cs 1023 \"\"".len());
        let has_changed = self.strings[index] != text;
        if has_changed {
            self.strings[index] = text.into();
            self.changes += 1;
        }
        has_changed
    }

    /// How many times a string has changed.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// One string.
    pub fn get(&self, index: usize) -> &[u8] {
        &self.strings[index]
    }

    /// The strings that are set.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &BString)> {
        self.strings.iter().enumerate().filter(|(_, text)| !text.is_empty())
    }

    /// Whether a client has room for them all.
    pub fn fit_in_client(&self) -> bool {
        self.room_needed() <= MAX_GAMESTATE_CHARS
    }

    /// Says that the gamestate is too large, and names what takes up the room.
    pub fn explain_overflow(&self) -> String {
        let mut strings: Vec<_> = self.iter().collect();
        strings.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let describe = |&(index, text): &(usize, &BString)| match index {
            SERVERINFO => format!("the serverinfo ({} bytes)", text.len()),
            SYSTEMINFO => format!("the systeminfo with its lists of pk3s ({} bytes)", text.len()),
            _ => format!(
                "configstring {index} ({} bytes, \"{}...\")",
                text.len(),
                Escaped(cut(text, 20))
            ),
        };
        let largest: Vec<_> = strings.iter().take(5).map(describe).collect();
        format!(
            "the gamestate is too large for clients; its strings take {} of {MAX_GAMESTATE_CHARS} bytes, and the largest are {}",
            self.room_needed(),
            largest.join(", ")
        )
    }

    fn room_needed(&self) -> usize {
        1 + self.iter().map(|(_, text)| text.len() + 1).sum::<usize>()
    }

    /// The commands that bring a client's copy of one string up to date.
    pub fn commands(&self, index: usize) -> Vec<Rc<[u8]>> {
        let text = &self.strings[index];
        let command = |name: &str, piece: &[u8]| {
            [format!("{name} {index} \"").as_bytes(), piece, b"\"\n"].concat().into()
        };
        if text.len() <= PIECE_LEN {
            return vec![command("cs", text)];
        }
        let last = (text.len() - 1) / PIECE_LEN;
        let name = |position| {
            if position == 0 {
                "bcs0"
            } else if position == last {
                "bcs2"
            } else {
                "bcs1"
            }
        };
        text.chunks(PIECE_LEN)
            .enumerate()
            .map(|(position, piece)| command(name(position), piece))
            .collect()
    }
}

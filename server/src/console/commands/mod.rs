//! What each command does. Output that tools parse is ioquake3's, to the byte.

pub mod bans;
pub mod demos;
pub mod files;
pub mod filters;
pub mod help;
pub mod levels;
pub mod players;
pub mod scripts;
pub mod state;
pub mod status;

use std::fmt::Display;

use q3_abi::Result;
use q3_base::{Info, Words};

use super::table;
use crate::Server;

impl Server {
    /// Answers a command with one line.
    fn reply(&mut self, line: impl Display) -> Result {
        self.console.output.line(line);
        Ok(())
    }

    /// Answers with one line made of raw text.
    fn reply_with(&mut self, pieces: &[&[u8]]) -> Result {
        self.console.output.line_of(pieces);
        Ok(())
    }

    /// Answers with the command's arguments as the table gives them.
    fn reply_usage(&mut self, words: &Words) -> Result {
        let usage = table::find(words.get(0)).map_or("", |entry| entry.usage);
        self.reply(format_args!("Usage: {} {usage}", words.get(0)))
    }

    /// Answers with a pair on each line.
    fn reply_info(&mut self, info: &Info) -> Result {
        info.pairs().try_for_each(|(key, value)| {
            self.reply_with(&[key, &padding(key.len(), 20), b" ", value])
        })
    }
}

/// The spaces that fill a column of `width` after `used` characters.
fn padding(used: usize, width: usize) -> Vec<u8> {
    vec![b' '; width.saturating_sub(used)]
}

//! The server's table of strings, and the commands that change it.
//!
//! `cs INDEX "TEXT"` sets one. A text too long for a command comes in pieces: `bcs0` has the
//! first, `bcs1` each middle one and `bcs2` the last.

use std::collections::BTreeMap;

use q3_abi::MAX_CONFIGSTRINGS;
use q3_base::{BStr, BString, ByteSlice, Info, Words};
use q3_net::limits::{MAX_BIG_STRING, MAX_GAMESTATE_CHARS};

use crate::{Error, Result};

const SERVERINFO: usize = 0;
const SYSTEMINFO: usize = 1;

/// A client's copy of the configstrings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Configstrings {
    strings: BTreeMap<usize, BString>,
    server_id: i32,
    /// The `cs` command that pieces are being joined into.
    joined: BString,
}

impl Configstrings {
    /// The string at `index`, which is empty if it is not set.
    pub fn get(&self, index: usize) -> &BStr {
        self.strings.get(&index).map_or(BStr::new(""), |text| text.as_ref())
    }

    /// Each string that is set, with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &BStr)> {
        self.strings.iter().map(|(&index, text)| (index, text.as_ref()))
    }

    /// The settings that browsers see too, such as `mapname`.
    pub fn serverinfo(&self) -> Info {
        Info::parse(self.get(SERVERINFO))
    }

    /// The settings that the client must adopt, such as `sv_pure`.
    pub fn systeminfo(&self) -> Info {
        Info::parse(self.get(SYSTEMINFO))
    }

    /// The systeminfo's `sv_serverid`, which changes whenever a map starts or restarts.
    pub fn server_id(&self) -> i32 {
        self.server_id
    }

    pub(crate) fn replace_all(&mut self, strings: Vec<(usize, BString)>) {
        self.strings = strings.into_iter().collect();
        self.server_id = self.systeminfo().int("sv_serverid");
    }

    /// Runs a server command, if it is one that sets a configstring.
    pub(crate) fn run(&mut self, words: &Words) -> Result<()> {
        match words.get(0).as_bytes() {
            b"cs" => return self.set(words.int(1), words.join_from(2)),
            b"bcs0" => self.joined = [b"cs ", words.get(1).as_bytes(), b" \""].concat().into(),
            b"bcs1" | b"bcs2" => {}
            _ => return Ok(()),
        }
        self.joined.extend_from_slice(words.get(2));
        let is_last = words.get(0) == "bcs2";
        if is_last {
            self.joined.push(b'"');
        }
        if self.joined.len() > MAX_BIG_STRING {
            return Err(Error::BigConfigstring);
        } else if is_last {
            let whole = Words::parse(std::mem::take(&mut self.joined));
            return self.set(whole.int(1), whole.join_from(2));
        }
        Ok(())
    }

    fn set(&mut self, number: i32, text: BString) -> Result<()> {
        let index = usize::try_from(number).ok().filter(|&index| index < MAX_CONFIGSTRINGS);
        let index = index.ok_or(Error::BadConfigstring(number))?;
        if text.is_empty() {
            self.strings.remove(&index);
        } else {
            self.strings.insert(index, text);
        }
        if index == SYSTEMINFO {
            self.server_id = self.systeminfo().int("sv_serverid");
        }
        let used: usize = self.strings.values().map(|text| text.len() + 1).sum();
        if used < MAX_GAMESTATE_CHARS { Ok(()) } else { Err(Error::ConfigstringsFull) }
    }
}

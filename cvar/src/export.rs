//! Cvars as text for others to read: info strings and saved configs.

use q3_base::info::{self, Info};
use q3_base::{BStr, BString, ByteSlice, Words};

use crate::{Author, Cvars, Flags, Variable, operator_words};

/// ioquake3 cuts a longer line of a config in two, and runs both halves.
const MAX_SAVED_LINE_LEN: usize = 1023;
/// Format 2 adds the comment that ends a line which the operator did not write. A file of format 1
/// has none, and reads the same.
const SAVED_HEADER: &str =
    "// Written by the server, which replaces it whenever a setting changes. Format 2.\n";

/// An info string, and what it had to leave out.
#[derive(Clone, Debug)]
pub struct InfoString {
    /// The pairs.
    pub info: Info,
    /// The name of each cvar that is missing, and why.
    pub dropped: Vec<(BString, info::Error)>,
}

/// Which file a saved setting belongs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The game folder's `q3config_server.cfg`.
    Game,
    /// One file for all games.
    Host,
}

/// The text of a saved config, and what it had to leave out.
#[derive(Clone, Debug)]
pub struct Saved {
    /// A `seta` line for each cvar.
    pub text: BString,
    /// The cvars that would not read back: too long, or holding a quote or a line break.
    pub skipped: Vec<BString>,
}

impl Cvars {
    /// The cvars with `flag`, in at most `limit` bytes. Room goes first to the `essential` keys in
    /// the order given, then to declared settings, then to the rest.
    ///
    /// As in ioquake3, systeminfo runs from the newest cvar to the oldest and includes empty values,
    /// which clear a client's copy. The other strings run the other way and leave them out.
    pub fn info_string(&self, flag: Flags, limit: usize, essential: &[&str]) -> InfoString {
        let mut members: Vec<_> = self.having(flag).collect();
        members.retain(|(it, _)| !it.flags.contains(Flags::SECRET));
        members.retain(|(it, _)| !it.flags.contains(Flags::HIDDEN));
        if flag == Flags::SYSTEMINFO {
            members.reverse();
        } else {
            members.retain(|(_, value)| !value.text().is_empty());
        }

        let mut by_need: Vec<usize> = (0..members.len()).collect();
        by_need.sort_by_cached_key(|&at| {
            let variable = members[at].0;
            let is_named = |key: &&str| variable.name.eq_ignore_ascii_case(key.as_bytes());
            (essential.iter().position(is_named).unwrap_or(usize::MAX), variable.serial)
        });
        let (mut trial, mut dropped) = (Info::with_limit(limit), Vec::new());
        by_need.retain(|&at| {
            let (variable, value) = members[at];
            let pushed = trial.push(&variable.name, value.text());
            pushed.map_err(|cause| dropped.push((variable.name.clone(), cause))).is_ok()
        });

        by_need.sort_unstable();
        let mut info = Info::with_limit(limit);
        for (variable, value) in by_need.into_iter().map(|at| members[at]) {
            info.push(&variable.name, value.text()).expect("the same pairs fit in any order");
        }
        InfoString { info, dropped }
    }

    /// The config that restores the archived cvars of `scope`, pending values included.
    pub fn saved(&self, scope: Scope) -> Saved {
        let mut saved = Saved { text: SAVED_HEADER.into(), skipped: Vec::new() };
        for (variable, value) in self.having(Flags::ARCHIVE).rev() {
            // A mod could read a hidden value from the file that `writeconfig` makes.
            let is_hidden = variable.flags.contains(Flags::HIDDEN);
            if is_hidden || variable.flags.contains(Flags::PER_HOST) != (scope == Scope::Host) {
                continue;
            }
            let kept = variable.displaced.as_ref().or(variable.pending.as_ref());
            match saved_line(variable, kept.map_or(value.text(), |text| text.as_bstr())) {
                Some(line) => saved.text.extend(line),
                None => saved.skipped.push(variable.name.clone()),
            }
        }
        saved
    }
}

fn saved_line(variable: &Variable, text: &BStr) -> Option<Vec<u8>> {
    // A number is no script, and no mod can have written a protected setting or a default.
    let is_harmless = text.iter().all(|byte| byte.is_ascii_digit() || b".-".contains(byte))
        || variable.flags.contains(Flags::PROTECTED)
        || variable.declaration().is_some_and(|it| it.default == text);
    let author = if is_harmless { Author::Operator } else { variable.author_of(text) };
    let name = variable.name();
    let line =
        [b"seta ", name.as_bytes(), b" \"", text, b"\"", author.mark().as_bytes(), b"\n"].concat();
    let reads_back = line.len() <= MAX_SAVED_LINE_LEN
        && text.find_byteset(b"\"\r\n").is_none()
        && [Words::parse(&line), operator_words(&line)]
            .iter()
            .all(|it| it.arguments() == [name, text]);
    reads_back.then_some(line)
}

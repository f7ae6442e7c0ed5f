//! The ban file and the filter file.
//!
//! Operators edit both by hand, and servers can share them, so each is read again before it is
//! changed. A file that cannot be read is never written over.

use std::collections::HashSet;

use chrono::{NaiveDate, NaiveDateTime};
use q3_base::text::Escaped;
use q3_base::{BStr, BString, Info};
use q3_fs::{Error, Place};

use super::bans::Bans;
use super::filter::{Facts, Filters};
use crate::Server;
use crate::settings::{SV_BAN_FILE, SV_FILTER};

/// How filters write a moment.
pub const DATE_FORMAT: &str = "%Y-%m-%d %H:%M";

/// How the lists in memory stand to their files.
#[derive(Default)]
pub struct Lists {
    bans: ListFile,
    filters: ListFile,
    /// The lists are read often, and each mistake need only be named once.
    reported: HashSet<String>,
}

#[derive(Default)]
struct ListFile {
    /// The name that the setting had when it was last looked at.
    name: Option<BString>,
    /// A list that could not be saved lives on in memory, and is not read again.
    is_unsaved: bool,
}

impl ListFile {
    /// Takes the setting's value, and says whether that names another file.
    fn follow(&mut self, name: &BStr) -> bool {
        let is_other = self.name.as_ref().is_none_or(|known| known != name);
        if is_other {
            *self = Self { name: Some(name.into()), is_unsaved: false };
        }
        is_other
    }
}

impl Server {
    /// Reads each list whose setting has come to name another file.
    pub(crate) fn follow_list_settings(&mut self) {
        if self.gate.lists.bans.follow(self.cvars.get(SV_BAN_FILE)) {
            self.gate.bans = Bans::default();
            self.load_bans();
        }
        if self.gate.lists.filters.follow(self.cvars.get(SV_FILTER)) {
            self.gate.filters = Filters::default();
            self.load_filters();
        }
    }

    /// Reads both files again, and names all their mistakes.
    pub(crate) fn reload_lists(&mut self) {
        let Lists { bans, filters, reported } = &mut self.gate.lists;
        (bans.is_unsaved, filters.is_unsaved) = (false, false);
        reported.clear();
        self.load_bans();
        self.load_filters();
    }

    /// Reads the ban file, and says whether it could be read.
    fn load_bans(&mut self) -> bool {
        let name = self.cvars.get(SV_BAN_FILE).to_owned();
        let Some(text) = self.read_list(&name) else { return false };
        let bad_lines;
        (self.gate.bans, bad_lines) = Bans::parse(&text);
        for line in bad_lines {
            let name = Escaped(&name);
            self.warn_of_list(format!(
                "{name}:{line}: not a ban, which is written as 0 ADDRESS BITS; the line is ignored"
            ));
        }
        true
    }

    /// Changes the bans and saves them.
    pub(crate) fn edit_bans<T>(&mut self, edit: impl FnOnce(&mut Bans) -> T) -> T {
        self.follow_list_settings();
        let may_save = self.gate.lists.bans.is_unsaved || self.load_bans();
        let result = edit(&mut self.gate.bans);
        let name = self.cvars.get(SV_BAN_FILE).to_owned();
        if may_save {
            let text = self.gate.bans.to_text();
            self.gate.lists.bans.is_unsaved =
                name.is_empty() || !self.write_file(Place::Game, &name, &text);
        }
        result
    }

    /// Reads the filter file, prunes what has expired, and says whether it could be read.
    pub(crate) fn load_filters(&mut self) -> bool {
        if self.gate.lists.filters.is_unsaved {
            return true;
        }
        let name = self.cvars.get(SV_FILTER).to_owned();
        let Some(text) = self.read_list(&name) else { return false };
        match Filters::parse(&text) {
            Ok(filters) => self.gate.filters = filters,
            Err(error) => {
                let place = format!("{}:{}", Escaped(&name), error.line);
                self.warn_of_list(format!("{place}: {error}; the file is ignored"));
                return false;
            }
        }
        let date = self.local_time().format(DATE_FORMAT).to_string();
        if self.gate.filters.prune(&date) {
            self.write_file(Place::Game, &name, &self.gate.filters.text().to_owned());
        }
        true
    }

    /// Puts `rules` first among the filters, and says whether they were saved.
    pub(crate) fn add_filters(&mut self, rules: &Filters) -> bool {
        self.follow_list_settings();
        let is_readable = self.load_filters();
        self.gate.filters.prepend(rules);
        let (name, text) =
            (self.cvars.get(SV_FILTER).to_owned(), self.gate.filters.text().to_owned());
        let is_saved = is_readable && self.write_file(Place::Game, &name, &text);
        self.gate.lists.filters.is_unsaved = is_readable && !is_saved;
        is_saved
    }

    /// Why the filters refuse a client, if they do.
    pub(crate) fn filter_refusal(&self, userinfo: &Info) -> Option<BString> {
        let date = &self.local_time().format(DATE_FORMAT).to_string();
        // Mods and rcon can add filters, and comparisons would spell out a hidden value for them.
        let cvar = &|name: &[u8]| {
            self.cvars.value_for_game(name).map(|value| value.text().into()).unwrap_or_default()
        };
        self.gate.filters.refusal(&Facts { userinfo, date, cvar }).map(BString::from)
    }

    fn warn_of_list(&mut self, problem: String) {
        if self.gate.lists.reported.insert(problem.clone()) {
            self.console.output.warn(problem);
        }
    }

    /// The time on the wall.
    pub(crate) fn local_time(&self) -> NaiveDateTime {
        let time = self.clock.calendar().local;
        let date =
            NaiveDate::from_ymd_opt(time.year + 1900, time.month as u32 + 1, time.day as u32);
        date.and_then(|date| {
            date.and_hms_opt(time.hour as u32, time.minute as u32, time.second.min(59) as u32)
        })
        .unwrap_or_default()
    }

    /// The text of a list: empty if there is no such file, and `None` if it cannot be read.
    fn read_list(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        let text = match self.files.read_loose(name) {
            _ if name.is_empty() => Ok(Vec::new()),
            Ok(bytes) => q3_cvar::decode_text(&bytes)
                .ok_or_else(|| format!("{} is not a text file; save it as UTF-8", Escaped(name))),
            Err(Error::NotFound(_)) => Ok(Vec::new()),
            Err(error) => Err(error.to_string()),
        };
        text.map_err(|cause| self.console.output.warn(cause)).ok()
    }
}

//! The ban file and the filter file.
//!
//! Operators edit both by hand, and servers can share them, so each is read again before it is
//! changed. A file that cannot be read is never written over.

use chrono::{NaiveDate, NaiveDateTime};
use q3_base::text::Escaped;
use q3_base::{BString, Info};
use q3_fs::{Error, Place};

use super::bans::Bans;
use super::filter::{Facts, Filters};
use crate::Server;
use crate::settings::{SV_BAN_FILE, SV_FILTER};

/// How filters write a moment.
pub const DATE_FORMAT: &str = "%Y-%m-%d %H:%M";

impl Server {
    /// Reads the ban file, and says whether it could be read.
    pub(crate) fn load_bans(&mut self) -> bool {
        let name = self.cvars.get(SV_BAN_FILE).to_owned();
        let Some(text) = self.read_list(&name) else { return false };
        let bad_lines;
        (self.gate.bans, bad_lines) = Bans::parse(&text);
        for line in bad_lines {
            let name = Escaped(&name);
            self.console.output.warn(format_args!(
                "{name}:{line}: not a ban, which is written as 0 ADDRESS BITS; the line is ignored"
            ));
        }
        true
    }

    /// Changes the bans and saves them.
    pub(crate) fn edit_bans<T>(&mut self, edit: impl FnOnce(&mut Bans) -> T) -> T {
        let may_save = self.gate.has_unsaved_bans || self.load_bans();
        let result = edit(&mut self.gate.bans);
        let name = self.cvars.get(SV_BAN_FILE).to_owned();
        if may_save {
            let text = self.gate.bans.to_text();
            self.gate.has_unsaved_bans =
                name.is_empty() || !self.write_file(Place::Game, &name, &text);
        }
        result
    }

    /// Reads the filter file, prunes what has expired, and says whether it could be read.
    pub(crate) fn load_filters(&mut self) -> bool {
        if self.gate.has_unsaved_filters {
            return true;
        }
        let name = self.cvars.get(SV_FILTER).to_owned();
        let Some(text) = self.read_list(&name) else { return false };
        match Filters::parse(&text) {
            Ok(filters) => self.gate.filters = filters,
            Err(error) => {
                self.console.output.warn(format_args!(
                    "{}, {error}; the filters stay as they were",
                    Escaped(&name)
                ));
                return false;
            }
        }
        let date = self.local_time().format(DATE_FORMAT).to_string();
        if self.gate.filters.prune(&date) {
            self.write_file(Place::Game, &name, &self.gate.filters.to_text());
        }
        true
    }

    /// Puts `rules` first among the filters, and saves them.
    pub(crate) fn add_filters(&mut self, rules: Filters) {
        let is_readable = self.load_filters();
        self.gate.filters.prepend(rules);
        if is_readable {
            let name = self.cvars.get(SV_FILTER).to_owned();
            self.gate.has_unsaved_filters =
                !self.write_file(Place::Game, &name, &self.gate.filters.to_text());
        }
    }

    /// Why the filters refuse a client, if they do.
    pub(crate) fn filter_refusal(&self, userinfo: &Info) -> Option<BString> {
        let date = &self.local_time().format(DATE_FORMAT).to_string();
        let cvar = &|name: &[u8]| {
            self.cvars.value(name).map(|value| value.text().into()).unwrap_or_default()
        };
        self.gate.filters.refusal(&Facts { userinfo, date, cvar }).map(BString::from)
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
                .ok_or_else(|| format!("{} is not a text file", Escaped(name))),
            Err(Error::NotFound(_)) => Ok(Vec::new()),
            Err(error) => Err(error.to_string()),
        };
        text.map_err(|cause| self.console.output.warn(cause)).ok()
    }
}

//! The latest lines of the server's log.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_LINES: usize = 1000;
const MAX_LINE_LEN: usize = 4096;

/// A line of the log.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LogLine {
    /// Its number, from 1.
    pub id: u64,
    /// When it was written.
    pub time: DateTime<Utc>,
    /// `DEBUG`, `INFO`, `WARN` or `ERROR`.
    pub level: &'static str,
    /// The text, with colour codes.
    pub text: String,
}

/// The lines, for the program's log to fill.
#[derive(Default)]
pub struct LogTail(Mutex<VecDeque<LogLine>>);

impl LogTail {
    /// Adds a line.
    pub fn push(&self, time: DateTime<Utc>, level: &'static str, text: &str) {
        let text = text[..text.floor_char_boundary(MAX_LINE_LEN)].into();
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let id = lines.back().map_or(1, |last| last.id + 1);
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back(LogLine { id, time, level, text });
    }

    pub(crate) fn after(&self, id: u64) -> Vec<LogLine> {
        let lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.range(lines.partition_point(|line| line.id <= id)..).cloned().collect()
    }
}

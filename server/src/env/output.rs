//! Where console text goes: to the log a line at a time, or back to whoever asked by rcon.

use std::collections::HashSet;
use std::fmt::Display;

use q3_base::ByteSlice;
use q3_base::text::Escaped;
use q3_cvar::Origin;
use tracing::{error, info, warn};

/// A line is logged at this length even if the game never ends it.
const MAX_LINE: usize = 16 * 1024;
/// Far above the longest real answer, `cvarlist`. It bounds what one rcon packet can set off.
const MAX_CAPTURE: usize = 256 * 1024;
/// After this many different warnings of the kinds that a mod can cause, the log has had enough.
const MAX_TOPICS: usize = 1024;

/// The console's output.
#[derive(Debug, Default)]
pub struct Output {
    /// The game prints a line in pieces.
    unfinished: Vec<u8>,
    capture: Option<Vec<u8>>,
    /// What has been warned of, among the things that are said only once.
    topics: HashSet<Vec<u8>>,
    /// How many warnings and errors there have been.
    pub(crate) problems: usize,
}

impl Output {
    /// Writes text that need not be whole lines.
    pub fn print(&mut self, text: &[u8]) {
        if self.captured(text) {
            return;
        }
        for piece in text.lines_with_terminator() {
            self.unfinished.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.unfinished.len() > MAX_LINE {
                self.finish_line();
            }
        }
    }

    /// Writes one line.
    pub fn line(&mut self, text: impl Display) {
        self.line_of(&[text.to_string().as_bytes()]);
    }

    /// Writes one line from pieces of raw text, which rcon passes on byte for byte. A line break
    /// inside them is escaped in the log, so outside text cannot forge a line.
    pub fn line_of(&mut self, pieces: &[&[u8]]) {
        let line = pieces.concat();
        if !self.captured(&[&line, &b"\n"[..]].concat()) {
            self.flush();
            info!("{}", Escaped(&line));
        }
    }

    /// Writes a line that holds a secret. Its event has the field `secret`, which keeps it out of
    /// log files, since mods can read those.
    pub fn secret_line(&mut self, text: impl Display) {
        if !self.captured(format!("{text}\n").as_bytes()) {
            self.flush();
            info!(secret = true, "{text}");
        }
    }

    /// Reports something that the operator should fix. The log gets it even during rcon.
    pub fn warn(&mut self, text: impl Display) {
        self.problems += 1;
        self.flush();
        warn!("{}", Escaped(text.to_string().as_bytes()));
        self.captured(format!("WARNING: {text}\n").as_bytes());
    }

    /// Warns, unless the same has been said before. A mod tends to repeat itself in every frame.
    pub fn warn_once(&mut self, text: impl Display) {
        let text = text.to_string();
        if self.is_news(text.as_bytes()) {
            self.warn(text);
        }
    }

    /// Warns of a problem with a command, naming its file and line if it has those.
    pub fn warn_at(&mut self, origin: &Origin, problem: impl Display) {
        match origin.file() {
            Some(_) => self.warn(format_args!("{origin}: {problem}")),
            None => self.warn(problem),
        }
    }

    /// Whether this is the first time that `topic` has come up.
    pub(crate) fn is_news(&mut self, topic: &[u8]) -> bool {
        self.topics.len() < MAX_TOPICS && self.topics.insert(topic.into())
    }

    /// Reports a failure. The log gets it even during rcon.
    pub fn error(&mut self, text: impl Display) {
        self.problems += 1;
        self.flush();
        error!("{}", Escaped(text.to_string().as_bytes()));
        self.captured(format!("ERROR: {text}\n").as_bytes());
    }

    /// Whether output goes to the log, and not back to whoever asked.
    pub(crate) fn is_logged(&self) -> bool {
        self.capture.is_none()
    }

    /// Collects output from now on instead of logging it.
    pub(crate) fn begin_capture(&mut self) {
        self.capture = Some(Vec::new());
    }

    /// What was collected.
    pub(crate) fn end_capture(&mut self) -> Vec<u8> {
        self.capture.take().unwrap_or_default()
    }

    fn captured(&mut self, text: &[u8]) -> bool {
        let Some(capture) = &mut self.capture else { return false };
        capture.extend_from_slice(q3_base::text::cut(text, MAX_CAPTURE - capture.len()));
        true
    }

    fn flush(&mut self) {
        if !self.unfinished.is_empty() {
            self.finish_line();
        }
    }

    fn finish_line(&mut self) {
        let line = &self.unfinished;
        info!("{}", Escaped(line.lines().next().unwrap_or(line)));
        self.unfinished.clear();
    }
}

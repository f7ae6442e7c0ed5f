//! Where console text goes: to the log a line at a time, or back to whoever asked by rcon.

use std::fmt::Display;

use q3_base::ByteSlice;
use q3_base::text::Escaped;
use tracing::{error, info, warn};

/// A line is logged at this length even if the game never ends it.
const MAX_LINE: usize = 16 * 1024;
/// Far above the longest real answer, `cvarlist`. It bounds what one rcon packet can set off.
const MAX_CAPTURE: usize = 256 * 1024;

/// The console's output.
#[derive(Debug, Default)]
pub struct Output {
    /// The game prints a line in pieces.
    unfinished: Vec<u8>,
    capture: Option<Vec<u8>>,
    /// How many warnings and errors there have been.
    pub problems: usize,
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

    /// Reports something that the operator should fix. The log gets it even during rcon.
    pub fn warn(&mut self, text: impl Display) {
        self.problems += 1;
        self.flush();
        warn!("{}", Escaped(text.to_string().as_bytes()));
        self.captured(format!("WARNING: {text}\n").as_bytes());
    }

    /// Reports a failure. The log gets it even during rcon.
    pub fn error(&mut self, text: impl Display) {
        self.problems += 1;
        self.flush();
        error!("{}", Escaped(text.to_string().as_bytes()));
        self.captured(format!("ERROR: {text}\n").as_bytes());
    }

    /// Collects output from now on instead of logging it.
    pub fn begin_capture(&mut self) {
        self.capture = Some(Vec::new());
    }

    /// What was collected.
    pub fn end_capture(&mut self) -> Vec<u8> {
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

//! `qmm2.log`, and its echo on the console.
//!
//! ```text
//! 2026-03-29 18:04:05.120 [Info] (QMM) text      in the file, from the chosen severity up
//! (QMM) text                                     on the console, for Info and Notice
//! [Warning] (QMM) text                           on the console, from Warning up
//! ```

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use q3_abi::{CalendarTime, Result};
use q3_base::ByteSlice;
use q3_base::text::Escaped;

use crate::engine::Engine;

/// The tag of this layer's own lines.
pub(crate) const TAG: &str = "QMM";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Trace,
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub const NAMES: &str = "one of trace, debug, info, notice, warning, error and fatal";
    const ALL: [Self; 7] = [
        Self::Trace,
        Self::Debug,
        Self::Info,
        Self::Notice,
        Self::Warning,
        Self::Error,
        Self::Fatal,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|severity| format!("{severity:?}").eq_ignore_ascii_case(name))
    }

    pub fn numbered(number: i32) -> Self {
        Self::ALL.get(number as usize).copied().unwrap_or(Self::Info)
    }
}

pub(crate) struct Log {
    file: RefCell<Option<File>>,
    pub threshold: Cell<Severity>,
}

impl Log {
    pub fn new(threshold: Severity) -> Self {
        Self { file: RefCell::new(None), threshold: Cell::new(threshold) }
    }

    /// Starts an empty file in `folder`.
    pub fn open(&self, folder: &Path) -> std::result::Result<(), String> {
        let path = folder.join("qmm2.log");
        let file = File::create(&path).map_err(|error| unwritable(path.display(), &error))?;
        self.file.replace(Some(file));
        Ok(())
    }

    pub fn write(
        &self,
        engine: &mut Engine<'_>,
        level: Severity,
        tag: &str,
        text: &[u8],
    ) -> Result {
        let text = text.trim_end_with(|character| matches!(character, '\n' | '\r'));
        if level >= Severity::Info {
            let label =
                if level >= Severity::Warning { format!("[{level:?}] ") } else { "".into() };
            engine.print(&[format!("{label}({tag}) ").as_bytes(), text, b"\n"].concat())?;
        }
        if level < self.threshold.get() || self.file.borrow().is_none() {
            return Ok(());
        }
        let start = format!("{} [{level:?}] ({tag})", timestamp(engine.local_time()?));
        // Every line is labelled, so that a player's text cannot pass for an entry of its own.
        let line = |line| format!("{start} {}\n", Escaped(line));
        let entry: String = text.split(|&byte| byte == b'\n').map(line).collect();
        let written = self.file.borrow_mut().as_mut().map(|file| file.write_all(entry.as_bytes()));
        let Some(Err(error)) = written else { return Ok(()) };
        self.file.take();
        self.write(engine, Severity::Warning, TAG, unwritable("qmm2.log", &error).as_bytes())
    }
}

fn unwritable(path: impl std::fmt::Display, error: &io::Error) -> String {
    format!("cannot write {path}: {error}; this level logs to the console only")
}

/// The engine knows the time zone, but counts only whole seconds.
fn timestamp(time: CalendarTime) -> String {
    let CalendarTime { day, hour, minute, second, .. } = time;
    let (year, month) = (time.year + 1900, time.month + 1);
    let millis = UNIX_EPOCH.elapsed().unwrap_or_default().subsec_millis();
    format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{millis:03}")
}

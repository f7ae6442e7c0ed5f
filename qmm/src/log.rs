//! `qmm2.log`, and its echo on the console.
//!
//! ```text
//! 2026-03-29 18:04:05.120 [Info] (QMM) text      in the file, from the chosen severity up
//! (QMM) text                                     on the console, for Info and Notice
//! [Warning] (QMM) text                           on the console, from Warning up
//! ```

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use chrono::NaiveDate;
use q3_abi::{CalendarTime, Result};
use q3_base::ByteSlice;
use q3_base::text::Escaped;

use crate::Folders;
use crate::calls::Activation;

/// The tag of this layer's own lines.
pub(crate) const TAG: &str = "QMM";

const FILE_NAME: &str = "qmm2.log";

/// Earlier levels' lines collect in `qmm2.log.1` up to this size. It then becomes `qmm2.log.2`.
const MAX_HISTORY: u64 = 8 << 20;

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

    /// Starts an empty file in `folder`, once the last level's lines are saved.
    pub fn open(&self, folder: &Path) -> std::result::Result<(), String> {
        let path = folder.join(FILE_NAME);
        // If the old lines cannot be moved, they stay at the top of the file.
        let is_saved = save_history(&path).is_ok();
        let emptied = if is_saved { File::create(&path).map(drop) } else { Ok(()) };
        let file = emptied.and_then(|()| open_to_append(&path));
        let file = file.map_err(|error| unwritable(path.display(), &error))?;
        self.file.replace(Some(file));
        Ok(())
    }

    pub fn write(
        &self,
        engine: &Activation<'_>,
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
        let entry = entry(engine.local_time()?, level, tag, text);
        let written = self.file.borrow_mut().as_mut().map(|file| file.write_all(entry.as_bytes()));
        let Some(Err(error)) = written else { return Ok(()) };
        self.file.take();
        self.write(engine, Severity::Warning, TAG, unwritable(FILE_NAME, &error).as_bytes())
    }
}

impl Folders {
    /// Adds the error that ends a game to the log, whether or not a level has opened that. The
    /// engine shows the error too, so it is no loss if the file cannot be written.
    pub fn log_fatal(&self, time: CalendarTime, text: &[u8]) {
        let Some(folder) = self.writable() else { return };
        let entry = entry(time, Severity::Fatal, TAG, text.trim_ascii_end());
        let _ =
            open_to_append(&folder.join(FILE_NAME)).and_then(|mut it| it.write(entry.as_bytes()));
    }
}

/// Every line is labelled, so that a player's text cannot pass for an entry of its own.
fn entry(time: CalendarTime, level: Severity, tag: &str, text: &[u8]) -> String {
    let start = format!("{} [{level:?}] ({tag})", timestamp(time));
    text.split(|&byte| byte == b'\n').map(|line| format!("{start} {}\n", Escaped(line))).collect()
}

fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

fn save_history(log: &Path) -> io::Result<()> {
    let [recent, older] = ["1", "2"].map(|number| log.with_added_extension(number));
    let size = |path: &Path| fs::metadata(path).map_or(0, |file| file.len());
    let len = size(log);
    if recent.exists() && size(&recent) + len > MAX_HISTORY {
        fs::rename(&recent, older)?;
    }
    if log.is_file() && !recent.exists() && !log.is_symlink() {
        return fs::rename(log, recent);
    }
    if len > 0 {
        io::copy(&mut File::open(log)?.take(len), &mut open_to_append(&recent)?)?;
    }
    Ok(())
}

fn unwritable(path: impl std::fmt::Display, error: &io::Error) -> String {
    format!("cannot write {path}: {error}; this level logs to the console only")
}

/// The engine knows the time zone, but counts only whole seconds.
fn timestamp(time: CalendarTime) -> String {
    let millis = UNIX_EPOCH.elapsed().unwrap_or_default().subsec_millis();
    let [month, day, hour, minute, second] =
        [time.month + 1, time.day, time.hour, time.minute, time.second].map(i32::cast_unsigned);
    let moment = NaiveDate::from_ymd_opt(time.year + 1900, month, day)
        .and_then(|date| date.and_hms_milli_opt(hour, minute, second, millis));
    moment.unwrap_or_default().format("%F %T%.3f").to_string()
}

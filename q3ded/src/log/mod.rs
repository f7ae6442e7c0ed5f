//! The console's output: `tracing` events, written to standard error and to `qconsole.log`.
//!
//! An event is only formatted and queued where it happens; each destination has a thread that does
//! the writing. Events from before the settings are known are held back, so that the whole log has
//! one format. Those of start-up are also kept, so that a file which a config turns on has them.

mod format;
mod outlet;

use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber, span, warn};

use self::format::Record;
pub use self::format::{Colours, Format};
use self::outlet::Outlet;
use crate::clock::since_1970;

/// How long an exit waits for a reader that has stopped reading.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);
/// The pause before writing again to a full stream that someone has made non-blocking.
const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// What the settings say about the log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub format: Format,
    pub colours: Colours,
    /// Whether debug events are shown.
    pub developer: bool,
    /// The file that gets a copy.
    pub file: Option<LogFile>,
}

/// A file for the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    pub path: PathBuf,
    /// Whether the text of earlier runs stays.
    pub append: bool,
}

/// Something that shows text in place of standard error.
type Printer = Box<dyn FnMut(&str) -> bool + Send>;

/// A handle to the log.
#[derive(Clone)]
pub struct Log(Arc<Shared>);

struct Shared {
    wants_debug: AtomicBool,
    printer: Arc<Mutex<Option<Printer>>>,
    state: Mutex<State>,
}

struct State {
    options: Options,
    /// The events so far, until start-up is over.
    early: Option<Vec<Record>>,
    /// The console has been given none of them yet.
    holding: bool,
    console: Outlet,
    file: Option<Outlet>,
    /// The files of this run. Each is emptied only when it is first opened.
    opened: Vec<PathBuf>,
}

impl Log {
    /// Makes a log and sends this process's events to it.
    pub fn install() -> io::Result<Self> {
        let printer = Arc::new(Mutex::new(None::<Printer>));
        let chosen = Arc::clone(&printer);
        let console = Outlet::spawn("log", move |text| {
            let mut printer = lock(&chosen);
            if !printer.as_mut().is_some_and(|print| print(text)) {
                *printer = None;
                write_to_stderr(text.as_bytes());
            }
        })?;
        let state = State {
            options: Options::default(),
            early: Some(Vec::new()),
            holding: true,
            console,
            file: None,
            opened: Vec::new(),
        };
        let log = Self(Arc::new(Shared { wants_debug: true.into(), printer, state: state.into() }));
        tracing::subscriber::set_global_default(log.clone()).map_err(io::Error::other)?;
        Ok(log)
    }

    /// Applies `options`, and lets out any events that were held back.
    pub fn configure(&self, options: Options) {
        self.0.wants_debug.store(options.developer, Ordering::Relaxed);
        let mut state = lock(&self.0.state);
        let old = std::mem::replace(&mut state.options, options);
        let failure = (old.file != state.options.file).then(|| state.reopen_file().err()).flatten();
        state.release();
        drop(state);
        if let Some(failure) = failure {
            warn!("{failure}");
        }
    }

    /// Forgets the events of start-up.
    pub fn end_startup(&self) {
        let mut state = lock(&self.0.state);
        state.release();
        state.early = None;
    }

    /// Sends the console's text to `print` for as long as that returns true. This waits for a write
    /// in progress.
    pub fn print_with(&self, print: impl FnMut(&str) -> bool + Send + 'static) {
        *lock(&self.0.printer) = Some(Box::new(print));
    }

    /// Waits a bounded time for everything to be written.
    pub fn flush(&self) {
        let mut state = lock(&self.0.state);
        state.release();
        state.file.iter().chain([&state.console]).for_each(|outlet| outlet.flush(FLUSH_PATIENCE));
    }
}

impl State {
    fn release(&mut self) {
        if std::mem::take(&mut self.holding) {
            self.replay(&self.console, self.options.colours);
        }
    }

    fn write(&mut self, record: Record) {
        if !self.holding {
            self.push(&self.console, &record, self.options.colours);
        }
        if let Some(file) = &self.file {
            self.push(file, &record, Colours::Codes);
        }
        if let Some(early) = &mut self.early {
            early.push(record);
        }
    }

    fn replay(&self, outlet: &Outlet, colours: Colours) {
        self.early.iter().flatten().for_each(|record| self.push(outlet, record, colours));
    }

    fn push(&self, outlet: &Outlet, record: &Record, colours: Colours) {
        let Options { format, developer, .. } = self.options;
        if record.level != Level::DEBUG || developer {
            outlet.push(&record.render(format, colours), |count| {
                let message =
                    format!("{count} lines of this log were lost: nothing was reading it");
                Record { message, level: Level::WARN, time: record.time }.render(format, colours)
            });
        }
    }

    fn reopen_file(&mut self) -> Result<(), String> {
        self.file = None;
        let Some(LogFile { path, append }) = &self.options.file else { return Ok(()) };
        let is_new = !self.opened.contains(path);
        let file =
            open_file(path, is_new && !append).map_err(|cause| file_failure(path, &cause))?;
        if is_new {
            self.replay(&file, Colours::Codes);
            self.opened.push(path.clone());
        }
        self.file = Some(file);
        Ok(())
    }
}

fn open_file(path: &Path, truncate: bool) -> io::Result<Outlet> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if truncate {
        File::create(path)?;
    }
    // Appending lets logrotate truncate the file without leaving a hole.
    let mut file = File::options().create(true).append(true).open(path)?;
    let path = path.to_owned();
    let mut reported = false;
    Outlet::spawn("logfile", move |text| {
        if let Err(cause) = file.write_all(text.as_bytes())
            && !std::mem::replace(&mut reported, true)
        {
            warn!("{}", file_failure(&path, &cause));
        }
    })
}

fn file_failure(path: &Path, cause: &io::Error) -> String {
    format!("logfile: cannot write {}: {cause}; check fs_homepath", path.display())
}

/// A closed stream loses the text, and there is nowhere left to say so.
fn write_to_stderr(mut text: &[u8]) {
    while !text.is_empty() {
        match io::stderr().write(text).map_err(|error| error.kind()) {
            Ok(count @ 1..) => text = &text[count..],
            Err(io::ErrorKind::Interrupted) => {}
            Err(io::ErrorKind::WouldBlock) => std::thread::sleep(RETRY_PAUSE),
            Ok(0) | Err(_) => return,
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Subscriber for Log {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        match *metadata.level() {
            _ if metadata.is_span() => Interest::never(),
            Level::DEBUG => Interest::sometimes(),
            _ => Interest::always(),
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::DEBUG)
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::INFO || self.0.wants_debug.load(Ordering::Relaxed)
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let level = *event.metadata().level();
        lock(&self.0.state).write(Record { time: since_1970(), level, message });
    }

    // A console has lines and no spans.
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

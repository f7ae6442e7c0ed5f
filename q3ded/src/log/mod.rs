//! The console's output: `tracing` events, written to standard error and to `qconsole.log`.
//!
//! An event is only formatted and queued where it happens; each destination has a thread that does
//! the writing. Events from before the settings are known are held back, so that the whole log has
//! one format. Those of start-up are also kept, so that a file which a config turns on has them.

mod claim;
mod fields;
mod file;
mod format;
mod outlet;

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use q3_admin_web::LogTail;
use q3_cvar::Cvars;
use q3_server::settings::DEVELOPER;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;

use self::claim::Claim;
use self::fields::Recorder;
pub use self::file::{FILE_NAME, LogFile};
use self::format::Record;
pub use self::format::{Colours, Format};
use self::outlet::Outlet;
use crate::settings::{COM_ANSI_COLOR, LOG_FORMAT, LOGFILE, LogFormat};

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

impl Options {
    /// What the settings ask for, for a game whose home folder is `folder`.
    pub fn from_settings(cvars: &Cvars, folder: &Path) -> Self {
        let file = |append| LogFile { path: folder.join(FILE_NAME), append };
        Self {
            format: match cvars.get(LOG_FORMAT) {
                LogFormat::Plain => Format::Plain,
                LogFormat::Timestamps => Format::Timestamps,
                LogFormat::Json => Format::Json,
            },
            colours: if cvars.get(COM_ANSI_COLOR) { Colours::Ansi } else { Colours::Codes },
            developer: cvars.get(DEVELOPER),
            file: (cvars.get(LOGFILE) > 0).then(|| file(cvars.get(LOGFILE) > 2)),
        }
    }
}

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and drops whatever it logs on this thread.
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    IS_MUTED.set(true);
    let outcome = work();
    IS_MUTED.set(false);
    outcome
}

/// Something that shows text in place of standard error.
type Printer = Box<dyn FnMut(&str) -> bool + Send>;

/// A handle to the log.
#[derive(Clone)]
pub struct Log(Arc<Shared>);

struct Shared {
    wants_debug: AtomicBool,
    /// Only JSON shows spans. In the other formats they are disabled, and cost one test each.
    wants_spans: AtomicBool,
    printer: Arc<Mutex<Option<Printer>>>,
    state: Mutex<State>,
}

struct State {
    options: Options,
    /// The events so far, until start-up is over.
    early: Option<Vec<Record>>,
    /// Whether the console is still waiting to learn its format.
    holding: bool,
    console: Outlet,
    file: Option<Outlet>,
    /// The latest lines, while the admin port is open.
    tail: Option<Arc<LogTail>>,
    /// The files of this run. Each is emptied only when it is first opened.
    claims: HashMap<PathBuf, Option<Claim>>,
}

impl Log {
    /// Makes a log and sends this process's events to it.
    pub fn install() -> io::Result<Self> {
        let printer = Arc::new(Mutex::new(None::<Printer>));
        let chosen = Arc::clone(&printer);
        let console = Outlet::spawn("log", move |text| {
            let mut printer = lock(&chosen);
            if !printer.as_mut().is_some_and(|print| print(&String::from_utf8_lossy(&text))) {
                *printer = None;
                write_to_stderr(&text);
            }
        })?;
        let state = State {
            options: Options::default(),
            early: Some(Vec::new()),
            holding: true,
            console,
            file: None,
            tail: None,
            claims: HashMap::new(),
        };
        let (wants_debug, wants_spans) = (true.into(), false.into());
        let log = Self(Arc::new(Shared { wants_debug, wants_spans, printer, state: state.into() }));
        let (judge, writer) = (log.clone(), log.clone());
        let filter = filter_fn(move |it| judge.wants(it)).with_max_level_hint(LevelFilter::DEBUG);
        let recorder = Recorder(move |record: Record| {
            // A panic is reported even on a muted thread.
            if !IS_MUTED.get() || std::thread::panicking() {
                lock(&writer.0.state).write(record);
            }
        });
        let subscriber = tracing_subscriber::registry().with(recorder).with(filter);
        tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
        Ok(log)
    }

    fn wants(&self, metadata: &Metadata<'_>) -> bool {
        let is_shown = match *metadata.level() {
            Level::TRACE => false,
            Level::DEBUG => self.0.wants_debug.load(Ordering::Relaxed),
            _ => true,
        };
        // The level's span lasts as long as the map, during which the format may change.
        let is_needed = metadata.is_event() || metadata.name() == "level";
        is_shown && (is_needed || self.0.wants_spans.load(Ordering::Relaxed))
    }

    /// Applies `options`, and lets out any events that were held back.
    pub fn configure(&self, options: Options) {
        self.0.wants_debug.store(options.developer, Ordering::Relaxed);
        self.0.wants_spans.store(options.format == Format::Json, Ordering::Relaxed);
        // Each `info!` and `info_span!` remembers what the filter last said about it.
        tracing::callsite::rebuild_interest_cache();
        let mut state = lock(&self.0.state);
        let old = std::mem::replace(&mut state.options, options);
        if old.file != state.options.file {
            state.reopen_file();
        }
        state.release();
    }

    /// Opens the file again by its name, for when logrotate has renamed it.
    pub fn reopen(&self) {
        lock(&self.0.state).reopen_file();
    }

    /// Keeps the latest lines in `tail` from now on, beginning with those of start-up.
    pub fn copy_to(&self, tail: Option<Arc<LogTail>>) {
        let mut state = lock(&self.0.state);
        state.tail = tail;
        state.early.iter().flatten().for_each(|record| state.copy(record));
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
        for outlet in state.file.iter().chain([&state.console]) {
            outlet.flush(FLUSH_PATIENCE);
        }
    }

    /// Records that the run ended in good order, so that the next one may empty the file.
    pub fn end_in_order(&self) {
        for claim in lock(&self.0.state).claims.drain().filter_map(|(_, claim)| claim) {
            claim.release();
        }
    }
}

impl State {
    fn release(&mut self) {
        if std::mem::take(&mut self.holding) {
            self.replay(&self.console, self.options.colours, true);
        }
    }

    fn write(&mut self, record: Record) {
        if !self.holding {
            self.push(&self.console, &record, self.options.colours);
        }
        if let Some(file) = self.file.as_ref().filter(|_| !record.is_secret()) {
            self.push(file, &record, Colours::Codes);
        }
        self.copy(&record);
        if let Some(early) = &mut self.early {
            early.push(record);
        }
    }

    fn copy(&self, record: &Record) {
        let is_shown =
            !record.is_secret() && (record.level != Level::DEBUG || self.options.developer);
        if let Some(tail) = self.tail.as_ref().filter(|_| is_shown) {
            tail.push(record.time, record.level.as_str(), &record.message);
        }
    }

    fn replay(&self, outlet: &Outlet, colours: Colours, with_secrets: bool) {
        for record in self.early.iter().flatten().filter(|it| with_secrets || !it.is_secret()) {
            self.push(outlet, record, colours);
        }
    }

    fn push(&self, outlet: &Outlet, record: &Record, colours: Colours) {
        let Options { format, developer, .. } = self.options;
        if record.level != Level::DEBUG || developer {
            outlet.push(&record.render(format, colours), |count| {
                let message =
                    format!("{count} lines of this log were lost: nothing was reading it");
                Record::now(Level::WARN, message).render(format, colours)
            });
        }
    }

    fn reopen_file(&mut self) {
        self.file = None;
        crate::crash::copy_report_to(None);
        if let Some(wanted) = self.options.file.clone()
            && let Err(cause) = self.open_file(&wanted)
        {
            self.write(Record::now(Level::WARN, file::failure(&wanted.path, &cause)));
        }
    }

    fn open_file(&mut self, wanted: &LogFile) -> io::Result<()> {
        if self.claims.contains_key(&wanted.path) {
            self.file = Some(file::open(&wanted.path)?);
            return Ok(());
        }
        // Without a claim, as in a folder that cannot be written, the old text stays in the file.
        let claim = Claim::new(wanted).ok();
        let kept = claim.as_ref().and_then(|claim| claim.kept.clone());
        self.claims.insert(wanted.path.clone(), claim);
        let outlet = file::open(&wanted.path)?;
        self.replay(&outlet, Colours::Codes, false);
        self.file = Some(outlet);
        if let Some(kept) = kept {
            let news = format!("The last run failed or was killed. Its log is {}", kept.display());
            self.write(Record::now(Level::INFO, news));
        }
        Ok(())
    }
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

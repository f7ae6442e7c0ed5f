//! The log of the server on this thread, for tests to read.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::sync::Once;

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber, span};

thread_local! {
    static TEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What has been logged on this thread since its server started, as the console shows it. The end
/// of it is printed if the test fails.
#[derive(Debug)]
pub struct Log(());

impl Log {
    /// Starts afresh.
    pub fn begin() -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            tracing::subscriber::set_global_default(Collector).expect("no other subscriber")
        });
        TEXT.take();
        Self(())
    }

    /// All of it.
    pub fn text(&self) -> String {
        TEXT.with_borrow(String::clone)
    }

    /// All of it, which is then forgotten.
    pub fn take(&self) -> String {
        TEXT.take()
    }

    /// How many lines hold `text`.
    pub fn count(&self, text: &str) -> usize {
        TEXT.with_borrow(|log| log.lines().filter(|line| line.contains(text)).count())
    }

    /// Whether any line holds `text`.
    pub fn contains(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    /// The warnings and errors.
    pub fn problems(&self) -> Vec<String> {
        let is_problem = |line: &&str| line.starts_with("WARNING: ") || line.starts_with("ERROR: ");
        self.text().lines().filter(is_problem).map(String::from).collect()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = self.text();
            let lines: Vec<_> = text.lines().collect();
            eprintln!(
                "--- the end of the server's log ---\n{}",
                lines[lines.len().saturating_sub(60)..].join("\n")
            );
        }
    }
}

struct Collector;

impl Subscriber for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::from(match *event.metadata().level() {
            Level::ERROR => "ERROR: ",
            Level::WARN => "WARNING: ",
            _ => "",
        });
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| {
            write!(line, "{value:?}").expect("a string takes all")
        });
        TEXT.with_borrow_mut(|text| text.extend([&line, "\n"]));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

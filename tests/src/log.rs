//! The log of the server on this thread, for tests to read.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::sync::Once;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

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
            // Spans are off, as they are in the program's plain format.
            let filter = filter_fn(|it| it.is_event() && *it.level() <= Level::INFO);
            let subscriber = tracing_subscriber::registry().with(Collector).with(filter);
            tracing::subscriber::set_global_default(subscriber).expect("no other subscriber")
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

impl<S: Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::from(match *event.metadata().level() {
            Level::ERROR => "ERROR: ",
            Level::WARN => "WARNING: ",
            _ => "",
        });
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                write!(line, "{value:?}").expect("a string takes all");
            }
        });
        TEXT.with_borrow_mut(|text| text.extend([&line, "\n"]));
    }
}

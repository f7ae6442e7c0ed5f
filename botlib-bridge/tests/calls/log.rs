//! Catches what the library logs.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::DefaultGuard;
use tracing::{Event, Metadata, Subscriber};

/// This thread's console, for as long as it lives.
pub struct Log {
    text: Arc<Mutex<String>>,
    _guard: DefaultGuard,
}

impl Log {
    pub fn start() -> Self {
        let text = Arc::default();
        Self { _guard: tracing::subscriber::set_default(Recorder(Arc::clone(&text))), text }
    }

    /// The lines since the last time, each beginning with its level.
    pub fn take(&self) -> String {
        std::mem::take(&mut self.text.lock().unwrap())
    }

    #[track_caller]
    pub fn expect(&self, part: &str) {
        let text = self.take();
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

struct Recorder(Arc<Mutex<String>>);

impl Subscriber for Recorder {
    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, message: &dyn Debug| {
            *self.0.lock().unwrap() += &format!("{} {message:?}\n", event.metadata().level());
        });
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

//! Catches what the library logs.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::subscriber::DefaultGuard;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// This thread's console, for as long as it lives.
pub struct Log {
    text: Arc<Mutex<String>>,
    _guard: DefaultGuard,
}

impl Log {
    pub fn start() -> Self {
        let text = Arc::default();
        let subscriber = tracing_subscriber::registry().with(Recorder(Arc::clone(&text)));
        Self { _guard: tracing::subscriber::set_default(subscriber), text }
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

impl<S: Subscriber> Layer<S> for Recorder {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &Field, message: &dyn Debug| {
            *self.0.lock().unwrap() += &format!("{} {message:?}\n", event.metadata().level());
        });
    }
}

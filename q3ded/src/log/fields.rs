//! Turns `tracing` events into [`Record`]s, with the fields of the spans around them.

use std::fmt::Debug;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber, span};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::format::Record;

/// The layer that passes each event to a function.
pub struct Recorder<F>(pub F);

/// Values by name. A later one replaces an earlier one.
#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn insert(&mut self, field: &Field, value: impl Into<Value>) {
        self.0.insert(field.name().to_owned(), value.into());
    }
}

impl Visit for Fields {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.insert(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.insert(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.insert(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.insert(field, value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.insert(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.insert(field, format!("{value:?}"));
    }
}

impl<S, F> Layer<S> for Recorder<F>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    F: Fn(Record) + 'static,
{
    fn on_new_span(&self, values: &span::Attributes<'_>, id: &span::Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        values.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_record(&self, id: &span::Id, values: &span::Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            values.record(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut fields = Fields::default();
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            if let Some(Fields(values)) = span.extensions().get() {
                fields.0.extend(values.clone());
            }
        }
        event.record(&mut fields);
        let Fields(mut fields) = fields;
        let message = match fields.remove("message") {
            Some(Value::String(message)) => message,
            _ => String::new(),
        };
        // Every line has its own keys of these names.
        fields.retain(|name, _| name != "time" && name != "level");
        self.0(Record { fields, ..Record::now(*event.metadata().level(), message) });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use serde_json::json;
    use tracing::{info, info_span};
    use tracing_subscriber::layer::SubscriberExt;

    use super::*;
    use crate::log::{Colours, Format};

    #[test]
    fn json_has_the_fields_of_spans_and_plain_text_has_none() {
        let (sender, records) = mpsc::channel();
        let layer = Recorder(move |record| sender.send(record).unwrap());
        tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || {
            info_span!("level", map = %"q3\"dm17").in_scope(|| {
                info_span!("client", slot = 3).in_scope(|| {
                    info!("both");
                    info_span!("client", slot = 4usize).in_scope(|| info!("inner"));
                    info!(slot = 5, level = "x", "own");
                });
                info!("level");
            });
            info!("none");
        });
        let map = "q3\"dm17";
        let expected = [
            json!({"level": "info", "message": "both", "map": map, "slot": 3}),
            json!({"level": "info", "message": "inner", "map": map, "slot": 4}),
            json!({"level": "info", "message": "own", "map": map, "slot": 5}),
            json!({"level": "info", "message": "level", "map": map}),
            json!({"level": "info", "message": "none"}),
        ];
        for expected in expected {
            let record = records.try_recv().unwrap();
            let mut line: Map<_, _> =
                serde_json::from_str(&record.render(Format::Json, Colours::Codes)).unwrap();
            assert!(line.remove("time").is_some());
            assert_eq!(Value::from(line), expected);
            assert_eq!(record.render(Format::Plain, Colours::Codes).trim(), expected["message"]);
        }
    }
}

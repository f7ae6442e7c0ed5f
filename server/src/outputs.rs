//! All that a server produces, until the program around it takes it.

use std::collections::VecDeque;

use crate::match_event::{MatchEvent, Stream};
use crate::metrics::Metrics;
use crate::outside::{Event, Outbox};

/// The datagrams, requests, events and counts of one port.
#[derive(Default)]
pub struct Outputs {
    /// The datagrams to send.
    pub outbox: Outbox,
    /// What the program around the server must do.
    pub events: VecDeque<Event>,
    pub(crate) match_events: Stream,
    pub(crate) metrics: Metrics,
    pub(crate) times_frames: bool,
}

impl Outputs {
    /// The totals so far.
    pub fn metrics(&self) -> Metrics {
        Metrics { sent: self.outbox.total(), ..self.metrics.clone() }
    }

    /// Takes the match events, for a port that has no features to tell first.
    pub fn take_match_events(&mut self) -> impl Iterator<Item = MatchEvent> {
        let _ = self.match_events.news();
        std::iter::from_fn(|| self.match_events.pop())
    }
}

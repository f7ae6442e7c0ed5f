//! One client's connection: what was sent, what has been acknowledged, and when more may go.

use std::net::SocketAddr;
use std::time::Duration;

use q3_base::prefetch;
use q3_net::Netchan;
use q3_net::limits::{MAX_DELTA_AGE, SNAPSHOT_WINDOW};

use crate::outside::Outbox;
use crate::snapshot::{FrameNum, View};

/// The ping of a client that is not playing, and the most that a scoreboard shows.
pub const MAX_PING: i32 = 999;

/// A message that the client may still acknowledge.
#[derive(Clone, Copy, Default)]
struct Sent {
    sequence: u32,
    /// When it left, if it is a snapshot and has not been acknowledged.
    awaited_since: Option<Duration>,
    /// In microseconds.
    round_trip: Option<u32>,
}

/// The sum of the round trips that [`Sent`] messages still hold.
#[derive(Default)]
struct RoundTrips {
    count: u64,
    micros: u64,
}

impl RoundTrips {
    fn add(&mut self, trip: u32) {
        (self.count, self.micros) = (self.count + 1, self.micros + u64::from(trip));
    }

    fn remove(&mut self, trip: u32) {
        (self.count, self.micros) = (self.count - 1, self.micros - u64::from(trip));
    }
}

/// How many of a client's recent messages did not arrive.
#[derive(Default)]
pub struct Loss {
    lost: u16,
    sent: u16,
}

impl Loss {
    /// At this many messages, a few seconds' worth, the older ones count half as much.
    const HALF_LIFE: u16 = 512;

    /// Counts a message that came after a gap of `dropped`.
    #[inline]
    pub fn count(&mut self, dropped: u32) {
        let dropped = dropped.min(Self::HALF_LIFE.into()) as u16;
        (self.lost, self.sent) = (self.lost + dropped, self.sent + dropped + 1);
        if self.sent > 2 * Self::HALF_LIFE {
            (self.lost, self.sent) = (self.lost / 2, self.sent / 2);
        }
    }

    /// The share that was lost, in thousandths.
    pub fn per_mille(&self) -> u32 {
        (u32::from(self.lost) * 1000).checked_div(self.sent.into()).unwrap_or(0)
    }
}

/// The server's end of a connection.
pub struct Link {
    /// Where datagrams go.
    pub address: SocketAddr,
    /// Numbers and fragments the messages.
    pub channel: Netchan,
    /// When the slot was given.
    pub connected_at: Duration,
    /// When a valid message last came.
    pub heard_at: Duration,
    /// The bytes a second that may be sent, or `None` for no limit.
    pub rate: Option<u32>,
    /// The least time between snapshots.
    pub snapshot_interval: Duration,
    /// When the next message of a frame is due.
    pub next_message: Duration,
    /// Whether the rate has held back a snapshot since the last one sent.
    pub was_delayed: bool,
    /// Whether the client has a snapshot that a delta can start from.
    pub wants_delta: bool,
    /// The time in the latest snapshot. Clients give up if it goes back.
    pub snapshot_time: i32,
    /// What has gone missing on the way here.
    pub loss: Loss,
    acknowledged: u32,
    /// When the rate allows the next datagram.
    clear_at: Duration,
    sent: Box<[Sent; SNAPSHOT_WINDOW]>,
    round_trips: RoundTrips,
    /// The snapshots in those messages. They are large, and far less often read.
    views: Vec<Option<View>>,
}

impl Link {
    /// A connection on which nothing has been sent.
    pub fn new(address: SocketAddr, channel: Netchan, now: Duration) -> Self {
        Self {
            address,
            channel,
            connected_at: now,
            heard_at: now,
            rate: None,
            snapshot_interval: Duration::ZERO,
            next_message: now,
            was_delayed: false,
            wants_delta: false,
            snapshot_time: 0,
            loss: Loss::default(),
            acknowledged: 0,
            clear_at: now,
            sent: Box::default(),
            round_trips: RoundTrips::default(),
            views: vec![None; SNAPSHOT_WINDOW],
        }
    }

    /// Starts to fetch what the next acknowledgement is likely to need.
    pub fn prefetch(&self) {
        prefetch(&self.sent[self.acknowledged.wrapping_add(1) as usize % SNAPSHOT_WINDOW]);
    }

    /// The latest message that the client has.
    pub fn acknowledged(&self) -> u32 {
        self.acknowledged
    }

    /// Notes that the client had message `sequence` when it sent what arrived at `arrived`,
    /// and says whether that is news of a snapshot.
    pub fn acknowledge(&mut self, sequence: u32, arrived: Duration) -> bool {
        self.acknowledged = sequence;
        let sent = &mut self.sent[sequence as usize % SNAPSHOT_WINDOW];
        let awaited_since = sent.awaited_since.take_if(|_| sent.sequence == sequence);
        if let Some(since) = awaited_since {
            sent.round_trip = arrived.saturating_sub(since).as_micros().try_into().ok();
            if let Some(trip) = sent.round_trip {
                self.round_trips.add(trip);
            }
        }
        awaited_since.is_some()
    }

    /// The mean round trip of recent snapshots, in milliseconds.
    pub fn ping(&self) -> i32 {
        let RoundTrips { count, micros } = self.round_trips;
        micros
            .checked_div(count * 1000)
            .map_or(MAX_PING, |mean| mean.clamp(1, MAX_PING as u64) as i32)
    }

    /// The view that the next snapshot can be a delta from, and its age in messages.
    pub fn delta_base(&self) -> Option<(&View, u8)> {
        let age = self.channel.outgoing_sequence() - self.acknowledged;
        let view =
            self.view_in(self.acknowledged).filter(|_| self.wants_delta && age <= MAX_DELTA_AGE)?;
        Some((view, age as u8))
    }

    /// The earliest frame that this client can yet ask for a delta from.
    pub fn oldest_frame_needed(&self) -> Option<FrameNum> {
        let next = self.channel.outgoing_sequence();
        let first = self.acknowledged.max(next.saturating_sub(MAX_DELTA_AGE));
        (first..next).find_map(|sequence| self.view_in(sequence)).map(|view| view.selection.frame)
    }

    /// Forgets the snapshots sent so far, which a gamestate makes useless.
    pub fn forget_views(&mut self) {
        self.views.fill(None);
    }

    fn view_in(&self, sequence: u32) -> Option<&View> {
        let slot = sequence as usize % SNAPSHOT_WINDOW;
        self.views[slot].as_ref().filter(|_| self.sent[slot].sequence == sequence)
    }

    /// Whether a new message could leave at once.
    pub fn is_clear(&self, now: Duration) -> bool {
        !self.channel.has_pending() && now >= self.clear_at
    }

    /// Queues a message, which holds `view` if it is a snapshot, and gives its number.
    pub fn queue(
        &mut self,
        message: &[u8],
        key: &[u8],
        view: Option<View>,
        now: Duration,
    ) -> q3_net::Result<u32> {
        let sequence = self.channel.send(message, key)?;
        let (slot, awaited_since) =
            (sequence as usize % SNAPSHOT_WINDOW, view.is_some().then_some(now));
        if let Some(trip) = self.sent[slot].round_trip {
            self.round_trips.remove(trip);
        }
        self.sent[slot] = Sent { sequence, awaited_since, round_trip: None };
        self.views[slot] = view;
        Ok(sequence)
    }

    /// Sends the queued datagrams that the rate allows, and says when to send the rest.
    pub fn flush(&mut self, now: Duration, outbox: &mut Outbox) -> Option<Duration> {
        while self.channel.has_pending() && now >= self.clear_at {
            let length = self.send_datagram(outbox);
            if let Some(rate) = self.rate {
                let headers = if self.address.is_ipv4() { 28 } else { 48 };
                self.clear_at =
                    now + Duration::from_millis((length as u64 + headers) * 1000 / u64::from(rate));
            }
        }
        self.channel.has_pending().then_some(self.clear_at)
    }

    /// Sends all that is queued, whatever the rate.
    pub fn flush_all(&mut self, outbox: &mut Outbox) {
        while self.channel.has_pending() {
            self.send_datagram(outbox);
        }
    }

    fn send_datagram(&mut self, outbox: &mut Outbox) -> usize {
        outbox.push_with(self.address, |bytes| {
            self.channel.write_datagram(bytes);
        })
    }
}

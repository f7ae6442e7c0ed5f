//! The station's thread: joins a [`Station`] to its sockets, its relays and the game's thread.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use ipnet::IpNet;
use q3_base::BString;
use q3_server::Clock;
use q3_tv::feed::Cue;
use q3_tv::{Order, Role, Settings, Source, Station};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::task::JoinSet;
use tracing::{info, warn};

use super::feed::{self, Arrival};
use super::{NO_SECRET, News, QUEUE_LENGTH, cannot_replay, open_file};
use crate::clock::SystemClock;
use crate::input::Input;
use crate::network::{Network, Plan, Traffic};
use crate::pacing::Timer;
use crate::services::Services;

/// Viewers' input only acknowledges snapshots and changes the view, so it can wait this long.
const MAX_GATHERING: Duration = Duration::from_millis(25);
/// Half the time between a real client's packets at its highest rate.
const PACKET_INTERVAL: Duration = Duration::from_millis(4);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a station starts with.
pub struct Start {
    pub role: Role,
    pub plan: Plan,
    pub networks: Vec<IpNet>,
    pub settings: Settings,
    pub clock: SystemClock,
    pub services: Services,
    /// The station stops when this closes.
    pub orders: Receiver<Order>,
}

struct Studio {
    start: Start,
    station: Station,
    network: Network,
    timer: Timer,
    /// The secret that the tasks of the feeds have. They end when the set is dropped.
    secret: Option<BString>,
    tasks: JoinSet<()>,
    arrivals: (Sender<Arrival>, Receiver<Arrival>),
    relays: Vec<Sender<Cue>>,
}

impl Start {
    /// Serves viewers until the game's thread says otherwise.
    pub fn run(self) {
        let inputs = self.services.inputs();
        let serve = || -> Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            runtime.block_on(async { Studio::open(self)?.serve().await })
        };
        if let Err(problem) = serve() {
            let _ = inputs.blocking_send(Input::Tv(News::Failed(problem.to_string())));
        }
    }

    fn source(&self) -> Result<Source> {
        Ok(match &self.role {
            Role::Game => Source::game(),
            Role::Relay(_) => Source::feed(),
            Role::Replay { file, .. } => {
                let source = open_file(file).map_err(Into::into).and_then(Source::replay);
                source.map_err(|cause| cannot_replay(file, cause))?
            }
        })
    }
}

impl Studio {
    fn open(mut start: Start) -> Result<Self> {
        let clock = Box::new(start.clock);
        let mut station = Station::new(start.source()?, &start.settings, clock, rand::random())?;
        station.env().set_local_networks(std::mem::take(&mut start.networks));
        let network = Network::open(start.plan.clone())?;
        for address in network.addresses() {
            info!("TV: viewers can connect to {address}");
        }
        let (secret, tasks, relays) = Default::default();
        let (timer, arrivals) = (Timer::new()?, mpsc::channel(QUEUE_LENGTH));
        Ok(Self { start, station, network, timer, secret, tasks, arrivals, relays })
    }

    async fn serve(mut self) -> Result<()> {
        while !(self.start.orders.is_closed() && self.start.orders.is_empty()) {
            let due = self.run_round();
            self.wait(due).await?;
        }
        self.station.close(b"TV has closed");
        self.send();
        self.tasks.shutdown().await;
        Ok(())
    }

    /// Says when the next round must be.
    fn run_round(&mut self) -> Duration {
        let now = self.start.clock.now();
        self.station.env().catch_up();
        for _ in 0..QUEUE_LENGTH {
            let Ok(order) = self.start.orders.try_recv() else { break };
            self.station.obey(order);
        }
        self.follow_secret();
        for _ in 0..QUEUE_LENGTH {
            let Ok(arrival) = self.arrivals.1.try_recv() else { break };
            self.take(arrival);
        }
        self.network.assume_ready();
        let traffic = self.network.receive(|it| self.station.receive(it.from, it.bytes));
        let due = self.station.advance();
        self.send();
        self.feed_relays();
        self.report();

        // Input gathers unread for as long as the system's buffer is sure to hold it.
        let room = self.network.input_room();
        let share = room.and_then(|room| room.checked_div(self.station.viewers as u32));
        let gathering = share.map(|share| (PACKET_INTERVAL * share.max(1)).min(MAX_GATHERING));
        self.network.wake_for_input(gathering.is_none());
        if traffic == Traffic::Backlog {
            now
        } else {
            gathering.map_or(due, |it| due.min(now + it))
        }
    }

    async fn wait(&mut self, due: Duration) -> Result<()> {
        let now = self.start.clock.now();
        if due <= now {
            return Ok(());
        }
        self.timer.set(due, now)?;
        let (order, arrival) = poll_fn(|context| {
            let is_ready = self.network.poll_ready(context) | self.timer.poll_rung(context);
            match (self.start.orders.poll_recv(context), self.arrivals.1.poll_recv(context)) {
                (Poll::Pending, Poll::Pending) if !is_ready => Poll::Pending,
                polled => Poll::Ready(polled),
            }
        })
        .await;
        self.station.env().catch_up();
        if let Poll::Ready(Some(arrival)) = arrival {
            self.take(arrival);
        }
        if let Poll::Ready(Some(order)) = order {
            self.station.obey(order);
        }
        Ok(())
    }

    fn take(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Cue(cue) => self.station.take_cue(cue),
            Arrival::Relay(relay) => {
                // The cues so far are older than the picture that this relay starts with.
                self.feed_relays();
                if self.station.first_cues().into_iter().all(|cue| relay.try_send(cue).is_ok()) {
                    self.relays.push(relay);
                }
            }
        }
    }

    fn send(&mut self) {
        let outbox = self.station.outbox();
        if !outbox.is_empty() {
            self.network.send(|| outbox.iter(), self.start.clock.now());
            outbox.clear();
        }
    }

    /// A relay that cannot keep up is dropped, and starts afresh when it connects again.
    fn feed_relays(&mut self) {
        for cue in self.station.cues.drain(..) {
            self.relays.retain(|relay| relay.try_send(cue.clone()).is_ok());
        }
        self.station.relays = self.relays.len();
    }

    fn report(&mut self) {
        if !self.station.reports.is_empty() {
            let inputs = self.start.services.inputs();
            while let Ok(room) = inputs.try_reserve()
                && let Some(report) = self.station.reports.pop_front()
            {
                room.send(Input::Tv(News::Report(report)));
            }
        }
    }

    /// A new secret ends every feed that was opened with the old one.
    fn follow_secret(&mut self) {
        if self.secret.as_ref().is_some_and(|known| known == self.station.secret()) {
            return;
        }
        let secret = self.secret.insert(self.station.secret().into()).clone();
        let mut old = std::mem::take(&mut self.tasks);
        old.abort_all();
        (self.relays, self.arrivals) = (Vec::new(), mpsc::channel(QUEUE_LENGTH));
        let runtime = self.start.services.runtime();
        match &self.start.role {
            Role::Relay(_) if secret.is_empty() => warn!("{NO_SECRET}"),
            Role::Relay(source) => {
                let task = feed::follow(source.clone(), secret.clone(), self.arrivals.0.clone());
                self.tasks.spawn_on(task, runtime);
            }
            Role::Game | Role::Replay { .. } => {}
        }
        let (addresses, arrivals) = (self.network.addresses().to_vec(), self.arrivals.0.clone());
        let task = async move {
            // The old task may not have closed its listeners yet.
            old.shutdown().await;
            if !secret.is_empty() {
                feed::serve(&addresses, secret, arrivals).await;
            }
        };
        self.tasks.spawn_on(task, runtime);
    }
}

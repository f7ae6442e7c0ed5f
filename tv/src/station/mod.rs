//! A TV port: it takes frames from a [`Source`], and shows them to viewers and relays.
//!
//! It has a door, links and files of its own, so it can run on a thread of its own.

mod audience;
mod broadcast;
mod director;
mod query;
mod receive;
mod show;
mod source;
mod viewer;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use q3_base::BStr;
use q3_cvar::Cvars;
use q3_server::settings::{SV_FLOOD_PROTECT, SV_FPS};
use q3_server::{Allowance, Clock, Door, Env, Outbox, Outputs, SERVERINFO, SYSTEMINFO};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

pub use source::Source;

use crate::feed::Cue;
use crate::gate::{Gate, Lock};
use crate::settings::{SV_TV_DELAY, SV_TV_SECRET};
use crate::stream::State;
use crate::{Order, Pace, Report, Settings, Status};
use audience::{Audience, Place};
use broadcast::Schedule;
use director::Director;
use show::Show;
use source::Kind;

/// While this many reports wait for the game's thread, more are lost. Clients ask again.
const MAX_REPORTS: usize = 1024;
/// How often the status is reported, and relays hear that the station is there.
const HEARTBEAT: Duration = Duration::from_millis(500);

/// A TV port, without its sockets.
pub struct Station {
    /// What the game's thread is to be told. Take them as it can be reached.
    pub reports: VecDeque<Report>,
    /// What every relay is to be sent. Take them after each round.
    pub cues: Vec<Cue>,
    /// How many relays are fed, for the status.
    pub relays: usize,
    /// How many viewers there are, as of the latest to come or the latest status.
    pub viewers: usize,
    env: Env,
    door: Door,
    outputs: Outputs,
    audience: Audience,
    source: Source,
    /// The match as viewers see it.
    state: State,
    show: Option<Show>,
    /// The configstrings that may differ between the two.
    stale_strings: BTreeSet<usize>,
    /// The server id of the latest show.
    last_id: i32,
    director: Director,
    schedule: Schedule,
    pace: Pace,
    gate: Gate,
    lock: Option<Lock>,
    all_chat: Allowance,
    next_heartbeat: Duration,
    random: StdRng,
    /// Room for the message that is being read.
    incoming: Vec<u8>,
}

impl Station {
    /// A station with nothing to show yet. `clock` must be the game thread's, and `seed` secret.
    pub fn new(
        source: Source,
        settings: &Settings,
        clock: Box<dyn Clock>,
        seed: [u8; 32],
    ) -> Result<Self, String> {
        let mut cvars = Cvars::new(&[&q3_server::settings::TABLE, &crate::settings::TABLE]);
        settings.apply(&mut cvars);
        // Viewers may have every frame, however many the match has. Their chat has its own limits.
        cvars.set(SV_FPS, 1000);
        cvars.set(SV_FLOOD_PROTECT, false);
        let (files, mut random) = (q3_server::open_files(&cvars, b"")?, StdRng::from_seed(seed));
        let mut env = Env::new(cvars, files, clock, random.random());
        let mut station = Self {
            reports: VecDeque::new(),
            cues: Vec::new(),
            relays: 0,
            viewers: 0,
            door: Door::new(&mut env),
            env,
            outputs: Outputs::default(),
            audience: Audience::default(),
            source,
            state: State::default(),
            show: None,
            stale_strings: BTreeSet::new(),
            last_id: (random.random::<u32>() >> 3) as i32,
            director: Director::default(),
            schedule: Schedule::default(),
            pace: Pace::default(),
            gate: Gate::default(),
            lock: None,
            all_chat: Allowance::default(),
            next_heartbeat: Duration::ZERO,
            random,
            incoming: Vec::new(),
        };
        station.update_lock();
        Ok(station)
    }

    /// Its settings, its files and its time. Call `catch_up` on that before each round.
    pub fn env(&mut self) -> &mut Env {
        &mut self.env
    }

    /// The datagrams to send. Clear it once they are sent.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outputs.outbox
    }

    /// What relays and their source must both know.
    pub fn secret(&self) -> &BStr {
        self.env.cvars.get(SV_TV_SECRET)
    }

    /// Carries out an order of the game thread's.
    pub fn obey(&mut self, order: Order) {
        match (order, &mut self.source.0) {
            (Order::Frame(at, frame), Kind::Game(queue)) => queue.push(at, frame),
            (Order::Control(control), Kind::Replay(replay)) => {
                replay.control(control, self.env.now());
                self.next_heartbeat = Duration::ZERO;
            }
            (Order::Frame(..) | Order::Control(_), _) => {}
            (Order::Settings(settings), _) => {
                settings.apply(&mut self.env.cvars);
                self.stale_strings.insert(SERVERINFO);
                self.update_lock();
            }
            (Order::Admit(applicant, refusal), _) => self.admit(*applicant, refusal),
            (Order::Drop(id, reason), _) => {
                let found = self.audience.players().find(|(place, it)| place.id(it) == id);
                found.map(|(place, _)| place).into_iter().for_each(|it| self.dismiss(it, &reason));
            }
            (Order::Say(text), _) => self.say(&[b"^5[TV] ^3", &text[..]].concat()),
            (Order::Datagram(to, datagram), _) => self.outputs.outbox.push(to, &datagram),
        }
    }

    /// Takes a cue from the station that this one relays.
    pub fn take_cue(&mut self, cue: Cue) {
        let Kind::Feed(queue) = &mut self.source.0 else { return };
        match cue {
            Cue::Beat => {}
            Cue::Frame(frame) => queue.push(self.env.now(), frame),
            Cue::Lock(lock) => {
                self.gate.inherited = lock;
                self.update_lock();
            }
            Cue::Pace(pace) => self.set_pace(pace),
        }
    }

    /// What a new relay must be sent before the cues from now on.
    pub fn first_cues(&self) -> Vec<Cue> {
        let frame = self.state.is_whole().then(|| Cue::Frame(self.state.as_key_frame().into()));
        [Cue::Lock(self.lock), Cue::Pace(self.pace)].into_iter().chain(frame).collect()
    }

    /// Does what is due, and says when something next will be.
    pub fn advance(&mut self) -> Duration {
        let broadcast_due = self.broadcast();
        if let Kind::Replay(replay) = &self.source.0 {
            self.set_pace(replay.pace());
        }
        while let Some(place) = self.audience.overflowed.pop() {
            self.dismiss(place, b"Server command overflow");
        }
        let links_due = self.audience.send_due(&self.env, &mut self.outputs);
        self.outputs.take_match_events().for_each(drop);
        if self.env.now() >= self.next_heartbeat {
            self.next_heartbeat = self.env.now() + HEARTBEAT;
            self.update_lock();
            self.cues.push(Cue::Beat);
            let status = self.status();
            self.viewers = status.viewers.len();
            self.reports.retain(|report| !matches!(report, Report::Status(_)));
            self.report(Report::Status(status));
        }
        [broadcast_due, links_due].into_iter().flatten().fold(self.next_heartbeat, Duration::min)
    }

    /// Sends every viewer away.
    pub fn close(&mut self, reason: &[u8]) {
        for group in &mut self.audience.groups {
            group.clients.send_away(&self.env, &mut self.outputs, self.state.flags(), reason);
        }
    }

    fn delay(&self) -> Duration {
        match self.source.0 {
            Kind::Game(_) => Duration::from_secs(self.env.cvars.get(SV_TV_DELAY) as u64),
            Kind::Feed(_) | Kind::Replay(_) => Duration::ZERO,
        }
    }

    fn set_pace(&mut self, pace: Pace) {
        let before = std::mem::replace(&mut self.pace, pace);
        if before != pace {
            self.stale_strings.insert(SYSTEMINFO);
            self.cues.push(Cue::Pace(pace));
            let notice = match pace.is_paused {
                true => "cp \"Paused\"".into(),
                false => format!("cp \"Speed {}\"", pace.speed()),
            };
            self.audience.tell_all(&[notice.as_bytes().into()]);
        }
    }

    /// A new password sends away the viewers who have not given it.
    fn update_lock(&mut self) {
        let times = (self.env.now(), self.delay());
        let lock = self.gate.lock(&self.env.cvars, times, &mut self.random);
        if std::mem::replace(&mut self.lock, lock) != lock {
            self.cues.push(Cue::Lock(lock));
            let strangers =
                self.audience.players().filter(|(_, it)| !self.knows_password(it.userinfo));
            for place in strangers.map(|(place, _)| place).collect::<Vec<_>>() {
                self.dismiss(place, b"TV now needs a password");
            }
        }
    }

    fn dismiss(&mut self, place: Place, reason: &[u8]) {
        self.audience.dismiss(&self.env, &mut self.outputs, place, reason);
    }

    fn report(&mut self, report: Report) {
        if self.reports.len() < MAX_REPORTS {
            self.reports.push_back(report);
        }
    }

    fn status(&self) -> Status {
        let (position, delayed_bytes) = match &self.source.0 {
            Kind::Game(queue) | Kind::Feed(queue) => (Duration::ZERO, queue.bytes),
            Kind::Replay(replay) => (replay.position, 0),
        };
        Status {
            map: self.show.as_ref().map(|_| self.state.level.map.clone()),
            is_stalled: self.schedule.is_standing_still,
            position,
            viewers: self.audience.rows(),
            relays: self.relays,
            delayed_bytes,
        }
    }
}

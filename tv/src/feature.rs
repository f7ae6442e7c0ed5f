//! The game thread's side: the feature that records the match and keeps a station supplied.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use q3_base::text::ends_with_folded;
use q3_cvar::{Command, Cvars, Table};
use q3_demos::DemoStore;
use q3_server::{
    Desk, Env, Feature, Frame, FrameNum, MatchEvent, MatchEventKind, Onlooker, Server, Visitor,
    Word,
};

use crate::capture::Capture;
use crate::recorder::Recorder;
use crate::settings::{self, SV_MATCH_RECORD};
use crate::{Order, Pace, Report, Settings, Status, words};

/// A station that is this many orders behind misses frames, and goes on at a key frame.
const MAX_ORDERS: usize = 1024;

/// What this process is for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It runs the game.
    #[default]
    Game,
    /// It shows what the station at this host and port shows.
    Relay(String),
    /// It shows a recorded match.
    Replay {
        /// Where that is.
        file: PathBuf,
        /// How long it lasts.
        length: Duration,
    },
}

/// What the game's thread keeps for a station.
pub(crate) struct Line {
    pub orders: VecDeque<Order>,
    pub status: Status,
    settings: Settings,
    needs_key: bool,
}

/// Match recordings and TV.
pub struct Tv {
    pub(crate) role: Role,
    pub(crate) line: Option<Line>,
    /// The pace that a replay was last given, and orders for a station that has yet to open.
    pub(crate) pace: Pace,
    pub(crate) early_orders: Vec<Order>,
    /// It is there only while frames are wanted.
    capture: Option<Box<Capture>>,
    recorder: Recorder,
}

impl Tv {
    /// Records into `store`.
    pub fn new(role: Role, store: Box<dyn DemoStore>) -> Self {
        let (line, pace, early_orders, capture) = Default::default();
        Self { role, line, pace, early_orders, capture, recorder: Recorder::new(store) }
    }

    /// Begins to supply a new station, and gives the settings that it starts with.
    pub fn open_line(&mut self, cvars: &Cvars) -> Settings {
        let (orders, settings) =
            (std::mem::take(&mut self.early_orders).into(), Settings::of(cvars));
        let status = Status::default();
        self.line = Some(Line { orders, status, settings: settings.clone(), needs_key: true });
        settings
    }

    /// Stops supplying it.
    pub fn close_line(&mut self) {
        self.line = None;
    }

    /// Up to `most` of the orders for the station. Those that are not taken wait.
    pub fn take_orders(&mut self, most: usize) -> impl Iterator<Item = Order> {
        self.line.iter_mut().flat_map(move |it| it.orders.drain(..most.min(it.orders.len())))
    }

    /// Does what a station's report calls for, on the server that has this feature.
    pub fn hear(server: &mut Server, report: Report) {
        let (env, features) = server.lend();
        let orders = match report {
            Report::Applicant(who, has_slot) => {
                let (address, userinfo) = (who.address, &who.userinfo);
                let visitor = Visitor { address, userinfo, is_connecting: true, has_slot };
                let refusal = features.veto_visitor(&visitor, env);
                vec![Order::Admit(who, refusal)]
            }
            Report::Userinfo(id, address, ref userinfo) => {
                let visitor = Visitor { address, userinfo, is_connecting: false, has_slot: true };
                Vec::from_iter(features.veto_visitor(&visitor, env).map(|why| Order::Drop(id, why)))
            }
            Report::Rcon(from, datagram) => {
                let now = env.now();
                server.receive(from, &datagram, now);
                let answers = server.outbox().iter().map(|(to, it)| Order::Datagram(to, it.into()));
                let answers = answers.collect();
                server.outbox().clear();
                answers
            }
            Report::Status(status) => {
                if let Some(line) = server.feature::<Self>().and_then(|tv| tv.line.as_mut()) {
                    line.status = status;
                }
                return;
            }
        };
        if let Some(line) = server.feature::<Self>().and_then(|tv| tv.line.as_mut()) {
            line.orders.extend(orders);
        }
    }

    fn wants_frames(&self, env: &Env) -> bool {
        self.line.is_some() || self.recorder.is_wanting(env)
    }
}

impl Line {
    fn follow(&mut self, cvars: &Cvars) {
        if !self.settings.are_those_of(cvars) {
            self.settings = Settings::of(cvars);
            self.orders.push_back(Order::Settings(self.settings.clone()));
        }
    }
}

impl Onlooker for Tv {
    fn oldest_needed(&self, env: &Env) -> Option<FrameNum> {
        self.wants_frames(env).then_some(FrameNum::MAX)
    }

    fn see(&mut self, frame: &mut Frame<'_>) {
        let env = frame.env();
        let is_recorded = self.recorder.is_wanting(env);
        let mut line = self.line.as_mut();
        if let Some(full) = line.take_if(|line| line.orders.len() >= MAX_ORDERS) {
            full.needs_key = true;
        }
        let wants_key = (is_recorded && self.recorder.prepare(frame))
            | line.as_mut().is_some_and(|line| std::mem::take(&mut line.needs_key));
        let capture = self.capture.get_or_insert_default();
        capture.take(frame, wants_key);
        if is_recorded {
            self.recorder.add(frame, &capture.frame);
        }
        if let Some(line) = line {
            // A password must be in force before anything that was played behind it is shown.
            line.follow(&env.cvars);
            line.orders.push_back(Order::Frame(env.now(), Bytes::copy_from_slice(&capture.frame)));
        }
    }
}

impl Feature for Tv {
    fn settings(&self) -> Option<&'static Table> {
        Some(&settings::TABLE)
    }

    fn words(&self) -> &'static [Word] {
        words::of(&self.role)
    }

    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {
        words::run(self, command, desk);
    }

    fn vetoes_write(&self, path: &Path, _: &Env) -> bool {
        ends_with_folded(path.as_os_str().as_encoded_bytes(), b".q3m")
    }

    fn vetoes_maps(&self) -> Option<&'static str> {
        (self.role != Role::Game).then_some("a relay or a replay runs no game, so it loads no map")
    }

    fn hear(&mut self, event: &MatchEvent, _: &mut Env) {
        match event.kind {
            MatchEventKind::Joined { .. } => self.recorder.has_subject = true,
            MatchEventKind::Renamed { .. } => {
                self.capture.iter_mut().for_each(|capture| capture.has_new_names = true);
            }
            MatchEventKind::LevelStarted { .. } | MatchEventKind::LevelEnded => {
                self.recorder.end();
            }
            _ => {}
        }
    }

    fn tend(&mut self, desk: &mut Desk<'_>) {
        if !desk.env.cvars.get(SV_MATCH_RECORD) {
            self.recorder.end();
        }
        if let Some(line) = &mut self.line {
            line.follow(&desk.env.cvars);
        }
        if !self.wants_frames(desk.env) {
            self.capture = None;
        } else if let Some(capture) = &mut self.capture {
            capture.tend(desk);
        }
    }

    fn is_busy(&self) -> bool {
        self.line.is_some()
    }

    fn close(&mut self, _: &mut Env) {
        self.recorder.end();
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self)
    }
}

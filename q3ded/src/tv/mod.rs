//! Joins TV to the program: the station's thread and sockets, the feeds, and `--export-demo`.
//!
//! This is the game thread's side. It starts and stops the station as `sv_tvPort` changes, and hands
//! it orders without ever waiting. While TV is off it only compares a number in each round.

pub mod export;
mod feed;
mod thread;

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use ipnet::IpNet;
use q3_cvar::Cvars;
use q3_server::Server;
use q3_tv::file::MatchFile;
use q3_tv::settings::{SV_TV_PORT, SV_TV_SECRET};
use q3_tv::{Order, Report, Role, Tv};
use tokio::sync::mpsc::{self, Sender};
use tracing::error;

use crate::arguments::Flags;
use crate::clock::SystemClock;
use crate::network::Plan;
use crate::services::Services;

/// The orders that can be on their way to the station. More wait in the feature.
const QUEUE_LENGTH: usize = 256;
/// How long the program's exit waits for the station to tell its viewers.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const NO_SECRET: &str = "a relay needs the sv_tvSecret of its source, and that setting is empty";

/// Why a relay or a replay cannot run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TvError(String);

/// What the station's thread tells the game's.
#[derive(Debug)]
pub enum News {
    Report(Report),
    /// The station could not start, or has had to stop.
    Failed(String),
}

/// What the flags make of this process.
pub fn role(flags: &Flags) -> Result<Role, TvError> {
    if let Some(file) = &flags.replay {
        let opened = open_file(file).map_err(Into::into).and_then(MatchFile::open);
        let length = opened.map_err(|cause| TvError(cannot_replay(file, cause)))?.duration;
        return Ok(Role::Replay { file: file.clone(), length });
    }
    Ok(flags.relay.clone().map_or(Role::Game, Role::Relay))
}

fn cannot_replay(file: &Path, cause: q3_tv::file::Error) -> String {
    format!("cannot replay {}: {cause}", file.display())
}

/// Opening a pipe could wait for ever, and a match is read out of order.
fn open_file(path: &Path) -> io::Result<BufReader<File>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    File::open(path).map(BufReader::new)
}

/// Where viewers connect, given where players would.
pub fn viewers_plan(role: &Role, players: &Plan, cvars: &Cvars) -> Option<Plan> {
    match cvars.get(SV_TV_PORT) {
        0 => (*role != Role::Game).then(|| players.clone()),
        port => Some(players.at_port(port as u16, "sv_tvPort")),
    }
}

/// What a start with these settings would get wrong.
pub fn problems(role: &Role, cvars: &Cvars) -> Vec<String> {
    let (players, port) = (Plan::from_settings(cvars), cvars.get(SV_TV_PORT) as u16);
    let mut problems = Vec::new();
    if *role == Role::Game && port != 0 {
        if players.listeners.iter().any(|listener| listener.port() == port) {
            problems.push(format!("sv_tvPort is {port}, which is the players' port too"));
        }
        let theirs = players.problems();
        let own = viewers_plan(role, &players, cvars).into_iter().flat_map(|it| it.problems());
        problems.extend(own.filter(|problem| !theirs.contains(problem)));
    }
    problems.extend(lacks_secret(role, cvars).then(|| NO_SECRET.into()));
    problems
}

fn lacks_secret(role: &Role, cvars: &Cvars) -> bool {
    matches!(role, Role::Relay(_)) && cvars.get(SV_TV_SECRET).is_empty()
}

/// The station, as the game thread knows it.
pub struct Television {
    role: Role,
    clock: SystemClock,
    /// Where players connect, and the networks that count as LAN, once the command line has run.
    place: Option<(Plan, Vec<IpNet>)>,
    /// How often `sv_tvPort` had changed when it was last followed.
    seen: Option<i32>,
    /// The running station's sockets, and the way to it. It stops when that is dropped.
    station: Option<(Plan, Sender<Order>)>,
    /// Closes when the latest station's thread has ended.
    ended: Option<Receiver<()>>,
}

impl Television {
    /// With no station yet.
    pub fn new(role: Role, clock: SystemClock) -> Self {
        Self { role, clock, place: None, seen: None, station: None, ended: None }
    }

    /// Whether this process serves only viewers, and so has no port for players.
    pub fn stands_alone(&self) -> bool {
        self.role != Role::Game
    }

    /// Has the station listen at the addresses that the network's settings now give.
    pub fn move_to(&mut self, cvars: &Cvars, networks: Vec<IpNet>) -> Result<(), TvError> {
        if self.place.is_none() && lacks_secret(&self.role, cvars) {
            return Err(TvError(NO_SECRET.into()));
        }
        (self.place, self.seen) = (Some((Plan::from_settings(cvars), networks)), None);
        Ok(())
    }

    /// Follows the settings, and passes on the orders. It is called in every round.
    pub fn follow(&mut self, server: &mut Server, services: &Services) {
        let changes = Some(server.cvars().changes(SV_TV_PORT));
        if std::mem::replace(&mut self.seen, changes) != changes {
            self.follow_port(server, services);
        }
        if let Some((_, orders)) = &self.station
            && let Some(tv) = server.feature::<Tv>()
        {
            // This is the only sender, so the room cannot shrink meanwhile.
            tv.take_orders(orders.capacity()).for_each(|order| drop(orders.try_send(order)));
        }
    }

    fn follow_port(&mut self, server: &mut Server, services: &Services) {
        let Some((players, networks)) = self.place.clone() else { return };
        let wanted = viewers_plan(&self.role, &players, server.cvars());
        match (&self.station, &wanted) {
            (Some((open, _)), Some(wanted)) if open.satisfies(wanted) => return,
            (None, None) => return,
            _ => self.stop(server),
        }
        let Some(plan) = wanted else { return };
        let settings = server.with_feature(|tv: &mut Tv, desk| tv.open_line(&desk.env.cvars));
        let Some(settings) = settings else { return };
        let ((sender, orders), (alive, ended)) = (mpsc::channel(QUEUE_LENGTH), sync_channel(0));
        let start = thread::Start {
            role: self.role.clone(),
            plan: plan.clone(),
            networks,
            settings,
            clock: self.clock,
            services: services.clone(),
            orders,
        };
        let previous = self.ended.replace(ended);
        let spawned = std::thread::Builder::new().name("tv".into()).spawn(move || {
            // The station before may still have the port.
            let _ = previous.map(|it| it.recv());
            start.run();
            drop(alive);
        });
        match spawned {
            Ok(_) => self.station = Some((plan, sender)),
            Err(cause) => {
                error!("TV is off: the system refused a thread: {cause}");
                self.stop(server);
            }
        }
    }

    fn stop(&mut self, server: &mut Server) {
        self.station = None;
        server.feature().into_iter().for_each(Tv::close_line);
    }

    /// Takes what the station has to tell. A match goes on without TV, but a relay cannot.
    pub fn hear(&mut self, news: News, server: &mut Server) -> Result<(), TvError> {
        match news {
            News::Report(report) => Tv::hear(server, report),
            News::Failed(problem) if self.stands_alone() => return Err(TvError(problem)),
            News::Failed(problem) => {
                error!("TV is off: {problem}");
                // The news may be from a station that has been replaced since.
                if self.station.as_ref().is_some_and(|(_, orders)| orders.is_closed()) {
                    self.stop(server);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Television {
    fn drop(&mut self) {
        self.station = None;
        let _ = self.ended.take().map(|ended| ended.recv_timeout(EXIT_PATIENCE));
    }
}

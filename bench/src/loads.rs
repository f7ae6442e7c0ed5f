//! The loads, and what is measured under each.

use std::thread::sleep;
use std::time::Duration;

use q3_client::load::{self, Options, Report};

use crate::server::{ADDRESS, Program, Server};
use crate::{Result, game_code, web};

/// A named measurement.
type Figure = (&'static str, f64);
type Figures = Vec<Figure>;

/// How the loads are applied and measured.
#[derive(Clone, Copy)]
pub struct Measure {
    pub time: Duration,
    pub game_code_only: bool,
    pub bursts: bool,
}

impl Measure {
    fn cpu<T>(self, server: &Server, work: impl FnOnce(Duration) -> T) -> Result<(Figure, T)> {
        let work = || work(self.time);
        let (name, (share, outcome)) = match self.game_code_only {
            true => {
                ("% of a core in game code", game_code::share_during(server.id(), self.time, work)?)
            }
            false => ("% of a core", server.cpu_during(work)?),
        };
        Ok(((name, share), outcome))
    }
}

type Run = fn(&Program, Measure) -> Result<Figures>;

/// Something for a server to do.
pub struct Load {
    pub name: &'static str,
    pub run: Run,
    needs_web_server: bool,
}

impl Load {
    const fn new(name: &'static str, run: Run) -> Self {
        Self { name, run, needs_web_server: false }
    }

    const fn of_web_server(name: &'static str, run: Run) -> Self {
        Self { name, run, needs_web_server: true }
    }

    pub fn suits(&self, program: &Program) -> bool {
        !self.needs_web_server || program.has_web_server()
    }
}

const LARGE_MAP: &str = "am_thornish";
const SMALL_MAP: &str = "wrackdm17";
/// Players spread out and the bots' routes are cached in this time, before measuring begins.
const WARM_UP: Duration = Duration::from_secs(2);
/// The peers answer ten queries a second.
const QUERY_INTERVAL: Duration = Duration::from_millis(150);
const MEMORY: &str = "resident MiB";
const GAP: &str = "99th-percentile snapshot gap, ms";

pub const LOADS: [Load; 10] = [
    Load::new("32 players, am_thornish", |it, measure| players(it, measure, LARGE_MAP, 32)),
    Load::new("64 players, am_thornish", |it, measure| players(it, measure, LARGE_MAP, 64)),
    Load::new("32 players, wrackdm17", |it, measure| players(it, measure, SMALL_MAP, 32)),
    Load::new("24 bots, am_thornish", |it, measure| bots(it, measure, LARGE_MAP, 24)),
    Load::new("16 bots, wrackdm17", |it, measure| bots(it, measure, SMALL_MAP, 16)),
    Load::new("Empty, am_thornish", empty),
    Load::new("Launch, wrackdm17", launch),
    Load::new("Change to am_thornish", change_map),
    Load::of_web_server("HTTP, no downloads", |it, measure| downloads(it, measure, 0)),
    Load::of_web_server("HTTP, eight downloads", |it, measure| downloads(it, measure, 8)),
];

/// Starts a match in which `clients` players have been playing for a while.
fn start_match(
    program: &Program,
    measure: Measure,
    map: &str,
    clients: u8,
) -> Result<(Server, load::Load)> {
    let server = Server::start(program, map, 40)?;
    let mut players =
        load::Load::join(&Options { clients, bursts: measure.bursts, ..Options::new(ADDRESS) })?;
    players.run(WARM_UP)?;
    Ok((server, players))
}

/// A run in which a player was dropped, or could not read a snapshot, gives no figures.
fn without_problems(report: Report) -> Result<Report> {
    if report.problems.is_empty() { Ok(report) } else { Err(report.problems.join("; ").into()) }
}

fn players(program: &Program, measure: Measure, map: &str, clients: u8) -> Result<Figures> {
    let (server, mut players) = start_match(program, measure, map, clients)?;
    let (cpu, report) = measure.cpu(&server, |time| players.run(time))?;
    let report = without_problems(report?)?;
    // The last two show whether the servers did the same work.
    let snapshots = report.snapshots_received as f64;
    Ok(vec![
        cpu,
        (MEMORY, server.resident_mib()?),
        (GAP, report.snapshot_gap_ms.p99),
        ("snapshots a second each", snapshots / report.seconds / f64::from(clients)),
        ("entities a snapshot", report.entities_received as f64 / snapshots),
    ])
}

/// 32 players, and `count` others who are fetching the map.
fn downloads(program: &Program, measure: Measure, count: usize) -> Result<Figures> {
    const LATE_FRAMES: &str = "q3ded_late_frames_total";
    let program =
        program.with(&format!("+set sv_httpPort {} +set sv_allowDownload 1", ADDRESS.port()));
    let (server, mut players) = start_match(&program, measure, SMALL_MAP, 32)?;
    let late_before = web::metric(LATE_FRAMES)?;
    let (cpu, outcome) =
        measure.cpu(&server, |time| web::download_during(count, time, || players.run(time)))?;
    let (bytes, report) = outcome?;
    let report = without_problems(report?)?;
    // The metrics lag by half a second.
    players.run(Duration::from_millis(600))?;
    Ok(vec![
        cpu,
        ("late frames", web::metric(LATE_FRAMES)? - late_before),
        (GAP, report.snapshot_gap_ms.p99),
        ("MiB a second downloaded", bytes as f64 / f64::from(1 << 20) / report.seconds),
    ])
}

fn bots(program: &Program, measure: Measure, map: &str, count: usize) -> Result<Figures> {
    let server = Server::start(program, map, 20)?;
    for name in
        ["Sarge", "Major", "Grunt", "Angelyss", "Kyonshi", "Gargoyle"].iter().cycle().take(count)
    {
        // Added all at once, they overflow each other's commands on the peers.
        server.type_line(&format!("addbot {name} 4"))?;
        sleep(Duration::from_millis(100));
    }
    sleep(WARM_UP);
    let (cpu, ()) = measure.cpu(&server, sleep)?;
    server.await_status(QUERY_INTERVAL, |status| status.lines().count() == 2 + count)?;
    Ok(vec![cpu, (MEMORY, server.resident_mib()?)])
}

fn empty(program: &Program, measure: Measure) -> Result<Figures> {
    let server = Server::start(program, LARGE_MAP, 20)?;
    sleep(WARM_UP / 2);
    let (cpu, ()) = measure.cpu(&server, sleep)?;
    Ok(vec![cpu, (MEMORY, server.resident_mib()?)])
}

/// The first launch warms the page cache.
fn launch(program: &Program, _: Measure) -> Result<Figures> {
    Server::start(program, SMALL_MAP, 20)?;
    let one = |_| {
        Ok((
            "ms to the first answer",
            Server::start(program, SMALL_MAP, 20)?.start_up.as_secs_f64() * 1000.0,
        ))
    };
    (0..3).map(one).collect()
}

fn change_map(program: &Program, _: Measure) -> Result<Figures> {
    let server = Server::start(program, SMALL_MAP, 20)?;
    let change_to = |map: &str| -> Result<Duration> {
        let before = server.cpu_time()?;
        server.type_line(&format!("map {map}"))?;
        sleep(QUERY_INTERVAL);
        server.await_map(map, QUERY_INTERVAL)?;
        Ok(server.cpu_time()? - before)
    };
    let one = |_| {
        let cpu = change_to(LARGE_MAP)?;
        change_to(SMALL_MAP)?;
        Ok(("ms of CPU", cpu.as_secs_f64() * 1000.0))
    };
    (0..3).map(one).collect()
}

//! The loads, and what is measured under each.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use q3_client::load::{self, Arrival, Formats, Options, Report};

use crate::server::{ADDRESS, Program, Server};
use crate::{Result, game_code, queries, sight, tv, web};

/// A named measurement.
pub type Figure = (String, f64);
pub type Figures = Vec<Figure>;

/// How the loads are applied and measured.
#[derive(Clone, Copy)]
pub struct Measure<'a> {
    pub time: Duration,
    pub game_code_only: bool,
    pub arrivals: &'a [Arrival],
    pub format: Formats,
}

impl Measure<'_> {
    fn cpu<T>(self, server: &Server, work: impl FnOnce(Duration) -> T) -> Result<(Figure, T)> {
        let work = || work(self.time);
        let (name, (share, outcome)) = match self.game_code_only {
            true => {
                ("% of a core in game code", game_code::share_during(server.id(), self.time, work)?)
            }
            false => ("% of a core", server.cpu_during(work)?),
        };
        Ok(((name.into(), share), outcome))
    }
}

type Run = fn(&Program, Measure) -> Result<Figures>;

/// Something for a server to do.
pub struct Load {
    pub name: &'static str,
    pub run: Run,
    /// Whether a server has the features that it uses.
    is_suited: fn(&Program) -> bool,
}

impl Load {
    const fn new(name: &'static str, run: Run) -> Self {
        Self { name, run, is_suited: |_| true }
    }

    const fn of_q3ded(name: &'static str, run: Run) -> Self {
        Self { name, run, is_suited: Program::is_q3ded }
    }

    pub fn suits(&self, program: &Program) -> bool {
        (self.is_suited)(program)
    }
}

const LARGE_MAP: &str = "am_thornish";
pub const SMALL_MAP: &str = "wrackdm17";
/// Players spread out and the bots' routes are cached in this time, before measuring begins.
pub const WARM_UP: Duration = Duration::from_secs(2);
/// The peers answer ten queries a second.
const QUERY_INTERVAL: Duration = Duration::from_millis(150);
const ANSWER: &str = "ms to answer a query";
const MEMORY: &str = "resident MiB";
pub const GAP: &str = "99th-percentile snapshot gap, ms";

pub const LOADS: [Load; 22] = [
    Load::new("32 players, am_thornish", |it, measure| players(it, measure, LARGE_MAP, 32)),
    Load::new("64 players, am_thornish", |it, measure| players(it, measure, LARGE_MAP, 64)),
    Load::new("32 players, wrackdm17", |it, measure| players(it, measure, SMALL_MAP, 32)),
    Load::new("8 players, oa_dm4", |it, measure| players(it, measure, "oa_dm4", 8)),
    Load::new("24 bots, am_thornish", |it, measure| bots(it, measure, LARGE_MAP, 24)),
    Load::new("Empty, am_thornish", empty),
    Load::new("Launch, wrackdm17", launch),
    Load::new("Change to am_thornish", change_map),
    Load {
        name: "Idle plugin, 16 bots, wrackdm17",
        run: idle_plugin,
        is_suited: |it| it.is_q3ded() || it.proxy.is_some(),
    },
    Load::of_q3ded("HTTP, no downloads", |it, measure| downloads(it, measure, 0)),
    Load::of_q3ded("HTTP, eight downloads", |it, measure| downloads(it, measure, 8)),
    Load::of_q3ded("Anti-wallhack, wrackdm17", |it, measure| sight::cost(it, measure, SMALL_MAP)),
    Load::of_q3ded("Anti-wallhack, am_thornish", |it, measure| sight::cost(it, measure, LARGE_MAP)),
    Load::of_q3ded("TV, recording, wrackdm17", |it, measure| tv::recording(it, measure, SMALL_MAP)),
    Load::of_q3ded("TV, recording, am_thornish", |it, measure| {
        tv::recording(it, measure, LARGE_MAP)
    }),
    Load::of_q3ded("TV, size, wrackdm17", |it, measure| tv::size(it, measure, SMALL_MAP)),
    Load::of_q3ded("TV, size, am_thornish", |it, measure| tv::size(it, measure, LARGE_MAP)),
    Load::of_q3ded("TV, 500 viewers", |it, measure| tv::viewers(it, measure, 500, 125)),
    Load::of_q3ded("TV, 1,000 viewers", |it, measure| tv::viewers(it, measure, 1000, 30)),
    Load::of_q3ded("TV, 2,000 viewers", |it, measure| tv::viewers(it, measure, 2000, 30)),
    Load::of_q3ded("TV, delay", tv::delay),
    Load::of_q3ded("TV, seek", tv::seek),
];

/// Starts a match in which `clients` players have been playing for a while.
pub fn start_match(
    program: &Program,
    measure: Measure,
    map: &str,
    clients: u8,
) -> Result<(Server, load::Load)> {
    let server = Server::start(program, map, 40)?;
    let mut players =
        load::Load::join(&Options { clients, format: measure.format, ..Options::new(ADDRESS) })?;
    players.run(WARM_UP)?;
    Ok((server, players))
}

/// A run in which a player was dropped, or could not read a snapshot, gives no figures.
pub fn without_problems(report: Report) -> Result<Report> {
    if report.problems.is_empty() { Ok(report) } else { Err(report.problems.join("; ").into()) }
}

fn players(program: &Program, measure: Measure, map: &str, clients: u8) -> Result<Figures> {
    let (server, mut players) = start_match(program, measure, map, clients)?;
    let mut figures = Figures::new();
    for &arrival in measure.arrivals {
        players.set_arrival(arrival);
        let ((name, cpu), report) = measure.cpu(&server, |time| players.run(time))?;
        let report = without_problems(report?)?;
        let snapshots = report.snapshots_received as f64;
        figures.extend([
            (format!("{name}, {arrival:?}").to_lowercase(), cpu),
            (GAP.into(), report.snapshot_gap_ms.p99),
            ("ms from command to snapshot".into(), report.command_delay_ms.p50),
            // These two show whether each server did the same work.
            ("snapshots a second each".into(), snapshots / report.seconds / f64::from(clients)),
            ("entities a snapshot".into(), report.entities_received as f64 / snapshots),
        ]);
    }
    let (answers, report) = queries::time_during(|time| players.run(time))?;
    without_problems(report?)?;
    figures.extend(answers.into_iter().map(|time| (ANSWER.into(), time)));
    figures.push((MEMORY.into(), server.resident_mib()?));
    Ok(figures)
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
        ("late frames".into(), web::metric(LATE_FRAMES)? - late_before),
        (GAP.into(), report.snapshot_gap_ms.p99),
        ("MiB a second downloaded".into(), bytes as f64 / f64::from(1 << 20) / report.seconds),
    ])
}

/// Somebody watches, since a server could neglect a match that nobody sees.
fn bots(program: &Program, measure: Measure, map: &str, count: usize) -> Result<Figures> {
    let server = Server::start(program, map, 20)?;
    let mut spectator =
        load::Load::join(&Options { clients: 1, spectate: true, ..Options::new(ADDRESS) })?;
    for name in
        ["Sarge", "Major", "Grunt", "Angelyss", "Kyonshi", "Gargoyle"].iter().cycle().take(count)
    {
        // Add bots one at a time. In the C servers, many joining at once overflow each other's
        // queues of commands.
        server.type_line(&format!("addbot {name} 4"))?;
        spectator.run(Duration::from_millis(100))?;
    }
    spectator.run(WARM_UP)?;
    let (cpu, report) = measure.cpu(&server, |time| spectator.run(time))?;
    without_problems(report?)?;
    server.await_status(QUERY_INTERVAL, |status| status.lines().count() == 3 + count)?;
    Ok(vec![cpu, (MEMORY.into(), server.resident_mib()?)])
}

/// A match of bots without plugins, and then another with one that does nothing.
fn idle_plugin(program: &Program, measure: Measure) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let [plugin, config] = ["idle.so", "qmm2.json"].map(|name| folder.path().join(name));
    fs::write(&plugin, q3_qmm_fixtures::library("idle"))?;
    fs::write(&config, format!("{{ \"plugins\": [{plugin:?}] }}"))?;
    let cpu = |program| bots(program, measure, SMALL_MAP, 16).map(|mut it| it.swap_remove(0));
    let plain = Program { proxy: None, ..program.clone() };
    let hooked = match program.proxy {
        Some(_) => program.clone(),
        None => program.with(&format!("--qmm_config {}", config.display())),
    };
    let ((name, without), (_, with)) = (cpu(&plain)?, cpu(&hooked)?);
    Ok(vec![
        (format!("{name} without"), without),
        (format!("{name} with"), with),
        ("with ÷ without".into(), with / without),
    ])
}

fn empty(program: &Program, measure: Measure) -> Result<Figures> {
    let server = Server::start(program, LARGE_MAP, 20)?;
    sleep(WARM_UP);
    let (cpu, ()) = measure.cpu(&server, sleep)?;
    let mut figures = vec![cpu, (MEMORY.into(), server.resident_mib()?)];
    let (answers, ()) = queries::time_during(sleep)?;
    figures.extend(answers.into_iter().map(|time| (ANSWER.into(), time)));
    Ok(figures)
}

/// The first launch warms the page cache.
fn launch(program: &Program, _: Measure) -> Result<Figures> {
    Server::start(program, SMALL_MAP, 20)?;
    let one = |_| {
        Ok((
            "ms to the first answer".into(),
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
    let one = |visit| {
        let cpu = change_to(LARGE_MAP)?;
        change_to(SMALL_MAP)?;
        let name = if visit == 0 { "ms of CPU, first visit" } else { "ms of CPU, later visits" };
        Ok((name.into(), cpu.as_secs_f64() * 1000.0))
    };
    (0..3).map(one).collect()
}

//! The loads, and what is measured under each.

use std::thread::sleep;
use std::time::Duration;

use q3_client::load::{self, Options};

use crate::Result;
use crate::server::{ADDRESS, Program, Server};

/// Named measurements.
type Figures = Vec<(&'static str, f64)>;

/// Something for a server to do.
pub struct Load {
    pub name: &'static str,
    pub run: fn(&Program, Duration) -> Result<Figures>,
}

const LARGE_MAP: &str = "am_thornish";
const SMALL_MAP: &str = "wrackdm17";
/// Players spread out and the bots' routes are cached in this time, before measuring begins.
const WARM_UP: Duration = Duration::from_secs(2);
/// The peers answer ten queries a second.
const QUERY_INTERVAL: Duration = Duration::from_millis(150);
const CPU: &str = "% of a core";
const MEMORY: &str = "resident MiB";

pub const LOADS: [Load; 8] = [
    Load {
        name: "32 players, am_thornish",
        run: |program, time| players(program, time, LARGE_MAP, 32),
    },
    Load {
        name: "64 players, am_thornish",
        run: |program, time| players(program, time, LARGE_MAP, 64),
    },
    Load {
        name: "32 players, wrackdm17",
        run: |program, time| players(program, time, SMALL_MAP, 32),
    },
    Load { name: "24 bots, am_thornish", run: |program, time| bots(program, time, LARGE_MAP, 24) },
    Load { name: "16 bots, wrackdm17", run: |program, time| bots(program, time, SMALL_MAP, 16) },
    Load { name: "Empty, am_thornish", run: empty },
    Load { name: "Launch, wrackdm17", run: launch },
    Load { name: "Change to am_thornish", run: change_map },
];

fn players(program: &Program, time: Duration, map: &str, clients: u8) -> Result<Figures> {
    let server = Server::start(program, map, 40)?;
    let mut players = load::Load::join(&Options { clients, ..Options::new(ADDRESS) })?;
    players.run(WARM_UP)?;
    let (cpu, report) = server.cpu_during(|| players.run(time))?;
    let report = report?;
    if !report.problems.is_empty() {
        return Err(report.problems.join("; ").into());
    }
    // The last two show whether the servers did the same work.
    let snapshots = report.snapshots_received as f64;
    Ok(vec![
        (CPU, cpu),
        (MEMORY, server.resident_mib()?),
        ("99th-percentile snapshot gap, ms", report.snapshot_gap_ms.p99),
        ("snapshots a second each", snapshots / report.seconds / f64::from(clients)),
        ("entities a snapshot", report.entities_received as f64 / snapshots),
    ])
}

fn bots(program: &Program, time: Duration, map: &str, count: usize) -> Result<Figures> {
    let server = Server::start(program, map, 20)?;
    for name in
        ["Sarge", "Major", "Grunt", "Angelyss", "Kyonshi", "Gargoyle"].iter().cycle().take(count)
    {
        // Added all at once, they overflow each other's commands on the peers.
        server.type_line(&format!("addbot {name} 4"))?;
        sleep(Duration::from_millis(100));
    }
    sleep(WARM_UP);
    let (cpu, ()) = server.cpu_during(|| sleep(time))?;
    server.await_status(QUERY_INTERVAL, |status| status.lines().count() == 2 + count)?;
    Ok(vec![(CPU, cpu), (MEMORY, server.resident_mib()?)])
}

fn empty(program: &Program, time: Duration) -> Result<Figures> {
    let server = Server::start(program, LARGE_MAP, 20)?;
    sleep(WARM_UP / 2);
    let (cpu, ()) = server.cpu_during(|| sleep(time / 2))?;
    Ok(vec![(CPU, cpu), (MEMORY, server.resident_mib()?)])
}

/// The first launch warms the page cache.
fn launch(program: &Program, _: Duration) -> Result<Figures> {
    Server::start(program, SMALL_MAP, 20)?;
    let one = |_| {
        Ok((
            "ms to the first answer",
            Server::start(program, SMALL_MAP, 20)?.start_up.as_secs_f64() * 1000.0,
        ))
    };
    (0..3).map(one).collect()
}

fn change_map(program: &Program, _: Duration) -> Result<Figures> {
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

//! Clients that run on threads of their own, and what a setting costs when two matches are compared.

use std::net::SocketAddr;
use std::sync::{OnceLock, mpsc};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use q3_client::load::{Load, Options, Report};

use crate::Result;
use crate::loads::{Figure, Measure, WARM_UP, start_match, without_problems};
use crate::server::{ADDRESS, Program, Server};

pub const PLAYERS: u8 = 32;
const SECOND: SocketAddr = SocketAddr::new(ADDRESS.ip(), ADDRESS.port() + 1);

/// One run differs from the next by more than a setting costs. So two matches run side by side, and
/// take turns to have it on: what disturbs both cancels out, and so does a difference between them.
pub fn cost_of(setting: &str, program: &Program, measure: Measure, map: &str) -> Result<Figure> {
    let (first, mut players) = start_match(program, measure, map, PLAYERS)?;
    // The first server answers the question whether this one has started. Its players wait for it.
    let second =
        Server::start(&program.with(&format!("+set net_port {}", SECOND.port())), map, 40)?;
    let options = Options { clients: PLAYERS, format: measure.format, ..Options::new(SECOND) };
    let ((joined, arrivals), start) = (mpsc::channel(), OnceLock::new());
    let (servers, mut ratio) = ([&first, &second], 1.0);
    thread::scope(|scope| {
        let others = scope.spawn(|| attend(&options, &joined, &start, Duration::ZERO));
        let mut take_turns = || -> Result<()> {
            while arrivals.try_recv().is_err() {
                players.run(Duration::from_millis(10))?;
            }
            for [with, without] in [servers, [&second, &first]] {
                with.type_line(&format!("{setting} 1"))?;
                without.type_line(&format!("{setting} 0"))?;
                players.run(WARM_UP)?;
                let (cpu_with, outcome) =
                    with.cpu_during(|| without.cpu_during(|| players.run(measure.time)))?;
                let (cpu_without, report) = outcome?;
                without_problems(report?)?;
                ratio *= cpu_with / cpu_without;
            }
            Ok(())
        };
        let outcome = take_turns();
        start.get_or_init(|| ());
        outcome.and(report_of(others))
    })?;
    Ok(("% more CPU".into(), 100.0 * (ratio.sqrt() - 1.0)))
}

/// What [`attend`] found.
pub fn report_of(
    crowd: ScopedJoinHandle<'_, std::result::Result<Report, String>>,
) -> Result<Report> {
    without_problems(crowd.join().map_err(|_| "a thread of clients has panicked")??)
}

/// One thread's clients. They say when they have joined or failed to, and measure from `start` on.
pub fn attend(
    options: &Options,
    joined: &mpsc::Sender<()>,
    start: &OnceLock<()>,
    time: Duration,
) -> std::result::Result<Report, String> {
    let viewers = Load::join(options);
    let _ = joined.send(());
    let watched = viewers.and_then(|mut viewers| {
        while start.get().is_none() {
            viewers.run(Duration::from_millis(20))?;
        }
        viewers.run(time)
    });
    watched.map_err(|cause| cause.to_string())
}

//! What recording a 32-player match costs, and showing it to viewers.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use nix::sched::{CpuSet, sched_setaffinity};
use nix::unistd::Pid;
use q3_client::load::{Arrival, Options, Report};
use q3_tv::file::{MatchFile, Writer};

use crate::Result;
use crate::crowds::{PLAYERS, attend, cost_of, report_of};
use crate::loads::{Figures, GAP, Measure, SMALL_MAP, start_match, without_problems};
use crate::server::{ADDRESS, Program};

const TV: SocketAddr = SocketAddr::new(ADDRESS.ip(), ADDRESS.port() + 1);
/// The milliseconds of a frame, and those between two key frames.
const FRAME: u32 = 25;
const KEY_INTERVAL: u64 = 10_000;
/// The viewers that one thread runs.
const CROWD: u8 = 50;

fn with_tv(program: &Program, delay: u32) -> Program {
    let port = TV.port();
    program
        .with(&format!("+set sv_tvPort {port} +set sv_tvDelay {delay} +set sv_tvMaxViewers 4096"))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?)
}

fn bytes_in(folder: &Path) -> Result<f64> {
    files_in(folder)?.iter().map(|file| Ok(fs::metadata(file)?.len() as f64)).sum()
}

pub fn recording(program: &Program, measure: Measure, map: &str) -> Result<Figures> {
    Ok(vec![cost_of("sv_matchRecord", program, measure, map)?])
}

/// Records the same time in both ways.
pub fn size(program: &Program, measure: Measure, map: &str) -> Result<Figures> {
    let (server, mut players) = start_match(program, measure, map, PLAYERS)?;
    server.type_line("sv_matchRecord 1; sv_autoRecord 1")?;
    without_problems(players.run(measure.time)?)?;
    server.type_line("sv_matchRecord 0; sv_autoRecord 0")?;
    players.run(Duration::from_millis(500))?;
    let [whole, each] =
        ["matches", "auto"].map(|it| bytes_in(&server.game_home().join("demos").join(it)));
    let (whole, each, kib_seconds) = (whole?, each?, 1024.0 * measure.time.as_secs_f64());
    Ok(vec![
        ("KiB a second, the match".into(), whole / kib_seconds),
        ("KiB a second, 32 demos".into(), each / kib_seconds),
        ("% of the demos' size".into(), 100.0 * whole / each),
    ])
}

/// Viewers that ask for every frame, send `packets` a second, and change views about once a second.
pub fn viewers(program: &Program, measure: Measure, count: u16, packets: u32) -> Result<Figures> {
    let (server, mut players) = start_match(&with_tv(program, 1), measure, SMALL_MAP, PLAYERS)?;
    players.set_arrival(Arrival::Bunched);
    let crowds = u8::try_from(count / u16::from(CROWD))?;
    let ((joined, arrivals), start) = (mpsc::channel(), &OnceLock::new());
    thread::scope(|scope| {
        let mut threads = Vec::new();
        let mut gather = || -> Result<()> {
            for crowd in 0..crowds {
                let joined = joined.clone();
                let options = Options {
                    clients: CROWD,
                    packets,
                    decode_one_in: 10,
                    subnet: 10 + crowd,
                    join_interval_ms: 1,
                    arrival: Arrival::Together,
                    ..Options::new(TV)
                };
                threads.push(scope.spawn(move || {
                    keep_to_first_core();
                    attend(&options, &joined, start, measure.time)
                }));
                while arrivals.try_recv().is_err() {
                    players.run(Duration::from_millis(10))?;
                }
            }
            Ok(players.run(Duration::from_secs(1)).map(drop)?)
        };
        let gathered = gather();
        start.get_or_init(|| ());
        gathered?;
        let before = server.thread_time("tv")?;
        let played = without_problems(players.run(measure.time)?)?;
        let cpu = 100.0 * (server.thread_time("tv")? - before).as_secs_f64() / played.seconds;
        players.run(Duration::from_millis(200))?;
        let reports = threads.into_iter().map(report_of).collect::<Result<Vec<_>>>()?;
        let total = |of: fn(&Report) -> f64| reports.iter().map(of).sum::<f64>();
        let each = |of| total(of) / f64::from(count);
        Ok(vec![
            ("% of a core, TV's thread".into(), cpu),
            (
                "snapshots a second each".into(),
                each(|it| it.snapshots_received as f64 / it.seconds),
            ),
            ("snapshots lost".into(), total(|it| it.snapshots_missed as f64)),
            (
                "snapshots held back by a viewer's rate".into(),
                total(|it| it.snapshots_delayed as f64),
            ),
            ("KiB a second each".into(), each(|it| it.bytes_received as f64 / it.seconds / 1024.0)),
            (format!("players' {GAP}"), played.snapshot_gap_ms.p99),
            ("resident MiB".into(), server.resident_mib()?),
        ])
    })
}

/// The viewers share one core, or their many threads would take the station's too.
fn keep_to_first_core() {
    let mut cores = CpuSet::new();
    let _ = cores.set(0).and_then(|()| sched_setaffinity(Pid::from_raw(0), &cores));
}

/// The memory that TV takes while its delay fills. `--seconds 600` fills all of it.
pub fn delay(program: &Program, measure: Measure) -> Result<Figures> {
    let (server, mut players) = start_match(program, measure, SMALL_MAP, PLAYERS)?;
    let before = server.resident_mib()?;
    server.type_line(&format!("sv_tvDelay 600; sv_tvPort {}", TV.port()))?;
    without_problems(players.run(measure.time)?)?;
    let name = format!("more resident MiB after {} s", measure.time.as_secs());
    Ok(vec![(name, server.resident_mib()? - before)])
}

/// Seeks to the frames that are furthest from a key frame, in ten seconds of play that are repeated
/// for an hour. The export is a whole run of the program, for a clip of one frame.
pub fn seek(program: &Program, measure: Measure) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let [hour, clip] = ["hour.q3m", "clip.dm_68"].map(|name| folder.path().join(name));
    write_hour(&record_frames(program, measure)?, &hour)?;
    let (mut file, mut figures) =
        (MatchFile::open(BufReader::new(File::open(&hour)?))?, Figures::new());
    for key in [359, 7, 200, 90, 310] {
        let at = Duration::from_millis(key * KEY_INTERVAL - 2 * u64::from(FRAME));
        let start = Instant::now();
        file.seek(at)?;
        figures.push(("ms to seek".into(), start.elapsed().as_secs_f64() * 1000.0));

        let [from, to] = [0.0, 0.001].map(|step| (at.as_secs_f64() + step).to_string());
        let mut export = Command::new(&program.path);
        export
            .arg("--export-demo")
            .arg(&hour)
            .args(["--player", "0", "--force", "--out"])
            .arg(&clip);
        export.args(["--from", &from, "--to", &to]).stderr(Stdio::null());
        let start = Instant::now();
        export.status()?.success().then_some(()).ok_or("the export has failed")?;
        figures.push(("ms to export a frame".into(), start.elapsed().as_secs_f64() * 1000.0));
    }
    Ok(figures)
}

/// The frames from one key frame to the next, each with its players' commands.
fn record_frames(program: &Program, measure: Measure) -> Result<Vec<[Vec<u8>; 2]>> {
    let (server, mut players) = start_match(program, measure, SMALL_MAP, PLAYERS)?;
    server.type_line("sv_matchRecord 1")?;
    without_problems(players.run(Duration::from_millis(KEY_INTERVAL + 1500))?)?;
    let path = files_in(&server.game_home().join("demos/matches"))?.pop().ok_or("no recording")?;
    let (mut file, mut frames) = (MatchFile::open(File::open(path)?)?, Vec::new());
    while let Some(entry) = file.next_frame()?.filter(|it| it.at.as_millis() < KEY_INTERVAL.into())
    {
        frames.push([entry.frame, entry.mail].map(Vec::from));
    }
    Ok(frames)
}

fn write_hour(frames: &[[Vec<u8>; 2]], path: &Path) -> Result<()> {
    let mut writer = Writer::new(BufWriter::new(File::create(path)?), 0)?;
    for (number, [frame, mail]) in (1..=3_600_000 / FRAME).zip(frames.iter().cycle()) {
        writer.add(FRAME, frame, mail)?;
        if number % (1000 / FRAME) == 0 {
            writer.flush()?;
        }
    }
    Ok(writer.finish()?)
}

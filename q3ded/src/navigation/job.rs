//! The thread that feeds a map to a child process and waits for it, so that the game never does.

use std::io::{self, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};
use q3_fs::{FileReader, FileSystem, Home, MAX_FILE_SIZE};
use q3_server::MapId;

use super::cache::{self, Compiled};
use super::child;

/// The compiler's own limits end it much sooner, unless the machine has no time to spare for it.
const TIME_LIMIT: Duration = Duration::from_mins(10);
/// How often the child is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The most that is kept of a cause.
const MAX_CAUSE: u64 = 1024;

/// The file, or why there is none. The cause is safe to log.
type Outcome = Result<Compiled, String>;

/// A map that is being compiled. Dropping this ends the child.
pub struct Job {
    pub name: BString,
    pub checksum: i32,
    pub started: Instant,
    outcome: Receiver<Outcome>,
    _is_wanted: Sender<()>,
}

impl Job {
    pub fn start(map: MapId<'_>, files: &FileSystem) -> Self {
        let ((report, outcome), (_is_wanted, unwanted)) = (mpsc::channel(), mpsc::channel());
        let reader = files.peek([b"maps/", map.name.as_bytes(), b".bsp"].concat());
        let (home, checksum) = (files.home().clone(), map.checksum);
        // If there is no thread, the channel closes, and that is the outcome.
        let _ = thread::Builder::new().name("navigation".into()).spawn(move || {
            let reader = reader.map_err(|error| error.to_string());
            report.send(reader.and_then(|reader| work(reader, checksum, &home, &unwanted)))
        });
        Self { name: map.name.into(), checksum, started: Instant::now(), outcome, _is_wanted }
    }

    /// How it ended, once it has.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.outcome.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err("no thread could compile it".into())),
        }
    }
}

fn work(reader: FileReader, checksum: i32, home: &Home, unwanted: &Receiver<()>) -> Outcome {
    if let Some(cause) = cache::saved_failure(home, checksum) {
        return Err(format!("{}, as an earlier attempt found", Escaped(&cause)));
    }
    let child = child::spawn(reader.len(), checksum);
    let (status, file, cause) = (child.and_then(|child| converse(child, reader, unwanted)))
        .map_err(|error| format!("the compiler failed: {error}"))?;
    let cause = Escaped(cause.lines().next().unwrap_or_default()).to_string();
    match status.code() {
        Some(0) => Ok(Compiled { is_on_disk: cache::save(home, checksum, &file), file }),
        Some(code) if code == i32::from(child::MAP_REFUSED) => {
            cache::save_failure(home, checksum, &cause);
            Err(cause)
        }
        _ => Err(format!("the compiler failed ({status}). {cause}")),
    }
}

/// Sends the map, and gives how the child ended and what it wrote to its two outputs.
fn converse(
    mut child: Child,
    mut map: FileReader,
    unwanted: &Receiver<()>,
) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
    let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let ((mut input, output), errors) =
        input.zip(output).zip(errors).ok_or(io::ErrorKind::BrokenPipe)?;
    thread::scope(|scope| {
        // The input stays open to the end: the child takes its closing for the server's exit.
        let exchange = thread::Builder::new().spawn_scoped(scope, move || {
            let sent = io::copy(&mut map, &mut input).and_then(|_| input.flush());
            if let Some(error) = sent.err().filter(|it| it.kind() != io::ErrorKind::BrokenPipe) {
                return Err(error);
            }
            let (mut file, mut cause) = (Vec::new(), Vec::new());
            output.take(MAX_FILE_SIZE).read_to_end(&mut file)?;
            errors.take(MAX_CAUSE).read_to_end(&mut cause)?;
            Ok((file, cause))
        });
        let status = wait(&mut child, unwanted)?;
        let (file, cause) = exchange?.join().map_err(|_| io::ErrorKind::BrokenPipe)??;
        Ok((status, file, cause))
    })
}

fn wait(child: &mut Child, unwanted: &Receiver<()>) -> io::Result<ExitStatus> {
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT
        && unwanted.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
    {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("it took more than {} minutes", TIME_LIMIT.as_secs() / 60)))
}

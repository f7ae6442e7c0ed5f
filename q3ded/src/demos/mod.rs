//! Takes demos and recorded matches from the game thread to the disk.
//!
//! A thread does the writing, and is started by the first demo. The game thread never waits for it:
//! when the disk fails or falls too far behind, the next write to that demo gives an error.

mod disk;
mod prune;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use q3_demos::{DemoStore, NewDemo};
use tracing::warn;

/// The most that may wait for the disk: several seconds of the busiest match.
const MAX_QUEUED_BYTES: usize = 8 << 20;
/// Bytes that are charged for each job besides its data, so that empty jobs fill the queue too.
const JOB_BYTES: usize = 512;
/// How long the program's exit waits for the disk.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// Tells apart the demos of one run.
type DemoId = u64;
/// Why a demo cannot go on, once the writing thread knows.
type Fault = Arc<OnceLock<String>>;

/// Whether the server could have given a recording this file name.
type NameTest = fn(&[u8]) -> bool;

enum Job {
    Create(DemoId, NewDemo, Fault),
    Append(DemoId, Bytes),
    Close(DemoId),
}

impl Job {
    /// What it takes of the queue. Closing is free, so it cannot be refused; there is only one for
    /// each file that was created.
    fn cost(&self) -> usize {
        match self {
            Self::Create(..) => JOB_BYTES,
            Self::Append(_, data) => JOB_BYTES + data.len(),
            Self::Close(_) => 0,
        }
    }
}

/// The way to the writing thread, bounded by bytes.
#[derive(Clone)]
struct Queue {
    jobs: Sender<Job>,
    queued: Arc<AtomicUsize>,
}

impl Queue {
    /// A queue, and the jobs that come out of it until every clone has gone.
    fn new() -> (Self, impl Iterator<Item = Job> + Send) {
        let (jobs, receiver) = mpsc::channel::<Job>();
        let queued = Arc::<AtomicUsize>::default();
        let queue = Self { jobs, queued: Arc::clone(&queued) };
        let release = move |job: &Job| _ = queued.fetch_sub(job.cost(), Ordering::Relaxed);
        (queue, receiver.into_iter().inspect(release))
    }

    fn push(&self, job: Job) -> io::Result<()> {
        if self.queued.load(Ordering::Relaxed) + job.cost() > MAX_QUEUED_BYTES {
            return Err(io::Error::other("the disk is too slow to keep up"));
        }
        self.queued.fetch_add(job.cost(), Ordering::Relaxed);
        self.jobs.send(job).map_err(|_| io::Error::other("the thread that writes demos has ended"))
    }
}

/// The server's [`DemoStore`]. Dropping it, after its files, waits for what is still queued.
pub struct DemoFiles {
    is_own_name: NameTest,
    /// The thread's queue, and a channel that closes when the thread ends.
    writer: Option<(Queue, Receiver<()>)>,
    last_id: DemoId,
}

impl DemoFiles {
    /// A store that keeps to its limit by deleting files whose names pass `is_own_name`.
    pub fn new(is_own_name: NameTest) -> Self {
        Self { is_own_name, writer: None, last_id: 0 }
    }

    fn queue(&mut self) -> io::Result<Queue> {
        if let Some((queue, _)) = &self.writer {
            return Ok(queue.clone());
        }
        let ((queue, jobs), (alive, ended)) = (Queue::new(), mpsc::sync_channel(0));
        let mut disk = disk::Disk::new(self.is_own_name);
        thread::Builder::new().name("demos".into()).spawn(move || {
            for job in jobs {
                disk.run(job);
            }
            drop(alive);
        })?;
        self.writer = Some((queue.clone(), ended));
        Ok(queue)
    }
}

impl DemoStore for DemoFiles {
    fn create(&mut self, demo: NewDemo) -> io::Result<Box<dyn Write>> {
        self.last_id += 1;
        let (id, queue, fault) = (self.last_id, self.queue()?, Fault::default());
        queue.push(Job::Create(id, demo, Arc::clone(&fault)))?;
        Ok(Box::new(DemoFile { id, queue, fault }))
    }
}

impl Drop for DemoFiles {
    fn drop(&mut self) {
        let Some((queue, ended)) = self.writer.take() else { return };
        drop(queue);
        if ended.recv_timeout(EXIT_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            warn!("the disk has not taken the demos' last seconds within {EXIT_PATIENCE:?}");
        }
    }
}

/// The game thread's end of one file. Each write is a job, so they should be few and large.
struct DemoFile {
    id: DemoId,
    queue: Queue,
    fault: Fault,
}

impl Write for DemoFile {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if let Some(fault) = self.fault.get() {
            return Err(io::Error::other(fault.clone()));
        }
        self.queue.push(Job::Append(self.id, Bytes::copy_from_slice(data))).map(|()| data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for DemoFile {
    fn drop(&mut self) {
        let _ = self.queue.push(Job::Close(self.id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_disk_gives_an_error_and_files_still_close() {
        let (queue, mut jobs) = Queue::new();
        let mut file = DemoFile { id: 1, queue, fault: Fault::default() };
        let second = vec![0; 4096 - JOB_BYTES];
        let taken = std::iter::from_fn(|| file.write(&second).ok()).count();
        assert_eq!(taken, MAX_QUEUED_BYTES / 4096);

        jobs.next();
        assert!(file.write(&second).is_ok());
        assert_eq!(file.write(&second).unwrap_err().to_string(), "the disk is too slow to keep up");
        drop(file);
        assert!(matches!(jobs.last(), Some(Job::Close(1))));
    }
}

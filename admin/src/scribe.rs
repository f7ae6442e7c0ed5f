//! The thread that writes logs and reports, so that no frame waits for the disk.

use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use tracing::warn;

const MAX_QUEUED: usize = 1024;
/// How long the game thread waits when it must, as at the exit.
const PATIENCE: Duration = Duration::from_secs(3);

type Job = Box<dyn FnOnce() -> Result<(), String> + Send>;

/// Does jobs in order. Its thread starts with the first.
#[derive(Default)]
pub struct Scribe(Option<SyncSender<Job>>);

impl Scribe {
    /// Has a job done. Its failure goes to the log.
    pub fn queue(&mut self, job: impl FnOnce() -> Result<(), String> + Send + 'static) {
        let jobs = self.0.get_or_insert_with(|| {
            let (jobs, queued) = mpsc::sync_channel::<Job>(MAX_QUEUED);
            let work = move || {
                queued.into_iter().filter_map(|job| job().err()).for_each(|it| warn!("{it}"))
            };
            if let Err(cause) = thread::Builder::new().name("admin".into()).spawn(work) {
                warn!("cannot start the thread that writes the admin files: {cause}");
            }
            jobs
        });
        if jobs.try_send(Box::new(job)).is_err() {
            warn!("an entry for the admin files was lost: the disk does not keep up");
        }
    }

    /// Waits a bounded time for the jobs so far.
    pub fn wait(&mut self) {
        if self.0.is_some() {
            let (done, is_done) = mpsc::channel::<()>();
            self.queue(move || done.send(()).or(Ok(())));
            let _ = is_done.recv_timeout(PATIENCE);
        }
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        self.wait();
    }
}

//! Asking the game thread to do something.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use q3_admin::{Cause, Refusal};
use q3_server::Server;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{sleep, timeout};

/// Longer than any map takes to load.
const PATIENCE: Duration = Duration::from_secs(30);
/// How many jobs can be under way. Each holds its place for [`REST`] times as long as it ran, so no
/// number of requests takes more than a fifth of the game thread's time.
const PLACES: usize = 4;
const REST: u32 = 5 * PLACES as u32;
const MAX_REST: Duration = Duration::from_secs(1);

/// Work for the game thread.
pub struct Job(Box<dyn FnOnce(&mut Server) + Send>);

impl Job {
    /// Does it.
    pub fn run(self, server: &mut Server) {
        self.0(server);
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Job")
    }
}

/// The way to the game thread.
#[derive(Clone)]
pub struct Game {
    jobs: mpsc::Sender<Job>,
    places: Arc<Semaphore>,
}

impl Game {
    /// A way, and the jobs that come out of it.
    pub fn new() -> (Self, mpsc::Receiver<Job>) {
        let (jobs, receiver) = mpsc::channel(PLACES);
        (Self { jobs, places: Arc::new(Semaphore::new(PLACES)) }, receiver)
    }

    /// What `work` gives. If the asker has given up by its turn, it is not done.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Server) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        let exchange = async {
            let place = Arc::clone(&self.places).acquire_owned().await.ok()?;
            let runtime = tokio::runtime::Handle::current();
            let job = move |server: &mut Server| {
                if reply.is_closed() {
                    return;
                }
                let start = Instant::now();
                let outcome = work(server);
                let rest = (start.elapsed() * REST).min(MAX_REST);
                runtime.spawn(async move {
                    let _ = reply.send(outcome);
                    sleep(rest).await;
                    drop(place);
                });
            };
            self.jobs.send(Job(Box::new(job))).await.ok()?;
            answer.await.ok()
        };
        let outcome = timeout(PATIENCE, exchange).await.ok().flatten();
        outcome.ok_or_else(|| Cause::Failed.because("The game does not answer."))
    }
}

//! A queue of text and the thread that writes it, so that a slow reader holds up nobody else.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use bytes::{Bytes, BytesMut};

/// Past this, lines are counted and dropped. A busy server takes hours to log so much.
const MAX_QUEUED_BYTES: usize = 4 << 20;

/// Somewhere that text goes. Dropping it ends its thread once everything is written.
pub struct Outlet(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Condvar,
    emptied: Condvar,
}

#[derive(Default)]
struct Queue {
    text: BytesMut,
    lost_lines: u64,
    writing: bool,
    closed: bool,
}

impl Outlet {
    /// Starts a thread that passes queued text to `write`, in blocks of whole lines.
    pub fn spawn(name: &str, write: impl FnMut(Bytes) + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let outlet = Self(Arc::clone(&shared));
        thread::Builder::new().name(name.to_owned()).spawn(move || shared.run(write))?;
        Ok(outlet)
    }

    /// Queues `line`, or drops it if the queue is full. After a gap, `describe_gap` is given the
    /// number of lines that were lost, and its text goes first.
    pub fn push(&self, line: &str, describe_gap: impl FnOnce(u64) -> String) {
        let mut queue = self.0.lock();
        if queue.text.len() >= MAX_QUEUED_BYTES {
            queue.lost_lines += 1;
            return;
        }
        let writer_is_asleep = queue.text.is_empty() && !queue.writing;
        if queue.lost_lines > 0 {
            let gap = describe_gap(std::mem::take(&mut queue.lost_lines));
            queue.text.extend_from_slice(gap.as_bytes());
        }
        queue.text.extend_from_slice(line.as_bytes());
        drop(queue);
        if writer_is_asleep {
            self.0.filled.notify_one();
        }
    }

    /// Waits until everything is written, or `patience` has passed.
    pub fn flush(&self, patience: Duration) {
        let busy = |queue: &mut Queue| queue.writing || !queue.text.is_empty();
        drop(self.0.emptied.wait_timeout_while(self.0.lock(), patience, busy));
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.0.lock().closed = true;
        self.0.filled.notify_one();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, mut write: impl FnMut(Bytes)) {
        while let Some(text) = self.take() {
            write(text);
        }
    }

    fn take(&self) -> Option<Bytes> {
        let mut queue = self.lock();
        queue.writing = false;
        self.emptied.notify_all();
        let idle = |queue: &mut Queue| queue.text.is_empty() && !queue.closed;
        let mut queue = self.filled.wait_while(queue, idle).unwrap_or_else(PoisonError::into_inner);
        queue.writing = !queue.text.is_empty();
        queue.writing.then(|| std::mem::take(&mut queue.text).freeze())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_blocked_reader_costs_lines_and_is_told_so() {
        let (written, output) = mpsc::channel();
        let (unblock, blocked) = mpsc::channel::<()>();
        let write = move |text: Bytes| {
            written.send(String::from_utf8(text.into()).unwrap()).unwrap();
            let _ = blocked.recv();
        };
        let outlet = Outlet::spawn("test", write).unwrap();
        let push = |line: &str| outlet.push(line, |count| format!("{count} lost\n"));
        push("first\n");
        assert_eq!(output.recv().unwrap(), "first\n");
        let quarter = "x".repeat(MAX_QUEUED_BYTES / 4);
        (0..7).for_each(|_| push(&quarter));

        drop(unblock);
        assert_eq!(output.recv().unwrap().len(), MAX_QUEUED_BYTES);
        push("last\n");
        drop(outlet);
        assert_eq!(output.iter().collect::<String>(), "3 lost\nlast\n");
    }
}

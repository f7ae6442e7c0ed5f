//! A connection that gives up on a peer who has stopped reading.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

/// Left to itself the system would queue megabytes, and make room only when a third of them have
/// gone, so a slow reader would look stalled. This still allows 2.5 MB/s at a ping of 100 ms.
const SEND_BUFFER_BYTES: usize = 256 * 1024;

/// A stream whose writes fail once they have made no progress for a while.
pub struct Impatient {
    stream: TcpStream,
    patience: Duration,
    /// Runs while a write is waiting.
    deadline: Option<Pin<Box<Sleep>>>,
}

impl Impatient {
    /// Wraps `stream`.
    pub fn new(stream: TcpStream, patience: Duration) -> Self {
        let _ = socket2::SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES);
        Self { stream, patience, deadline: None }
    }
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, patience, deadline } = self.get_mut();
        let written = Pin::new(stream).poll_write(context, data);
        if written.is_ready() {
            *deadline = None;
            return written;
        }
        let deadline = deadline.get_or_insert_with(|| Box::pin(sleep(*patience)));
        deadline.as_mut().poll(context).map(|()| Err(ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

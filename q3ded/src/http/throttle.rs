//! Shares `sv_httpRate` among the files that are being sent.
//!
//! Pieces queue for a fair lock, and its holder waits until the piece before has had its time. So
//! senders take turns.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::body::{Body, Bytes};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Site;

/// A piece is this much of a second's bytes, so that players' packets never queue behind a long
/// burst. Sending may also fall this far behind and catch up, since timers are coarse.
const PIECES_PER_SECOND: u32 = 50;
const MIN_PIECE: u64 = 1024;
const MAX_PIECE: u64 = 64 * 1024;

/// The time from which the next piece may go.
pub struct Throttle(Mutex<Instant>);

impl Default for Throttle {
    fn default() -> Self {
        Self(Mutex::new(Instant::now()))
    }
}

impl Throttle {
    /// Waits until `length` bytes may be sent. A wait that is cancelled uses none of the rate.
    async fn wait(&self, length: u64, bytes_per_second: u64) {
        let mut free_at = self.0.lock().await;
        sleep_until(*free_at).await;
        let (now, slack) = (Instant::now(), Duration::from_secs(1) / PIECES_PER_SECOND);
        let start = (*free_at).max(now.checked_sub(slack).unwrap_or(now));
        *free_at = start + Duration::from_secs_f64(length as f64 / bytes_per_second as f64);
    }
}

/// The next `length` bytes of `source`, as an answer's body that keeps to the site's rate. A source
/// that ends early breaks the connection, so that the peer does not take a part for the whole.
pub fn body(site: Arc<Site>, source: impl AsyncRead + Send + Unpin + 'static, length: u64) -> Body {
    let pieces = futures_util::stream::try_unfold((source, length), move |(mut source, left)| {
        let site = Arc::clone(&site);
        async move {
            if left == 0 {
                return io::Result::Ok(None);
            }
            let piece = next_piece(&site, &mut source, left).await?;
            let left = left - piece.len() as u64;
            Ok(Some((piece, (source, left))))
        }
    });
    Body::from_stream(pieces)
}

async fn next_piece(
    site: &Site,
    source: &mut (impl AsyncRead + Unpin),
    left: u64,
) -> io::Result<Bytes> {
    let rate = site.latest().limits.bytes_per_second;
    let share = rate.map_or(MAX_PIECE, |rate| rate / u64::from(PIECES_PER_SECOND));
    let length = share.clamp(MIN_PIECE, MAX_PIECE).min(left);
    let mut piece = vec![0; length as usize];
    source.read_exact(&mut piece).await?;
    if let Some(rate) = rate {
        site.throttle.wait(length, rate).await;
    }
    site.downloaded_bytes.fetch_add(length, Ordering::Relaxed);
    Ok(piece.into())
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn neither_idle_time_nor_abandoned_requests_count() {
        let (start, minute) = (Instant::now(), Duration::from_mins(1));
        let throttle = Throttle(Mutex::new(start - Duration::from_secs(2)));
        throttle.wait(60_000, 1000).await;
        let free_at = *throttle.0.lock().await;
        assert!(free_at >= start + minute - Duration::from_millis(20));
        assert_eq!(throttle.wait(60_000, 1000).now_or_never(), None);
        assert_eq!(*throttle.0.lock().await, free_at);
    }
}

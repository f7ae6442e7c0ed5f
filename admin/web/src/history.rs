//! The last hour of players and frame times, for the console's graphs.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use chrono::Utc;
use q3_server::Metrics;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Game;

const INTERVAL: Duration = Duration::from_secs(5);
const MAX_SAMPLES: usize = 720;

/// Five seconds of the server.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Sample {
    /// When they ended, in seconds since 1970.
    time: i64,
    /// The people connected.
    people: usize,
    /// The bots.
    bots: usize,
    /// How long a frame took on average, in milliseconds.
    frame_ms: f32,
    /// How many frames began over half a frame late.
    late_frames: u64,
}

#[derive(Default)]
pub struct History(Mutex<VecDeque<Sample>>);

impl History {
    pub async fn keep(&self, game: &Game) {
        let mut earlier: Option<Metrics> = None;
        loop {
            if let Ok((report, now)) = game.ask(|server| (server.report(), server.metrics())).await
            {
                let before = earlier.replace(now.clone()).unwrap_or_else(|| now.clone());
                let (timed, timed_before) = (&now.timing.duration, &before.timing.duration);
                let frames = (timed.count - timed_before.count).max(1) as f32;
                let bots = report.players.iter().filter(|player| player.is_bot).count();
                let mut samples = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                if samples.len() == MAX_SAMPLES {
                    samples.pop_front();
                }
                samples.push_back(Sample {
                    time: Utc::now().timestamp(),
                    people: report.players.len() - bots,
                    bots,
                    frame_ms: (timed.sum - timed_before.sum).as_secs_f32() * 1000.0 / frames,
                    late_frames: now.late_frames - before.late_frames,
                });
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    pub fn after(&self, time: i64) -> Vec<Sample> {
        let samples = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        samples.iter().filter(|sample| sample.time > time).copied().collect()
    }
}

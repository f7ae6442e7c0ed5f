//! Where a station's frames come from, and when each is due.

use std::collections::VecDeque;
use std::io::{Read, Seek};
use std::time::Duration;

use bytes::Bytes;
use tracing::{error, info, warn};

use crate::file::{self, MatchFile};
use crate::stream::is_key;
use crate::{Control, Pace, Stamp};

/// Many times what the longest delay takes in the busiest match.
const MAX_DELAYED_BYTES: usize = 512 << 20;
/// What keeping a frame takes besides its bytes.
const FRAME_OVERHEAD: usize = 64;
/// A station that is further behind than either of these jumps to the present.
const MAX_LAG: Duration = Duration::from_millis(500);
const MAX_LAG_FRAMES: usize = 50;

/// Where a station's frames come from.
pub struct Source(pub(super) Kind);

pub(super) enum Kind {
    Game(Queue),
    Feed(Queue),
    Replay(Box<Replay>),
}

pub(super) trait Input: Read + Seek {}
impl<T: Read + Seek> Input for T {}

impl Source {
    /// This process's game, by [`Order::Frame`](crate::Order::Frame).
    pub fn game() -> Self {
        Self(Kind::Game(Queue::default()))
    }

    /// Another station, by [`Station::take_cue`](crate::Station::take_cue).
    pub fn feed() -> Self {
        Self(Kind::Feed(Queue::default()))
    }

    /// The recorded match in `file`.
    pub fn replay(file: impl Read + Seek + 'static) -> Result<Self, file::Error> {
        let mut file = MatchFile::open(Box::new(file) as Box<dyn Input>)?;
        file.seek(Duration::ZERO)?;
        let next = Some((Duration::ZERO, file.state.as_key_frame().into()));
        let (position, due, pace) = Default::default();
        let replay = Replay { file, next, position, due, pace, has_jumped: true };
        Ok(Self(Kind::Replay(Box::new(replay))))
    }

    /// When the next frame is to be shown, if there is one.
    pub(super) fn due(&self, delay: Duration) -> Option<Duration> {
        match &self.0 {
            Kind::Game(queue) | Kind::Feed(queue) => Some(queue.frames.front()?.0 + delay),
            Kind::Replay(it) => {
                it.next.as_ref().filter(|_| it.has_jumped || !it.pace.is_paused).map(|_| it.due)
            }
        }
    }

    /// Whether so much is overdue that viewers are better served by a jump.
    pub(super) fn is_far_behind(&self, now: Duration, delay: Duration) -> bool {
        let (Kind::Game(queue) | Kind::Feed(queue)) = &self.0 else { return false };
        let is_due =
            |index, lag| queue.frames.get(index).is_some_and(|(at, _)| *at + delay + lag <= now);
        is_due(0, MAX_LAG) || is_due(MAX_LAG_FRAMES, Duration::ZERO)
    }

    /// Takes the next frame, if it is due.
    pub(super) fn take(&mut self, now: Duration, delay: Duration) -> Option<Bytes> {
        self.due(delay).filter(|&due| due <= now)?;
        match &mut self.0 {
            Kind::Game(queue) | Kind::Feed(queue) => queue.pop(),
            Kind::Replay(replay) => replay.take(now),
        }
    }
}

/// Frames that wait, each with the time at which it was played or has arrived.
#[derive(Default)]
pub(super) struct Queue {
    frames: VecDeque<(Duration, Bytes)>,
    pub bytes: usize,
    has_overflowed: bool,
}

impl Queue {
    pub fn push(&mut self, at: Duration, frame: Bytes) {
        let is_full = self.bytes + frame.len() > MAX_DELAYED_BYTES;
        if is_full && !self.has_overflowed {
            warn!("TV leaves out a part of the match, since its delay has filled 512 MiB");
        }
        self.has_overflowed = is_full || self.has_overflowed && !is_key(&frame);
        if !self.has_overflowed {
            self.bytes += frame.len() + FRAME_OVERHEAD;
            self.frames.push_back((at, frame));
        }
    }

    fn pop(&mut self) -> Option<Bytes> {
        let (_, frame) = self.frames.pop_front()?;
        self.bytes -= frame.len() + FRAME_OVERHEAD;
        Some(frame)
    }
}

/// A recorded match that is being played.
pub(super) struct Replay {
    file: MatchFile<Box<dyn Input>>,
    /// The frame that comes next, with its time in the match.
    next: Option<(Duration, Bytes)>,
    /// The time in the match of the frame that was shown last.
    pub position: Duration,
    due: Duration,
    pace: Pace,
    /// Whether the next frame follows a seek, and so is shown even in a pause.
    has_jumped: bool,
}

impl Replay {
    /// Its pace. At its end it is as good as paused.
    pub fn pace(&self) -> Pace {
        Pace { is_paused: self.pace.is_paused || self.next.is_none(), ..self.pace }
    }

    pub fn control(&mut self, control: Control, now: Duration) {
        self.due = now;
        match control {
            Control::Pace(pace) => self.pace = pace,
            Control::Seek(time) => {
                self.has_jumped = true;
                self.next = match self.file.seek(time) {
                    Ok(()) => Some((self.file.position(), self.file.state.as_key_frame().into())),
                    Err(cause) => self.pass_over(&cause).then(|| self.read()).flatten(),
                };
            }
        }
    }

    fn take(&mut self, now: Duration) -> Option<Bytes> {
        let (at, frame) = self.next.take()?;
        (self.position, self.has_jumped, self.next) = (at, false, self.read());
        match &self.next {
            Some((next_at, _)) => {
                let step = next_at.saturating_sub(at).min(Duration::from_secs(1));
                let start = if self.due + MAX_LAG < now { now } else { self.due };
                self.due = start + self.pace.real(step);
            }
            None => info!("The replay has ended, at {}. Type seek 0 to play it again.", Stamp(at)),
        }
        Some(frame)
    }

    fn read(&mut self) -> Option<(Duration, Bytes)> {
        loop {
            let cause = match self.file.next_frame() {
                Ok(entry) => return entry.map(|it| (it.at, Bytes::copy_from_slice(it.frame))),
                Err(cause) => cause,
            };
            self.pass_over(&cause).then_some(())?;
        }
    }

    fn pass_over(&mut self, cause: &file::Error) -> bool {
        error!("the replay leaves out a part of its file, because {cause}");
        self.file.skip_damage()
    }
}

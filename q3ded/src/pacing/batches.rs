//! Decides how long players' input may gather.
//!
//! Nothing is sent between frames, so input could wait until the frame. Three things cut that short:
//! a long batch would make the frame late, it would keep a query waiting, and the system's buffer
//! must not overflow. So this follows how fast input arrives and how long it takes to run.

use std::time::Duration;

use super::NAP;

/// The time over which input is measured.
const WINDOW: Duration = Duration::from_millis(250);
/// The most work that may gather. A query waits for what has gathered so far.
const MAX_WORK: Duration = Duration::from_millis(2);
/// A batch may hold its frame up by this much. Waking a second time for so little is not worth it.
const TOLERANCE: Duration = Duration::from_micros(300);
/// How much longer than usual a batch is allowed for.
const MARGIN: f32 = 1.25;
/// What is left of a peak in the rate after each window. Floods come in waves.
const FADE: f32 = 0.95;

/// What input has been like lately.
#[derive(Debug, Default)]
pub struct Batches {
    window_start: Duration,
    datagrams: u32,
    work: Duration,
    /// The share of the time that running input takes.
    load: f32,
    /// Datagrams a second.
    rate: f32,
    last_read: Duration,
    last_run: Duration,
}

impl Batches {
    /// Notes that a read at `now` found `count` datagrams, in a buffer with `room` for so many.
    pub fn note_read(&mut self, now: Duration, count: u32, room: u32) {
        let gathered = now.saturating_sub(std::mem::replace(&mut self.last_read, now));
        if count > room / 2 {
            self.rate = self.rate.max(count as f32 / gathered.max(NAP).as_secs_f32());
        }
        self.datagrams += count;
        let elapsed = now.saturating_sub(self.window_start);
        if elapsed >= WINDOW {
            self.load = self.work.div_duration_f32(elapsed);
            self.rate = (self.rate * FADE).max(self.datagrams as f32 / elapsed.as_secs_f32());
            (self.window_start, self.datagrams, self.work) = (now, 0, Duration::ZERO);
        }
    }

    /// Notes that all the input that had been read ran between these times.
    pub fn note_run(&mut self, start: Duration, end: Duration) {
        self.work += end.saturating_sub(start);
        self.last_run = start;
    }

    /// When the system's buffer was last read.
    pub fn last_read(&self) -> Duration {
        self.last_read
    }

    /// When a buffer with `room` for so many datagrams will be two thirds full.
    pub fn read_by(&self, room: u32) -> Duration {
        self.after(self.last_read, room as f32 * 2.0 / 3.0 / self.rate)
    }

    /// When to run the input that a frame at `frame` needs.
    pub fn run_by(&self, frame: Duration) -> Duration {
        let work = frame.saturating_sub(self.last_run).mul_f32((self.load * MARGIN).min(1.0));
        let in_time = frame - work.saturating_sub(TOLERANCE);
        in_time.min(self.after(self.last_run, MAX_WORK.as_secs_f32() / self.load))
    }

    /// `seconds` is infinite while there is no input.
    fn after(&self, start: Duration, seconds: f32) -> Duration {
        start.saturating_add(Duration::try_from_secs_f32(seconds).unwrap_or(Duration::MAX).max(NAP))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Duration = Duration::from_millis(25);
    const SECOND: Duration = Duration::from_secs(1);
    const ROOM: u32 = 1800;

    /// After a second of frames that each had `count` datagrams, of 5 microseconds each.
    fn after_a_second(count: u32) -> Batches {
        let mut batches = Batches::default();
        for now in (1..=40).map(|frame| FRAME * frame) {
            batches.note_read(now, count, ROOM);
            batches.note_run(now, now + Duration::from_micros(5) * count);
        }
        batches
    }

    fn micros_until(time: Duration) -> u128 {
        (time - SECOND + Duration::from_nanos(500)).as_micros()
    }

    #[test]
    fn a_small_batch_runs_with_its_frame() {
        for count in [0, 25] {
            let batches = after_a_second(count);
            assert_eq!(batches.run_by(SECOND + FRAME), SECOND + FRAME);
            assert!(batches.read_by(ROOM) > SECOND + FRAME);
        }
    }

    #[test]
    fn a_large_batch_starts_early_and_the_rest_runs_with_the_frame() {
        let mut batches = after_a_second(200);
        let early = batches.run_by(SECOND + FRAME);
        assert_eq!(micros_until(early), 25_000 - 1250 + 300);
        batches.note_run(early, early);
        assert_eq!(batches.run_by(SECOND + FRAME), SECOND + FRAME);
    }

    #[test]
    fn no_more_work_gathers_than_a_query_can_wait_for() {
        assert_eq!(micros_until(after_a_second(800).run_by(SECOND + FRAME)), 12_500);
    }

    #[test]
    fn a_small_buffer_is_read_before_it_fills() {
        assert_eq!(micros_until(after_a_second(200).read_by(90)), 7500);
    }

    #[test]
    fn a_flood_shortens_the_next_wait_and_is_forgotten_slowly() {
        let mut batches = after_a_second(25);
        batches.note_read(SECOND + FRAME, 2 * ROOM, ROOM);
        assert_eq!(micros_until(batches.read_by(ROOM) - FRAME), 8333);
        let wait_after = |batches: &mut Batches, seconds: u32| {
            let start = batches.last_read();
            (1..=40 * seconds).for_each(|frame| batches.note_read(start + FRAME * frame, 25, ROOM));
            batches.read_by(ROOM) - batches.last_read()
        };
        assert!(wait_after(&mut batches, 2) < FRAME);
        assert!(wait_after(&mut batches, 10) > FRAME);
    }
}

//! From a frame that is due to the viewers' snapshots.

use std::time::Duration;

use bytes::Bytes;
use q3_base::Words;
use q3_server::{Moment, SERVERINFO, SYSTEMINFO, ServerCommand};
use tracing::warn;

use super::Station;
use super::audience::{Group, Place};
use super::director::Director;
use super::show::Show;
use super::viewer::Scene;
use crate::feed::Cue;
use crate::roles::shows_scores;

/// While the picture stands still it is sent this often, which keeps clients' clocks still too.
const REPEAT: Duration = Duration::from_millis(50);
/// Frames that are overdue together are spread out, up to this far apart, since a viewer's rate
/// would let only the first of a burst through.
const MAX_SPACING: Duration = Duration::from_millis(25);
/// A frame that is this much overdue is not just late.
const PATIENCE: Duration = Duration::from_millis(250);
/// How often viewers are told why the picture stands still. Clients show it for three seconds.
const NOTICE_INTERVAL: Duration = Duration::from_millis(2500);

/// When snapshots were sent, and how far the present round of them has come.
#[derive(Default)]
pub struct Schedule {
    /// When the last new frame was shown, and how long after the one before by the game's clock.
    shown_at: Duration,
    step: Duration,
    sent_at: Duration,
    noticed_at: Duration,
    /// The time that links count their `snaps` by. It moves at least a whole step for each frame,
    /// so no viewer misses one that comes a little early.
    link_time: Duration,
    /// The next group to be sent this round's snapshots.
    next_group: Option<usize>,
    pub is_standing_still: bool,
}

impl Station {
    /// Sends what is due of the match, and says when more will be. It stops after each group of
    /// viewers, so that their input can be read in between.
    pub(super) fn broadcast(&mut self) -> Option<Duration> {
        let now = self.env.now();
        if self.schedule.next_group.is_none() {
            if let Some(commands) = self.take_frames() {
                self.show_frame(commands);
            } else if self.repeat_due().is_some_and(|due| due <= now) {
                self.repeat_frame();
            }
        }
        if let Some(group) = self.schedule.next_group.take() {
            self.send_group(group);
        }
        let unfinished = self.schedule.next_group.map(|_| now);
        [unfinished, self.frame_due(), self.repeat_due()].into_iter().flatten().min()
    }

    fn frame_due(&self) -> Option<Duration> {
        let Schedule { shown_at, step, .. } = self.schedule;
        Some(self.source.due(self.delay())?.max(shown_at + (step / 2).min(MAX_SPACING)))
    }

    fn repeat_due(&self) -> Option<Duration> {
        let Schedule { shown_at, step, sent_at, .. } = self.schedule;
        let patience = if self.pace.is_paused { REPEAT } else { step + PATIENCE };
        self.show.as_ref().map(|_| (shown_at + patience).max(sent_at + REPEAT))
    }

    /// Reads the frame that is due, or all up to the present if many are. Gives the commands to
    /// show, if there is a new picture.
    fn take_frames(&mut self) -> Option<Vec<ServerCommand>> {
        let (now, delay) = (self.env.now(), self.delay());
        self.frame_due().filter(|&due| due <= now)?;
        let is_jump = self.source.is_far_behind(now, delay);
        let mut frame = self.source.take(now, delay)?;
        let mut commands = self.read(&frame);
        if is_jump {
            while let Some(next) = self.source.take(now, delay) {
                commands = self.read(&next);
            }
            frame = self.state.as_key_frame().into();
        }
        if commands.is_some() {
            self.cues.push(Cue::Frame(frame));
        }
        commands
    }

    fn read(&mut self, frame: &Bytes) -> Option<Vec<ServerCommand>> {
        let was_whole = self.state.is_whole();
        match self.state.read(frame) {
            Ok(news) => {
                // A frame that failed may have changed any string.
                self.stale_strings.extend(if was_whole {
                    0..0
                } else {
                    0..q3_abi::MAX_CONFIGSTRINGS
                });
                self.stale_strings.extend(news.strings);
                if news.has_scores {
                    let viewers = self.audience.groups.iter_mut().flat_map(|it| &mut it.viewers);
                    viewers.for_each(|viewer| viewer.has_scores = false);
                }
                Some(news.commands)
            }
            Err(cause) => {
                if was_whole {
                    warn!("TV waits for the next key frame, because {cause}");
                }
                None
            }
        }
    }

    fn show_frame(&mut self, mut commands: Vec<ServerCommand>) {
        let (state, now) = (&self.state, self.env.now());
        let show = match &mut self.show {
            Some(show) if show.leads_to(state) => show,
            show => {
                self.last_id += 1;
                (self.director, self.stale_strings) = (Director::default(), <_>::default());
                self.audience.groups.iter_mut().for_each(|it| it.clients.leave_world(&self.env));
                show.insert(Show::load(&mut self.env, state, self.last_id, self.pace))
            }
        };
        let step = state.time.abs_diff(std::mem::replace(&mut show.time, state.time)).min(1000);
        commands.retain(|command| !is_the_engines(command));
        if std::mem::replace(&mut show.match_id, state.match_id) != state.match_id {
            commands.insert(0, b"map_restart\n"[..].into());
        }
        self.director.watch(state);
        let step = self.pace.real(Duration::from_millis(step.into()));
        (self.schedule.shown_at, self.schedule.step, self.schedule.is_standing_still) =
            (now, step, false);
        self.begin_round(step, &commands);
    }

    fn repeat_frame(&mut self) {
        let (now, schedule) = (self.env.now(), &mut self.schedule);
        schedule.is_standing_still = true;
        let is_due = now >= schedule.noticed_at.max(schedule.shown_at) + NOTICE_INTERVAL;
        let notice = (is_due && !self.pace.is_paused).then(|| {
            schedule.noticed_at = now;
            b"cp \"Waiting for the match\""[..].into()
        });
        self.begin_round(REPEAT, notice.as_slice());
    }

    fn begin_round(&mut self, step: Duration, commands: &[ServerCommand]) {
        let Self { env, audience, state, schedule, show: Some(show), .. } = self else { return };
        let mut changes = Vec::new();
        for index in std::mem::take(&mut self.stale_strings) {
            if show.refresh(index, env, state, self.pace) {
                audience.groups.iter_mut().for_each(|group| group.clients.mark_stale(index));
                changes.extend(show.strings.commands(index));
            }
        }
        audience.tell_all(&[&changes, commands].concat());
        show.history.record(state.entities(), audience.oldest_frame_needed());
        schedule.link_time = (schedule.link_time + step).max(env.now());
        (schedule.sent_at, schedule.next_group) = (env.now(), Some(0));
    }

    fn send_group(&mut self, group: usize) {
        let Some(Group { clients, .. }) = self.audience.groups.get_mut(group) else { return };
        clients.retune_links(&self.env);
        for slot in clients.slots.numbers() {
            if let Some(step) = self.audience.groups[group].clients.tend(&self.env, slot) {
                self.take_step(Place { group, slot }, step);
            }
        }
        let Self { env, outputs, audience, state, schedule, show: Some(show), .. } = self else {
            return;
        };
        let is_standing_still = schedule.is_standing_still;
        let scene = Scene { state, directors_choice: self.director.choice, is_standing_still };
        let Group { clients, viewers } = &mut audience.groups[group];
        // A game sends the scores unasked to those whose clients show them unasked.
        for slot in clients.slots.numbers() {
            let viewer = &mut viewers[slot.index()];
            if !viewer.has_scores
                && clients.slots.player(slot).is_some_and(|it| it.is_playing)
                && viewer.followed(scene).is_some_and(|(_, seat)| shows_scores(&seat.player))
            {
                viewer.has_scores = true;
                // A viewer that is too far behind is dropped at the next command for all.
                let _ = state.scores.iter().try_for_each(|command| clients.queue(slot, command));
            }
        }
        let (history, due_at) = (&mut show.history, schedule.link_time);
        let frame = history.frame();
        let view_of = &mut |slot: q3_abi::ClientNum| viewers[slot.index()].view(scene, frame);
        let moment = Moment { due_at, time: show.time, flags: state.flags(), history, view_of };
        clients.send_frame(env, &mut outputs.outbox, moment);
        schedule.next_group = Some(group + 1).filter(|&next| next < audience.groups.len());
    }
}

/// Whether a command would end a viewer's connection, or change the terms of it.
fn is_the_engines(command: &[u8]) -> bool {
    let words = Words::parse(command);
    let is_info = [SERVERINFO, SYSTEMINFO].contains(&(words.int(1) as usize));
    words.is("disconnect")
        || is_info && ["cs", "bcs0", "bcs1", "bcs2"].iter().any(|it| words.is(it))
}

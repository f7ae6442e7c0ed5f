//! One frame of the match: bots think, the game runs, and everyone is sent what they see.

use std::time::Duration;

use q3_abi::{GameCall, Result};

use super::Live;
use super::syscalls::or_report;
use crate::clients::{Driver, Moment, Phase, Sight, Slots};
use crate::frame::Frame;
use crate::level::Level;
use crate::metrics::{Part, Reading, Stopwatch};
use crate::parts::Parts;
use crate::settings::{BOT_ENABLE, TIMESCALE};
use crate::sightlines::Sightlines;
use crate::snapshot::{Snapshots, Viewer};

/// Where a frame stands on the clock.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The latest moment at which a frame was due.
    pub due_at: Duration,
    /// How long after the earliest such moment it starts.
    pub delay: Duration,
    /// How many steps the game takes. More than one make up for a stall.
    pub steps: u32,
}

impl Live<'_> {
    /// Runs a frame.
    pub fn run_frame(&mut self, schedule: Schedule) -> Result {
        // The operator's loads, unloads and pauses of plugins wait for this moment.
        if let Some(plugins) = self.plugins.active().cloned() {
            plugins.apply_changes(self)?;
        }
        let interval = self.parts.env.frame_interval();
        let reading = self.parts.outputs.times_frames.then(|| self.reading());
        let metrics = &mut self.parts.outputs.metrics;
        metrics.frames += 1;
        metrics.late_frames += u64::from(schedule.delay > interval / 2);
        let mut watch = reading.map(|it| Stopwatch::start(&mut metrics.timing, schedule.delay, it));

        self.publish_info()?;
        self.parts.clients.retune_links(&self.parts.env);
        share_pings(&self.parts.clients.slots, self.level);
        self.lap(&mut watch, Part::Other);
        self.run_bots()?;
        self.lap(&mut watch, Part::Bots);
        let speed = self.parts.env.cvars.get(TIMESCALE);
        let step = ((interval.as_millis() as f32 * speed) as i32).max(1);
        for _ in 0..schedule.steps {
            self.level.time = self.level.time.saturating_add(step);
            self.call(GameCall::RunFrame { time: self.level.time })?;
        }
        self.lap(&mut watch, Part::Game);
        for number in self.parts.clients.slots.numbers() {
            if let Some(step) = self.parts.clients.tend(&self.parts.env, number) {
                self.take_step(number, step)?;
            }
        }
        self.lap(&mut watch, Part::Other);
        show_frame(self.parts, self.level, schedule.due_at);
        self.lap(&mut watch, Part::Snapshots);
        or_report(&mut self.parts.env, self.level.game_files.flush());
        self.lap(&mut watch, Part::Other);
        if let Some(watch) = watch {
            watch.stop(&mut self.parts.outputs.metrics.timing);
        }
        Ok(())
    }

    /// Lets the bots think, at the level's present time.
    pub(super) fn run_bots(&mut self) -> Result {
        if self.parts.env.cvars.get(BOT_ENABLE) {
            self.level.world.data.prefetch_entities();
            self.call(GameCall::BotFrame { time: self.level.time })?;
        }
        Ok(())
    }

    fn reading(&self) -> Reading {
        Reading { now: self.parts.env.clock.now(), plugins: self.plugins.time_in_hooks() }
    }

    fn lap(&mut self, watch: &mut Option<Stopwatch>, part: Part) {
        if let Some(watch) = watch {
            let reading = self.reading();
            watch.lap(&mut self.parts.outputs.metrics.timing, part, reading);
        }
    }
}

/// The game shows each player's ping on its scoreboard.
fn share_pings(slots: &Slots, level: &Level) {
    for (number, client) in slots.present().filter(|(_, client)| !client.is_bot()) {
        if let Some(player) = level.world.data.player(number) {
            player.field(|p| &p.ping).set(client.ping());
        }
    }
}

/// Shows the frame to the bots, the people and the onlookers, in that order.
fn show_frame(parts: &mut Parts, level: &mut Level, due_at: Duration) {
    let Parts { env, outputs, clients, features, .. } = parts;
    let watched = features.onlookers().filter_map(|it| it.oldest_needed(env)).min();
    let awaited = clients.oldest_frame_needed();
    if watched.is_some() || clients.slots.iter().any(|(_, it)| it.phase == Phase::Playing) {
        let oldest_needed = awaited.into_iter().chain(watched).min();
        level.snapshots.capture(&mut level.world, oldest_needed);
    }
    if watched.is_some() {
        level.snapshots.scene.keep_outlooks();
    }
    for (number, client) in clients.slots.iter_mut() {
        if let Driver::Bot(sight) = &mut client.driver {
            *sight = Sight::From(Viewer::of(number, &level.world));
        }
    }

    let Snapshots { history, scene } = &mut level.snapshots;
    let (frame, time, flags) = (history.frame(), level.time, level.terms.snapshot_flags());
    let (map, map_checksum, world) = (level.name.as_ref(), level.map_checksum, &level.world);
    let sightlines = Sightlines { env, map, map_checksum, time, world };
    let mut filter = features.filter().filter(|_| awaited.is_some());
    filter.take_if(|it| !it.prepare(&sightlines));
    let view_of = &mut |number| {
        let mut view = scene.view(number, world, frame);
        if let Some(filter) = &mut filter {
            let seen = &mut view.selection.entities;
            let candidates = scene.only_in_plain_view(*seen, view.player.client, world);
            let hidden = filter.hide(number, candidates, &sightlines) & candidates;
            outputs.metrics.withheld_players += hidden.count_clients() as u64;
            *seen = *seen - hidden;
        }
        view
    };
    clients.send_frame(env, &mut outputs.outbox, Moment { due_at, time, flags, history, view_of });

    if watched.is_some() {
        for onlooker in features.onlookers().filter(|it| it.oldest_needed(env).is_some()) {
            onlooker.see(&mut Frame::new(env, level, clients));
        }
    }
    clients.restart_journal(watched.is_some());
}

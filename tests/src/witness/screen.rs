//! What one client draws and plays, frame by frame.
//!
//! It shows the entities of the snapshot before the latest, on their way to where the latest has
//! them. Its own eye is the latest snapshot's, moved on by every command since. When a snapshot
//! corrects that, the difference fades over 100 ms.

use std::collections::{HashMap, VecDeque};
use std::f32::consts::TAU;
use std::sync::LazyLock;
use std::time::Duration;

use q3_abi::{EntityState, MAX_CLIENTS, PlayerState, UserCommand};
use q3_base::Vec3;
use q3_client::Client;

use super::prediction::Prediction;
use super::rover::Rover;
use super::{Testimony, Witness};

/// The furthest that either of the client's sound systems plays.
const EARSHOT: f32 = 1536.0;
const ERROR_DECAY: f32 = 0.1;
const SILENT_AFTER: i32 = 300;

// The game's numbers.
const PLAYER: i32 = 1;
const FIRST_EVENT: i32 = 14;
const IS_DEAD: i32 = 0x1;
const HAS_TELEPORTED: i32 = 0x4;
const IS_PLAYERS_EVENT: i32 = 0x10;
const HUMMING_WEAPONS: [i32; 3] = [6, 7, 9];
const SPAWN_COUNT: usize = 4;

/// A snapshot, with and without the filter.
struct Shot {
    time: i32,
    arrived: Duration,
    player: PlayerState,
    sent: Vec<EntityState>,
    all: Vec<EntityState>,
}

fn find(entities: &[EntityState], number: i32) -> Option<&EntityState> {
    entities.iter().find(|it| it.number == number)
}

impl Shot {
    fn enemies(&self) -> impl Iterator<Item = &EntityState> {
        self.all.iter().filter(|it| it.kind == PLAYER && it.number < MAX_CLIENTS as i32)
    }

    fn lacks(&self, number: i32) -> bool {
        find(&self.all, number).is_some() && find(&self.sent, number).is_none()
    }
}

pub struct Screen<'a> {
    witness: &'a Witness,
    pub testimony: Testimony,
    rover: Rover,
    /// The latest two snapshots.
    shots: VecDeque<Shot>,
    commands: VecDeque<UserCommand>,
    /// What is left of the latest correction, and when that was made.
    error: (Vec3, Duration),
    /// When each player was last heard.
    heard: HashMap<i32, i32>,
    /// For each player, the triangle that last stopped each ray.
    blockers: Vec<Vec<usize>>,
}

impl<'a> Screen<'a> {
    pub fn new(witness: &'a Witness, seed: u64) -> Self {
        let (testimony, shots, commands, error, heard) = Default::default();
        Self {
            witness,
            testimony,
            rover: Rover::new(seed),
            shots,
            commands,
            error,
            heard,
            blockers: vec![Vec::new(); MAX_CLIENTS],
        }
    }

    /// `truth` gives the unfiltered entities for a slot and a time.
    pub fn draw(
        &mut self,
        client: &mut Client,
        now: Duration,
        truth: impl FnOnce((usize, i32)) -> Option<Vec<EntityState>>,
    ) {
        self.commands.extend(client.latest_input());
        self.commands.drain(..self.commands.len().saturating_sub(64));
        let snapshot = client.snapshot().expect("a client in the world");
        let (time, player) = (snapshot.header.server_time, snapshot.player);
        let is_new = self.shots.back().is_none_or(|it| it.time != time);
        if is_new {
            let all = truth((player.client as usize, time)).expect("the frame of a snapshot");
            let spawns = self.shots.back().map(|it| it.player.persistent[SPAWN_COUNT]);
            self.shots.push_back(Shot {
                time,
                arrived: now,
                player,
                sent: snapshot.entities.clone(),
                all,
            });
            self.shots.drain(..self.shots.len().saturating_sub(2));
            if player.client % 2 == 0 && spawns != Some(player.persistent[SPAWN_COUNT]) {
                client.command("give all").expect("room for a command");
            }
        }
        let shots = std::mem::take(&mut self.shots);
        if let (Some(shown), Some(next)) = (shots.front(), shots.get(1)) {
            // A client does not predict across a teleport.
            let has_teleported =
                (shown.player.entity_flags ^ next.player.entity_flags) & HAS_TELEPORTED != 0;
            let predicted = self.predict(if has_teleported { shown } else { next }, i32::MAX);
            client.controls().input = self.rover.input(&predicted);
            let origin = predicted.player.origin;
            let height = Vec3::UP * predicted.player.view_height as f32;
            if is_new {
                let correction = self.predict(shown, i32::MAX).player.origin - origin;
                self.error = (
                    if has_teleported { Vec3::ZERO } else { self.error_at(now) + correction },
                    now,
                );
                let expected = self.predict(shown, next.player.command_time).player.origin;
                self.testimony.errors.push((expected - next.player.origin).length());
            }
            let eye = origin + height + self.error_at(now);
            self.look(eye, shown, next, now);
            if is_new {
                let ear = next.player.origin + height;
                self.listen(ear, if has_teleported { ear } else { origin + height }, shown, next);
            }
        }
        self.shots = shots;
    }

    fn error_at(&self, now: Duration) -> Vec3 {
        self.error.0 * (1.0 - (now - self.error.1).as_secs_f32() / ERROR_DECAY).max(0.0)
    }

    fn predict<'b>(&self, from: &'b Shot, until: i32) -> Prediction<'b>
    where
        'a: 'b,
    {
        let mut prediction =
            Prediction { map: &self.witness.map, entities: &from.sent, player: from.player };
        self.commands.iter().filter(|it| it.server_time <= until).for_each(|it| prediction.run(it));
        prediction
    }

    /// Checks the enemies that are not drawn, or that stand still for want of their next place.
    fn look(&mut self, eye: Vec3, shown: &Shot, next: &Shot, now: Duration) {
        self.testimony.frames += 1;
        let share = (now - next.arrived).as_secs_f32() * 1000.0 / (next.time - shown.time) as f32;
        for enemy in shown.enemies() {
            let later = find(&next.all, enemy.number)
                .filter(|it| (it.flags ^ enemy.flags) & HAS_TELEPORTED == 0);
            let (from, to) = (enemy.position.base, later.unwrap_or(enemy).position.base);
            let place = from + (to - from) * share.min(1.0);
            let has_teleported =
                (shown.player.entity_flags ^ next.player.entity_flags) & HAS_TELEPORTED != 0;
            let is_frozen = later.is_some() && !has_teleported && next.lacks(enemy.number);
            if (shown.lacks(enemy.number) || is_frozen) && self.can_see(eye, enemy.number, place) {
                let (map, how) = (
                    &self.witness.name,
                    if shown.lacks(enemy.number) { "missing" } else { "frozen" },
                );
                self.testimony
                    .missing
                    .push(format!("{map}: {how} at {} ms, from {eye:?} to {place:?}", shown.time));
            }
        }
    }

    /// Casts 203 rays, at rings that reach well outside a player's box for the weapon and the limbs.
    fn can_see(&mut self, eye: Vec3, enemy: i32, place: Vec3) -> bool {
        static RINGS: LazyLock<Vec<Vec3>> = LazyLock::new(|| {
            let ring = |(radius, count): (f32, u16)| {
                let turns = (0..count).map(move |it| f32::from(it) * TAU / f32::from(count));
                turns.map(move |turn| Vec3::new(turn.cos(), turn.sin(), 0.0) * radius)
            };
            let level = || [(0.0, 1), (27.0, 16), (15.0, 12)].into_iter().flat_map(ring);
            let heights = [8.0, 36.0, -23.0, 27.0, -12.0, 18.0, -2.0].into_iter();
            heights.flat_map(|z| level().map(move |it| it.with_z(z))).collect()
        });
        let (scenery, blockers) = (&self.witness.scenery, &mut self.blockers[enemy as usize]);
        blockers.resize(RINGS.len(), 0);
        RINGS.iter().zip(blockers).any(|(&offset, it)| scenery.is_clear(eye, place + offset, it))
    }

    /// Checks the sounds of a new snapshot, and counts its hidden enemies.
    fn listen(&mut self, ear: Vec3, predicted: Vec3, before: &Shot, shot: &Shot) {
        let is_near = |it: &EntityState| {
            [ear, predicted].iter().any(|&ear| (it.position.base - ear).length() < EARSHOT)
        };
        let hums = |it: &EntityState| {
            it.loop_sound != 0 || it.kind == PLAYER && HUMMING_WEAPONS.contains(&it.weapon)
        };
        for entity in shot.all.iter().filter(|it| is_near(it)) {
            let earlier = find(&before.all, entity.number);
            let is_event = match entity.kind {
                FIRST_EVENT.. => earlier.is_none_or(|it| it.kind != entity.kind),
                _ => entity.event != 0 && earlier.is_none_or(|it| it.event != entity.event),
            };
            let is_borrowed = entity.kind >= FIRST_EVENT && entity.flags & IS_PLAYERS_EVENT != 0;
            let source = if is_borrowed { entity.other_entity } else { entity.number };
            if is_event {
                self.heard.insert(source, shot.time);
            }
            if is_event || hums(entity) {
                self.testimony.sounds += 1;
                if shot.lacks(entity.number) || shot.lacks(source) {
                    self.testimony
                        .lost
                        .push(format!("{}: at {} ms, {entity:?}", self.witness.name, shot.time));
                }
            }
        }
        for enemy in shot.enemies().filter(|it| it.flags & IS_DEAD == 0) {
            let is_silent =
                self.heard.get(&enemy.number).is_none_or(|it| shot.time - it > SILENT_AFTER);
            if is_silent && !self.can_see(predicted, enemy.number, enemy.position.base) {
                self.testimony.hidden += 1;
                self.testimony.humming += usize::from(hums(enemy) && is_near(enemy));
                self.testimony.withheld += usize::from(shot.lacks(enemy.number));
            }
        }
    }
}

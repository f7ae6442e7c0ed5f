//! One bot during one step: its controls, and what it can feel of its surroundings.

use q3_abi::bot::{AreaTrace, MoveFlags, MoveResult, MoveResultFlags, Presence};
use q3_abi::{ClientNum, Contents, EntityNum};
use q3_base::Vec3;

use super::geometry::{Heading, view_angles};
use super::{MoveState, Surroundings};
use crate::actions::{Actions, Controls, bot_client};
use crate::navigation::{Navigation, OBSTACLES, entity_hit, entity_underfoot, player_size};
use crate::world::World;
use crate::{Random, Variables};

/// The highest edges that a player walks up and jumps onto, unless the game sets others.
const DEFAULT_STEP_HEIGHT: f32 = 18.0;
const DEFAULT_BARRIER_HEIGHT: f32 = 32.0;

/// How far ahead a bot feels for an entity in its way.
const FEELER_LENGTH: f32 = 3.0;
/// A direction counts as sideways while its upward part is smaller than this.
const SIDEWAYS_SLOPE: f64 = 0.7;
/// Moving sideways, a bot ignores whatever touches only this much of the top of its box.
const HEADROOM: f32 = 10.0;

/// A bot with no floor this far below it is over a gap already, which is said to be this far away.
const FLOOR_SEARCH_DEPTH: f32 = 60.0;
const GAP_UNDERFOOT: f32 = 1.0;
/// The floor ahead is probed at intervals of the first distance, as far as the second.
const GAP_PROBE_INTERVAL: u8 = 8;
const GAP_PROBE_RANGE: u8 = 100;
/// Each probe starts this far above the last floor, and ends that and a barrier's height below it.
const GAP_PROBE_MARGIN: f32 = 24.0;
/// A floor is a gap if it lies lower than the last by this much more than a step.
const GAP_DEPTH_BEYOND_STEP: f32 = 8.0;
/// A gap is harmless if there is water this far below where the probe ended.
const WATER_PROBE_DEPTH: f32 = 20.0;
/// The first floor is taken to be this much higher than where it was found.
const FLOOR_CLEARANCE: f32 = 1.0;
/// A bot looks for a barrier as far ahead as it goes in this share of the time until it next thinks.
const BARRIER_LOOKAHEAD: f64 = 0.5;

pub struct Pilot<'a> {
    pub navigation: &'a mut Navigation,
    pub world: &'a dyn World,
    pub actions: &'a mut Actions,
    pub variables: &'a Variables,
    pub random: &'a mut Random,
    pub state: &'a mut MoveState,
    pub client: ClientNum,
    pub origin: Vec3,
    /// The highest edge that a player walks up.
    step_height: f32,
    /// The highest edge that a player jumps onto.
    pub barrier_height: f32,
    /// What the step will report.
    pub result: MoveResult,
}

impl<'a> Pilot<'a> {
    pub fn new(around: Surroundings<'a>, state: &'a mut MoveState) -> Option<Self> {
        let Surroundings { navigation, world, actions, variables, random } = around;
        Some(Self {
            client: bot_client(state.body.client)?,
            origin: state.body.origin,
            step_height: variables.value("sv_step", DEFAULT_STEP_HEIGHT),
            barrier_height: variables.value("sv_maxbarrier", DEFAULT_BARRIER_HEIGHT),
            result: MoveResult::default(),
            navigation,
            world,
            actions,
            variables,
            random,
            state,
        })
    }

    pub fn controls(&mut self) -> &mut Controls {
        self.actions.controls(self.client)
    }

    pub fn now(&self) -> f32 {
        self.navigation.time()
    }

    /// Whether any of these flags is set.
    pub fn is(&self, flags: MoveFlags) -> bool {
        self.state.body.flags.intersects(flags)
    }

    pub fn set(&mut self, flags: MoveFlags, value: bool) {
        self.state.body.flags.set(flags, value);
    }

    pub fn level_heading(&self, target: Vec3) -> Heading {
        Heading::level(self.origin, target)
    }

    /// Level for a bot that walks, and straight for one that swims.
    pub fn heading(&self, target: Vec3) -> Heading {
        if self.is(MoveFlags::SWIMMING) {
            Heading::straight(self.origin, target)
        } else {
            self.level_heading(target)
        }
    }

    /// Pushes in a direction, and reports it.
    pub fn go(&mut self, direction: Vec3, speed: f32) {
        self.controls().push(direction, speed);
        self.result.direction = direction;
    }

    /// Asks the game to turn the view along a vector, for the `reason` given.
    pub fn face(&mut self, along: Vec3, reason: MoveResultFlags) {
        self.result.ideal_view_angles = view_angles(along);
        self.result.flags |= reason;
    }

    /// Tells the game if the bot is swimming, since it then moves where it looks.
    pub fn report_swimming(&mut self) {
        if self.is(MoveFlags::SWIMMING) {
            self.result.flags |= MoveResultFlags::SWIM_VIEW;
        }
    }

    /// Makes the bot pick a new link at its next step.
    pub fn abandon_link(&mut self) {
        self.state.link_deadline = 0.0;
    }

    /// Counts a bot that is about to land as on the ground, although the game does not yet.
    pub fn feel_for_ground(&mut self) {
        let body = &self.state.body;
        if !self.is(MoveFlags::ON_GROUND)
            && self.navigation.is_on_ground(self.world, self.origin, body.presence, body.entity)
        {
            self.set(MoveFlags::ON_GROUND, true);
        }
    }

    pub fn entity_underfoot(&self) -> Option<EntityNum> {
        entity_underfoot(self.world, self.origin, self.state.body.presence, self.state.body.entity)
    }

    pub fn report_standing_on(&mut self, entity: EntityNum) {
        (self.result.blocked, self.result.blocking_entity) = (1, entity.get());
        self.result.flags |= MoveResultFlags::ON_OBSTACLE;
    }

    /// Reports an entity just ahead, and says whether there is one.
    pub fn check_ahead(&mut self, direction: Vec3) -> bool {
        let mut size = player_size(self.state.body.presence);
        if f64::from(direction.z.abs()) < SIDEWAYS_SLOPE {
            // Neither a step nor a low ceiling is in the way of a bot that moves sideways.
            size.min.z += self.step_height;
            size.max.z -= HEADROOM;
        }
        let (end, mask) = (self.origin + direction * FEELER_LENGTH, OBSTACLES | Contents::BODY);
        let trace = self.world.trace(self.origin, size, end, self.state.body.entity, mask);
        let Some(entity) = entity_hit(&trace) else { return false };
        (self.result.blocked, self.result.blocking_entity) = (1, entity.get());
        true
    }

    /// Reports an entity just ahead. Failing that, in an area without links, reports the one that the
    /// bot stands on.
    pub fn check_blocked(&mut self, direction: Vec3) {
        if !self.check_ahead(direction)
            && !self.navigation.area(self.state.area).has_links()
            && let Some(entity) = self.entity_underfoot()
        {
            self.report_standing_on(entity);
        }
    }

    fn sweep(&self, start: Vec3, end: Vec3, presence: Presence) -> AreaTrace {
        self.navigation.sweep(self.world, start, end, presence, self.state.body.entity)
    }

    /// How far from `origin` the floor ends in a drop onto anything but water, within a few
    /// strides.
    pub fn distance_to_gap(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let probe =
            |top: Vec3, depth: f32| self.sweep(top, top.with_z(top.z - depth), Presence::CROUCHING);
        let below = probe(origin, FLOOR_SEARCH_DEPTH);
        if below.fraction >= 1.0 {
            return Some(GAP_UNDERFOOT);
        }
        let mut floor = below.end.z + FLOOR_CLEARANCE;
        for distance in
            (GAP_PROBE_INTERVAL..=GAP_PROBE_RANGE).step_by(GAP_PROBE_INTERVAL.into()).map(f32::from)
        {
            let top = (origin + direction * distance).with_z(floor + GAP_PROBE_MARGIN);
            let AreaTrace { start_solid: 0, end, .. } =
                probe(top, 2.0 * GAP_PROBE_MARGIN + self.barrier_height)
            else {
                continue;
            };
            if end.z < floor - self.step_height - GAP_DEPTH_BEYOND_STEP {
                let bottom = self.world.point_contents(end.with_z(end.z - WATER_PROBE_DEPTH));
                return (!bottom.contains(Contents::WATER)).then_some(distance);
            }
            floor = end.z;
        }
        None
    }

    /// Jumps onto what lies ahead if it is too high for a step, and says whether it did.
    pub fn hop_barrier(&mut self, direction: Vec3, speed: f32) -> bool {
        let direction = direction.with_z(0.0).normalized();
        let found = self.find_barrier(direction, speed).is_some();
        if found {
            self.controls().jump();
            self.controls().push(direction, speed);
            self.set(MoveFlags::BARRIER_JUMP, true);
        }
        found
    }

    /// Sweeps the bot up, forward and down again. It is at a barrier if it lands higher than a step.
    fn find_barrier(&self, direction: Vec3, speed: f32) -> Option<AreaTrace> {
        let origin = self.origin;
        let feel = |start: Vec3, end: Vec3| {
            Some(self.sweep(start, end, Presence::STANDING)).filter(|trace| trace.start_solid == 0)
        };
        let above_a_step = |trace: &AreaTrace| trace.end.z - origin.z >= self.step_height;
        let top =
            feel(origin, origin.with_z(origin.z + self.barrier_height)).filter(above_a_step)?.end;
        let reach = f64::from(self.state.body.think_time * speed) * BARRIER_LOOKAHEAD;
        let ahead = Vec3::from_fn(|axis| {
            (f64::from(origin[axis]) + f64::from(direction[axis]) * reach) as f32
        });
        let over = feel(top, ahead.with_z(top.z))?.end;
        feel(over, over.with_z(origin.z)).filter(|trace| trace.fraction < 1.0).filter(above_a_step)
    }
}

//! Sweeping a player along a line through the areas.

use std::ops::ControlFlow;

use q3_abi::Trace;
use q3_abi::bot::{AreaTrace, Presence};
use q3_base::Vec3;

use super::tree::Child;
use super::{AreaNum, Navigation, OBSTACLES, player_size};
use crate::world::World;

/// How far a sweep stays away from what it hits.
const CLEARANCE: f32 = 0.125;

/// The part of the line that lies under one node.
#[derive(Clone, Copy)]
struct Stretch {
    start: Vec3,
    end: Vec3,
    /// The plane at which it begins.
    plane: i32,
}

struct Sweep<'a> {
    navigation: &'a Navigation,
    world: &'a dyn World,
    start: Vec3,
    end: Vec3,
    presence: Presence,
    player: i32,
    trace: AreaTrace,
}

impl Navigation {
    /// Sweeps a player until it meets a wall or an area that is too low for it.
    ///
    /// `player` is its entity number. If that is negative, doors and other entities are ignored.
    pub fn sweep(
        &self,
        world: &dyn World,
        start: Vec3,
        end: Vec3,
        presence: Presence,
        player: i32,
    ) -> AreaTrace {
        let trace = AreaTrace::default();
        let mut sweep = Sweep { navigation: self, world, start, end, presence, player, trace };
        match sweep.descend(self.map.tree.root, Stretch { start, end, plane: 0 }) {
            ControlFlow::Break(()) => sweep.trace,
            ControlFlow::Continue(()) => AreaTrace { fraction: 1.0, end, ..sweep.trace },
        }
    }

    /// Sweeps a crouched player straight down by `depth`, ignoring entities.
    pub(super) fn fall(&self, world: &dyn World, start: Vec3, depth: f32) -> AreaTrace {
        self.sweep(world, start, start.with_z(start.z - depth), Presence::CROUCHING, -1)
    }

    /// Whether a player stands on something, or is about to.
    pub fn is_on_ground(
        &self,
        world: &dyn World,
        origin: Vec3,
        presence: Presence,
        player: i32,
    ) -> bool {
        const REACH: f32 = 10.0;
        let trace = self.sweep(world, origin, origin.with_z(origin.z - REACH), presence, player);
        trace.start_solid == 0
            && trace.fraction < 1.0
            && origin.z - trace.end.z <= REACH
            && self.map.tree.normal(trace.plane).z >= self.physics.steepest_floor
    }
}

impl Sweep<'_> {
    fn descend(&mut self, mut child: Child, mut stretch: Stretch) -> ControlFlow<()> {
        let tree = &self.navigation.map.tree;
        while let Some(node) = tree.node(child) {
            let (from, to) = (node.height_of(stretch.start), node.height_of(stretch.end));
            child = if from >= 0.0 && to >= 0.0 {
                node.front
            } else if from < 0.0 && to < 0.0 {
                node.back
            } else {
                let middle = stretch.start + (stretch.end - stretch.start) * short_of(from, to);
                let (near, far) = node.near_and_far(from);
                self.descend(near, Stretch { end: middle, ..stretch })?;
                stretch = Stretch { start: middle, plane: node.plane, ..stretch };
                far
            };
        }
        self.enter(child.area(), stretch)
    }

    fn enter(&mut self, area: AreaNum, stretch: Stretch) -> ControlFlow<()> {
        if !self.navigation.area(area).presence.intersects(self.presence) {
            self.stop_before(area, stretch);
        } else if let Some(hit) = self.first_entity_hit(area, stretch) {
            self.stop_at_entity(&hit);
        } else {
            self.trace.last_area = area.get();
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(())
    }

    fn stop_before(&mut self, area: AreaNum, stretch: Stretch) {
        let trace = &mut self.trace;
        (trace.blocking_area, trace.plane, trace.end) = (area.get(), stretch.plane, stretch.start);
        if stretch.start == self.start {
            trace.start_solid = 1;
            return;
        }
        let (direction, length) = (self.end - self.start).direction_and_length();
        trace.fraction = (stretch.start - self.start).length() / length;
        trace.end += direction * -CLEARANCE;
        if direction.dot(self.navigation.map.tree.normal(trace.plane)) > 0.0 {
            trace.plane ^= 1;
        }
    }

    fn first_entity_hit(&self, area: AreaNum, stretch: Stretch) -> Option<Trace> {
        if self.player < 0 {
            return None;
        }
        let mut first: Option<Trace> = None;
        for entity in self.navigation.entities.obstacles_in(area) {
            if entity.get() != self.player {
                let size = player_size(self.presence);
                let hit =
                    self.world.trace_entity(stretch.start, size, stretch.end, entity, OBSTACLES);
                if hit.fraction < first.map_or(1.0, |first| first.fraction) {
                    first = Some(hit);
                }
            }
        }
        first
    }

    fn stop_at_entity(&mut self, hit: &Trace) {
        let trace = &mut self.trace;
        (trace.start_solid, trace.entity, trace.end) = (hit.start_solid, hit.entity, hit.end);
        if hit.start_solid == 0 {
            trace.fraction = (hit.end - self.start).length() / (self.end - self.start).length();
        }
    }
}

/// The fraction of a line at which it is about to cross a plane, given the heights of its ends.
fn short_of(from: f32, to: f32) -> f32 {
    let margin = f64::from(if from < 0.0 { CLEARANCE } else { -CLEARANCE });
    match ((f64::from(from) + margin) / f64::from(from - to)) as f32 {
        fraction if fraction < 0.0 => 0.001,
        fraction if fraction > 1.0 => 0.999,
        fraction => fraction,
    }
}

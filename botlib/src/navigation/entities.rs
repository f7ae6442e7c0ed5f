//! What the game has reported about its entities.
//!
//! The only use for knowing which areas an entity touches is to sweep players against it, and
//! sweeps pass through players, items and missiles. So only doors, lifts and other obstacles are
//! placed in the tree, and the report of anything else costs a copy.

use q3_abi::bot::{EntityDetails, EntityInfo, EntityUpdate, Presence};
use q3_abi::{EntityNum, MAX_ENTITIES};
use q3_base::{Bounds, Vec3};

use super::map::Map;
use super::physics::origins_touching;
use super::{AreaNum, OBSTACLES};
use crate::world::World;

#[derive(Clone, Copy, Default)]
struct EntitySet([u64; MAX_ENTITIES / 64]);

impl EntitySet {
    #[inline]
    fn contains(&self, entity: EntityNum) -> bool {
        self.0[entity.index() / 64] >> (entity.index() % 64) & 1 != 0
    }

    #[inline]
    fn set(&mut self, entity: EntityNum, member: bool) {
        let (word, bit) = (&mut self.0[entity.index() / 64], entity.index() % 64);
        *word = *word & !(1 << bit) | u64::from(member) << bit;
    }
}

/// An entity that can stop a player.
struct Obstacle {
    entity: EntityNum,
    /// The areas in which a player may touch it, sorted.
    areas: Vec<AreaNum>,
}

#[derive(Default)]
pub struct Entities {
    /// By number, up to the highest that was ever reported.
    infos: Vec<EntityInfo>,
    /// Those that have moved or changed shape since they were last absent.
    placed: EntitySet,
    /// Those that are in `obstacles`.
    obstructing: EntitySet,
    /// The most recently moved comes last, and wins ties.
    obstacles: Vec<Obstacle>,
    /// How many obstacles touch each area.
    crowding: Vec<u16>,
    frames: u64,
}

impl Entities {
    /// Withdraws what the last frame did not report, and waits for new reports.
    pub fn start_frame(&mut self) {
        self.frames += 1;
        for entity in EntityNum::first(self.infos.len()) {
            if std::mem::take(&mut self.infos[entity.index()].valid) == 0 {
                self.withdraw(entity);
            }
        }
    }

    pub fn update(
        &mut self,
        map: &Map,
        world: &dyn World,
        time: f32,
        entity: EntityNum,
        update: &EntityUpdate,
    ) {
        if entity.index() >= self.infos.len() {
            self.infos.resize(entity.index() + 1, EntityInfo::default());
        }
        let info = &mut self.infos[entity.index()];
        info.number = entity.get();
        let moved = absorb(info, world, time, update) || self.frames == 1;
        if moved && entity != EntityNum::WORLD {
            self.withdraw(entity);
            self.placed.set(entity, true);
        }
        // A door or platform always counts as an obstacle, since the game may make it solid before
        // it next reports it.
        if self.placed.contains(entity)
            && !self.obstructing.contains(entity)
            && (update.details.solid == EntityDetails::SOLID_MODEL
                || world.entity_contents(entity).intersects(OBSTACLES))
        {
            self.add_obstacle(map, entity);
        }
    }

    fn add_obstacle(&mut self, map: &Map, entity: EntityNum) {
        let EntityInfo { size, origin, .. } = self.infos[entity.index()];
        let reach = origins_touching(size.translated(origin), Presence::STANDING);
        let mut areas = map.tree.areas_in_box(reach);
        areas.sort_unstable();
        self.crowding.resize(map.areas.len(), 0);
        areas.iter().for_each(|area| self.crowding[area.index()] += 1);
        self.obstacles.push(Obstacle { entity, areas });
        self.obstructing.set(entity, true);
    }

    /// Takes an entity out of the areas until it next moves.
    #[inline]
    pub fn withdraw(&mut self, entity: EntityNum) {
        self.placed.set(entity, false);
        if self.obstructing.contains(entity) {
            self.remove_obstacle(entity);
        }
    }

    fn remove_obstacle(&mut self, entity: EntityNum) {
        self.obstructing.set(entity, false);
        for obstacle in self.obstacles.extract_if(.., |obstacle| obstacle.entity == entity) {
            obstacle.areas.iter().for_each(|area| self.crowding[area.index()] -= 1);
        }
    }

    #[inline]
    pub fn obstacles_in(&self, area: AreaNum) -> impl Iterator<Item = EntityNum> {
        let crowded = self.crowding.get(area.index()).is_some_and(|&count| count > 0);
        let candidates = if crowded { &self.obstacles[..] } else { &[] };
        (candidates.iter().rev())
            .filter(move |obstacle| obstacle.areas.binary_search(&area).is_ok())
            .map(|obstacle| obstacle.entity)
    }

    #[inline]
    pub fn info(&self, entity: EntityNum) -> EntityInfo {
        let info = self.infos.get(entity.index()).copied().unwrap_or_default();
        EntityInfo { number: entity.get(), ..info }
    }

    pub fn reported(&self) -> impl Iterator<Item = &EntityInfo> {
        self.infos.iter().filter(|info| info.valid != 0)
    }

    pub fn mover_origin(&self, model: i32) -> Option<Vec3> {
        let mut movers = self.infos.iter().filter(|info| info.kind == EntityInfo::MOVER);
        movers.find(|info| info.details.model == model).map(|info| info.origin)
    }
}

/// Copies a report into `info`, and says whether the space that the entity fills has changed.
fn absorb(info: &mut EntityInfo, world: &dyn World, time: f32, update: &EntityUpdate) -> bool {
    let (size, angles, reshaped) = match update.details.solid {
        EntityDetails::SOLID_MODEL => {
            (model_size(world, update), update.angles, update.angles != info.angles)
        }
        EntityDetails::SOLID_BOX => (update.size, update.angles, update.size != info.size),
        _ => (info.size, info.angles, false),
    };
    *info = EntityInfo {
        valid: 1,
        kind: update.kind,
        flags: update.flags,
        updated_at: time,
        update_interval: time - info.updated_at,
        number: info.number,
        origin: update.origin,
        angles,
        old_origin: update.old_origin,
        previous_origin: info.origin,
        size,
        details: update.details,
    };
    reshaped || info.origin != info.previous_origin
}

/// A turned model gets a box that holds it at any angle.
fn model_size(world: &dyn World, update: &EntityUpdate) -> Bounds {
    let size = world.model_bounds(update.details.model).unwrap_or_default();
    if update.angles == Vec3::ZERO { size } else { Bounds::POINT.grown(size.radius()) }
}

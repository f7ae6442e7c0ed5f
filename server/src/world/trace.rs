//! Collision against the map and the entities together.
//!
//! An entity's contents, owner, origin and size are read from the game's memory at each query,
//! because games change them without linking again.

use std::ops::ControlFlow::{Break, Continue};

use q3_abi::{Buffer, Contents, EntityFlags, EntityNum, Result, Trace};
use q3_base::{Bounds, Vec3};
use q3_collision::{Body, Shape, Sweep};

use super::{Entity, World};

/// An entity's shape, and where that stands.
struct Solid {
    body: Body,
    origin: Vec3,
    angles: Vec3,
}

impl World {
    /// Sweeps a shape through everything but the entity `ignore`, what that owns, and what its owner
    /// owns: a missile hits neither its shooter nor the shooter's other missiles.
    pub fn trace(&self, sweep: &Sweep, ignore: i32) -> Result<Trace> {
        let mut nearest = self.map.trace(sweep);
        nearest.entity =
            if nearest.fraction == 1.0 { EntityNum::NONE } else { EntityNum::WORLD }.get();
        if nearest.fraction == 0.0 {
            return Ok(nearest);
        }

        let entities = self.data.entities();
        let owner = |entity: Entity<'_>| entity.field(|e| &e.shared.owner).get();
        let none = EntityNum::NONE.get();
        let ignored_owner =
            EntityNum::new(ignore).and_then(|number| entities.get(number)).map(owner);
        let ignored_owner = ignored_owner.filter(|&owner| owner != none).unwrap_or(-1);
        let is_ignored = |number: EntityNum, entity| {
            ignore != none
                && (number.get() == ignore || [ignore, ignored_owner].contains(&owner(entity)))
        };

        let outcome = self.sectors.touching(swept_bounds(sweep), |number| {
            if nearest.all_solid != 0 {
                return Break(Ok(()));
            }
            let Some(entity) = entities.get(number) else { return Continue(()) };
            if !stops(entity, sweep.mask) || is_ignored(number, entity) {
                return Continue(());
            }
            match self.trace_solid(sweep, entity) {
                Ok(hit) => keep_nearer(&mut nearest, hit, entity),
                Err(error) => return Break(Err(error)),
            }
            Continue(())
        });
        outcome.break_value().unwrap_or(Ok(())).map(|()| nearest)
    }

    /// Sweeps a shape past one entity, linked or not.
    pub fn trace_entity(&self, sweep: &Sweep, number: EntityNum) -> Result<Trace> {
        let entity = self.data.entities().get(number).filter(|&entity| stops(entity, sweep.mask));
        let Some(entity) = entity else { return Ok(Trace { fraction: 1.0, ..Trace::default() }) };
        let mut hit = self.trace_solid(sweep, entity)?;
        if hit.fraction < 1.0 {
            hit.entity = entity.field(|e| &e.state.number).get();
        }
        Ok(hit)
    }

    /// What the map and all entities but `ignore` hold at a point.
    pub fn contents(&self, point: Vec3, ignore: i32) -> Result<Contents> {
        let mut contents = self.map.contents(point);
        let entities = self.data.entities();
        let outcome = self.sectors.touching(Bounds::new(point, point), |number| {
            match entities
                .get(number)
                .filter(|_| number.get() != ignore)
                .map(|entity| self.solid(entity))
            {
                Some(Ok(Solid { body, origin, angles })) => {
                    contents |= self.map.body_contents(point, body, origin, angles)
                }
                Some(Err(error)) => return Break(error),
                None => {}
            }
            Continue(())
        });
        outcome.break_value().map_or(Ok(contents), Err)
    }

    /// Whether a shape that fills `bounds` touches an entity's exact shape.
    pub fn touches(&self, bounds: Bounds, shape: Shape, entity: Entity<'_>) -> Result<bool> {
        let sweep = Sweep {
            start: Vec3::ZERO,
            end: Vec3::ZERO,
            size: bounds,
            mask: Contents::all(),
            shape,
        };
        Ok(self.trace_solid(&sweep, entity)?.start_solid != 0)
    }

    /// Lists as many of the entities whose bounds touch `bounds` as fit, and gives their count.
    pub fn list_touching(&self, bounds: Bounds, out: Buffer<'_, i32>) -> usize {
        let mut count = 0;
        let _ = self.sectors.touching(bounds, |number| {
            let Some(slot) = out.get(count) else { return Break(()) };
            slot.set(number.get());
            count += 1;
            Continue(())
        });
        count
    }

    fn trace_solid(&self, sweep: &Sweep, entity: Entity<'_>) -> Result<Trace> {
        let Solid { body, origin, angles } = self.solid(entity)?;
        Ok(self.map.trace_body(sweep, body, origin, angles))
    }

    fn solid(&self, entity: Entity<'_>) -> Result<Solid> {
        let origin = entity.field(|e| &e.shared.origin).get();
        if entity.field(|e| &e.shared.is_inline_model).get() != 0 {
            let body = Body::Model(self.model(entity.field(|e| &e.state.model).get())?);
            return Ok(Solid { body, origin, angles: entity.field(|e| &e.shared.angles).get() });
        }
        let size = entity.field(|e| &e.shared.size).get();
        let is_capsule = entity.field(|e| &e.shared.flags).get().contains(EntityFlags::CAPSULE);
        let body = if is_capsule { Body::Capsule(size) } else { Body::Box(size) };
        Ok(Solid { body, origin, angles: Vec3::ZERO })
    }
}

fn stops(entity: Entity<'_>, mask: Contents) -> bool {
    entity.field(|e| &e.shared.contents).get().intersects(mask)
}

/// All the space that a sweep passes through, and a unit more.
fn swept_bounds(Sweep { start, end, size, .. }: &Sweep) -> Bounds {
    let rises = |axis| end[axis] > start[axis];
    let low = Vec3::from_fn(|axis| if rises(axis) { start[axis] } else { end[axis] });
    let high = Vec3::from_fn(|axis| if rises(axis) { end[axis] } else { start[axis] });
    Bounds::new(low + size.min, high + size.max).grown(1.0)
}

/// Having begun inside one entity still counts when a nearer one stops the sweep.
fn keep_nearer(nearest: &mut Trace, hit: Trace, entity: Entity<'_>) {
    if hit.all_solid != 0 {
        nearest.all_solid = 1;
    } else if hit.start_solid != 0 {
        nearest.start_solid = 1;
    }
    if hit.fraction < nearest.fraction {
        let start_solid = hit.start_solid | nearest.start_solid;
        *nearest = Trace { start_solid, entity: entity.field(|e| &e.state.number).get(), ..hit };
    }
}

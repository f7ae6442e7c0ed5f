//! Finding the area that best stands for a player or an item, which may be just outside all of
//! them.

use std::ops::ControlFlow::{Break, Continue};

use q3_abi::bot::{AreaFlags, Presence};
use q3_abi::{EntityNum, Trace};
use q3_base::{Bounds, Vec3};

use super::physics::origins_touching;
use super::{AreaNum, ModelKind, Navigation, OBSTACLES, is_swimming, player_size};
use crate::world::World;

/// How many areas are considered along each short probe.
const AREAS_PER_PROBE: usize = 10;

impl Navigation {
    /// The area with links at `origin` or within a few units. Failing that, any area so close.
    pub fn nearest_area(&self, origin: Vec3) -> AreaNum {
        let here = self.area_at(origin);
        if self.area(here).has_links() {
            return here;
        }
        let above = origin.with_z(origin.z + 4.0);
        let linked = self.map.tree.find_along(origin, above, AREAS_PER_PROBE, |area, _| {
            if self.area(area).has_links() { Break(area) } else { Continue(()) }
        });
        linked.unwrap_or_else(|| self.probe_around(origin, here))
    }

    /// Looks in every direction: upwards first, then level, then down.
    fn probe_around(&self, origin: Vec3, mut fallback: AreaNum) -> AreaNum {
        const SIDEWAYS: [f32; 3] = [8.0, 0.0, -8.0];
        for z in [12.0, 0.0, -12.0] {
            let mut nearest: Option<(AreaNum, f32)> = None;
            for offset in SIDEWAYS.into_iter().flat_map(|x| SIDEWAYS.map(|y| Vec3::new(x, y, z))) {
                self.map.tree.find_along(
                    origin,
                    origin + offset,
                    AREAS_PER_PROBE,
                    |area, entry| {
                        let distance = (entry - origin).length();
                        if self.area(area).has_links() && nearest.is_none_or(|it| distance < it.1) {
                            nearest = Some((area, distance));
                        }
                        fallback = fallback.found().unwrap_or(area);
                        Continue::<()>(())
                    },
                );
            }
            if let Some((area, _)) = nearest {
                return area;
            }
        }
        fallback
    }

    /// The area from which a player's routes start. On a lift, that is where the lift takes it.
    pub fn player_area(&self, world: &dyn World, origin: Vec3, player: i32) -> AreaNum {
        let Some(floor) = entity_underfoot(world, origin, Presence::CROUCHING, player) else {
            return self.nearest_area(origin);
        };
        let model = self.entity(floor).details.model;
        if let Some(ModelKind::Elevator | ModelKind::BobbingPlatform) =
            self.map_entities.model_kind(model)
            && let Some(link) = self.link_riding(model)
        {
            return link.to;
        }
        let area = self.nearest_area(origin);
        if self.area(area).has_links() || is_swimming(world, origin) {
            return area;
        }
        let below = self.fall(world, origin, 800.0);
        if below.start_solid == 0 { self.nearest_area(below.end) } else { area }
    }

    /// The area from which to pick up something of `size` at `origin`, and the spot to go to.
    pub fn best_reachable_area(
        &self,
        world: &dyn World,
        origin: Vec3,
        size: Bounds,
    ) -> (AreaNum, Vec3) {
        if let Some((area, spot)) = self.open_spot_near(origin) {
            let (start, end) = (spot.with_z(spot.z + 0.25), spot.with_z(spot.z - 50.0));
            let trace = self.sweep(world, start, end, Presence::CROUCHING, -1);
            if trace.start_solid != 0 {
                return (area, start);
            }
            if let Some(area) = self.area_at(trace.end).found() {
                return (area, trace.end);
            }
        }
        let areas =
            self.areas_in_box(origins_touching(size.translated(origin), Presence::CROUCHING));
        let supports = AreaFlags::GROUNDED | AreaFlags::LIQUID;
        let best = areas.iter().find(|&&area| self.area(area).flags.intersects(supports));
        (best.or(areas.first()).copied().unwrap_or_default(), origin)
    }

    /// Tries ever wider rings around `origin`, then the same a little higher.
    fn open_spot_near(&self, origin: Vec3) -> Option<(AreaNum, Vec3)> {
        const DISTANCES: [f32; 5] = [0.0, 4.0, 8.0, 12.0, 16.0];
        let ring = |radius: f32, height: f32| {
            let steps = [-radius, 0.0, radius];
            steps.into_iter().flat_map(move |x| steps.map(|y| origin + Vec3::new(x, y, height)))
        };
        let widest = DISTANCES[DISTANCES.len() - 1];
        let all = Bounds::new(Vec3::new(-widest, -widest, 0.0), Vec3::splat(widest));
        let (tree, entrance) = (&self.map.tree, self.map.tree.above(all.translated(origin)));
        (DISTANCES.into_iter())
            .flat_map(|height| DISTANCES.into_iter().flat_map(move |radius| ring(radius, height)))
            .find_map(|spot| Some((tree.area_under(entrance, spot).found()?, spot)))
    }

    /// Whether a player at `origin` can climb.
    pub fn is_against_ladder(&self, origin: Vec3) -> bool {
        if !self.map.surfaces.has_ladders() {
            return false;
        }
        // A climber presses against the wall, so its origin may be just outside the area.
        let nudges = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (-2.0, 0.0), (0.0, -2.0)];
        let mut spot = origin;
        let area = nudges.into_iter().find_map(|(x, y)| {
            spot += Vec3::new(x, y, 0.0);
            self.area_at(spot).found()
        });
        area.is_some_and(|area| {
            self.area(area).presence.contains(Presence::STANDING)
                && self.map.surfaces.touches_ladder(area, origin)
        })
    }
}

/// The entity that a player stands on, unless that is the map itself.
pub fn entity_underfoot(
    world: &dyn World,
    origin: Vec3,
    presence: Presence,
    player: i32,
) -> Option<EntityNum> {
    let below = origin.with_z(origin.z - 3.0);
    entity_hit(&world.trace(origin, player_size(presence), below, player, OBSTACLES))
}

/// The entity that a trace ran into, unless that is the map or the trace began inside something.
pub fn entity_hit(trace: &Trace) -> Option<EntityNum> {
    EntityNum::new(trace.entity)
        .filter(|&entity| trace.start_solid == 0 && entity < EntityNum::WORLD)
}

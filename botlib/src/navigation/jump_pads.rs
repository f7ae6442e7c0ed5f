//! Items that hang in the air, where only a jump pad's throw reaches them.

use q3_abi::bot::{MoveEvents, Presence};
use q3_base::text::Escaped;
use q3_base::{Bounds, Vec3};
use rustc_hash::FxHashMap;

use super::physics::origins_touching;
use super::{AreaNum, MapEntity, MoveQuery, Navigation};
use crate::world::World;

/// How long a throw is followed, in tenths of a second.
const FLIGHT_FRAMES: i32 = 30;

pub struct JumpPad {
    /// The largest area on the pad.
    area: AreaNum,
    /// Where a player stands on it.
    origin: Vec3,
    /// The velocity that it gives.
    velocity: Vec3,
}

impl Navigation {
    /// The area of the first jump pad that throws a player through a box of `size` at `origin`.
    pub fn jump_pad_area_reaching(&self, world: &dyn World, origin: Vec3, size: Bounds) -> AreaNum {
        let reaches = |pad: &&JumpPad| {
            let flight = MoveQuery {
                player: -1,
                origin: pad.origin,
                presence: Presence::STANDING,
                velocity: pad.velocity,
                frames: FLIGHT_FRAMES,
                stop_at: MoveEvents::HIT_BOX,
                stop_box: Some(size.translated(origin)),
                ..MoveQuery::default()
            };
            self.predict_move(world, &flight).is_some_and(|end| end.event == MoveEvents::HIT_BOX)
        };
        self.jump_pads.iter().find(reaches).map_or(AreaNum::NONE, |pad| pad.area)
    }

    pub(super) fn find_jump_pads(&self, world: &dyn World) -> Vec<JumpPad> {
        // Later entries overwrite earlier ones, so reverse the order: of two entities with one
        // name, the first must win.
        let targets: FxHashMap<&[u8], MapEntity<'_>> = (self.map_entities.iter().rev())
            .filter_map(|entity| Some((entity.text("targetname")?, entity)))
            .collect();
        let triggers = self.map_entities.iter().filter(|entity| entity.class() == b"trigger_push");
        let pads = triggers.filter_map(|trigger| {
            let name = trigger.text("target").unwrap_or_default();
            let pad = targets.get(name).and_then(|&target| self.jump_pad(world, trigger, target));
            if pad.is_none() {
                tracing::debug!("bots cannot use the jump pad that aims at \"{}\"", Escaped(name));
            }
            pad
        });
        pads.collect()
    }

    fn jump_pad(
        &self,
        world: &dyn World,
        trigger: MapEntity<'_>,
        target: MapEntity<'_>,
    ) -> Option<JumpPad> {
        let bounds = world.model_bounds(trigger.model().unwrap_or(0))?;
        let centre = (bounds.min + bounds.max) * 0.5;
        let to_apex = target.vector("origin").unwrap_or_default() - centre;
        let time = Some(self.physics.fall_time(to_apex.z)).filter(|&time| time > 0.0)?;
        let (direction, distance) = to_apex.direction_and_length();
        let velocity = (direction * (distance / time * 1.1)).with_z(time * self.physics.gravity);

        let trace =
            self.sweep(world, centre.with_z(centre.z + 64.0), centre, Presence::CROUCHING, -1);
        let floor = if trace.start_solid == 0 { trace.end } else { centre };
        let (area, _) =
            (self.areas_in_box(origins_touching(bounds, Presence::CROUCHING)).into_iter())
                .filter_map(|area| Some((area, self.map.surfaces.jump_pad_volume(area)?)))
                .filter(|&(_, volume)| volume >= 0.0)
                .reduce(|best, next| if next.1 >= best.1 { next } else { best })?;
        Some(JumpPad { area, origin: floor.with_z(floor.z + 0.125), velocity })
    }
}

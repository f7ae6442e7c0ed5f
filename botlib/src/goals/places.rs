//! The spots that a map marks for teams: named locations, and places to camp.

use q3_abi::bot::Goal;
use q3_base::{Bounds, Vec3};

use crate::navigation::{MapEntity, Navigation};

/// How near, on each axis, a bot must come to be at a spot.
const SPOT_RADIUS: f32 = 8.0;

/// A map's marked spots. Later ones come first, as in ioquake3.
#[derive(Clone, Copy)]
pub struct Places<'a>(pub &'a Navigation);

impl<'a> Places<'a> {
    /// The location with this name, in any case.
    pub fn location(self, name: &[u8]) -> Option<Goal> {
        let is_named = |spot: &MapEntity<'_>| {
            spot.text("message").unwrap_or_default().eq_ignore_ascii_case(name)
        };
        self.of_class(b"target_location").find(is_named).map(|spot| self.goal(spot))
    }

    /// The places to camp, but for those inside a wall.
    pub fn camps(self) -> impl Iterator<Item = Goal> {
        self.of_class(b"info_camp").map(move |spot| self.goal(spot)).filter(|goal| goal.area != 0)
    }

    fn of_class(self, class: &[u8]) -> impl Iterator<Item = MapEntity<'a>> {
        self.0.map_entities().iter().rev().filter(move |entity| entity.class() == class)
    }

    fn goal(self, spot: MapEntity<'_>) -> Goal {
        let origin = spot.vector("origin").unwrap_or(Vec3::ZERO);
        let area = self.0.area_at(origin).get();
        Goal { origin, area, size: Bounds::POINT.grown(SPOT_RADIUS), ..Goal::default() }
    }
}

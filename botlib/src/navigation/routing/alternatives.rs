//! Other ways to a goal, so that a team does not all take the same corridor.
//!
//! An area is **midway** if it is not much further from the start than the goal is, and clearly
//! nearer to the goal. Midway areas that touch form a patch, and each patch gives one waypoint.

use std::collections::BTreeMap;

use q3_abi::bot::{AlternativeGoal, AreaContents, TravelFlags, WaypointKinds};
use q3_base::Vec3;

use super::effort::Effort;
use crate::navigation::{AreaNum, Navigation};

impl Navigation {
    /// A waypoint on each distinct way from `origin`, in area `from`, to `goal`.
    pub fn alternative_goals(
        &mut self,
        from: AreaNum,
        origin: Vec3,
        goal: AreaNum,
        allowed: TravelFlags,
        kinds: WaypointKinds,
    ) -> Vec<AlternativeGoal> {
        let Some(direct) = self.travel_time(from, Some(origin), goal, allowed) else {
            return Vec::new();
        };
        let within = |share: f32| move |time: &i32| *time as f32 <= share * direct as f32;
        let mut midway = BTreeMap::new();
        let limit = self.router.effort.after(Effort::SURVEY);
        for area in self.areas() {
            // Test the time to the goal first. It is cheap, since one cached table answers it for
            // every area.
            if self.may_be_waypoint(area, kinds)
                && self.router.effort.spend(1, limit)
                && let Some(onward) =
                    self.travel_time(area, None, goal, allowed).filter(within(0.8))
                && let Some(so_far) =
                    self.travel_time(from, Some(origin), area, allowed).filter(within(1.1))
            {
                let waypoint = AlternativeGoal {
                    origin: self.area(area).centre,
                    area: area.get(),
                    time_from_start: so_far as u16,
                    time_to_goal: onward as u16,
                    extra_time: (so_far + onward - direct) as u16,
                    padding: 0,
                };
                midway.insert(area, waypoint);
            }
        }
        std::iter::from_fn(|| most_central(&self.take_patch(&mut midway))).collect()
    }

    fn may_be_waypoint(&self, area: AreaNum, kinds: WaypointKinds) -> bool {
        let area = self.area(area);
        let is = |kind: WaypointKinds, contents: AreaContents| {
            kinds.contains(kind) && area.contents.contains(contents)
        };
        area.has_links()
            && (kinds.contains(WaypointKinds::ANY)
                || is(WaypointKinds::CLUSTER_PORTALS, AreaContents::CLUSTER_PORTAL)
                || is(WaypointKinds::VIEW_PORTALS, AreaContents::VIEW_PORTAL))
    }

    /// Removes the lowest area and all that are joined to it, depth first.
    fn take_patch(&self, midway: &mut BTreeMap<AreaNum, AlternativeGoal>) -> Vec<AlternativeGoal> {
        let Some((seed, waypoint)) = midway.pop_first() else { return Vec::new() };
        let mut patch = vec![waypoint];
        let mut trail = vec![self.map.surfaces.neighbours(seed)];
        while let Some(neighbours) = trail.last_mut() {
            if let Some((area, waypoint)) = neighbours.find_map(|area| midway.remove_entry(&area)) {
                patch.push(waypoint);
                trail.push(self.map.surfaces.neighbours(area));
            } else {
                trail.pop();
            }
        }
        patch
    }
}

fn most_central(patch: &[AlternativeGoal]) -> Option<AlternativeGoal> {
    let sum = patch.iter().fold(Vec3::ZERO, |sum, waypoint| sum + waypoint.origin);
    let middle = sum.map(|total| (f64::from(total) * (1.0 / patch.len() as f64)) as f32);
    let distance = |waypoint: &AlternativeGoal| (middle - waypoint.origin).length();
    patch.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
}

//! Following a route link by link, to learn what lies ahead.

use q3_abi::bot::{AreaContents, PredictedRoute, RouteEvents, TravelFlags};
use q3_base::Vec3;

use super::effort::Effort;
use crate::navigation::{AreaNum, Link, Navigation, TravelKind};

/// How many areas are searched along one jump, drop or pull.
const MAX_AREAS_PER_LINK: usize = 32;

/// A route, and when to stop following it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RouteQuery {
    /// The area where it starts.
    pub from: AreaNum,
    /// The point where it starts.
    pub origin: Vec3,
    /// The area where it ends.
    pub goal: AreaNum,
    /// The travel that it may use.
    pub allowed: TravelFlags,
    /// The most links to follow, or 0 for all.
    pub max_links: i32,
    /// The travel time after which to stop, or 0 for never.
    pub max_time: i32,
    /// The events that stop it.
    pub stop_at: RouteEvents,
    /// What [`RouteEvents::ENTER_CONTENTS`] refers to.
    pub stop_contents: AreaContents,
    /// What [`RouteEvents::USE_TRAVEL`] refers to.
    pub stop_travel: TravelFlags,
    /// What [`RouteEvents::ENTER_AREA`] refers to.
    pub stop_area: AreaNum,
}

impl Navigation {
    /// Follows a route. The flag says whether it reached the goal or one of the wanted events.
    pub fn predict_route(&mut self, query: &RouteQuery) -> (PredictedRoute, bool) {
        let &RouteQuery { from: mut area, origin, goal, allowed, .. } = query;
        let mut route = PredictedRoute { end: origin, area: goal.get(), ..Default::default() };
        // A route with more links than the map has areas is going round in circles.
        let areas = self.map.areas.len().max(1) as i32;
        let limit = self.router.effort.after(Effort::SEARCH);
        for _ in 0..if query.max_links == 0 { areas } else { query.max_links.min(areas) } {
            if area == goal || !self.router.effort.spend(1, limit) {
                break;
            }
            let step = self.router.route(&self.map, area, Some(route.end), goal, allowed);
            let Some(&link) = step.and_then(|step| self.link(step.link)) else {
                return (PredictedRoute { event: RouteEvents::NO_ROUTE, ..route }, false);
            };
            // ioquake3 measures the way to every link from the route's origin, not from the last
            // link.
            let approach = self.area(query.from).crossing_time(origin, link.start);
            let after = PredictedRoute {
                end: link.end,
                time: route.time.saturating_add(i32::from(approach) + i32::from(link.time)),
                ..route
            };
            let before = PredictedRoute { end: link.start, ..route };
            if let Some(stop) = self.stop_on(query, area, &link, before, after) {
                return (stop, true);
            }
            area = link.to;
            route = self.arrive(PredictedRoute { travel: link.needs, ..after }, area, route.event);
            if query.max_time != 0 && route.time > query.max_time {
                break;
            }
        }
        (route, area == goal)
    }

    fn arrive(&self, route: PredictedRoute, area: AreaNum, event: RouteEvents) -> PredictedRoute {
        PredictedRoute { area: area.get(), contents: self.area(area).contents, event, ..route }
    }

    /// The first wanted event on a link out of `area`, given the route before and after the link.
    fn stop_on(
        &self,
        query: &RouteQuery,
        area: AreaNum,
        link: &Link,
        before: PredictedRoute,
        after: PredictedRoute,
    ) -> Option<PredictedRoute> {
        let wants = |event: RouteEvents| query.stop_at.contains(event);
        if wants(RouteEvents::USE_TRAVEL) {
            let uses = [(link.needs, area, before), (self.area(link.to).needs, link.to, after)];
            let found = uses.into_iter().find(|(travel, ..)| travel.intersects(query.stop_travel));
            if let Some((travel, area, route)) = found {
                let route = PredictedRoute { travel, ..route };
                return Some(self.arrive(route, area, RouteEvents::USE_TRAVEL));
            }
        }
        self.areas_passed(link).chain([link.to]).find_map(|area| {
            if wants(RouteEvents::ENTER_CONTENTS)
                && self.area(area).contents.intersects(query.stop_contents)
            {
                return Some(self.arrive(after, area, RouteEvents::ENTER_CONTENTS));
            }
            (wants(RouteEvents::ENTER_AREA) && area == query.stop_area)
                .then(|| self.arrive(before, area, RouteEvents::ENTER_AREA))
        })
    }

    /// The areas on a link's way, for the kinds of travel that go in a straight line through the
    /// air.
    fn areas_passed(&self, link: &Link) -> impl Iterator<Item = AreaNum> {
        let Link { start, end, .. } = *link;
        let line = match link.kind {
            TravelKind::BarrierJump | TravelKind::WaterJump => Some((start, start.with_z(end.z))),
            TravelKind::WalkOffLedge => Some((end.with_z(start.z), end)),
            TravelKind::Grapple => Some((start, end)),
            _ => None,
        };
        let areas = line.map(|(start, end)| self.areas_along(start, end, MAX_AREAS_PER_LINK));
        areas.into_iter().flatten().map(|(area, _)| area)
    }
}

//! Travel times between areas.
//!
//! Searches run backwards from a goal, and their results are kept as tables. A **cluster table**
//! gives, for each area of one cluster, the time to one area in it and the link to take. A **portal
//! table** gives the time from every portal to one area. A route that leaves its cluster takes the
//! portal for which the two add up to the least.
//!
//! Times are hundredths of a second in 16 bits, and 0 means that there is no way.

mod alternatives;
mod cache;
mod effort;
mod graph;
mod lookahead;
mod search;

use q3_abi::bot::{AreaContents, AreaFlags, TravelFlags};
use q3_base::Vec3;

pub use lookahead::RouteQuery;

use super::clusters::Home;
use super::map::Map;
use super::{Area, AreaNum, LinkNum, LoadError, Navigation};
use crate::Variables;
use cache::{Cache, Key, Scope, Table};
use effort::Effort;
use graph::Graph;

/// How many sets of travel flags bots use at once: with and without rocket jumps, lava and so on.
const FLAG_SETS: usize = 4;
/// How many goals bots have in mind at once: every item, and the places of a few players.
const GOALS: usize = 192;
/// The least and most bytes of tables that are kept, whatever the map or `max_routingcache` ask.
const CACHE_BYTES: [usize; 2] = [1 << 20, 32 << 20];

/// The first step of a route, and how long all of it takes.
#[derive(Clone, Copy)]
struct Route {
    time: i32,
    link: LinkNum,
}

/// One end of a route.
#[derive(Clone, Copy)]
struct Start<'a> {
    area: &'a Area,
    /// Where in the area, if the time to its exit should count.
    origin: Option<Vec3>,
}

impl Start<'_> {
    /// The route from here by a table of `cluster`.
    fn follow(self, map: &Map, cluster: u32, table: &Table) -> Option<Route> {
        let (time, exit) = table.step(map.clusters.slot(self.area.home, cluster)?)?;
        let link = map.links.get(self.area.exit(exit).index())?;
        let to_exit = self.origin.map_or(0, |origin| self.area.crossing_time(origin, link.start));
        Some(Route { time: i32::from(time) + i32::from(to_exit), link: link.number })
    }
}

#[derive(Default)]
pub struct Router {
    graph: Graph,
    cache: Cache,
    effort: Effort,
}

impl Router {
    pub fn new(map: &Map, variables: &Variables) -> Result<Self, LoadError> {
        let budget = match variables.value("max_routingcache", 0.0) as usize {
            0 => working_set(map).saturating_mul(FLAG_SETS),
            kibibytes => kibibytes.saturating_mul(1024),
        };
        let [least, most] = CACHE_BYTES;
        let cache = Cache::new(budget.clamp(least, most));
        Ok(Self { graph: Graph::new(map)?, cache, effort: Effort::default() })
    }

    fn route(
        &mut self,
        map: &Map,
        from: AreaNum,
        origin: Option<Vec3>,
        goal: AreaNum,
        allowed: TravelFlags,
    ) -> Option<Route> {
        let (start, end) = (Start { area: map.area(from), origin }, map.area(goal));
        if !start.area.has_links() || !end.has_links() {
            return None;
        }
        // Tables are cached by these flags. Dropping those that the map never needs avoids caching
        // the same table twice.
        let allowed = allowed_between(start.area, end, allowed) & self.graph.needs;
        if let Some(cluster) = map.clusters.shared(start.area.home, end.home) {
            let table = self.cluster_table(map, cluster, goal, allowed);
            if let Some(route) = start.follow(map, cluster, table) {
                return Some(route);
            }
        }
        match start.area.home {
            Home::Cluster { cluster, .. } => {
                self.through_portals(map, start, cluster, goal, allowed)
            }
            // A portal's table has times but no links. Like ioquake3, give the area's first link,
            // even if the goal cannot be reached.
            Home::Portal(portal) => Some(Route {
                time: self.portal_table(map, goal, allowed).times[portal as usize].into(),
                link: start.area.exit(0),
            }),
        }
    }

    fn through_portals(
        &mut self,
        map: &Map,
        start: Start<'_>,
        cluster: u32,
        goal: AreaNum,
        allowed: TravelFlags,
    ) -> Option<Route> {
        let portals = &map.clusters.all[cluster as usize].portals;
        if portals.is_empty() {
            return None;
        }
        let onward = self.portal_table(map, goal, allowed).times.clone();
        let limit = self.effort.after(Effort::SEARCH);
        let routes = portals.iter().filter(|&&portal| onward[portal] != 0).filter_map(|&portal| {
            if !self.effort.spend(1, limit) {
                return None;
            }
            let beyond = i32::from(onward[portal]) + i32::from(self.graph.portal_times[portal]);
            let table =
                self.cluster_table(map, cluster, map.clusters.portals[portal].area, allowed);
            let route = start.follow(map, cluster, table)?;
            Some(Route { time: route.time + beyond, ..route })
        });
        routes.min_by_key(|route| route.time)
    }

    #[inline]
    fn cluster_table(
        &mut self,
        map: &Map,
        cluster: u32,
        goal: AreaNum,
        allowed: TravelFlags,
    ) -> &Table {
        let key = Key { scope: Scope::Cluster(cluster), goal, allowed };
        let place = self.cache.find(key).unwrap_or_else(|| {
            let table = search::in_cluster(map, self, cluster, goal, allowed);
            self.cache.insert(key, table)
        });
        self.cache.table(place)
    }

    fn portal_table(&mut self, map: &Map, goal: AreaNum, allowed: TravelFlags) -> &Table {
        let key = Key { scope: Scope::Portals, goal, allowed };
        let place = self.cache.find(key).unwrap_or_else(|| {
            let table = search::among_portals(map, self, goal, allowed);
            self.cache.insert(key, table)
        });
        self.cache.table(place)
    }
}

/// The bytes that the tables for every portal and for [`GOALS`] goals take, under one set of flags.
fn working_set(map: &Map) -> usize {
    let clusters = map.clusters.all.iter();
    let to_portals =
        clusters.clone().map(|it| it.portals.len().saturating_mul(Table::size(it.routable)));
    let largest = clusters.map(|cluster| cluster.routable).max().unwrap_or(0);
    let to_goals = GOALS * (Table::size(largest) + Table::size(map.clusters.portals.len()));
    to_portals.fold(to_goals, usize::saturating_add)
}

/// A bot that is in a forbidden area, or must go to one, may pass through others.
fn allowed_between(start: &Area, end: &Area, allowed: TravelFlags) -> TravelFlags {
    let forbidden = (start.contents | end.contents).contains(AreaContents::DO_NOT_ENTER);
    if forbidden { allowed | TravelFlags::DO_NOT_ENTER } else { allowed }
}

impl Navigation {
    /// The time from an area to another in hundredths of a second, if `allowed` leaves a way.
    ///
    /// With an `origin`, the time from there to the first area's exit is included.
    pub fn travel_time(
        &mut self,
        from: AreaNum,
        origin: Option<Vec3>,
        goal: AreaNum,
        allowed: TravelFlags,
    ) -> Option<i32> {
        if from == goal {
            return self.is_loaded().then_some(1);
        }
        let route = self.router.route(&self.map, from, origin, goal, allowed)?;
        (route.time != 0).then_some(route.time)
    }

    /// `allowed`, widened as far as a trip between these areas requires.
    pub fn allowed_between(
        &self,
        from: AreaNum,
        goal: AreaNum,
        allowed: TravelFlags,
    ) -> TravelFlags {
        allowed_between(self.area(from), self.area(goal), allowed)
    }

    /// Whether the map has this area and routes may enter it.
    pub fn is_enabled(&self, area: AreaNum) -> bool {
        self.map.has_area(area) && !self.area(area).flags.contains(AreaFlags::DISABLED)
    }

    /// Opens an area to routes or closes it, as the game does for doors that need a button.
    pub fn set_enabled(&mut self, area: AreaNum, enabled: bool) {
        if !self.map.has_area(area) || self.is_enabled(area) == enabled {
            return;
        }
        let area = &mut self.map.areas[area.index()];
        area.flags.set(AreaFlags::DISABLED, !enabled);
        let affected = self.map.clusters.touching(area.home);
        self.router.cache.forget(|scope| match scope {
            Scope::Cluster(cluster) => affected.contains(&cluster),
            Scope::Portals => true,
        });
    }

    /// How many bytes the cached travel times take up.
    pub fn route_cache_size(&self) -> usize {
        self.router.cache.size()
    }
}

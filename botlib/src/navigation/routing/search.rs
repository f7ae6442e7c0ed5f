//! The searches that fill tables of travel times.
//!
//! Both spread out from the goal, first in and first out, and revisit whatever they find a faster
//! way from. The time to cross an area depends on the exit that is best so far, so the order of
//! visits affects the result: a priority queue would find other routes than ioquake3's.

use std::collections::VecDeque;

use q3_abi::bot::{AreaFlags, TravelFlags};

use super::Router;
use super::cache::Table;
use super::effort::Effort;
use super::graph::Graph;
use crate::navigation::AreaNum;
use crate::navigation::clusters::Home;
use crate::navigation::map::Map;

/// The time of the goal itself, since 0 means "no way".
const AT_GOAL: u16 = 1;

/// The best time so far for each row of a table, and a queue of the rows whose time has improved
/// and must still be passed on to their neighbours.
struct Frontier<T> {
    times: Vec<u16>,
    /// What the visit of each row that is in the queue needs to know.
    waiting: Vec<Option<T>>,
    queue: VecDeque<u32>,
}

impl<T: Copy> Frontier<T> {
    fn new(rows: usize) -> Self {
        Self { times: vec![0; rows], waiting: vec![None; rows], queue: VecDeque::new() }
    }

    /// Stores `time` for a row if it is the best so far. A time that does not fit 16 bits counts as
    /// unreachable.
    #[inline]
    fn offer(&mut self, row: usize, time: u32, visit: T) -> bool {
        // A stored 0 means "no way yet". Subtracting 1 wraps it to the longest time, so one
        // comparison covers both cases.
        let Some(best) = self.times.get_mut(row) else { return false };
        if time > u32::from(best.wrapping_sub(1)) {
            return false;
        }
        *best = time as u16;
        if self.waiting[row].replace(visit).is_none() {
            self.queue.push_back(row as u32);
        }
        true
    }

    #[inline]
    fn next(&mut self) -> Option<(u32, T)> {
        let row = self.queue.pop_front()? as usize;
        Some((self.times[row].into(), self.waiting[row].take()?))
    }
}

/// The times to `goal` from the areas of `cluster`, without leaving it.
pub fn in_cluster(
    map: &Map,
    router: &mut Router,
    cluster: u32,
    goal: AreaNum,
    allowed: TravelFlags,
) -> Table {
    let rows = map.clusters.all[cluster as usize].routable;
    let mut frontier = Frontier::new(rows);
    let mut exits = vec![0; rows];
    if let Some(slot) = map.clusters.slot(map.area(goal).home, cluster) {
        frontier.offer(slot, AT_GOAL.into(), (goal, Graph::NO_CROSSING));
    }
    let Router { graph, effort, .. } = router;
    let limit = effort.after(Effort::SEARCH);
    effort.spend(rows, limit);
    while let Some((time, (number, crossings))) = frontier.next() {
        let area = map.area(number);
        if area.flags.contains(AreaFlags::DISABLED) || !allowed.contains(area.needs) {
            continue;
        }
        let ways = graph.ways_into(number, crossings);
        if !effort.spend(ways.len(), limit) {
            break;
        }
        for (entrance, &crossing) in ways {
            if allowed.contains(entrance.needs)
                && let Some(slot) = map.clusters.slot(entrance.home, cluster)
                && let time = time + u32::from(crossing) + u32::from(entrance.time)
                && frontier.offer(slot, time, (entrance.from, entrance.crossings))
            {
                exits[slot] = entrance.exit;
            }
        }
    }
    Table { times: frontier.times.into(), exits: exits.into() }
}

/// The times to `goal` from every portal.
pub fn among_portals(map: &Map, router: &mut Router, goal: AreaNum, allowed: TravelFlags) -> Table {
    let clusters = &map.clusters;
    let mut frontier = Frontier::new(clusters.portals.len());
    let home = map.area(goal).home;
    if let Home::Portal(portal) = home {
        frontier.times[portal as usize] = AT_GOAL;
    }
    // Each visit has the time so far, the cluster to search, the area to search towards, and the
    // time that crossing that area takes.
    let first = (AT_GOAL.into(), (clusters.touching(home)[0], goal, 0));
    let mut next = Some(first);
    let limit = router.effort.after(Effort::SEARCH);
    while let Some((time, (cluster, target, crossing))) = next
        && let portals = &clusters.all[cluster as usize].portals
        && router.effort.spend(portals.len(), limit)
    {
        let times = router.cluster_table(map, cluster, target, allowed).times.clone();
        for &number in portals {
            let portal = &clusters.portals[number];
            if portal.area != target
                && let Some(&inside @ 1..) = times.get(portal.slot_in(cluster))
            {
                let visit =
                    (portal.beyond(cluster), portal.area, router.graph.portal_times[number]);
                frontier.offer(number, time + u32::from(crossing) + u32::from(inside), visit);
            }
        }
        next = frontier.next();
    }
    Table { times: frontier.times.into(), exits: Box::default() }
}

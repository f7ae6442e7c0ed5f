//! The links turned around, as a search that starts at the goal needs them.

use q3_abi::bot::TravelFlags;

use crate::navigation::clusters::Home;
use crate::navigation::map::Map;
use crate::navigation::{Area, AreaNum, Link, LoadError};

/// Routes use only this many of an area's links, as in ioquake3. Real areas have up to 55.
const MAX_EXITS: usize = 128;
/// Each pair of a way into an area and a way out takes two bytes. Real maps have up to 450,000.
const MAX_CROSSINGS: usize = 1 << 24;

/// A link, seen from the area that it leads to.
#[derive(Clone, Copy)]
pub struct Entrance {
    pub needs: TravelFlags,
    pub from: AreaNum,
    pub home: Home,
    /// Where the times from each entrance of `from` to this link begin, in [`Graph::crossings`].
    pub crossings: u32,
    pub time: u16,
    /// Its place among the links of `from`.
    pub exit: u8,
}

#[derive(Default)]
pub struct Graph {
    /// Where each area's entrances begin, and then where the last area's end.
    starts: Vec<u32>,
    entrances: Vec<Entrance>,
    /// Travel times inside areas. It begins with zeros, for the goal area, which is not crossed.
    crossings: Vec<u16>,
    /// The longest crossing of each portal.
    pub portal_times: Vec<u16>,
    /// Every flag that some link or area needs.
    pub needs: TravelFlags,
}

impl Graph {
    /// The value of [`Entrance::crossings`] at which all times are zero.
    pub const NO_CROSSING: u32 = 0;

    pub fn new(map: &Map) -> Result<Self, LoadError> {
        let mut graph = Self { starts: entrance_starts(map), ..Self::default() };
        let ways_in = |area: AreaNum| graph.span(area).len();
        let count = map.area_numbers().map(|it| ways_in(it) * exits(map, map.area(it)).len()).sum();
        LoadError::check_limit("ways through its areas", count, MAX_CROSSINGS)?;
        let most_ways_in = map.area_numbers().map(ways_in).max().unwrap_or(0);
        graph.crossings.reserve_exact(most_ways_in + count);
        graph.crossings.resize(most_ways_in, 0);

        let ways = graph.order_entrances(map);
        let mut first_crossings = vec![0; map.areas.len()];
        let mut longest = vec![0; map.areas.len()];
        for number in map.area_numbers() {
            let (area, first) = (map.area(number), graph.crossings.len());
            for exit in exits(map, area) {
                let ends = ways[graph.span(number)]
                    .iter()
                    .map(|&(from, place)| map.links[map.area(from).exit(place).index()].end);
                graph.crossings.extend(ends.map(|end| area.crossing_time(end, exit.start)));
                graph.needs |= exit.needs;
            }
            graph.needs |= area.needs;
            first_crossings[number.index()] = first;
            longest[number.index()] = graph.crossings[first..].iter().copied().max().unwrap_or(0);
        }
        let entrances = ways.iter().map(|&(from, exit)| {
            let area = map.area(from);
            let Link { needs, time, .. } = map.links[area.exit(exit).index()];
            let row = first_crossings[from.index()] + usize::from(exit) * graph.span(from).len();
            Entrance { needs, from, home: area.home, crossings: row as u32, time, exit }
        });
        graph.entrances = entrances.collect();
        graph.portal_times =
            map.clusters.portals.iter().map(|it| longest[it.area.index()]).collect();
        Ok(graph)
    }

    /// The area that each entrance comes from, and which of that area's links it is. An area's last
    /// link comes first, which decides ties.
    fn order_entrances(&self, map: &Map) -> Vec<(AreaNum, u8)> {
        let mut ends = self.starts[1..].to_vec();
        let mut ways = vec![(AreaNum::NONE, 0); self.starts[map.areas.len()] as usize];
        for from in map.area_numbers() {
            for (place, link) in (0..).zip(exits(map, map.area(from))) {
                let end = &mut ends[link.to.index()];
                *end -= 1;
                ways[*end as usize] = (from, place);
            }
        }
        ways
    }

    #[inline]
    fn span(&self, area: AreaNum) -> std::ops::Range<usize> {
        self.starts[area.index()] as usize..self.starts[area.index() + 1] as usize
    }

    /// Each way into `area`, with the time from there to the exit that `crossings` stands for.
    #[inline]
    pub fn ways_into(
        &self,
        area: AreaNum,
        crossings: u32,
    ) -> impl ExactSizeIterator<Item = (&Entrance, &u16)> {
        self.entrances[self.span(area)].iter().zip(&self.crossings[crossings as usize..])
    }
}

fn exits<'a>(map: &'a Map, area: &Area) -> impl ExactSizeIterator<Item = &'a Link> + use<'a> {
    area.links().take(MAX_EXITS).map(|link| &map.links[link.index()])
}

fn entrance_starts(map: &Map) -> Vec<u32> {
    let mut starts = vec![0; map.areas.len() + 1];
    for link in map.areas.iter().flat_map(|area| exits(map, area)) {
        starts[link.to.index() + 1] += 1;
    }
    for area in 1..starts.len() {
        starts[area] += starts[area - 1];
    }
    starts
}

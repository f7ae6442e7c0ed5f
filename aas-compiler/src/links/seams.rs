//! Follows the border of each floor. Where another floor adjoins it within a step, a bot walks
//! across. The rest of the border is the floor's rim.

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec2, DVec3, Extent, Index, level_distance};
use rayon::prelude::*;

use super::{Link, Spot, Terrain, least_by};
use crate::areas::{Contact, Tile, Tiling};
use crate::limits::Error;
use crate::player::{HOVER, RUN_SPEED, STEP};
use crate::scene::Traits;

/// How far into the next area a walk starts and ends. A bot that headed for the seam itself could
/// run to and fro along it, and never cross.
pub const WALK_DEPTHS: [f64; 2] = [3.0, 8.0];
/// How far from a seam's middle a walk may move to keep clear of a deadly drop, and how near to the
/// seam's end.
const SHIFTS: [f64; 5] = [0.0, -16.0, 16.0, -40.0, 40.0];
const END_MARGIN: f64 = 10.0;
/// Within this distance of such a drop a walk counts as slower, by up to this many seconds.
const PERIL_RANGE: f64 = 56.0;
const PERIL_TIME: f64 = 0.6;
/// Bots prefer a seam of this length to a shorter one, by up to the time below.
const ROOMY: f64 = 24.0;
const SQUEEZE_TIME: f64 = 0.15;
/// How far apart the rim is looked at, at most and at least.
const RIM_SPACING: f64 = 32.0;
const RIM_CROWDING: f64 = 12.0;
/// A shorter piece of rim is rounding error.
const LEAST_RIM: f64 = 0.5;

/// A place on a floor's rim.
#[derive(Clone, Copy)]
pub struct Verge {
    /// Just inside the floor.
    pub spot: Spot,
    /// The level direction that leads off it.
    pub out: DVec3,
}

#[derive(Default)]
pub struct Border {
    /// In the order of the areas that they lead to.
    seams: Vec<Seam>,
    pub rim: Vec<Verge>,
}

/// A stretch that a player can walk across.
struct Seam {
    to: usize,
    ends: [DVec2; 2],
    out: DVec2,
}

impl Seam {
    fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }
}

/// The border of each area.
pub fn find(terrain: &Terrain<'_>) -> Result<Vec<Border>, Error> {
    let floors = terrain.areas.iter().enumerate();
    let (owners, tiles): (Vec<usize>, Vec<&Tile>) =
        floors.flat_map(|(number, area)| area.floor.iter().map(move |tile| (number, tile))).unzip();
    let tiling = Tiling::new(terrain.space, tiles);
    let border_of = |area: usize| {
        let (mut seams, mut border) = (Vec::new(), Border::default());
        if !terrain.areas[area].is_ground() {
            return Ok(border);
        }
        for number in
            owners.partition_point(|&it| it < area)..owners.partition_point(|&it| it <= area)
        {
            let tile = tiling.tiles[number];
            for edge in tiling.edges_of(number, |_| true, terrain.steps)? {
                let mut covered = Vec::new();
                for &Contact { other, shares, .. } in
                    edge.contacts.iter().filter(|it| it.is_walkable)
                {
                    let to = owners[other];
                    // What makes the next floor low may be a shelf that a bot can jump onto.
                    if terrain.is(area, Traits::LOW) || !terrain.is(to, Traits::LOW) {
                        covered.push(shares);
                    }
                    if to != area {
                        seams.push(Seam { to, ends: shares.map(|it| edge.at(it)), out: edge.out });
                    }
                }
                for share in uncovered(covered, edge.length()) {
                    let point = tile.plane.point_over(edge.at(share) - edge.out * 0.25) + HOVER;
                    terrain.steps.spend(border.rim.len() / 2)?;
                    border.add(Verge { spot: Spot { area, point }, out: edge.out.extend(0.0) });
                }
            }
        }
        seams.sort_by_key(|seam| seam.to);
        Ok(Border { seams, ..border })
    };
    (0..terrain.areas.len()).into_par_iter().map(border_of).collect()
}

impl Border {
    /// The areas that a player can walk into, some of them more than once.
    pub fn neighbours(&self) -> impl Iterator<Item = usize> {
        self.seams.iter().map(|seam| seam.to)
    }

    /// A link to each of those. `from` is this border's area.
    pub fn walks(&self, terrain: &Terrain<'_>, from: usize, perils: &Perils) -> Vec<Link> {
        let to_each = self.seams.chunk_by(|a, b| a.to == b.to);
        to_each.filter_map(|seams| walk(terrain, from, seams, perils)).collect()
    }

    fn add(&mut self, verge: Verge) {
        let is_alike = |other: &Verge| {
            other.spot.point.distance_squared(verge.spot.point) < RIM_CROWDING * RIM_CROWDING
                && other.out.dot(verge.out) > 0.9
        };
        if !self.rim.iter().any(is_alike) {
            self.rim.push(verge);
        }
    }
}

/// Evenly spaced shares of an edge, outside the `covered` ranges.
fn uncovered(mut covered: Vec<[f64; 2]>, length: f64) -> Vec<f64> {
    covered.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut shares, mut from) = (Vec::new(), 0.0);
    for [to, next] in covered.into_iter().chain([[1.0; 2]]) {
        if (to - from) * length >= LEAST_RIM {
            let count = ((to - from) * length / RIM_SPACING).ceil();
            let middles = (0..count as u32).map(|part| (f64::from(part) + 0.5) / count);
            shares.extend(middles.map(|middle| from + (to - from) * middle));
        }
        from = next.max(from);
    }
    shares
}

/// The places from which a player falls to its death.
pub struct Perils {
    points: Vec<DVec3>,
    index: Index,
}

impl Perils {
    pub fn new(points: Vec<DVec3>) -> Self {
        Self { index: Index::new(points.iter().map(|&it| Extent::new(it, it))), points }
    }

    /// From 0 for a point that is well clear of all, to 1 for one on the edge.
    fn danger(&self, point: DVec3) -> f64 {
        let range =
            Extent::new(point, point).grown(DVec3::new(PERIL_RANGE, PERIL_RANGE, 2.0 * STEP));
        let near = self.index.touching(range).into_iter().map(|it| self.points[it]);
        near.fold(0.0, |most, peril| most.max(1.0 - level_distance(point, peril) / PERIL_RANGE))
    }
}

/// The link through the middle of all the seams that lead to one area, or a safer place beside it.
fn walk(terrain: &Terrain<'_>, from: usize, seams: &[Seam], perils: &Perils) -> Option<Link> {
    let length: f64 = seams.iter().map(Seam::length).sum();
    let weighted = seams.iter().map(|seam| (seam.ends[0] + seam.ends[1]) * (0.5 * seam.length()));
    let middle = weighted.sum::<DVec2>() / length;
    let through = |shift: f64| {
        let wanted = middle + seams[0].out.perp() * shift;
        let crossings = seams.iter().map(|seam| {
            let [first, last] = seam.ends;
            let share = (wanted - first).dot(last - first) / first.distance_squared(last);
            (seam, first + (last - first) * share.clamp(0.0, 1.0))
        });
        let (seam, place) = least_by(crossings, |(_, place)| place.distance_squared(wanted))?;
        let [start, end] =
            WALK_DEPTHS.map(|depth| terrain.areas[seam.to].spot_near(place + seam.out * depth));
        let (start, end) =
            (Spot { area: from, point: start? }, Spot { area: seam.to, point: end? });
        let seconds = SQUEEZE_TIME * (1.0 - length / ROOMY).max(0.0)
            + PERIL_TIME * perils.danger(start.point);
        Some((shift, Link::new(gait(terrain, from), start, end, seconds)))
    };
    let shifts = SHIFTS.into_iter().filter(|it| it.abs() <= (0.5 * length - END_MARGIN).max(0.0));
    let cost = |(shift, link): &(f64, Link)| link.seconds + shift.abs() / RUN_SPEED;
    least_by(shifts.filter_map(through), cost).map(|(_, link)| link)
}

/// How a bot leaves an area on foot. It ducks by itself before it walks into a low one.
pub fn gait(terrain: &Terrain<'_>, from: usize) -> TravelKind {
    if terrain.is(from, Traits::LOW) { TravelKind::Crouch } else { TravelKind::Walk }
}

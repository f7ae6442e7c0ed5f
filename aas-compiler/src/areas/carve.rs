//! Gives each floor the leaves that rest on it, and then the air above those.
//!
//! A leaf that rests on several floors is cut by upright planes along their edges, until each part
//! rests on one. What then reaches out beyond that floor is cut off as air, so that a bot never takes
//! a place over a drop for one that it can walk to.

use q3_convex::{DVec2, DVec3, Extent, Plane, Polygon, Side};
use rayon::prelude::*;

use super::Area;
use super::tiles::LEAST_AREA;
use crate::limits::{self, Budget, Error};
use crate::scene::Traits;
use crate::space::{Child, Leaf, Space};

/// How many pieces of floor offer their edges for each cut.
const CANDIDATES: usize = 8;
/// Planes are rounded, so a cut misses the edge that it follows by up to this much.
const MISS: f64 = 1.0 / 32.0;
/// How far an area reaches beyond its floor, so that it holds a player on the very edge.
const OVERHANG: f64 = 0.5;
/// Air that begins higher above a floor than this is not given to it. An item that the map hangs in
/// the air, or a player who jumps, is then still found in the floor's area.
const TALLEST: f64 = 256.0;
/// In square units. Less of the air above a floor is not worth a cut.
const LEAST_AIR: f64 = 16.0;
/// Each cut roughly halves the floors, so only a degenerate leaf goes deeper than this.
const MAX_DEPTH: usize = 64;

/// Pieces of floor, with the number of each one's area.
type Pieces = Vec<(usize, Polygon)>;

pub fn give_leaves_to_floors(
    space: &mut Space,
    areas: &[Area],
    steps: &Budget,
) -> Result<(), Error> {
    let parts_of = |area: &Area| -> Vec<(usize, Polygon)> {
        let parts = area.floor.iter().flat_map(|tile| space.divide(tile.polygon.clone()));
        let is_free = |leaf: &Leaf| leaf.fill == area.fill && leaf.area.is_none();
        parts.filter(|(leaf, _)| is_free(&space.leaves[*leaf])).collect()
    };
    let parts: Vec<_> = areas.par_iter().map(parts_of).collect();
    let mut pieces: Vec<Pieces> = vec![Vec::new(); space.leaves.len()];
    for (area, parts) in parts.into_iter().enumerate() {
        parts.into_iter().for_each(|(leaf, part)| pieces[leaf].push((area, part)));
    }
    for (slot, leaf) in free_leaves(space) {
        replace(space, areas, slot, leaf, std::mem::take(&mut pieces[leaf]), steps)?;
    }
    // From the bottom up, so that a floor's air is passed on from leaf to leaf.
    let mut air = free_leaves(space);
    air.sort_by_cached_key(|&(_, leaf)| (space.leaves[leaf].extent.min.z * 8.0) as i64);
    for (slot, leaf) in air {
        let pieces = floors_under(space, areas, &space.leaves[leaf], steps)?;
        replace(space, areas, slot, leaf, pieces, steps)?;
    }
    Ok(())
}

/// The dry, open leaves that have no area, each with the node and the side that it hangs from.
fn free_leaves(space: &Space) -> Vec<([usize; 2], usize)> {
    let slots = (0..space.nodes.len()).flat_map(|node| [[node, 0], [node, 1]]);
    let leaves = slots.filter_map(|slot @ [node, side]| match space.nodes[node].children[side] {
        Child::Leaf(leaf) => Some((slot, leaf as usize)),
        Child::Node(_) => None,
    });
    let is_free = |it: &Leaf| it.area.is_none() && !it.fill.is(Traits::SOLID | Traits::DEEP);
    leaves.filter(|&(_, leaf)| is_free(&space.leaves[leaf])).collect()
}

/// The parts of a leaf's level underside that lie on the air of a floor.
fn floors_under(
    space: &Space,
    areas: &[Area],
    leaf: &Leaf,
    steps: &Budget,
) -> Result<Pieces, Error> {
    let parts = space.divide(leaf.footprint.moved(DVec3::Z * (leaf.extent.min.z - MISS)));
    steps.spend(16 * parts.len())?;
    let pieces = parts.into_iter().filter_map(|(below, part)| {
        let area = space.leaves[below].area.filter(|&it| areas[it].is_ground())?;
        let is_own = areas[area].fill == leaf.fill
            && leaf.extent.min.z < areas[area].centre.z + TALLEST
            && part.area() >= LEAST_AIR
            && std::ptr::eq(space.leaf_at(part.centre() + DVec3::Z * (2.0 * MISS)), leaf);
        is_own.then_some((area, part))
    });
    let mut pieces: Pieces = pieces.collect();
    pieces.sort_by_key(|piece| piece.0);
    Ok(pieces)
}

fn replace(
    space: &mut Space,
    areas: &[Area],
    [node, side]: [usize; 2],
    leaf: usize,
    pieces: Pieces,
    steps: &Budget,
) -> Result<(), Error> {
    if !pieces.is_empty() {
        let whole = &std::mem::replace(&mut space.leaves[leaf], Leaf::SOLID);
        let parts =
            Carver { space, areas, whole, steps }.carve(whole.footprint.clone(), pieces, 0)?;
        space.nodes[node].children[side] = parts;
    }
    limits::NODES.check(space.nodes.len())
}

/// Cuts up one leaf.
struct Carver<'a> {
    space: &'a mut Space,
    areas: &'a [Area],
    whole: &'a Leaf,
    steps: &'a Budget,
}

impl Carver<'_> {
    /// Divides the part of the leaf that is above `footprint`, and rests on `pieces`.
    fn carve(&mut self, footprint: Polygon, pieces: Pieces, depth: usize) -> Result<Child, Error> {
        let is_shared = pieces.iter().any(|(area, _)| *area != pieces[0].0);
        self.steps.spend(4 * CANDIDATES * pieces.len())?;
        let Some(plane) = (is_shared && depth < MAX_DEPTH).then(|| best_cut(&pieces)).flatten()
        else {
            let largest = pieces.iter().max_by(|a, b| a.1.area().total_cmp(&b.1.area()));
            return Ok(self.trim(footprint, largest.map(|it| it.0)));
        };
        let [in_front, behind] = split(pieces, &plane);
        let [front, back] = footprint.split(&plane).map(Option::unwrap_or_default);
        let children =
            [self.carve(front, in_front, depth + 1)?, self.carve(back, behind, depth + 1)?];
        Ok(self.space.add_node(plane, children))
    }

    /// Gives an area the part above its outline.
    fn trim(&mut self, mut footprint: Polygon, area: Option<usize>) -> Child {
        let mut overhangs = Vec::new();
        let edges = area.into_iter().flat_map(|area| self.areas[area].outline.edges());
        for plane in
            edges.filter_map(|(from, to)| upright_plane(to, from, OVERHANG)).take(MAX_DEPTH)
        {
            if footprint.corners.iter().any(|&corner| plane.height_of(corner) > OVERHANG)
                && let [Some(outside), Some(inside)] = footprint.clone().split(&plane)
            {
                overhangs.push((plane, outside));
                footprint = inside;
            }
        }
        let core = self.add_leaf(&footprint, area);
        overhangs.into_iter().rfold(core, |inside, (plane, outside)| {
            let air = self.add_leaf(&outside, None);
            self.space.add_node(plane, [air, inside])
        })
    }

    fn add_leaf(&mut self, footprint: &Polygon, area: Option<usize>) -> Child {
        let Leaf { fill, extent: whole, .. } = *self.whole;
        let Extent { min, max } =
            if footprint.corners.is_empty() { whole } else { footprint.extent() };
        let extent = Extent::new(min.with_z(whole.min.z), max.with_z(whole.max.z));
        self.space.add_leaf(Leaf { fill, extent, area, footprint: footprint.clone(), cell: None })
    }
}

/// The plane that stands `margin` to the left of a line, and faces that way.
fn upright_plane(from: DVec2, to: DVec2, margin: f64) -> Option<Plane> {
    let along = Some(to - from).filter(|it| it.length_squared() > LEAST_AREA)?;
    let Plane { normal, .. } = Plane::rounded(along.normalize().perp().extend(0.0), 0.0);
    Some(Plane::rounded(normal, normal.truncate().dot(from) + margin))
}

fn split(pieces: Pieces, plane: &Plane) -> [Pieces; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for (area, polygon) in pieces {
        let parts = match side(&polygon, plane) {
            Side::Both => polygon.split(plane),
            Side::Front => [Some(polygon), None],
            Side::Back => [None, Some(polygon)],
            Side::On => continue,
        };
        for (half, part) in halves.iter_mut().zip(parts) {
            half.extend(part.map(|part| (area, part)));
        }
    }
    halves
}

/// Like [`Polygon::side_of`], but forgives the rounding of the plane.
fn side(polygon: &Polygon, plane: &Plane) -> Side {
    let reaches = |sign: f64| polygon.corners.iter().any(|&it| sign * plane.height_of(it) > MISS);
    Side::of(reaches(1.0), reaches(-1.0))
}

/// The edge that parts the floors most evenly and runs through the fewest.
fn best_cut(pieces: &Pieces) -> Option<Plane> {
    let sample = pieces.iter().step_by(pieces.len().div_ceil(CANDIDATES));
    let edges = sample.flat_map(|(_, polygon)| polygon.edges());
    let planes = edges.filter_map(|(from, to)| upright_plane(from.truncate(), to.truncate(), 0.0));
    let cost = |plane: &Plane| {
        // Pieces come in the order of their areas.
        let floors = pieces.chunk_by(|a, b| a.0 == b.0);
        let (mut in_front, mut behind) = (0_usize, 0_usize);
        for floor in floors {
            let sides = || floor.iter().map(|(_, polygon)| side(polygon, plane));
            in_front += usize::from(sides().any(|it| matches!(it, Side::Front | Side::Both)));
            behind += usize::from(sides().any(|it| matches!(it, Side::Back | Side::Both)));
        }
        (in_front > 0 && behind > 0).then(|| in_front + behind + in_front.max(behind))
    };
    planes.filter_map(|plane| Some((cost(&plane)?, plane))).min_by_key(|it| it.0).map(|it| it.1)
}

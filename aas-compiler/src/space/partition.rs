//! Builds the tree: cuts space along the shards' planes until no shard is left inside any leaf.
//!
//! What fills a leaf is then asked of the volumes, at its centre. So a shard that rounding has lost
//! can misplace a sliver, but cannot open the map to the void as it would if fills were flooded.

use q3_convex::{Cell, DVec3, Outline, Plane, Polygon, Side};
use rayon::prelude::*;

use super::skin::{Interior, Shard};
use super::{Child, Leaf, Space};
use crate::limits::{self, Budget, Error};
use crate::scene::{Fill, Scene, Traits};

/// How many planes are considered for each cut, and against how many shards.
const CANDIDATES: usize = 16;
const WITNESSES: usize = 96;
/// Halves with fewer shards than this are not worth handing to another thread.
const LEAST_SHARED: usize = 128;
/// How far inside a wall open leaves are looked for, and how many square units of one count.
const PROBE_DEPTH: f64 = 2.0;
const LEAST_PROBE: f64 = 4.0;
/// A leaf that is longer than this may reach from a wall far into the void.
const LARGE_LEAF: f64 = 512.0;

type Shards = Vec<(Plane, Polygon)>;

enum Branch {
    Leaf(Leaf),
    Cut(Plane, Box<[Branch; 2]>),
}

struct Builder<'a> {
    scene: &'a Scene,
    is_inside: Interior<'a>,
    steps: &'a Budget,
    nodes: Budget,
}

pub fn build(
    scene: &Scene,
    shards: &[Shard],
    is_inside: Interior<'_>,
    steps: &Budget,
) -> Result<Space, Error> {
    let builder = Builder { scene, is_inside, steps, nodes: Budget::new(limits::NODES) };
    let all = shards.iter().map(|shard| (shard.plane, shard.polygon.clone())).collect();
    let inside = builder.divide(&Cell::new(scene.extent, []), all, 0)?;
    let whole = (scene.extent.planes()).fold(inside, |inside, side| {
        Branch::Cut(side, Box::new([Branch::Leaf(Leaf::SOLID), inside]))
    });
    let mut space = Space { root: Child::Leaf(0), nodes: Vec::new(), leaves: vec![Leaf::SOLID] };
    space.root = store(whole, &mut space);
    let walls = shards.par_iter().filter(|shard| shard.fill == Fill::SOLID);
    let hollows: Result<Vec<_>, _> =
        walls.map(|wall| builder.hollows_behind(wall, &space)).collect();
    hollows?.into_iter().flatten().for_each(|leaf| space.leaves[leaf] = Leaf::SOLID);
    Ok(space)
}

impl Builder<'_> {
    /// The open leaves inside a wall. No shard cuts a leaf that reaches through a wall into the
    /// void, and its centre can mislead, because some maps call parts of the void inside.
    fn hollows_behind(&self, wall: &Shard, space: &Space) -> Result<Vec<usize>, Error> {
        let parts = space.divide(wall.polygon.moved(wall.plane.normal * -PROBE_DEPTH));
        self.steps.spend(32 * parts.len())?;
        let hollows = parts.into_iter().filter(|(leaf, part)| {
            space.leaves[*leaf].fill != Fill::SOLID
                && part.area() > LEAST_PROBE
                && self.scene.is_deep_in_a_wall(part.centre(), PROBE_DEPTH / 2.0)
        });
        Ok(hollows.map(|(leaf, _)| leaf).collect())
    }

    fn divide(&self, cell: &Cell, shards: Shards, depth: usize) -> Result<Branch, Error> {
        if !cell.is_closed() {
            return Ok(Branch::Leaf(Leaf::SOLID));
        }
        let Some(plane) = best_cut(&shards) else {
            let centre = cell.centre();
            let is_hollow = || {
                cell.extent().size().max_element() > LARGE_LEAF
                    && cell
                        .corners()
                        .any(|corner| self.scene.is_deep_in_a_wall(corner, PROBE_DEPTH))
            };
            let fill =
                if (self.is_inside)(centre) { self.scene.fill_at(centre) } else { Fill::SOLID };
            let fill = if fill != Fill::SOLID && is_hollow() { Fill::SOLID } else { fill };
            return Ok(Branch::Leaf(leaf(cell, fill)));
        };
        limits::DEPTH.check(depth)?;
        self.nodes.spend(1)?;
        self.steps
            .spend(shards.len() + shards.len().min(CANDIDATES) * shards.len().min(WITNESSES))?;
        let is_large = shards.len() >= LEAST_SHARED;
        let ([front_cell, back_cell], [in_front, behind]) =
            (cell.split(&plane), split(shards, &plane));
        let front = || self.divide(&front_cell, in_front, depth + 1);
        let back = || self.divide(&back_cell, behind, depth + 1);
        let (front, back) = if is_large { rayon::join(front, back) } else { (front(), back()) };
        Ok(match [front?, back?] {
            [Branch::Leaf(a), Branch::Leaf(b)] if a.fill == b.fill => {
                Branch::Leaf(leaf(cell, a.fill))
            }
            [_, only] if !front_cell.is_closed() => only,
            [only, _] if !back_cell.is_closed() => only,
            halves => Branch::Cut(plane, Box::new(halves)),
        })
    }
}

fn leaf(cell: &Cell, fill: Fill) -> Leaf {
    if fill == Fill::SOLID {
        return Leaf::SOLID;
    }
    let outline = Outline::around(cell.corners().map(DVec3::truncate));
    let footprint = Polygon { corners: outline.corners.iter().map(|it| it.extend(0.0)).collect() };
    let shape = fill.is(Traits::DEEP).then(|| Box::new(cell.clone()));
    Leaf { fill, extent: cell.extent(), footprint, cell: shape, area: None }
}

fn split(shards: Shards, plane: &Plane) -> [Shards; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for (own, polygon) in shards.into_iter().filter(|(own, _)| !own.coincides_with(plane)) {
        for (half, part) in halves.iter_mut().zip(polygon.split(plane)) {
            half.extend(part.map(|part| (own, part)));
        }
    }
    halves
}

/// A plane that uses up many shards, cuts few, and leaves about as many on each side.
fn best_cut(shards: &Shards) -> Option<Plane> {
    let sample = |count: usize| shards.iter().step_by(shards.len().div_ceil(count).max(1));
    let witnesses = sample(WITNESSES).len() as i32;
    let cost = |plane: &Plane| {
        let (mut lean, mut cost) = (0_i32, if plane.is_axial() { 0 } else { 2 + witnesses / 4 });
        for (_, polygon) in sample(WITNESSES) {
            match polygon.side_of(plane) {
                Side::Front => lean += 1,
                Side::Back => lean -= 1,
                Side::On => cost -= 3,
                Side::Both => cost += 4,
            }
        }
        cost + lean.abs()
    };
    sample(CANDIDATES).map(|&(plane, _)| plane).min_by_key(cost)
}

/// All solid matter shares leaf 0.
fn store(branch: Branch, space: &mut Space) -> Child {
    match branch {
        Branch::Leaf(leaf) if leaf.fill == Fill::SOLID => Child::Leaf(0),
        Branch::Leaf(leaf) => space.add_leaf(leaf),
        Branch::Cut(plane, halves) => {
            let children = (*halves).map(|half| store(half, space));
            space.add_node(plane, children)
        }
    }
}

//! Cuts a map into convex leaves of air and of wall, and finds where they meet.
//!
//! Space is halved along a grid while many brushes are in it. Each part is then cut by the sides of
//! its brushes, the largest brush first. The map's own tree will not do: it ignores detail brushes.

use q3_abi::Contents;
use q3_collision::{Map, ModelId, Piece};
use q3_convex::{Cell, DVec3, Extent, Plane, Polygon, Side, narrow, widen};

use super::{Budget, Cover, Error};
use crate::spread::Spread;

/// The pitch of the grid. The leaves in one of its *blocks* are joined into rooms.
const BLOCK: f64 = 64.0;
/// The room around the brushes, for those who jump or fall off a map that has no sky.
const SURROUNDINGS: f64 = 1024.0;
/// Slanted sides are pushed out this far, to shut the cracks that rounding leaves between brushes.
const OVERLAP: f64 = 0.0625;
/// A plane that takes less than this off a leaf does not cut it.
const SHAVING: f64 = 1.0 / 128.0;
/// The tree recurses. What lies deeper counts as air, which hides nobody.
const MAX_DEPTH: usize = 256;
/// What a node costs in steps. This bounds memory.
const NODE_STEPS: usize = 200;
const TRANSLUCENT: Contents = Contents::from_bits_retain(0x2000_0000);

pub enum Node {
    Fork {
        plane: Plane,
        front: usize,
        back: usize,
    },
    /// `block` is a number that the leaves of one block share.
    Air {
        spread: Spread,
        block: Option<usize>,
    },
    Wall,
}

/// Where a leaf of air meets another, or a window.
pub struct Contact {
    /// The fork in whose plane it lies.
    pub fork: usize,
    pub front: usize,
    pub back: usize,
    pub spread: Spread,
}

/// The tree. A node comes after its children, so the root is last.
pub struct Carving {
    pub extent: Extent,
    pub nodes: Vec<Node>,
    pub contacts: Vec<Contact>,
}

struct Brush {
    extent: Extent,
    planes: Vec<Plane>,
}

struct Carver<'a> {
    made: Carving,
    is_inside: &'a dyn Fn(DVec3) -> bool,
    cover: &'a Cover,
    budget: &'a Budget,
}

pub fn carve(map: &Map, cover: &Cover, budget: &Budget) -> Result<Carving, Error> {
    let is_wall = |piece: &Piece| {
        piece.contents & (Contents::SOLID | TRANSLUCENT) == Contents::SOLID && piece.is_sound()
    };
    let mut brushes: Vec<Brush> =
        map.brushes(ModelId::WORLD).filter(is_wall).map(Brush::new).collect();
    brushes.sort_by_key(|brush| -brush.extent.size().element_product() as i64);
    let all = brushes.iter().fold(Extent::at(DVec3::ZERO), |all, brush| all.union(brush.extent));
    let all = all.grown(DVec3::splat(SURROUNDINGS));
    let extent = Extent::new((all.min / BLOCK).floor() * BLOCK, (all.max / BLOCK).ceil() * BLOCK);

    let interior = map.interior();
    let made = Carving { extent, nodes: Vec::new(), contacts: Vec::new() };
    let mut carver = Carver { made, is_inside: &|point| interior(narrow(point)), cover, budget };
    carver.halve(extent, &brushes.iter().collect::<Vec<_>>())?;
    Ok(carver.made)
}

impl Brush {
    fn new(piece: Piece) -> Self {
        let planes = piece.faces.iter().map(|face| {
            let plane = Plane::rounded(widen(face.normal), face.distance.into());
            Plane {
                distance: plane.distance + if plane.is_axial() { 0.0 } else { OVERLAP },
                ..plane
            }
        });
        Self { extent: piece.bounds.into(), planes: planes.collect() }
    }

    fn may_reach_into(&self, extent: Extent) -> bool {
        self.extent.touches(&extent.grown(DVec3::splat(-SHAVING)))
    }
}

impl Carver<'_> {
    fn halve(&mut self, extent: Extent, brushes: &[&Brush]) -> Result<usize, Error> {
        /// So few brushes cut a large space into few enough leaves.
        const FEW: usize = 4;
        self.budget.spend(brushes.len())?;
        let brushes: Vec<_> =
            brushes.iter().copied().filter(|it| it.may_reach_into(extent)).collect();
        let axis = extent.size().max_position();
        let is_block = extent.size()[axis] <= BLOCK;
        if is_block || brushes.len() <= FEW {
            let block = is_block.then_some(self.made.nodes.len());
            return self.cut(Cell::new(extent, []), &brushes, block, 0);
        }
        let middle = (extent.centre()[axis] / BLOCK).floor() * BLOCK;
        let (mut high, mut low) = (extent, extent);
        (high.min[axis], low.max[axis]) = (middle, middle);
        let plane = Plane::axial(axis, middle);
        let lid = Polygon::covering(&plane, &extent).behind(&extent.planes().collect::<Vec<_>>());
        let children = [self.halve(high, &brushes)?, self.halve(low, &brushes)?];
        self.fork(plane, lid, children)
    }

    fn cut(
        &mut self,
        cell: Cell,
        brushes: &[&Brush],
        block: Option<usize>,
        depth: usize,
    ) -> Result<usize, Error> {
        let (corners, extent) = (cell.corners().collect::<Vec<_>>(), cell.extent());
        let (mut within, mut knife) = (Vec::new(), None);
        for &brush in brushes.iter().filter(|it| it.may_reach_into(extent)) {
            self.budget.spend(brush.planes.len() * (1 + corners.len() / 24))?;
            let sides = brush.planes.iter().map(|plane| (plane, side_of(&corners, plane)));
            let open: Vec<_> = sides.filter(|(_, side)| *side != Side::Back).collect();
            if open.iter().all(|(_, side)| *side == Side::Both) {
                let Some(&(plane, _)) = open.first() else { return self.add(Node::Wall) };
                knife.get_or_insert(*plane);
                within.push(brush);
            }
        }
        let Some(plane) = knife.filter(|_| depth < MAX_DEPTH) else {
            // Nobody gets into the void around a map, so it needs no rooms.
            let centre = cell.centre();
            let mut samples = corners.iter().map(|&it| it.lerp(centre, 0.25)).chain([centre]);
            let is_void = knife.is_none() && !samples.any(self.is_inside);
            return self.add(if is_void {
                Node::Wall
            } else {
                Node::Air { spread: Spread::around(corners), block }
            });
        };
        let [front, back] = cell.split(&plane);
        let lid = back.faces.last().filter(|(own, _)| *own == plane).map(|(_, lid)| lid.clone());
        let children = [
            self.cut(front, &within, block, depth + 1)?,
            self.cut(back, &within, block, depth + 1)?,
        ];
        self.fork(plane, lid, children)
    }

    /// Adds a fork, and the contacts on `lid`, which is the part of its plane that it divides.
    fn fork(
        &mut self,
        plane: Plane,
        lid: Option<Polygon>,
        [front, back]: [usize; 2],
    ) -> Result<usize, Error> {
        if let (Node::Wall, Node::Wall) = (&self.made.nodes[front], &self.made.nodes[back]) {
            self.made.nodes.truncate(front + 1);
            return Ok(front);
        }
        let fork = self.add(Node::Fork { plane, front, back })?;
        let mut waiting: Vec<_> = lid.into_iter().map(|lid| (lid, [front, back])).collect();
        while let Some((polygon, pair)) = waiting.pop() {
            self.budget.spend(1)?;
            let nodes = pair.map(|node| &self.made.nodes[node]);
            let deeper = (0..2).find_map(|side| match *nodes[side] {
                Node::Fork { plane, front, back } => Some((side, plane, [front, back])),
                _ => None,
            });
            if let Some((side, divider, children)) = deeper {
                let mut parts = polygon.clone().split(&divider);
                // In a plane that is as good as its own, it belongs to the child on this side.
                if polygon.side_of(&divider) == Side::On
                    && (divider.normal.dot(plane.normal) > 0.0) == (side == 0)
                {
                    parts.reverse();
                }
                for (part, child) in parts.into_iter().zip(children) {
                    let mut pair = pair;
                    pair[side] = child;
                    waiting.extend(part.map(|part| (part, pair)));
                }
                continue;
            }
            let spread = match nodes {
                [Node::Wall, Node::Wall] => None,
                [_, Node::Wall] => self.cover.bare_part(polygon, &plane, self.budget)?,
                [Node::Wall, _] => self.cover.bare_part(polygon, &-plane, self.budget)?,
                _ => Some(Spread::around(polygon.corners)),
            };
            if let Some(spread) = spread {
                self.budget.spend(NODE_STEPS)?;
                self.made.contacts.push(Contact { fork, front: pair[0], back: pair[1], spread });
            }
        }
        Ok(fork)
    }

    fn add(&mut self, node: Node) -> Result<usize, Error> {
        self.budget.spend(NODE_STEPS)?;
        self.made.nodes.push(node);
        Ok(self.made.nodes.len() - 1)
    }
}

/// Where the corners of a leaf lie, leaving aside those that barely cross the plane.
fn side_of(corners: &[DVec3], plane: &Plane) -> Side {
    let heights = || corners.iter().map(|&corner| plane.height_of(corner));
    Side::of(heights().any(|it| it > SHAVING), heights().any(|it| it < -SHAVING))
}

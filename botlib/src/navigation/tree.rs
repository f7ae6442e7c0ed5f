//! The tree of planes whose leaves are areas and solid matter.
//!
//! The compiler has already grown the walls by a player's size, so a player is a point here.

use std::ops::ControlFlow;

use q3_base::{Bounds, Vec3};
use rustc_hash::FxHashSet;

use super::file::{File, NodeRecord, PlaneRecord};
use super::{AreaNum, LoadError};

/// Queries recurse at most once for each level. OpenArena's deepest tree has 268.
const MAX_DEPTH: usize = 1024;

/// A node's number, minus an area's, or 0 for solid matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Child(i32);

impl Child {
    /// The area, if this is a leaf.
    #[inline]
    pub fn area(self) -> AreaNum {
        AreaNum::new(-self.0)
    }
}

/// The plane is stored in the node, so that a step down the tree reads one cache line.
pub struct Node {
    normal: Vec3,
    distance: f32,
    pub plane: i32,
    pub front: Child,
    pub back: Child,
}

impl Node {
    fn read(file: &File<'_>, record: NodeRecord) -> Result<Self, LoadError> {
        let plane = file.planes.get(record.plane)?;
        for number in [record.plane, record.plane ^ 1] {
            let PlaneRecord { normal, distance, .. } = file.planes.get(number)?;
            if !(normal.length_squared() + distance).is_finite() {
                return Err(LoadError::corrupt(format_args!("plane {number} is not finite")));
            }
        }
        for child in record.children {
            if child > 0 {
                file.nodes.index(child)
            } else {
                file.areas.index(child.saturating_neg())
            }?;
        }
        let [front, back] = record.children.map(Child);
        Ok(Self {
            normal: plane.normal,
            distance: plane.distance,
            plane: record.plane,
            front,
            back,
        })
    }

    /// How far a point lies in front of the plane.
    #[inline]
    pub fn height_of(&self, point: Vec3) -> f32 {
        point.dot(self.normal) - self.distance
    }

    /// The heights of a box's hindmost and foremost corners.
    #[inline]
    fn heights_of(&self, &Bounds { min, max }: &Bounds) -> (f32, f32) {
        let corner = |along: Vec3, against: Vec3| {
            Vec3::from_fn(|axis| if self.normal[axis] < 0.0 { against[axis] } else { along[axis] })
        };
        (self.height_of(corner(min, max)), self.height_of(corner(max, min)))
    }

    /// The child that holds a point at this height, then the other.
    #[inline]
    pub fn near_and_far(&self, height: f32) -> (Child, Child) {
        if height < 0.0 { (self.back, self.front) } else { (self.front, self.back) }
    }
}

#[derive(Default)]
pub struct Tree {
    pub root: Child,
    nodes: Vec<Node>,
    normals: Vec<Vec3>,
}

impl Tree {
    pub fn read(file: &File<'_>) -> Result<Self, LoadError> {
        let normals = file.planes.iter().map(|plane| plane.normal).collect();
        let mut nodes = Vec::with_capacity(file.nodes.len());
        for record in file.nodes.with_blank_placeholder() {
            nodes.push(Node::read(file, record)?);
        }
        let tree = Self { root: Child(file.nodes.index(1)? as i32), nodes, normals };
        tree.check_shape()?;
        Ok(tree)
    }

    /// No node may have two ways to it, so no query can visit one twice.
    fn check_shape(&self) -> Result<(), LoadError> {
        let mut seen = vec![false; self.nodes.len()];
        let mut pending = vec![(self.root, 1)];
        while let Some((child, depth)) = pending.pop() {
            let Some(node) = self.node(child) else { continue };
            if std::mem::replace(&mut seen[child.0 as usize], true) {
                return Err(LoadError::corrupt(format_args!("node {} has two parents", child.0)));
            }
            LoadError::check_limit("levels in its tree", depth, MAX_DEPTH)?;
            pending.extend([(node.back, depth + 1), (node.front, depth + 1)]);
        }
        Ok(())
    }

    /// The node, unless `child` is a leaf.
    #[inline]
    pub fn node(&self, child: Child) -> Option<&Node> {
        (child.0 > 0).then(|| &self.nodes[child.0 as usize])
    }

    #[inline]
    pub fn normal(&self, plane: i32) -> Vec3 {
        self.normals.get(plane as usize).copied().unwrap_or_default()
    }

    pub fn area_at(&self, point: Vec3) -> AreaNum {
        self.area_under(self.root, point)
    }

    /// The lowest place in the tree that [`Self::area_at`] passes for every point of a box.
    pub fn above(&self, bounds: Bounds) -> Child {
        let mut child = self.root;
        while let Some(node) = self.node(child) {
            child = match node.heights_of(&bounds) {
                (lowest, _) if lowest > 0.0 => node.front,
                (_, highest) if highest <= 0.0 => node.back,
                _ => break,
            };
        }
        child
    }

    /// The area of a point that is known to lie under `child`.
    pub fn area_under(&self, mut child: Child, point: Vec3) -> AreaNum {
        while let Some(node) = self.node(child) {
            child = if node.height_of(point) > 0.0 { node.front } else { node.back };
        }
        child.area()
    }

    /// Shows `visit` the first `limit` areas along a line, with the point at which the line enters
    /// each, until it breaks.
    pub fn find_along<T>(
        &self,
        start: Vec3,
        end: Vec3,
        limit: usize,
        mut visit: impl FnMut(AreaNum, Vec3) -> ControlFlow<T>,
    ) -> Option<T> {
        let mut left = limit.checked_sub(1)?;
        let outcome = self.follow_line(self.root, start, end, &mut |area, entry| {
            visit(area, entry).map_break(Some)?;
            let Some(fewer) = left.checked_sub(1) else { return ControlFlow::Break(None) };
            left = fewer;
            ControlFlow::Continue(())
        });
        outcome.break_value().flatten()
    }

    fn follow_line<T>(
        &self,
        mut child: Child,
        mut start: Vec3,
        end: Vec3,
        visit: &mut impl FnMut(AreaNum, Vec3) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        while let Some(node) = self.node(child) {
            let (from, to) = (node.height_of(start), node.height_of(end));
            child = if from > 0.0 && to > 0.0 {
                node.front
            } else if from <= 0.0 && to <= 0.0 {
                node.back
            } else {
                let crossing = start + (end - start) * (from / (from - to)).clamp(0.0, 1.0);
                let (near, far) = node.near_and_far(from);
                self.follow_line(near, start, crossing, visit)?;
                start = crossing;
                far
            };
        }
        child.area().found().map_or(ControlFlow::Continue(()), |area| visit(area, start))
    }

    /// The areas on the box's side of every plane above them. Their order decides ties.
    pub fn areas_in_box(&self, bounds: Bounds) -> Vec<AreaNum> {
        let mut areas = Vec::new();
        self.collect_leaves(self.root, &bounds, &mut areas);
        let mut seen = FxHashSet::with_capacity_and_hasher(areas.len(), Default::default());
        areas.retain(|&area| seen.insert(area));
        areas.reverse();
        areas
    }

    fn collect_leaves(&self, mut child: Child, bounds: &Bounds, areas: &mut Vec<AreaNum>) {
        while let Some(node) = self.node(child) {
            let (lowest, highest) = node.heights_of(bounds);
            child = match (highest >= 0.0, lowest < 0.0) {
                (false, false) => return,
                (false, true) => node.back,
                (true, false) => node.front,
                (true, true) => {
                    self.collect_leaves(node.back, bounds, areas);
                    node.front
                }
            };
        }
        areas.extend(child.area().found());
    }
}

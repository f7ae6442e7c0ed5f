//! The tree of planes that divides the world into leaves, and the three ways through it: with a
//! point, a box and a sweep.
//!
//! Leaves are numbered from the frontmost to the backmost, so those under a node are a range.

use std::ops::{Deref, Range};

use q3_base::{Bounds, Vec3};

use crate::areas::Area;
use crate::plane::{CLEARANCE, Plane, SLANTED};
use crate::probe::Probe;
use crate::visibility::Cluster;

/// ioquake3 places an entity by the first leaves that it touches.
const MAX_TOUCHED_LEAVES: usize = 128;
/// How far any box is taken to reach across a slanted plane. A truer figure changes answers,
/// because a brush pushed out by a box can reach beyond the leaves that list it.
const SLANTED_REACH: f32 = 2048.0;

/// What a leaf belongs to. Leaves inside walls or outside the map belong to nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaf {
    /// Decides what can be seen from it.
    pub cluster: Option<Cluster>,
    /// Decides which doors shut it off.
    pub area: Option<Area>,
}

/// The first 128 leaves that a box touches, as a slice, front before back.
#[derive(Clone, Debug)]
pub struct TouchedLeaves {
    leaves: [Leaf; MAX_TOUCHED_LEAVES],
    count: usize,
    /// The cluster of the last touched leaf that has one, even beyond the first 128.
    pub last_cluster: Option<Cluster>,
}

impl Deref for TouchedLeaves {
    type Target = [Leaf];

    fn deref(&self) -> &[Leaf] {
        &self.leaves[..self.count]
    }
}

/// A node's number, or the complement of a leaf's.
pub(crate) type Child = i32;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Node {
    pub plane: Plane,
    /// Front, then back.
    pub children: [Child; 2],
    pub first_back_leaf: u32,
    pub kind: u8,
}

impl Node {
    #[inline]
    fn axis(&self) -> Option<usize> {
        (self.kind < SLANTED).then_some(usize::from(self.kind))
    }

    #[inline]
    fn height_of(&self, point: &Vec3) -> f32 {
        match self.axis() {
            Some(axis) => point[axis] - self.plane.distance,
            None => self.plane.height_of(*point),
        }
    }

    /// Whether a box reaches the front and the back.
    #[inline]
    fn sides_of(&self, Bounds { min, max }: &Bounds) -> (bool, bool) {
        let Plane { normal, distance } = self.plane;
        if let Some(axis) = self.axis() {
            let only_front = distance <= min[axis];
            let only_back = !only_front && distance >= max[axis];
            return (!only_back, !only_front);
        }
        let foremost = Vec3::from_fn(|i| if normal[i] < 0.0 { min[i] } else { max[i] });
        let hindmost = Vec3::from_fn(|i| if normal[i] < 0.0 { max[i] } else { min[i] });
        let (front, back) = (normal.dot(foremost) >= distance, normal.dot(hindmost) < distance);
        (front || !back, back || !front)
    }
}

/// What a sweep does in the leaves that it passes.
pub(crate) trait Visitor {
    /// How much of the line is still free.
    fn fraction(&self) -> f32;

    /// Whether anything in these leaves could change the answer.
    fn wants(&self, _leaves: &Range<u32>) -> bool {
        true
    }

    fn visit(&mut self, leaf: usize);
}

/// A stretch of a sweep's line.
#[derive(Clone, Copy)]
struct Stretch {
    start: Vec3,
    end: Vec3,
    from: f32,
    to: f32,
}

impl Stretch {
    #[inline]
    fn at(&self, part: f32) -> (Vec3, f32) {
        (self.start + (self.end - self.start) * part, self.from + (self.to - self.from) * part)
    }

    #[inline]
    fn before(&self, part: f32) -> Self {
        let (end, to) = self.at(part);
        Self { end, to, ..*self }
    }

    #[inline]
    fn after(&self, part: f32) -> Self {
        let (start, from) = self.at(part);
        Self { start, from, ..*self }
    }
}

/// How a stretch that touches both sides of a plane is shared between them.
struct Split {
    near_side: usize,
    near_until: f32,
    far_from: f32,
}

impl Split {
    #[inline]
    fn new(start: f32, end: f32, reach: f32) -> Self {
        let scale = f64::from(1.0 / (start - end));
        let part = |height: f32, slack: f64| {
            (((f64::from(height) + slack) * scale) as f32).clamp(0.0, 1.0)
        };
        let (near_side, near_until, far_from) = if start < end {
            (1, part(start - reach, CLEARANCE), part(start + reach, CLEARANCE))
        } else if start > end {
            (0, part(start + reach, CLEARANCE), part(start - reach, -CLEARANCE))
        } else {
            (0, 1.0, 0.0)
        };
        Self { near_side, near_until, far_from }
    }
}

/// Loading has checked that the nodes form a tree, shallow enough to recurse into.
#[derive(Default)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

impl Tree {
    /// The node that `child` names; a leaf's complement is beyond them all.
    #[inline]
    fn node(&self, child: Child) -> Option<&Node> {
        self.nodes.get(child as usize)
    }

    #[inline]
    pub fn leaf_at(&self, point: Vec3) -> usize {
        let mut child = 0;
        while let Some(node) = self.node(child) {
            child = node.children[usize::from(node.height_of(&point) < 0.0)];
        }
        !child as usize
    }

    pub fn touched_leaves(&self, bounds: &Bounds) -> TouchedLeaves {
        let leaves = [Leaf::default(); MAX_TOUCHED_LEAVES];
        let mut touched = TouchedLeaves { leaves, count: 0, last_cluster: None };
        self.each_leaf_in(bounds, |index| {
            let leaf = self.leaves[index];
            touched.last_cluster = leaf.cluster.or(touched.last_cluster);
            if let Some(slot) = touched.leaves.get_mut(touched.count) {
                *slot = leaf;
                touched.count += 1;
            }
        });
        touched
    }

    /// Visits the leaves that a box touches, front before back.
    #[inline]
    pub fn each_leaf_in(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        self.each_leaf_under(0, bounds, &mut visit);
    }

    fn each_leaf_under(&self, mut child: Child, bounds: &Bounds, visit: &mut impl FnMut(usize)) {
        while let Some(node) = self.node(child) {
            let (front, back) = node.sides_of(bounds);
            if front && back {
                self.each_leaf_under(node.children[0], bounds, visit);
            }
            child = node.children[usize::from(back)];
        }
        visit(!child as usize);
    }

    /// Visits the leaves along a moving probe, near before far, until it has been stopped.
    #[inline]
    pub fn sweep(&self, probe: &Probe, visitor: &mut impl Visitor) {
        let Vec3 { x, y, z } = probe.size.max;
        let reach = if probe.is_point() { [0.0; 4] } else { [x, y, z, SLANTED_REACH] };
        let whole = Stretch { start: probe.start, end: probe.end, from: 0.0, to: 1.0 };
        self.sweep_under(0, 0..self.leaves.len() as u32, whole, &reach, visitor);
    }

    fn sweep_under(
        &self,
        mut child: Child,
        mut leaves: Range<u32>,
        mut stretch: Stretch,
        reach_by_kind: &[f32; 4],
        visitor: &mut impl Visitor,
    ) {
        if visitor.fraction() <= stretch.from {
            return;
        }
        while let Some(node) = self.node(child) {
            let (start, end) = (node.height_of(&stretch.start), node.height_of(&stretch.end));
            let reach = reach_by_kind[usize::from(node.kind % 4)];
            let margin = reach + 1.0;
            let halves = [leaves.start..node.first_back_leaf, node.first_back_leaf..leaves.end];
            let side = if start >= margin && end >= margin {
                0
            } else if start < -margin && end < -margin {
                1
            } else {
                let Split { near_side, near_until, far_from } = Split::new(start, end, reach);
                if visitor.wants(&halves[near_side]) {
                    let (child, leaves) = (node.children[near_side], halves[near_side].clone());
                    let near = stretch.before(near_until);
                    self.sweep_under(child, leaves, near, reach_by_kind, visitor);
                }
                stretch = stretch.after(far_from);
                if visitor.fraction() <= stretch.from || !visitor.wants(&halves[1 - near_side]) {
                    return;
                }
                1 - near_side
            };
            (child, leaves) = (node.children[side], halves[side].clone());
        }
        visitor.visit(!child as usize);
    }
}

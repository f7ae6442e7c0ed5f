//! The tree of planes that divides the world into leaves, and the three ways through it: with a
//! point, a box and a sweep.
//!
//! Leaves and their members are stored from the frontmost to the backmost, so the members under
//! a node are a range.

use std::ops::Range;

use q3_base::{Bounds, Vec3};
use wide::f32x4;

use crate::areas::Area;
use crate::plane::{CLEARANCE, Plane, SLANTED};
use crate::probe::Probe;
use crate::visibility::Cluster;

/// ioquake3 finds an entity's clusters and areas from at most this many of the leaves that it
/// touches.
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

/// The first 128 leaves that a box touches, front before back.
#[derive(Clone, Debug)]
pub struct TouchedLeaves<'a> {
    all: &'a [Leaf],
    numbers: [u32; MAX_TOUCHED_LEAVES],
    count: usize,
    /// The cluster of the last touched leaf that has one, even beyond the first 128.
    pub last_cluster: Option<Cluster>,
}

impl TouchedLeaves<'_> {
    /// The leaves in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Leaf> + Clone {
        self.numbers[..self.count].iter().map(|&number| &self.all[number as usize])
    }
}

/// A node's number, or the complement of a leaf's.
pub(crate) type Child = i32;

pub(crate) const ROOT: Child = 0;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Node {
    pub plane: Plane,
    /// Front, then back.
    pub children: [Child; 2],
    pub first_back_member: u32,
    pub kind: u8,
}

impl Node {
    #[inline]
    pub fn axis(&self) -> Option<usize> {
        (self.kind < SLANTED).then_some(usize::from(self.kind))
    }

    #[inline]
    fn height_of(&self, point: &[f32; 4]) -> f32 {
        match self.axis() {
            Some(axis) => point[axis] - self.plane.distance,
            None => self.plane.height_of(Vec3::new(point[0], point[1], point[2])),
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

    /// Whether any of these members could change the answer.
    fn wants(&self, _members: &Range<u32>) -> bool {
        true
    }

    fn visit(&mut self, leaf: usize);
}

/// A stretch of a sweep's line. Each end is a point, and in the last lane its fraction.
#[derive(Clone, Copy)]
struct Stretch {
    start: f32x4,
    end: f32x4,
}

impl Stretch {
    #[inline]
    fn at(&self, part: f32) -> f32x4 {
        self.start + (self.end - self.start) * f32x4::splat(part)
    }

    #[inline]
    fn lies_beyond(&self, fraction: f32) -> bool {
        fraction <= self.start.as_array()[3]
    }
}

/// How a stretch that touches both sides of a plane is shared between them.
struct Split {
    near_side: usize,
    near_until: f32,
    far_from: f32,
}

impl Split {
    /// `start` and `end` are the stretch's heights, and `reach` is the probe's across the plane.
    #[inline]
    fn new(start: f32, end: f32, reach: f32) -> Self {
        let whole = Self { near_side: usize::from(start < end), near_until: 1.0, far_from: 0.0 };
        // A probe that overlaps the plane from start to end visits both sides in full. The division
        // below would find the same, more slowly.
        if start.abs() < reach - 1.0 && end.abs() < reach - 1.0 && reach <= SLANTED_REACH {
            return whole;
        }
        let scale = f64::from(1.0 / (start - end));
        let part = |height: f32, slack: f64| {
            (((f64::from(height) + slack) * scale) as f32).clamp(0.0, 1.0)
        };
        let (near_until, far_from) = if start < end {
            (part(start - reach, CLEARANCE), part(start + reach, CLEARANCE))
        } else if start > end {
            (part(start + reach, CLEARANCE), part(start - reach, -CLEARANCE))
        } else {
            return whole;
        };
        Self { near_until, far_from, ..whole }
    }
}

/// Loading has checked that the nodes form a tree, shallow enough to recurse into.
#[derive(Default)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

impl Tree {
    /// The node that `child` names. A leaf's number is negative, so as an index it is out of range
    /// and gives none.
    #[inline]
    pub fn node(&self, child: Child) -> Option<&Node> {
        self.nodes.get(child as usize)
    }

    #[inline]
    pub fn leaf_at(&self, mut child: Child, point: Vec3) -> usize {
        let point = [point.x, point.y, point.z, 0.0];
        while let Some(node) = self.node(child) {
            // Branch instead of indexing by the comparison, so that the processor can guess and
            // fetch the next node early.
            if node.height_of(&point) < 0.0 {
                std::hint::cold_path();
                child = node.children[1];
            } else {
                child = node.children[0];
            }
        }
        !child as usize
    }

    #[inline]
    pub fn touched_leaves(&self, entrance: Child, bounds: &Bounds) -> TouchedLeaves<'_> {
        let (all, numbers) = (&self.leaves[..], [0; MAX_TOUCHED_LEAVES]);
        let mut touched = TouchedLeaves { all, numbers, count: 0, last_cluster: None };
        self.each_leaf_in(entrance, bounds, &mut |leaf| {
            touched.last_cluster = all[leaf].cluster.or(touched.last_cluster);
            if let Some(slot) = touched.numbers.get_mut(touched.count) {
                *slot = leaf as u32;
                touched.count += 1;
            }
        });
        touched
    }

    /// Visits the leaves under `child` that a box touches, front before back.
    pub fn each_leaf_in(&self, mut child: Child, bounds: &Bounds, visit: &mut impl FnMut(usize)) {
        while let Some(node) = self.node(child) {
            let [in_front, behind] = node.children;
            child = match node.sides_of(bounds) {
                (_, false) => in_front,
                (false, true) => behind,
                (true, true) => {
                    self.each_leaf_in(in_front, bounds, visit);
                    behind
                }
            };
        }
        visit(!child as usize);
    }

    /// Visits the leaves along a moving probe, near before far, until it has been stopped.
    #[inline]
    pub fn sweep(&self, entrance: Child, probe: &Probe, visitor: &mut impl Visitor) {
        let Vec3 { x, y, z } = probe.size().max;
        let reach = if probe.is_point { [0.0; 4] } else { [x, y, z, SLANTED_REACH] };
        let whole = Stretch {
            start: probe.start,
            end: probe.end | f32x4::from_array([0.0, 0.0, 0.0, 1.0]),
        };
        self.sweep_under(entrance, 0..u32::MAX, whole, &reach, visitor);
    }

    /// `members` holds at least those under `child`.
    fn sweep_under(
        &self,
        mut child: Child,
        mut members: Range<u32>,
        mut stretch: Stretch,
        reach_by_kind: &[f32; 4],
        visitor: &mut impl Visitor,
    ) {
        while let Some(node) = self.node(child) {
            let start = node.height_of(stretch.start.as_array());
            let end = node.height_of(stretch.end.as_array());
            let reach = reach_by_kind[usize::from(node.kind % 4)];
            let margin = reach + 1.0;
            let front = (node.children[0], members.start..node.first_back_member);
            let back = (node.children[1], node.first_back_member..members.end);
            if start >= margin && end >= margin {
                (child, members) = front;
                continue;
            }
            if start < -margin && end < -margin {
                (child, members) = back;
                continue;
            }
            let Split { near_side, near_until, far_from } = Split::new(start, end, reach);
            let (near, far) = if near_side == 0 { (front, back) } else { (back, front) };
            if !visitor.wants(&far.1) {
                (child, members) = near;
                stretch.end = stretch.at(near_until);
                continue;
            }
            if visitor.wants(&near.1) {
                let stretch = Stretch { end: stretch.at(near_until), ..stretch };
                self.sweep_under(near.0, near.1, stretch, reach_by_kind, visitor);
            }
            stretch.start = stretch.at(far_from);
            if stretch.lies_beyond(visitor.fraction()) {
                return;
            }
            (child, members) = far;
        }
        visitor.visit(!child as usize);
    }
}

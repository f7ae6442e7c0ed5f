//! The tree of planes that tells what is at any point, and tracing lines through it.
//!
//! [`skin`] finds the surfaces at which one fill gives way to another, and [`partition`] cuts space
//! along them until each **leaf** has one fill throughout.

pub mod partition;
pub mod skin;

use q3_convex::{Cell, DVec3, Extent, Plane, Polygon};

use crate::scene::{Fill, Traits};

/// How far from what it hits a trace ends, so that the next can start there.
const CLEARANCE: f64 = 1.0 / 16.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Child {
    Node(u32),
    Leaf(u32),
}

pub struct Node {
    pub plane: Plane,
    /// Front, then back.
    pub children: [Child; 2],
}

#[derive(Clone)]
pub struct Leaf {
    pub fill: Fill,
    pub extent: Extent,
    /// Its shadow on the plane at height zero.
    pub footprint: Polygon,
    /// Its shape, if a player swims in it.
    pub cell: Option<Box<Cell>>,
    /// The area that it is part of, once there are areas. Solid matter has none.
    pub area: Option<usize>,
}

impl Leaf {
    pub const SOLID: Self = Self {
        fill: Fill::SOLID,
        extent: Extent::EMPTY,
        footprint: Polygon { corners: Vec::new() },
        cell: None,
        area: None,
    };
}

pub struct Space {
    pub root: Child,
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

/// Where a trace met a leaf that stops it.
pub struct Hit<'a> {
    /// Just before the leaf.
    pub point: DVec3,
    /// That of the leaf's surface; zero if the trace began inside.
    pub normal: DVec3,
    pub leaf: &'a Leaf,
}

impl Space {
    pub fn leaf_at(&self, point: DVec3) -> &Leaf {
        let mut child = self.root;
        loop {
            match child {
                Child::Leaf(number) => return &self.leaves[number as usize],
                Child::Node(number) => {
                    let node = &self.nodes[number as usize];
                    child = node.children[usize::from(node.plane.height_of(point) <= 0.0)];
                }
            }
        }
    }

    /// The first leaf along a line that is solid or has one of the traits in `stop_at`.
    pub fn trace(&self, start: DVec3, end: DVec3, stop_at: Traits) -> Option<Hit<'_>> {
        let line = Line { start, motion: end - start, stop_at: stop_at | Traits::SOLID };
        let (fraction, plane, leaf) = self.follow(&line, self.root, [0.0, 1.0], None)?;
        let Some(&Plane { normal, .. }) = plane else {
            return Some(Hit { point: start, normal: DVec3::ZERO, leaf });
        };
        let approach = line.motion.dot(normal);
        let point = start + line.motion * (fraction - CLEARANCE / approach.abs()).max(0.0);
        Some(Hit { point, normal: if approach > 0.0 { -normal } else { normal }, leaf })
    }

    /// Searches the part of a line between two fractions, the first of which lies on `entry`.
    fn follow<'a>(
        &'a self,
        line: &Line,
        mut child: Child,
        [mut from, to]: [f64; 2],
        mut entry: Option<&'a Plane>,
    ) -> Option<(f64, Option<&'a Plane>, &'a Leaf)> {
        loop {
            let Node { plane, children } = match child {
                Child::Node(number) => &self.nodes[number as usize],
                Child::Leaf(number) => {
                    let leaf = &self.leaves[number as usize];
                    return leaf.fill.is(line.stop_at).then_some((from, entry, leaf));
                }
            };
            let (height, climb) = (plane.height_of(line.start), plane.normal.dot(line.motion));
            let [near, far] = [from, to].map(|at| usize::from(height + climb * at <= 0.0));
            if near != far {
                let crossing = (-height / climb).clamp(from, to);
                if let Some(hit) = self.follow(line, children[near], [from, crossing], entry) {
                    return Some(hit);
                }
                (from, entry) = (crossing, Some(plane));
            }
            child = children[far];
        }
    }

    /// Cuts a polygon into its part in each leaf, and gives those with the leaves' numbers.
    pub fn divide(&self, polygon: Polygon) -> Vec<(usize, Polygon)> {
        let (mut parts, mut pending) = (Vec::new(), vec![(self.root, polygon)]);
        while let Some((child, polygon)) = pending.pop() {
            match child {
                Child::Leaf(number) => parts.push((number as usize, polygon)),
                Child::Node(number) => {
                    let node = &self.nodes[number as usize];
                    let halves = node.children.into_iter().zip(polygon.split(&node.plane));
                    pending.extend(halves.filter_map(|(child, half)| Some((child, half?))));
                }
            }
        }
        parts
    }

    pub fn add_leaf(&mut self, leaf: Leaf) -> Child {
        self.leaves.push(leaf);
        Child::Leaf(self.leaves.len() as u32 - 1)
    }

    pub fn add_node(&mut self, plane: Plane, children: [Child; 2]) -> Child {
        self.nodes.push(Node { plane, children });
        Child::Node(self.nodes.len() as u32 - 1)
    }
}

struct Line {
    start: DVec3,
    motion: DVec3,
    stop_at: Traits,
}

//! The map's matter as plain convex pieces, for tools that build something else from it.

use q3_abi::Contents;
use q3_base::{Bounds, Vec3};

use crate::map::{Map, ModelId};
use crate::plane::Plane;
use crate::tree::ROOT;

/// A brush, or one facet of a patch: the space behind all of its faces.
#[derive(Clone, Debug)]
pub struct Piece {
    /// What it is made of.
    pub contents: Contents,
    /// A box that holds it. A facet has that of its whole patch.
    pub bounds: Bounds,
    /// Its faces, bevels included, so that pushing each out by a box's reach stops that box.
    pub faces: Vec<Face>,
}

/// One of the planes around a [`Piece`].
#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// It points out of the piece.
    pub normal: Vec3,
    /// How far along the normal the plane lies.
    pub distance: f32,
    /// The flags of its shader.
    pub surface_flags: i32,
}

impl Face {
    pub(crate) fn new(Plane { normal, distance }: Plane, surface_flags: i32) -> Self {
        Self { normal, distance, surface_flags }
    }
}

impl Map {
    /// Every brush of a model, and then every facet of its patches.
    pub fn pieces(&self, model: ModelId) -> impl Iterator<Item = Piece> {
        let own = [self.model_data(model).group];
        let groups = if model == ModelId::WORLD { &self.groups[..] } else { &own };
        let members = groups.iter().flat_map(|&group| self.pieces_in(group));
        let mut numbers: Vec<usize> = members.map(|(_, number)| number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let brush_count = self.brushes.list.len();
        let patches = numbers.split_off(numbers.partition_point(|&number| number < brush_count));
        let facets =
            patches.into_iter().flat_map(move |it| self.patches[it - brush_count].pieces());
        numbers.into_iter().map(|number| self.brush_piece(number)).chain(facets)
    }

    fn brush_piece(&self, number: usize) -> Piece {
        let brush = &self.brushes.list[number];
        let sides = &self.brushes.sides[brush.sides.start as usize..brush.sides.end as usize];
        let faces = (sides.iter())
            .map(|side| Face::new(self.brushes.planes[side.plane as usize], side.surface_flags));
        Piece { contents: brush.contents, bounds: brush.bounds, faces: faces.collect() }
    }

    /// A test of whether a point is in a cluster, and so neither in a wall nor in the void around
    /// the map. Unlike the map itself, it can be shared among threads.
    pub fn interior(&self) -> impl Fn(Vec3) -> bool + Sync {
        let tree = &self.tree;
        move |point| tree.leaves[tree.leaf_at(ROOT, point)].cluster.is_some()
    }
}

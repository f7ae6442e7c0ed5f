//! The map's matter as plain convex pieces, for tools that build something else from it.

use q3_abi::Contents;
use q3_base::{Bounds, Vec3};

use crate::map::{Map, ModelId};
use crate::plane::Plane;
use crate::tree::ROOT;

/// No coordinate of a map is further from zero.
pub const WORLD_EDGE: f32 = 131_072.0;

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

impl Piece {
    /// Whether its numbers make sense. A comparison with NaN fails, so that is left out too.
    pub fn is_sound(&self) -> bool {
        let Bounds { min, max } = self.bounds;
        let is_ordered = |axis| [-WORLD_EDGE, min[axis], max[axis], WORLD_EDGE].is_sorted();
        (0..3).all(is_ordered)
            && self.faces.iter().all(|face| {
                (face.normal.length_squared() - 1.0).abs() < 0.01
                    && face.distance.abs() < 2.0 * WORLD_EDGE
            })
    }
}

impl Face {
    pub(crate) fn new(Plane { normal, distance }: Plane, surface_flags: i32) -> Self {
        Self { normal, distance, surface_flags }
    }
}

impl Map {
    /// Every brush of a model, and then every facet of its patches.
    pub fn pieces(&self, model: ModelId) -> impl Iterator<Item = Piece> {
        let brush_count = self.brushes.list.len();
        let patches =
            self.members_of(model).into_iter().filter_map(move |it| it.checked_sub(brush_count));
        self.brushes(model).chain(patches.flat_map(|number| self.patches[number].pieces()))
    }

    /// Every brush of a model.
    pub fn brushes(&self, model: ModelId) -> impl Iterator<Item = Piece> {
        let numbers = self.members_of(model).into_iter();
        numbers.filter(|&number| number < self.brushes.list.len()).map(|it| self.brush_piece(it))
    }

    /// The numbers, among brushes and then patches, of what a model is made of.
    fn members_of(&self, model: ModelId) -> Vec<usize> {
        let own = [self.model_data(model).group];
        let groups = if model == ModelId::WORLD { &self.groups[..] } else { &own };
        let members = groups.iter().flat_map(|&group| self.pieces_in(group));
        let mut numbers: Vec<usize> = members.map(|(_, number)| number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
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

//! What the map holds, as a player's origin meets it.
//!
//! A box that moves among brushes is the same as a point that moves among those brushes grown by
//! the box. So each brush, facet and trigger becomes a grown **volume**, and from here on a player
//! is a point. A wall gives two volumes: the one that stops a crouching player, and a taller one in
//! which there is no room to stand.

mod entities;
mod fill;

use q3_abi::Contents;
use q3_collision::{Map, ModelId, Piece};
use q3_convex::{Cell, DVec3, Extent, Index, Plane, widen};
use rayon::prelude::*;

pub use entities::{Device, Entities, Mover, Ride, is_item, is_spawn_point};
pub use fill::{Fill, Traits};

use crate::limits::{self, Budget, Error};
use crate::player::{CROUCHING, SPINE, STANDING, WAIST};

/// The surface flag of a wall that can be climbed, in mods that have ladders.
const LADDER_SURFACE: i32 = 0x8;
/// How far a ladder's area reaches out from its wall.
const LADDER_DEPTH: f64 = 8.0;
/// The room around a map that has no sky: enough for a jump from its highest floor.
const HEADROOM: DVec3 = DVec3::new(64.0, 64.0, 512.0);

const BOT_CLIP: Contents = Contents::from_bits_retain(0x40_0000);
const WALLS: Contents = Contents::SOLID.union(Contents::PLAYER_CLIP).union(BOT_CLIP);
/// The contents that only mark a place, and what each says.
const MARKS: [(u32, Traits); 5] = [
    (0x80, Traits::NOT_TEAM_1),
    (0x100, Traits::NOT_TEAM_2),
    // An area portal, which mappers put in doorways.
    (0x8000, Traits::CLUSTER_PORTAL),
    (0x10_0000, Traits::CLUSTER_PORTAL),
    (0x20_0000, Traits::DO_NOT_ENTER),
];

pub struct Volume {
    pub cell: Cell,
    pub extent: Extent,
    pub fill: Fill,
}

pub struct Scene {
    pub volumes: Vec<Volume>,
    pub index: Index,
    /// Everything beyond this is solid.
    pub extent: Extent,
    pub entities: Entities,
}

/// A volume whose faces have yet to be worked out.
struct Draft {
    extent: Extent,
    planes: Vec<Plane>,
    fill: Fill,
}

/// All that is read from the map, which only one thread can use.
pub struct Sketch {
    drafts: Vec<Draft>,
    extent: Extent,
    entities: Entities,
}

impl Sketch {
    pub fn read(map: &Map, steps: &Budget) -> Result<Self, Error> {
        let (mut entities, models) = Entities::read(map);
        let mut drafts = Vec::new();
        let mut extent = Extent::EMPTY;
        for (model, origin, fill) in [(ModelId::WORLD, DVec3::ZERO, None)].into_iter().chain(models)
        {
            for piece in map.pieces(model).filter(Piece::is_sound) {
                // Each face is cut by every other, in each of up to two volumes.
                steps.spend(piece.faces.len().saturating_pow(2).saturating_mul(4))?;
                extent = extent.union(Extent::from(piece.bounds).moved(origin));
                let shapes =
                    fill.map_or_else(|| shapes_of(piece.contents), |it| vec![(STANDING, it)]);
                drafts.extend(shapes.into_iter().map(|(body, it)| grow(&piece, origin, body, it)));
                if fill.is_none() && piece.contents.intersects(WALLS) {
                    drafts.extend(ladders(&piece, origin, &mut entities));
                }
                limits::VOLUMES.check(drafts.len() / 2)?;
            }
        }
        Ok(Self { drafts, extent, entities })
    }

    pub fn finish(self) -> Result<Scene, Error> {
        let Self { drafts, extent, entities } = self;
        let volumes: Vec<Volume> = drafts.into_par_iter().filter_map(Draft::finish).collect();
        if volumes.is_empty() {
            return Err(Error::NoFloor);
        }
        let index = Index::new(volumes.iter().map(|volume| volume.extent));
        Ok(Scene { volumes, index, extent: extent.grown(HEADROOM), entities })
    }
}

impl Scene {
    /// Whether a point is at least `depth` inside one solid volume.
    pub fn is_deep_in_a_wall(&self, point: DVec3, depth: f64) -> bool {
        let near = self.index.touching(Extent::new(point, point)).into_iter();
        let mut walls =
            near.map(|number| &self.volumes[number]).filter(|it| it.fill == Fill::SOLID);
        walls.any(|wall| wall.cell.planes().all(|plane| plane.height_of(point) <= -depth))
    }

    /// What all volumes together put at a point.
    pub fn fill_at(&self, point: DVec3) -> Fill {
        let near = self.index.touching(Extent::new(point, point)).into_iter();
        let around = near.map(|number| &self.volumes[number]).filter(|it| it.cell.contains(point));
        around.fold(Fill::AIR, |fill, volume| fill.with(volume.fill))
    }
}

impl Draft {
    fn finish(self) -> Option<Volume> {
        let cell = Cell::new(self.extent, self.planes);
        cell.is_closed().then(|| Volume { extent: cell.extent(), cell, fill: self.fill })
    }
}

/// The volumes that a brush gives: the part of a player that must touch it, and what it then does.
fn shapes_of(contents: Contents) -> Vec<(Extent, Fill)> {
    if contents.intersects(WALLS) {
        return vec![(CROUCHING, Fill::SOLID), (STANDING, Traits::LOW.into())];
    }
    let liquids = [
        (Contents::WATER, WAIST, Traits::WATER | Traits::DEEP),
        (Contents::LAVA | Contents::SLIME, WAIST, Traits::DEEP),
        (Contents::LAVA, SPINE, Traits::LAVA),
        (Contents::SLIME, SPINE, Traits::SLIME),
    ];
    let marks = MARKS.map(|(bits, traits)| (Contents::from_bits_retain(bits), STANDING, traits));
    let present = liquids.into_iter().chain(marks).filter(|(kind, ..)| contents.intersects(*kind));
    present.map(|(_, body, traits)| (body, traits.into())).collect()
}

/// The origins at which `body` touches a piece of a model that stands at `origin`.
fn grow(piece: &Piece, origin: DVec3, body: Extent, fill: Fill) -> Draft {
    let planes = piece.faces.iter().map(|face| {
        let normal = widen(face.normal);
        let deepest_corner = DVec3::select(normal.cmplt(DVec3::ZERO), body.max, body.min);
        Plane::rounded(normal, f64::from(face.distance) + normal.dot(origin - deepest_corner))
    });
    let extent = Extent::from(piece.bounds).moved(origin).touched_by(body);
    Draft { extent, planes: planes.collect(), fill }
}

/// A slab in front of each upright face that can be climbed.
fn ladders(piece: &Piece, origin: DVec3, entities: &mut Entities) -> Vec<Draft> {
    let faces = piece.faces.iter().enumerate();
    let climbable =
        faces.filter(|(_, it)| it.surface_flags & LADDER_SURFACE != 0 && it.normal.z == 0.0);
    let slabs = climbable.filter_map(|(number, _)| {
        let mut draft = grow(piece, origin, CROUCHING, Fill::AIR);
        let wall = draft.planes[number];
        let shift = wall.normal * LADDER_DEPTH;
        for plane in &mut draft.planes {
            *plane = Plane::rounded(plane.normal, plane.distance + plane.normal.dot(shift));
        }
        draft.planes.push(-wall);
        draft.extent = draft.extent.moved(shift);
        let slab = Cell::new(draft.extent, draft.planes.iter().copied());
        draft.fill = entities.add_ladder(wall, slab.is_closed().then(|| slab.extent())?)?;
        Some(draft)
    });
    slabs.collect()
}

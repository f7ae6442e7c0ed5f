//! The surfaces that a player can meet.
//!
//! Grown volumes overlap heavily, so most of their faces are buried in others, or look out on the
//! void around the map. Cutting those away leaves **shards**: the few polygons that the tree has to
//! follow. Those of solid volumes that face up are the floors.

use libm::round;
use q3_convex::{DVec3, Extent, ON_PLANE, Plane, Polygon, Side};
use rayon::prelude::*;

use crate::limits::{self, Budget, Error};
use crate::scene::{Fill, Scene, Volume};

/// A face that more volumes than this touch is halved first. That keeps the work near linear, and
/// keeps the cuts around a pillar from running across the whole room.
const CROWD: usize = 12;
/// Nothing smaller than this is halved.
const LEAST_HALVED: f64 = 128.0;
/// In square units. A smaller shard is rounding error.
const LEAST_AREA: f64 = 1.0 / 256.0;

pub struct Shard {
    /// It faces out of its volume.
    pub plane: Plane,
    pub polygon: Polygon,
    /// What is behind it.
    pub fill: Fill,
}

/// Tells a point inside the map from one in the void.
pub type Interior<'a> = &'a (dyn Fn(DVec3) -> bool + Sync);

pub fn find(scene: &Scene, is_inside: Interior<'_>, steps: &Budget) -> Result<Vec<Shard>, Error> {
    let count = Budget::new(limits::SHARDS);
    let of_volume = |(number, volume): (usize, &Volume)| {
        let mut near = scene.index.touching(volume.extent.grown(DVec3::splat(ON_PLANE)));
        steps.spend(near.len())?;
        near.retain(|&other| {
            other != number && [Fill::SOLID, volume.fill].contains(&scene.volumes[other].fill)
        });
        let mut shards = Vec::new();
        for (plane, polygon) in &volume.cell.faces {
            let face = Face { scene, owner: number, plane: *plane };
            let exposed = face.expose(polygon.clone(), &near, steps)?.into_iter();
            let seen = exposed.filter(|polygon| looks_inside(polygon, plane, is_inside));
            shards.extend(seen.map(|polygon| Shard { plane: *plane, polygon, fill: volume.fill }));
        }
        count.spend(shards.len())?;
        Ok(shards)
    };
    let shards: Result<Vec<_>, Error> =
        scene.volumes.par_iter().enumerate().map(of_volume).collect();
    Ok(shards?.into_iter().flatten().collect())
}

/// In a sealed map a shard is wholly inside or wholly outside, so a few points decide.
fn looks_inside(polygon: &Polygon, plane: &Plane, is_inside: Interior<'_>) -> bool {
    let centre = polygon.centre();
    let points = polygon.corners.iter().map(|&corner| (corner + centre) * 0.5);
    points.map(|point| point + plane.normal * 0.25).any(is_inside)
}

struct Face<'a> {
    scene: &'a Scene,
    owner: usize,
    plane: Plane,
}

/// How much of a polygon a volume hides.
#[derive(PartialEq)]
enum Cover {
    Nothing,
    PerhapsPart,
    All,
}

impl Face<'_> {
    /// The parts of `polygon` that none of the volumes `near` it hides.
    fn expose(
        &self,
        polygon: Polygon,
        near: &[usize],
        steps: &Budget,
    ) -> Result<Vec<Polygon>, Error> {
        let (mut exposed, mut pending) = (Vec::new(), vec![(polygon, near.to_vec())]);
        while let Some((polygon, candidates)) = pending.pop() {
            steps.spend(4 * candidates.len() + 1)?;
            if polygon.area() < LEAST_AREA {
                continue;
            }
            let extent = polygon.extent().grown(DVec3::splat(ON_PLANE));
            let Some(mut hiders) = self.partial_hiders(&polygon, &extent, candidates) else {
                continue;
            };
            let parts = if hiders.len() > CROWD && extent.size().max_element() > LEAST_HALVED {
                polygon.split(&halving_plane(&extent)).into_iter().flatten().collect()
            } else if let Some(hider) = self.take_largest(&polygon, &extent, &mut hiders) {
                subtract(polygon, hider)
            } else {
                exposed.push(polygon);
                continue;
            };
            pending.extend(parts.into_iter().map(|part| (part, hiders.clone())));
        }
        Ok(exposed)
    }

    /// The candidates that may hide a part of the polygon, unless one hides all of it.
    fn partial_hiders(
        &self,
        polygon: &Polygon,
        extent: &Extent,
        mut candidates: Vec<usize>,
    ) -> Option<Vec<usize>> {
        let mut is_hidden = false;
        candidates.retain(|&number| {
            let cover = if is_hidden { Cover::All } else { self.cover(polygon, extent, number) };
            is_hidden = cover == Cover::All;
            cover == Cover::PerhapsPart
        });
        (!is_hidden).then_some(candidates)
    }

    fn cover(&self, polygon: &Polygon, extent: &Extent, number: usize) -> Cover {
        let volume = &self.scene.volumes[number];
        if !volume.extent.touches(extent) {
            return Cover::Nothing;
        }
        // Where two like volumes share a face, that of the first is kept.
        let yields = number > self.owner && volume.fill == self.scene.volumes[self.owner].fill;
        let mut cover = Cover::All;
        for plane in volume.cell.planes() {
            match polygon.side_of(plane) {
                Side::Front => return Cover::Nothing,
                Side::On if yields && plane.normal.dot(self.plane.normal) > 0.0 => {
                    return Cover::Nothing;
                }
                Side::Both => cover = Cover::PerhapsPart,
                Side::Back | Side::On => {}
            }
        }
        cover
    }

    /// Takes out the volume that seems to hide the most, and any larger that in fact hide nothing.
    fn take_largest(
        &self,
        polygon: &Polygon,
        extent: &Extent,
        hiders: &mut Vec<usize>,
    ) -> Option<&Volume> {
        hiders.sort_by_cached_key(|&number| {
            let other = &self.scene.volumes[number].extent;
            let shared = extent.max.min(other.max) - extent.min.max(other.min);
            (shared + 1.0).element_product() as u64
        });
        std::iter::from_fn(|| hiders.pop()).map(|number| &self.scene.volumes[number]).find(
            |volume| {
                polygon
                    .clone()
                    .behind(volume.cell.planes())
                    .is_some_and(|it| it.area() >= LEAST_AREA)
            },
        )
    }
}

/// A cut across the longest axis, on a round coordinate so that neighbouring faces share it.
fn halving_plane(extent: &Extent) -> Plane {
    let axis = extent.size().max_position();
    let grid = ((extent.size()[axis] / 4.0) as u32).next_power_of_two();
    Plane::axial(axis, round(extent.centre()[axis] / f64::from(grid)) * f64::from(grid))
}

fn subtract(polygon: Polygon, volume: &Volume) -> Vec<Polygon> {
    let (mut outside, mut rest) = (Vec::new(), polygon);
    for plane in volume.cell.planes() {
        let [front, back] = rest.split(plane);
        outside.extend(front);
        let Some(back) = back else { break };
        rest = back;
    }
    outside
}

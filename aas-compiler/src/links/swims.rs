//! Swimming from each pool into those that share a face with it, and into triggers.

use q3_botlib::navigation::TravelKind;
use q3_convex::DVec3;
use rayon::prelude::*;

use super::{Link, Spot, Terrain, least_by};
use crate::limits::Error;
use crate::scene::Traits;
use crate::space::Leaf;

/// Bots prefer an opening of this many square units to a smaller one, by up to the time below.
const ROOMY: f64 = 1024.0;
const SQUEEZE_TIME: f64 = 0.5;
/// A swimmer heads for a link's start, so that lies this far beyond the opening.
const DEPTH: f64 = 2.0;

struct Opening {
    between: [usize; 2],
    centre: DVec3,
    normal: DVec3,
    size: f64,
}

pub fn find(terrain: &Terrain<'_>) -> Result<Vec<Link>, Error> {
    let openings = terrain.space.leaves.par_iter().map(|leaf| openings_of(terrain, leaf));
    let mut openings: Vec<Opening> =
        openings.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    openings.sort_by_key(|opening| opening.between);
    let links = openings.chunk_by(|a, b| a.between == b.between).filter_map(|parts| {
        let size: f64 = parts.iter().map(|part| part.size).sum();
        let Opening { between, centre, normal, .. } = *least_by(parts, |part| -part.size)?;
        let [from, to] = between.map(|area| Spot { area, point: centre + normal * DEPTH });
        let seconds = SQUEEZE_TIME * (1.0 - size / ROOMY).max(0.0);
        (size >= 1.0).then(|| Link::new(TravelKind::Swim, from, to, seconds))
    });
    Ok(links.collect())
}

fn openings_of(terrain: &Terrain<'_>, leaf: &Leaf) -> Result<Vec<Opening>, Error> {
    let mut openings = Vec::new();
    let (Some(cell), Some(from)) = (&leaf.cell, leaf.area) else { return Ok(openings) };
    for (plane, face) in cell.faces.iter().filter(|_| !leaf.fill.is(Traits::TRIGGER)) {
        let parts = terrain.space.divide(face.moved(plane.normal * 0.125));
        terrain.steps.spend(32 * parts.len())?;
        for (beyond, part) in parts {
            let beyond = &terrain.space.leaves[beyond];
            if let Some(to) = beyond.area.filter(|&to| to != from)
                && beyond.fill.is(Traits::DEEP | Traits::TRIGGER)
            {
                let (centre, size) = (part.centre(), part.area());
                openings.push(Opening { between: [from, to], centre, normal: plane.normal, size });
            }
        }
    }
    Ok(openings)
}

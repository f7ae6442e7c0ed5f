//! Tiles: the flat, convex pieces of dry floor, each with one fill above it.

use q3_convex::{Extent, Outline, Plane, Polygon};
use rayon::prelude::*;

use crate::player::{HOVER, LEAST_FLOOR_NORMAL};
use crate::scene::{Fill, Traits};
use crate::space::Space;
use crate::space::skin::Shard;

/// In square units. Nobody comes to rest on less.
pub const LEAST_AREA: f64 = 1.0 / 16.0;

pub struct Tile {
    pub plane: Plane,
    /// Where a player's origin is when it stands here.
    pub polygon: Polygon,
    pub outline: Outline,
    pub extent: Extent,
    pub fill: Fill,
}

pub fn lay(space: &Space, shards: &[Shard]) -> Vec<Tile> {
    let is_floor = |it: &&Shard| it.fill == Fill::SOLID && it.plane.normal.z >= LEAST_FLOOR_NORMAL;
    shards.par_iter().filter(is_floor).flat_map_iter(|shard| tiles_of(space, shard)).collect()
}

/// A shard stays whole unless different things lie on it, such as water and air.
fn tiles_of(space: &Space, shard: &Shard) -> Vec<Tile> {
    let whole = shard.polygon.moved(HOVER);
    let parts = space.divide(whole.clone()).into_iter();
    let mut parts: Vec<(Fill, Polygon)> = (parts
        .map(|(leaf, part)| (space.leaves[leaf].fill, part)))
    .filter(|(fill, part)| *fill != Fill::SOLID && part.area() >= LEAST_AREA)
    .collect();
    if let Some(&(first, _)) = parts.first()
        && parts.iter().all(|&(fill, _)| fill == first)
    {
        parts = vec![(first, whole)];
    }
    let tile = |(fill, polygon): (Fill, Polygon)| Tile {
        plane: shard.plane,
        outline: Outline::around(polygon.corners.iter().map(|corner| corner.truncate())),
        extent: polygon.extent(),
        polygon,
        fill,
    };
    parts.into_iter().filter(|(fill, _)| !fill.is(Traits::DEEP)).map(tile).collect()
}

//! Groups the tree's leaves into the areas that bots think in.
//!
//! A bot crosses an area in a straight line, so that line must be open. On land this asks only that
//! the floor be convex as seen from above, with no edge in it higher than a step: a staircase is
//! one area, whatever the ceiling does. In a liquid the whole shape must be convex. A trigger is
//! one area, since nobody crosses it. The air that is left has no links, and is grouped by place.

mod carve;
mod floors;
mod pools;
mod tiles;
mod tiling;

use std::collections::BTreeMap;

use q3_convex::{DVec2, DVec3, Extent, Outline};

pub use tiles::Tile;
pub use tiling::{Contact, Tiling};

use crate::limits::{self, Budget, Error};
use crate::player::HOVER;
use crate::scene::{Fill, Traits};
use crate::space::Space;
use crate::space::skin::Shard;

/// The air in each cube of this size is one area. The engine lists each entity in the areas that it
/// touches, so tiny areas would overflow ioquake3's lists, and vast ones would slow its traces.
const AIR_BLOCK: f64 = 256.0;

pub struct Area {
    pub fill: Fill,
    pub extent: Extent,
    /// A point in it: the middle of its floor, if it has one.
    pub centre: DVec3,
    pub floor: Vec<Tile>,
    /// Its floor as seen from above.
    pub outline: Outline,
}

impl Area {
    fn new(fill: Fill, floor: Vec<Tile>) -> Self {
        let corners = floor.iter().flat_map(|tile| tile.outline.corners.iter().copied());
        let outline = Outline::around(corners);
        let mut area = Self { fill, extent: Extent::EMPTY, centre: DVec3::ZERO, floor, outline };
        area.centre = area.spot_near(area.floor_extent().centre().truncate()).unwrap_or_default();
        area
    }

    pub fn has_floor(&self) -> bool {
        !self.floor.is_empty()
    }

    /// Whether a bot that is here stands, and chooses where to walk.
    pub fn is_ground(&self) -> bool {
        self.has_floor() && !self.fill.is(Traits::TRIGGER)
    }

    pub fn floor_extent(&self) -> Extent {
        self.floor.iter().fold(Extent::EMPTY, |all, tile| all.union(tile.extent))
    }

    /// The part of it that is nearest to `place`, as seen from above.
    pub fn place_near(&self, place: DVec2) -> DVec2 {
        if self.is_ground() {
            self.outline.nearest_to(place)
        } else {
            place.max(self.extent.min.truncate()).min(self.extent.max.truncate())
        }
    }

    /// Where on its floor a player stands to be nearest to `place`.
    pub fn spot_near(&self, place: DVec2) -> Option<DVec3> {
        let mut best: Option<(f64, DVec3)> = None;
        for tile in &self.floor {
            let in_extent = place.max(tile.extent.min.truncate()).min(tile.extent.max.truncate());
            let beats = |spot: DVec2| best.is_none_or(|it| spot.distance_squared(place) < it.0);
            if beats(in_extent)
                && let spot = tile.outline.nearest_to(place)
                && beats(spot)
            {
                best = Some((spot.distance_squared(place), tile.plane.point_over(spot) + HOVER));
            }
        }
        best.map(|(_, spot)| spot)
    }
}

/// Makes the areas, and gives every open leaf of `space` one of them.
pub fn build(space: &mut Space, shards: &[Shard], steps: &Budget) -> Result<Vec<Area>, Error> {
    let tiles = tiles::lay(space, shards);
    let (on_devices, tiles): (Vec<_>, _) =
        tiles.into_iter().partition(|it| it.fill.device.is_some());
    let floors = floors::merge(space, tiles, steps)?.into_iter();
    let mut areas: Vec<Area> = floors.map(|floor| Area::new(floor[0].fill, floor)).collect();
    add_devices(space, on_devices, &mut areas);
    carve::give_leaves_to_floors(space, &areas, steps)?;
    pools::add(space, &mut areas, steps)?;
    add_air(space, &mut areas);
    for leaf in &space.leaves {
        if let Some(area) = leaf.area.map(|number| &mut areas[number]) {
            area.extent = area.extent.union(leaf.extent);
        }
    }
    for area in areas.iter_mut().filter(|area| !area.has_floor()) {
        area.centre = area.extent.centre();
    }
    limits::AREAS.check(areas.len())?;
    limits::NODES.check(space.nodes.len())?;
    Ok(areas)
}

/// A device's area has the traits that all of its leaves share.
fn add_devices(space: &mut Space, tiles: Vec<Tile>, areas: &mut Vec<Area>) {
    let mut floors: BTreeMap<_, Vec<Tile>> = BTreeMap::new();
    for tile in tiles {
        floors.entry(tile.fill.device).or_default().push(tile);
    }
    let mut numbers = BTreeMap::new();
    for leaf in space.leaves.iter_mut().filter(|leaf| leaf.fill.device.is_some()) {
        let number = *numbers.entry(leaf.fill.device).or_insert_with(|| {
            areas.push(Area::new(leaf.fill, floors.remove(&leaf.fill.device).unwrap_or_default()));
            areas.len() - 1
        });
        areas[number].fill.traits &= leaf.fill.traits;
        areas[number].fill.door = areas[number].fill.door.max(leaf.fill.door);
        leaf.area = Some(number);
    }
}

fn add_air(space: &mut Space, areas: &mut Vec<Area>) {
    let mut numbers = BTreeMap::new();
    for leaf in space.leaves.iter_mut().filter(|it| it.area.is_none() && it.fill != Fill::SOLID) {
        let block = leaf.extent.centre().to_array().map(|at| (at / AIR_BLOCK).floor() as i32);
        leaf.area = Some(*numbers.entry((leaf.fill, block)).or_insert_with(|| {
            areas.push(Area::new(leaf.fill, Vec::new()));
            areas.len() - 1
        }));
    }
}

//! Where a player can be, and how to get from one such place to another.
//!
//! A map's navigation file divides the space that a player's origin can reach into convex
//! **areas**. A tree of planes finds the area at a point. **Links** lead from area to area, each by
//! one kind of travel. Areas are grouped into **clusters**, which meet in **portal** areas, so that
//! routes can be found one cluster at a time.
//!
//! Answers match ioquake3's to the bit, so the order of operations and each trip through `f64` are
//! deliberate.

mod area;
mod clusters;
mod entities;
mod error;
mod file;
mod jump_pads;
mod link;
mod locate;
mod map;
mod map_entities;
mod physics;
mod prediction;
mod routing;
mod surfaces;
mod sweep;
mod tree;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use q3_abi::bot::{AreaInfo, EntityInfo, EntityUpdate, TravelFlags};
use q3_abi::{Contents, EntityNum};
use q3_base::{Bounds, Vec3};

pub use area::{Area, AreaNum};
pub use error::LoadError;
pub use link::{Link, LinkNum, TravelKind};
pub use map_entities::{MapEntities, MapEntity, ModelKind};
pub use physics::{Physics, drop_to_floor, is_swimming, player_size};
pub use prediction::MoveQuery;
pub use routing::RouteQuery;

pub(crate) use locate::{entity_hit, entity_underfoot};

use crate::Variables;
use crate::world::World;
use entities::Entities;
use jump_pads::JumpPad;
use map::Map;
use routing::Router;

/// What stops a player, apart from other players.
pub const OBSTACLES: Contents = Contents::SOLID.union(Contents::PLAYER_CLIP);
/// What a player swims in.
pub const LIQUIDS: Contents = Contents::WATER.union(Contents::SLIME).union(Contents::LAVA);

/// A map as bots know it.
///
/// Until a file is loaded the map is all solid, and every query has a harmless answer.
#[derive(Default)]
pub struct Navigation {
    map: Map,
    router: Router,
    physics: Physics,
    map_entities: MapEntities,
    jump_pads: Vec<JumpPad>,
    entities: Entities,
    time: f32,
    ready: bool,
}

impl Navigation {
    /// Replaces the map with the one in `file`, the contents of `maps/NAME.aas` if that exists.
    ///
    /// After an error no map is loaded, though [`Self::map_entities`] is that of the new one.
    pub fn load(
        &mut self,
        file: Option<&[u8]>,
        world: &dyn World,
        variables: &Variables,
    ) -> Result<(), LoadError> {
        *self = Self { time: self.time, ..Self::default() };
        self.physics = Physics::from_variables(variables);
        self.map_entities = MapEntities::parse(world.entity_text());
        let map = Map::parse(file.ok_or(LoadError::Missing)?, world.map_checksum())?;
        self.router = Router::new(&map, variables)?;
        self.map = map;
        self.jump_pads = self.find_jump_pads(world);
        Ok(())
    }

    /// Whether a navigation file is loaded.
    pub fn is_loaded(&self) -> bool {
        !self.map.areas.is_empty()
    }

    /// Whether a frame has begun since the file was loaded. The game waits for this.
    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// Begins a bot frame at `time`, in seconds. The game then reports each entity afresh.
    pub fn start_frame(&mut self, time: f32) {
        self.time = time;
        self.ready = self.is_loaded();
        self.entities.start_frame();
    }

    /// When the current bot frame began, in seconds.
    pub fn time(&self) -> f32 {
        self.time
    }

    /// How players move.
    pub fn physics(&self) -> &Physics {
        &self.physics
    }

    /// The entities as the map file lists them.
    pub fn map_entities(&self) -> &MapEntities {
        &self.map_entities
    }

    /// Takes the game's report of an entity. `None` means that bots should not notice it.
    #[inline]
    pub fn update_entity(
        &mut self,
        world: &dyn World,
        entity: EntityNum,
        update: Option<&EntityUpdate>,
    ) {
        match update {
            Some(update) => self.entities.update(&self.map, world, self.time, entity, update),
            None => self.entities.withdraw(entity),
        }
    }

    /// What is remembered of an entity, even one that was not reported in this frame.
    #[inline]
    pub fn entity(&self, entity: EntityNum) -> EntityInfo {
        self.entities.info(entity)
    }

    /// The entities that were reported in this frame, lowest number first.
    pub fn entities(&self) -> impl Iterator<Item = &EntityInfo> {
        self.entities.reported()
    }

    /// Where the door, lift or platform with this inline model was last seen.
    pub fn mover_origin(&self, model: i32) -> Option<Vec3> {
        self.entities.mover_origin(model)
    }

    /// An area. A number that the map lacks gives one with no contents and no links.
    #[inline]
    pub fn area(&self, area: AreaNum) -> &Area {
        self.map.area(area)
    }

    /// Every area's number.
    pub fn areas(&self) -> impl Iterator<Item = AreaNum> + use<> {
        self.map.area_numbers()
    }

    /// An area as the game sees it, if the map has it.
    pub fn area_info(&self, area: AreaNum) -> Option<AreaInfo> {
        self.map.has_area(area).then(|| self.area(area).info())
    }

    /// The area at a point, or [`AreaNum::NONE`] where no player fits.
    #[inline]
    pub fn area_at(&self, point: Vec3) -> AreaNum {
        self.map.tree.area_at(point)
    }

    /// The first `limit` areas along a line, each with the point at which the line enters it.
    pub fn areas_along(&self, start: Vec3, end: Vec3, limit: usize) -> Vec<(AreaNum, Vec3)> {
        let mut found = Vec::new();
        self.map.tree.find_along(start, end, limit, |area, entry| {
            found.push((area, entry));
            ControlFlow::<()>::Continue(())
        });
        found
    }

    /// The areas that a box may touch, each once.
    pub fn areas_in_box(&self, bounds: Bounds) -> Vec<AreaNum> {
        self.map.tree.areas_in_box(bounds)
    }

    /// How many areas routes can pass through. A portal counts once for each of its clusters.
    pub fn routable_area_count(&self) -> usize {
        self.map.clusters.all.iter().map(|cluster| cluster.routable).sum()
    }

    /// The place of the area at `point` among the routable areas, if it has links.
    pub fn routable_area_index(&self, point: Vec3) -> Option<usize> {
        let area = self.area(self.area_at(point));
        area.has_links().then(|| self.map.clusters.overall_index(area.home))
    }

    /// A link, if the map has it.
    #[inline]
    pub fn link(&self, link: LinkNum) -> Option<&Link> {
        self.map.links.get(link.index())
    }

    /// The first link that rides the elevator or bobbing platform with this inline model.
    pub fn link_riding(&self, model: i32) -> Option<&Link> {
        let mut rides = self.map.rides.iter().filter_map(|&link| self.link(link));
        rides.find(|link| link.model() == model)
    }

    /// The kinds of travel that the map's links use.
    pub fn travel_offered(&self) -> BTreeSet<TravelKind> {
        let needs = self.map.links.iter().skip(1).map(|link| link.needs);
        TravelKind::all_in(needs.collect::<TravelFlags>())
    }
}

//! The map together with the game's entities in it.

mod game_data;
mod placement;
mod sectors;
mod trace;

use q3_abi::{
    ClientNum, Contents, EntityNum, GameError, MAX_ENTITIES, Place, Result, SharedEntity,
};
use q3_base::{Bounds, Vec3};
use q3_collision::{AreaPortals, Map, ModelId};
use tracing::debug;

pub use game_data::GameData;
pub use placement::Placement;
use placement::Placements;
use sectors::Sectors;

/// The value of `solid` that tells clients to collide with the entity's inline model.
const SOLID_MODEL: i32 = 0xff_ffff;

/// An entity in the game's memory.
pub type Entity<'a> = Place<'a, SharedEntity>;

/// A map and what the game has put into it.
pub struct World {
    /// The geometry.
    pub map: Map,
    /// The game's entities and players.
    pub data: GameData,
    /// Which doors are open.
    pub portals: AreaPortals,
    /// Where each entity can be seen from.
    pub placements: Placements,
    sectors: Sectors,
}

impl World {
    /// A map with nothing in it.
    pub fn new(map: Map) -> Self {
        Self {
            data: GameData::default(),
            portals: AreaPortals::new(&map),
            placements: Placements::new(),
            sectors: Sectors::new(map.model_bounds(ModelId::WORLD)),
            map,
        }
    }

    /// Takes every entity out and closes every door.
    pub fn clear(&mut self) {
        self.data = GameData::default();
        self.portals = AreaPortals::new(&self.map);
        self.placements = Placements::new();
        self.sectors = Sectors::new(self.map.model_bounds(ModelId::WORLD));
    }

    /// Puts an entity into the world where its origin says, or moves it there.
    pub fn link(&mut self, entity: Entity<'_>) -> Result {
        let number = number_of(entity)?;
        let size = entity.field(|e| &e.shared.size).get();
        let origin = entity.field(|e| &e.shared.origin).get();
        let is_model = entity.field(|e| &e.shared.is_inline_model).get() != 0;
        let is_turned = is_model && entity.field(|e| &e.shared.angles).get() != Vec3::ZERO;
        let extent = if is_turned { Bounds::POINT.grown(size.radius()) } else { size };
        // Movement stops just short of a surface, so things that only nearly touch must be found.
        let bounds = extent.translated(origin).grown(1.0);

        let contents = entity.field(|e| &e.shared.contents).get();
        let solid = if is_model { SOLID_MODEL } else { packed_box(size, contents) };
        entity.field(|e| &e.state.solid).set(solid);
        entity.field(|e| &e.shared.world_bounds).set(bounds);
        entity.field(|e| &e.shared.linked).set(1);
        let link_count = entity.field(|e| &e.shared.link_count);
        link_count.set(link_count.get().wrapping_add(1));

        self.sectors.insert(number, bounds);
        self.placements.moved(number, bounds);
        Ok(())
    }

    /// Starts to fetch a player's own state, ahead of a user command.
    #[inline]
    pub fn prefetch_player(&self, client: ClientNum) {
        self.data.prefetch(client);
        self.placements.prefetch(client.into());
    }

    /// The same for the map around the player, which is found from that state.
    #[inline]
    pub fn prefetch_surroundings(&self, client: ClientNum) {
        if let Some(entity) = self.data.entities().get(client.into()) {
            self.map.prefetch(entity.field(|e| &e.shared.world_bounds.min).get());
        }
    }

    /// Takes an entity out of the world.
    pub fn unlink(&mut self, entity: Entity<'_>) -> Result {
        self.sectors.remove(number_of(entity)?);
        entity.field(|e| &e.shared.linked).set(0);
        Ok(())
    }

    /// Gives an entity the shape of one of the map's models, and links it.
    pub fn set_inline_model(&mut self, entity: Entity<'_>, index: i32) -> Result {
        let size = self.map.model_bounds(self.model(index)?);
        entity.field(|e| &e.state.model).set(index);
        entity.field(|e| &e.shared.size).set(size);
        entity.field(|e| &e.shared.is_inline_model).set(1);
        // Count it as every kind of contents until the game sets those, so that no trace misses it.
        entity.field(|e| &e.shared.contents).set(Contents::all());
        self.link(entity)
    }

    /// Opens or closes the portal between the two areas that a door stands in.
    pub fn adjust_portal(&mut self, door: Entity<'_>, open: bool) -> Result {
        let [first, second] = self.placements.of(number_of(door)?, &self.map).areas;
        if self.portals.adjust(first, second, open).is_err() {
            debug!("the game closed an area portal that was not open");
        }
        Ok(())
    }

    /// Whether `to` may be visible from `from`, with the doors as they are or else all open.
    pub fn may_see(&self, from: Vec3, to: Vec3, through_doors: bool) -> bool {
        let (from, to) = (self.map.leaf_at(from), self.map.leaf_at(to));
        to.cluster.is_some_and(|cluster| self.map.visible_from(from.cluster).contains(cluster))
            && (through_doors || self.portals.connected(from.area, to.area))
    }

    /// How many entities each sector holds.
    pub fn sector_counts(&self) -> impl Iterator<Item = usize> {
        self.sectors.counts()
    }

    fn model(&self, index: i32) -> Result<ModelId> {
        self.map.model(index).ok_or_else(|| {
            let count = self.map.model_count();
            GameError::new(format_args!(
                "an entity uses inline model {index}, but the map has only {count}"
            ))
        })
    }
}

fn number_of(entity: Entity<'_>) -> Result<EntityNum> {
    let number = entity.field(|e| &e.state.number).get();
    EntityNum::new(number).ok_or_else(|| {
        GameError::new(format_args!(
            "the game passed entity number {number}; the limit is {MAX_ENTITIES}"
        ))
    })
}

/// A solid box as clients predict against it: half width, depth and height plus 32, a byte each.
fn packed_box(size: Bounds, contents: Contents) -> i32 {
    if !contents.intersects(Contents::SOLID | Contents::BODY) {
        return 0;
    }
    let byte = |length: f32| (length as i32).clamp(1, 255);
    byte(size.max.z + 32.0) << 16 | byte(-size.min.z) << 8 | byte(size.max.x)
}

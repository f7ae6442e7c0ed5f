//! What the bot library asks of the server.

use q3_abi::{Contents, EntityNum, Trace};
use q3_base::{Bounds, Vec3};

/// The running map and the entities in it.
pub trait World {
    /// Sweeps a box through the map and the entities, as the game's own trace syscall does.
    ///
    /// `ignore` is an entity number as the game gave it, so it may be negative or out of range.
    fn trace(&self, start: Vec3, size: Bounds, end: Vec3, ignore: i32, mask: Contents) -> Trace;

    /// Sweeps a box against one entity alone, whether it is linked or not.
    ///
    /// The fraction is 1 if the entity's contents are not in `mask`. On a hit, the trace names the
    /// entity.
    fn trace_entity(
        &self,
        start: Vec3,
        size: Bounds,
        end: Vec3,
        entity: EntityNum,
        mask: Contents,
    ) -> Trace;

    /// What an entity is made of, whether it is linked or not. An unused slot holds nothing.
    fn entity_contents(&self, entity: EntityNum) -> Contents;

    /// What the map and all entities hold at a point.
    fn point_contents(&self, point: Vec3) -> Contents;

    /// The bounds of an inline model before it is moved or turned, if the map has that model.
    fn model_bounds(&self, model: i32) -> Option<Bounds>;

    /// The map's entity text.
    fn entity_text(&self) -> &[u8];

    /// The map's checksum, which its navigation file must repeat.
    fn map_checksum(&self) -> i32;
}

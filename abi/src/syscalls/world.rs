use q3_base::{BString, Vec3};

use crate::{
    Buffer, Contents, Extent, MAX_CLIENTS, MAX_ENTITIES, Place, Pointer, SharedEntity, Trace,
};

const ENTITIES: Extent = Extent::Kept { count_at: 1, most: MAX_ENTITIES as u16, stride_at: 2 };

/// The game does not count its players, but each has the entity with the same number.
const PLAYERS: Extent = Extent::Kept { count_at: 1, most: MAX_CLIENTS as u16, stride_at: 4 };

syscalls! {
    /// The map and the entities in it.
    pub trait WorldCalls {
        /// Tells the engine where the game keeps its entities and player states.
        15 G_LOCATE_GAME_DATA fn locate_game_data(
            entities: Pointer<'_> = ENTITIES, entity_count: i32, entity_size: i32,
            players: Pointer<'_> = PLAYERS, player_size: i32);
        /// Gives an entity the shape of an inline model such as `*3`, and links it.
        23 G_SET_BRUSH_MODEL fn set_inline_model(entity: Place<'_, SharedEntity>, name: BString);
        /// Sweeps a box through the map and the entities.
        24 G_TRACE fn trace_box(
            out: Place<'_, Trace>, start: Vec3, min: Option<Vec3>, max: Option<Vec3>, end: Vec3,
            ignore: i32, mask: Contents);
        /// What is at a point.
        25 G_POINT_CONTENTS fn point_contents(point: Vec3, ignore: i32) -> Contents;
        /// Whether one point may be visible from another.
        26 G_IN_PVS fn may_see(from: Vec3, to: Vec3) -> bool;
        /// The same, with every door open.
        27 G_IN_PVS_IGNORE_PORTALS fn may_see_through_doors(from: Vec3, to: Vec3) -> bool;
        /// Opens or closes the area portal that a door stands in.
        28 G_ADJUST_AREA_PORTAL_STATE fn adjust_portal(entity: Place<'_, SharedEntity>, open: bool);
        /// Whether open portals join two areas.
        29 G_AREAS_CONNECTED fn areas_connected(first: i32, second: i32) -> bool;
        /// Puts an entity into the world, or moves it.
        30 G_LINKENTITY fn link_entity(entity: Place<'_, SharedEntity>);
        /// Takes an entity out of the world.
        31 G_UNLINKENTITY fn unlink_entity(entity: Place<'_, SharedEntity>);
        /// Lists the entities whose bounds touch a box, and gives their count.
        32 G_ENTITIES_IN_BOX fn entities_in_box(min: Vec3, max: Vec3, out: Buffer<'_, i32>) -> i32;
        /// Whether a box touches an entity's exact shape.
        33 G_ENTITY_CONTACT fn box_touches(min: Vec3, max: Vec3, entity: Place<'_, SharedEntity>) -> bool;
        /// The next token of the map's entity text.
        37 G_GET_ENTITY_TOKEN fn entity_token(out: Buffer<'_>) -> bool;
        /// Rounds each component to the nearest integer, ties to even.
        42 G_SNAPVECTOR fn snap_vector(vector: Place<'_, Vec3>);
        /// Sweeps a capsule through the map and the entities.
        43 G_TRACECAPSULE fn trace_capsule(
            out: Place<'_, Trace>, start: Vec3, min: Option<Vec3>, max: Option<Vec3>, end: Vec3,
            ignore: i32, mask: Contents);
        /// Whether a capsule touches an entity's exact shape.
        44 G_ENTITY_CONTACTCAPSULE fn capsule_touches(
            min: Vec3, max: Vec3, entity: Place<'_, SharedEntity>) -> bool;
    }
}

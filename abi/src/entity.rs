//! The part of an entity that the engine can see.

use bytemuck::{Pod, Zeroable};
use q3_base::{Bounds, Vec3};

use crate::Contents;

/// How a position or an angle changes with time. Only the game and its clients evaluate it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the game defines what these mean")]
pub struct Trajectory {
    pub kind: i32,
    pub time: i32,
    pub duration: i32,
    pub base: Vec3,
    pub delta: Vec3,
}

/// What clients are told about an entity (`entityState_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the game defines what these mean")]
pub struct EntityState {
    pub number: i32,
    pub kind: i32,
    pub flags: i32,
    pub position: Trajectory,
    pub rotation: Trajectory,
    pub time: i32,
    pub time2: i32,
    pub origin: Vec3,
    pub origin2: Vec3,
    pub angles: Vec3,
    pub angles2: Vec3,
    pub other_entity: i32,
    pub other_entity2: i32,
    pub ground_entity: i32,
    pub constant_light: i32,
    pub loop_sound: i32,
    pub model: i32,
    pub model2: i32,
    pub client: i32,
    pub frame: i32,
    /// The entity's box packed for client prediction. The engine sets it on linking.
    pub solid: i32,
    pub event: i32,
    pub event_parameter: i32,
    pub powerups: i32,
    pub weapon: i32,
    pub legs_animation: i32,
    pub torso_animation: i32,
    pub generic1: i32,
}

bitflags::bitflags! {
    /// How the server treats an entity (`SVF_*`).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
    #[repr(transparent)]
    pub struct EntityFlags: u32 {
        /// Never sent.
        const NO_CLIENT = 0x1;
        /// Sent to the clients whose bit is set in `single_client`.
        const CLIENT_MASK = 0x2;
        /// A bot's body.
        const BOT = 0x8;
        /// Sent whether or not it can be seen.
        const BROADCAST = 0x20;
        /// Whoever sees it also sees from `origin2`.
        const PORTAL = 0x40;
        /// Sent only to `single_client`.
        const SINGLE_CLIENT = 0x100;
        /// This client is not sent changes to the serverinfo.
        const NO_SERVERINFO = 0x200;
        /// Collides as a capsule.
        const CAPSULE = 0x400;
        /// Sent to all but `single_client`.
        const NOT_SINGLE_CLIENT = 0x800;
        /// Quake3e's extension: this player also sees from its own `origin2`.
        const SELF_PORTAL = 0x2_0000;
        // The game keeps bits of its own here.
        const _ = !0;
    }
}

/// What the game and the server share about an entity but never send (`entityShared_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EntityShared {
    /// A second state that id's layout carries. Only Quake3e's self portal reads it.
    pub spare_state: EntityState,
    /// Non-zero while the entity is in the world.
    pub linked: i32,
    /// How often it has been linked.
    pub link_count: i32,
    /// Who is sent it, and its shape.
    pub flags: EntityFlags,
    /// A client number or mask, depending on `flags`.
    pub single_client: i32,
    /// Non-zero if its shape is the map's inline model `state.model`.
    pub is_inline_model: i32,
    /// Its box around its origin.
    pub size: Bounds,
    /// What it is made of.
    pub contents: Contents,
    /// Its box in the world. The engine sets it on linking.
    pub world_bounds: Bounds,
    /// Where it is.
    pub origin: Vec3,
    /// How it is turned.
    pub angles: Vec3,
    /// The entity that it does not collide with.
    pub owner: i32,
}

/// The start of each of the game's entities (`sharedEntity_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SharedEntity {
    /// Sent to clients.
    pub state: EntityState,
    /// Known to the server only.
    pub shared: EntityShared,
}

const _: () = assert!(size_of::<EntityState>() == 208 && size_of::<SharedEntity>() == 516);

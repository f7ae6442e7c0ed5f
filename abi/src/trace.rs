//! What a sweep through the world finds.

use bytemuck::{Pod, Zeroable};
use q3_base::Vec3;

bitflags::bitflags! {
    /// What a volume is made of (`CONTENTS_*`). Maps and mods use further bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
    #[repr(transparent)]
    pub struct Contents: u32 {
        /// Stops everything.
        const SOLID = 0x1;
        /// Lava.
        const LAVA = 0x8;
        /// Slime.
        const SLIME = 0x10;
        /// Water.
        const WATER = 0x20;
        /// Stops players only.
        const PLAYER_CLIP = 0x1_0000;
        /// A living player.
        const BODY = 0x200_0000;
        const _ = !0;
    }
}

/// The points whose dot product with `normal` is `distance` (`cplane_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// The unit normal.
    pub normal: Vec3,
    /// The distance from the origin.
    pub distance: f32,
    /// The axis of a normal that points along one, or else 3.
    pub kind: u8,
    /// One bit for each negative component of the normal.
    pub sign_bits: u8,
    /// Unused.
    pub padding: [u8; 2],
}

/// The result of sweeping a shape along a line (`trace_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Trace {
    /// Non-zero if the shape never left solid matter.
    pub all_solid: i32,
    /// Non-zero if it began in solid matter.
    pub start_solid: i32,
    /// How much of the line it covered, from 0 to 1.
    pub fraction: f32,
    /// Where it stopped.
    pub end: Vec3,
    /// The surface that stopped it.
    pub plane: Plane,
    /// That surface's flags.
    pub surface_flags: i32,
    /// What lies behind that surface.
    pub contents: Contents,
    /// The entity that it belongs to.
    pub entity: i32,
}

const _: () = assert!(size_of::<Trace>() == 56);

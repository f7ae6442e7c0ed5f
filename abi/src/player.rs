//! A player's state, and the input that changes it.

use bytemuck::{Pod, Zeroable};
use q3_base::Vec3;

/// What a client is told about its own player (`playerState_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the game defines what these mean")]
pub struct PlayerState {
    /// The time of the last user command that has run.
    pub command_time: i32,
    pub move_kind: i32,
    pub bob_cycle: i32,
    pub move_flags: i32,
    pub move_time: i32,
    pub origin: Vec3,
    pub velocity: Vec3,
    pub weapon_time: i32,
    pub gravity: i32,
    pub speed: i32,
    pub delta_angles: [i32; 3],
    pub ground_entity: i32,
    pub legs_timer: i32,
    pub legs_animation: i32,
    pub torso_timer: i32,
    pub torso_animation: i32,
    pub movement_direction: i32,
    pub grapple_point: Vec3,
    pub entity_flags: i32,
    pub event_sequence: i32,
    pub events: [i32; 2],
    pub event_parameters: [i32; 2],
    pub external_event: i32,
    pub external_event_parameter: i32,
    pub external_event_time: i32,
    /// Whose view this is. It differs from the receiver while following another player.
    pub client: i32,
    pub weapon: i32,
    pub weapon_state: i32,
    pub view_angles: Vec3,
    pub view_height: i32,
    pub damage_event: i32,
    pub damage_yaw: i32,
    pub damage_pitch: i32,
    pub damage_count: i32,
    pub stats: [i32; 16],
    /// Kept across respawns. The first is the score.
    pub persistent: [i32; 16],
    pub powerups: [i32; 16],
    pub ammo: [i32; 16],
    pub generic1: i32,
    pub loop_sound: i32,
    pub jump_pad: i32,
    /// Set by the engine. This and the fields after it are not sent.
    pub ping: i32,
    pub move_frame_count: i32,
    pub jump_pad_frame: i32,
    pub entity_event_sequence: i32,
}

/// One sample of a player's input (`usercmd_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct UserCommand {
    /// The client's estimate of the server time.
    pub server_time: i32,
    /// Pitch, yaw and roll, 65536 to the turn.
    pub angles: [i32; 3],
    /// Held buttons. Bit 0 fires.
    pub buttons: i32,
    /// The wanted weapon.
    pub weapon: u8,
    /// Forward movement.
    pub forward: i8,
    /// Movement to the right.
    pub right: i8,
    /// Jump, or crouch if negative.
    pub up: i8,
}

const _: () = assert!(size_of::<PlayerState>() == 468 && size_of::<UserCommand>() == 24);

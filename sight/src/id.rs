//! What the numbers in a player's or an entity's state mean in id's game.
//!
//! The engine leaves them to the game, but mods keep them, since they begin from id's source.

use q3_abi::{EntityState, PlayerState};

/// Types of entity.
pub const PLAYER: i32 = 1;
pub const MISSILE: i32 = 3;
pub const MOVER: i32 = 4;
pub const JUMP_PAD: i32 = 8;
pub const TELEPORTER: i32 = 9;
/// An entity that exists only to carry an event has a type from here on, in the events' order.
pub const FIRST_EVENT: i32 = 14;

/// Flags of an entity.
pub const IS_DEAD: i32 = 0x1;
pub const TELEPORT_TOGGLE: i32 = 0x4;
/// The event belongs to the player in `other_entity`, whose own entity had no room for it.
pub const IS_PLAYERS_EVENT: i32 = 0x10;
pub const IS_FIRING: i32 = 0x100;
/// An award, a chat balloon or a bad connection floats over the player.
pub const HAS_SPRITE: i32 = 0x3_b848;

/// Events.
pub const FIRE_WEAPON: i32 = 23;
/// Arriving and leaving, which a spawn shows too.
pub const TELEPORT_IN: i32 = 42;
pub const TELEPORT_OUT: i32 = 43;
pub const SOUND: i32 = 45;
/// For both, the client draws a tracer from the player in `other_entity`.
pub const BULLET_IN_FLESH: i32 = 48;
pub const BULLET_IN_WALL: i32 = 49;

/// Weapons.
pub const GAUNTLET: i32 = 1;
pub const SHOTGUN: i32 = 3;
pub const LIGHTNING_GUN: i32 = 6;
pub const GRAPPLING_HOOK: i32 = 10;
/// With the last two, the railgun and the BFG hum while they are held.
pub const HUMMING_WEAPONS: [i32; 4] = [LIGHTNING_GUN, 7, 9, GRAPPLING_HOOK];
/// Grenades, rockets and the BFG.
pub const EXPLOSIVE_WEAPONS: [i32; 3] = [4, 5, 9];
/// The machine gun, and those that strike as often and as lightly.
pub const RAPID_WEAPONS: [i32; 3] = [2, LIGHTNING_GUN, 8];

/// Bits of an entity's `powerups`.
pub const QUAD: i32 = 1 << 1;
pub const FLIGHT: i32 = 1 << 6;
/// The quad and the three flags light up the walls around their carrier.
pub const LIGHTS: i32 = QUAD | 0b111 << 7;

/// An event's number, without the two bits that tell it from the one before.
pub fn event_of(state: &EntityState) -> i32 {
    let event = if state.kind >= FIRST_EVENT { state.kind - FIRST_EVENT + 1 } else { state.event };
    event & !0x300
}

/// Red or blue, or nothing for a player who is on no side.
pub fn team_of(player: &PlayerState) -> Option<i32> {
    Some(player.persistent[TEAM]).filter(|team| (1..=2).contains(team))
}

/// Whether walls stop the player: not so for spectators, `noclip` and the intermission.
pub fn is_in_the_match(player: &PlayerState) -> bool {
    const FOLLOWING: i32 = 0x1000;
    const SPECTATORS: i32 = 3;
    matches!(player.move_kind, WALKING | DEAD | FROZEN)
        && player.move_flags & FOLLOWING == 0
        && player.persistent[TEAM] != SPECTATORS
}

/// Kinds of movement.
const WALKING: i32 = 0;
pub const DEAD: i32 = 3;
const FROZEN: i32 = 4;
/// A place in `persistent`.
const TEAM: usize = 3;

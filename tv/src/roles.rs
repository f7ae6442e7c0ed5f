//! The little that TV must know of a game's rules. Mods keep these of id's numbers.

use q3_abi::{ClientNum, PlayerState};

/// The configstring of the player in slot 0.
pub const FIRST_PLAYER: usize = 544;
/// The bit of `move_flags` that stops a client from predicting.
pub const FOLLOWING: i32 = 4096;
/// The bit of `entity_flags` that flips when the view jumps.
pub const TELEPORTED: i32 = 4;

/// The values of `move_kind`.
pub mod moves {
    pub const AS_SPECTATOR: i32 = 2;
    pub const DEAD: i32 = 3;
    pub const FROZEN: i32 = 4;
    pub const AT_INTERMISSION: i32 = 5;
}

/// The places in `persistent`.
pub const SCORE: usize = 0;
pub const HITS: usize = 1;
pub const TEAM: usize = 3;
pub const ATTACKER: usize = 6;
/// The place in `stats`.
pub const HEALTH: usize = 0;
/// The team of those who only watch.
pub const SPECTATORS: i32 = 3;

/// Whether a slot's player takes part in the match, and so can be followed.
pub fn takes_part(slot: ClientNum, player: &PlayerState) -> bool {
    player.client == slot.get()
        && player.move_flags & FOLLOWING == 0
        && player.move_kind != moves::AS_SPECTATOR
        && player.persistent[TEAM] != SPECTATORS
}

/// Whether a client in this state shows the scoreboard without being asked.
pub fn shows_scores(player: &PlayerState) -> bool {
    matches!(player.move_kind, moves::DEAD | moves::AT_INTERMISSION)
}

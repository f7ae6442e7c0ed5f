use q3_base::BString;

use crate::Place;
use crate::bot::{Inventory, Status, WeaponInfo};

syscalls! {
    /// The bot library: weapons.
    pub trait BotWeaponCalls {
        /// The number of the weapon that a bot would rather fight with, or 0.
        558 BOTLIB_AI_CHOOSE_BEST_FIGHT_WEAPON fn best_weapon(state: i32, inventory: Inventory) -> i32;
        /// Describes a weapon.
        559 BOTLIB_AI_GET_WEAPON_INFO fn weapon_info(state: i32, weapon: i32, out: Place<'_, WeaponInfo>);
        /// Loads a bot's weapon weights.
        560 BOTLIB_AI_LOAD_WEAPON_WEIGHTS fn load_weapon_weights(state: i32, file: BString) -> Status;
        /// Gives the handle of a new weapon state, or 0.
        561 BOTLIB_AI_ALLOC_WEAPON_STATE fn new_weapon_state() -> i32;
        /// Frees a weapon state.
        562 BOTLIB_AI_FREE_WEAPON_STATE fn free_weapon_state(state: i32);
        /// Readies a weapon state for a new match.
        563 BOTLIB_AI_RESET_WEAPON_STATE fn reset_weapon_state(state: i32);
    }
}

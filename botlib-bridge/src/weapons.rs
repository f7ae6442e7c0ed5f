//! The calls for weapons.

use bytemuck::Zeroable;
use q3_abi::bot::{Inventory, Status, WeaponInfo};
use q3_abi::syscalls::BotWeaponCalls;
use q3_abi::{Place, Result};
use q3_base::BString;

use crate::mind::refuse;
use crate::{Context, Engine};

impl<E: Engine> BotWeaponCalls for Context<'_, E> {
    fn best_weapon(&mut self, state: i32, inventory: Inventory) -> Result<i32> {
        let mind = &self.bots.mind;
        let preferences = mind.weapon_states.get(state).and_then(Option::as_ref);
        Ok(preferences.map_or(0, |preferences| mind.weapons.best(preferences, &inventory)))
    }

    fn weapon_info(&mut self, _state: i32, weapon: i32, out: Place<'_, WeaponInfo>) -> Result {
        out.set(self.bots.mind.weapons.get(weapon).copied().unwrap_or_else(WeaponInfo::zeroed));
        Ok(())
    }

    fn load_weapon_weights(&mut self, state: i32, file: BString) -> Result<Status> {
        let preferences = match self.weight_file(&file) {
            Ok(file) => self.bots.mind.weapons.preferences(file),
            Err(error) => return refuse(&error, Status::BadWeaponWeights),
        };
        let Some(state) = self.bots.mind.weapon_states.get_mut(state) else {
            return Ok(Status::BadWeaponWeights);
        };
        *state = Some(preferences);
        Ok(Status::Done)
    }

    fn new_weapon_state(&mut self) -> Result<i32> {
        Ok(self.bots.mind.weapon_states.insert(None))
    }

    fn free_weapon_state(&mut self, state: i32) -> Result {
        self.bots.mind.weapon_states.remove(state);
        Ok(())
    }

    /// The weights outlast a match, and the choice of a weapon remembers nothing else.
    fn reset_weapon_state(&mut self, _state: i32) -> Result {
        Ok(())
    }
}

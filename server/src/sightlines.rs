//! The seam at which a feature keeps entities out of a player's snapshots.
//!
//! It may only remove, because a state that was changed for one viewer could not share a delta with
//! the others. Bots and onlookers are never filtered.

use q3_abi::{ClientNum, EntityNum, EntityState, PlayerState};
use q3_base::{BStr, Bounds};

use crate::env::Env;
use crate::snapshot::EntitySet;
use crate::world::World;

/// Chooses what players are not sent. It runs on the game's thread, so it must not wait.
pub trait Filter {
    /// Takes in a frame that someone is about to be sent, and says whether it may hide anything in it.
    fn prepare(&mut self, world: &Sightlines<'_>) -> bool;

    /// Which of `candidates` the player in a slot is not sent. Those do not include what the game
    /// broadcasts, or what a mirror or a camera may show.
    fn hide(
        &mut self,
        viewer: ClientNum,
        candidates: EntitySet,
        world: &Sightlines<'_>,
    ) -> EntitySet;
}

/// The match at the end of a frame, as a filter may read it.
pub struct Sightlines<'a> {
    /// The settings and the files.
    pub env: &'a Env,
    /// The map's name.
    pub map: &'a BStr,
    /// The checksum of its file.
    pub map_checksum: i32,
    /// The game's clock, in milliseconds since the map was loaded.
    pub time: i32,
    pub(crate) world: &'a World,
}

impl Sightlines<'_> {
    /// Each entity that is in the world, with its type.
    pub fn entities(&self) -> impl Iterator<Item = (EntityNum, i32)> {
        self.world.data.linked().map(|(number, it)| (number, it.field(|e| &e.state.kind).get()))
    }

    /// What clients are told about an entity.
    pub fn state(&self, number: EntityNum) -> Option<EntityState> {
        self.world.data.entities().state(number)
    }

    /// The box that an entity takes up in the world.
    pub fn bounds(&self, number: EntityNum) -> Option<Bounds> {
        Some(self.world.data.entities().get(number)?.field(|e| &e.shared.world_bounds).get())
    }

    /// The state of the player in a slot.
    pub fn player_state(&self, slot: ClientNum) -> Option<PlayerState> {
        self.world.data.player(slot).map(|player| player.get())
    }
}

//! A finished frame, as those who only watch may see it.
//!
//! It gives copies, never a place in the game's memory, so an onlooker cannot change the match.

use q3_abi::{ClientNum, EntityNum, EntityState, PlayerState};
use q3_base::{BStr, ByteSlice, Vec3};
use q3_net::{ServerWriter, SnapshotFlags};

use crate::clients::{Clients, Command, Gamestate, Phase, Player, Remark};
use crate::env::Env;
use crate::level::{Level, Terms};
use crate::match_event::PlayerId;
use crate::snapshot::{Delivery, FrameNum, Outlook, Roster, View, Viewer};

/// Watches the match frame by frame, after the players have been sent their snapshots.
pub trait Onlooker {
    /// The earliest frame that it may yet write a delta from: [`FrameNum::MAX`] if there is none,
    /// and `None` if it does not want the coming frame at all, which then costs nothing.
    fn oldest_needed(&self, env: &Env) -> Option<FrameNum>;

    /// Takes the frame. This runs on the game's thread, so it must not wait for anything.
    fn see(&mut self, frame: &mut Frame<'_>);
}

/// The match at the end of a frame.
///
/// Its methods take `&mut self` only for the caches of visibility and deltas, which it shares with
/// the players' snapshots.
pub struct Frame<'a> {
    env: &'a Env,
    level: &'a mut Level,
    clients: &'a Clients,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(env: &'a Env, level: &'a mut Level, clients: &'a Clients) -> Self {
        Self { env, level, clients }
    }

    /// The settings, the files and the time.
    pub fn env(&self) -> &'a Env {
        self.env
    }

    /// The map's name.
    pub fn map(&self) -> &BStr {
        self.level.name.as_bstr()
    }

    /// The game's clock, in milliseconds since the map was loaded.
    pub fn time(&self) -> i32 {
        self.level.time
    }

    /// The flags that every snapshot of this frame carries.
    pub fn flags(&self) -> SnapshotFlags {
        self.level.terms.snapshot_flags()
    }

    /// What the level demands of clients.
    pub fn terms(&self) -> &Terms {
        &self.level.terms
    }

    /// The configstrings and the baselines.
    pub fn gamestate(&self) -> Gamestate<'_> {
        Gamestate::of(self.level)
    }

    /// Everyone who has a slot.
    pub fn players(&self) -> impl Iterator<Item = Player<'a>> + use<'a> {
        self.clients.slots.players()
    }

    /// Whoever has a slot.
    pub fn player(&self, slot: ClientNum) -> Option<Player<'a>> {
        self.clients.slots.player(slot)
    }

    /// Those who are in the world, and whether each is a bot. It spares looking up their names.
    pub fn playing(&self) -> impl Iterator<Item = (PlayerId, bool)> + use<'a> {
        let playing = self.clients.slots.iter().filter(|(_, it)| it.phase == Phase::Playing);
        playing.map(|(slot, client)| (client.id(slot), client.is_bot()))
    }

    /// The commands that were queued for each slot since the last frame, in order. The list is
    /// whole only if the onlooker wanted that frame too.
    pub fn commands(&self) -> &'a [(ClientNum, Command)] {
        self.clients.journal().map_or(&[], |journal| &journal.queued)
    }

    /// The same time's commands as the game and the console addressed them. The engine's own, which
    /// carry configstrings and restarts, are not among them.
    pub fn remarks(&self) -> &'a [Remark] {
        self.clients.journal().map_or(&[], |journal| &journal.remarks)
    }

    /// The map's list of entities.
    pub fn entity_text(&self) -> &[u8] {
        self.level.world.map.entity_text()
    }

    /// The entities that anyone may be sent, and which of them have changed.
    pub fn roster(&self) -> Roster {
        self.level.snapshots.history.roster()
    }

    /// The state of one of those.
    pub fn entity(&self, number: EntityNum) -> EntityState {
        self.level.world.data.entities().state(number).unwrap_or_default()
    }

    /// The state of the player in a slot.
    pub fn player_state(&self, slot: ClientNum) -> Option<PlayerState> {
        self.level.world.data.player(slot).map(|player| player.get())
    }

    /// What the player in a slot sees.
    pub fn view(&mut self, slot: ClientNum) -> View {
        let frame = self.level.snapshots.history.frame();
        self.level.snapshots.scene.view(slot, &self.level.world, frame)
    }

    /// Makes [`Self::outlook`] known for everyone in the world, bots included.
    pub fn work_out_outlooks(&mut self) {
        for (player, _) in self.playing() {
            self.level.snapshots.scene.work_out(player.slot, &self.level.world);
        }
    }

    /// What a slot sees, without a copy.
    pub fn outlook(&self, slot: ClientNum) -> Option<&Outlook> {
        self.level.snapshots.scene.outlook(slot)
    }

    /// What someone without a slot would see from `eye`.
    pub fn look_from(&mut self, eye: Vec3) -> Outlook {
        self.level.snapshots.scene.look(Viewer { client: -1, eye }, &self.level.world)
    }

    /// Adds a view of this frame to a message, as a snapshot.
    pub fn write(&mut self, message: &mut ServerWriter, view: &View, delivery: Delivery<'_>) {
        self.level.snapshots.history.write_view(message, view, delivery);
    }
}

//! Snapshots: the world as each client sees it, once a frame.

mod entity_set;
mod history;
mod scene;

use q3_abi::{ClientNum, MAX_CLIENTS, PlayerState};
use q3_net::{AreaMask, ServerWriter, SnapshotFlags, SnapshotHeader};

pub use entity_set::EntitySet;
pub use history::{FrameNum, History, Roster, Selection};
pub use scene::{Scene, Viewer};

use crate::world::World;

/// One client's view of one frame.
#[derive(Clone, Debug)]
pub struct View {
    /// The player whose view it is.
    pub player: PlayerState,
    /// The entities in view.
    pub selection: Selection,
    /// The areas that are shut off.
    pub hidden_areas: AreaMask,
}

/// What can be seen from one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    /// The entities.
    pub entities: EntitySet,
    /// The areas that are shut off.
    pub hidden_areas: AreaMask,
}

impl Outlook {
    /// The view of `frame` that someone has from there, who is in the state `player`.
    pub fn view(&self, player: PlayerState, frame: FrameNum) -> View {
        let selection = Selection { frame, entities: self.entities };
        View { player, selection, hidden_areas: self.hidden_areas.clone() }
    }
}

/// How a view is to be sent.
#[derive(Clone, Copy, Debug)]
pub struct Delivery<'a> {
    /// The level's time.
    pub time: i32,
    /// The state of the connection.
    pub flags: SnapshotFlags,
    /// A view that the receiver has, and how many messages ago it was sent.
    pub base: Option<(&'a View, u8)>,
    /// Whether the receiver's gamestate had room for the baselines.
    pub has_baselines: bool,
}

/// All that the snapshots of one level share.
pub struct Snapshots {
    /// The entities' recent states.
    pub history: History,
    /// Who can see what in the latest frame.
    pub scene: Scene,
}

impl Snapshots {
    /// Before the first frame.
    pub fn new() -> Self {
        Self { history: History::default(), scene: Scene::default() }
    }

    /// Makes the entities as they are now the baselines.
    pub fn set_baselines(&mut self, world: &World) {
        for (number, entity) in world.data.linked().filter(|(number, _)| number.index() != 0) {
            entity.field(|e| &e.state.number).set(number.get());
            self.history.set_baseline(number, entity.field(|e| &e.state).get());
        }
    }

    /// Takes in a frame. `oldest_needed` is the earliest one that a delta may yet start from, or
    /// `None` if only bots will look, which read no states.
    pub fn capture(&mut self, world: &mut World, oldest_needed: Option<FrameNum>) {
        let present = self.scene.capture(world);
        let Some(oldest_needed) = oldest_needed else { return };
        let entities = world.data.entities();
        let states = present.iter().filter_map(|number| Some((number, entities.state(number)?)));
        self.history.record(states, oldest_needed);
    }
}

impl Scene {
    /// Works out each slot's outlook only once for the rest of this frame.
    pub fn keep_outlooks(&mut self) {
        self.outlooks.resize_with(MAX_CLIENTS, Outlook::default);
        self.has_outlook = Some(0);
    }

    /// What `client` sees in the latest frame, whose number is `frame`.
    pub fn view(&mut self, client: ClientNum, world: &World, frame: FrameNum) -> View {
        let player = world.data.player(client).map(|player| player.get()).unwrap_or_default();
        self.work_out(client, world);
        match self.outlook(client) {
            Some(kept) => kept.view(player, frame),
            None => self.look(Viewer::of(client, world), world).view(player, frame),
        }
    }

    /// Finds a slot's outlook, if those are kept and it has none yet.
    pub fn work_out(&mut self, client: ClientNum, world: &World) {
        if let Some(known) = self.has_outlook.filter(|known| known >> client.index() & 1 == 0) {
            self.outlooks[client.index()] = self.look(Viewer::of(client, world), world);
            self.has_outlook = Some(known | 1 << client.index());
        }
    }

    /// A slot's outlook, if it has been kept.
    pub fn outlook(&self, client: ClientNum) -> Option<&Outlook> {
        (self.has_outlook? >> client.index() & 1 == 1).then(|| &self.outlooks[client.index()])
    }
}

impl History {
    /// Adds `view`, which must be of the latest frame, to a message.
    pub fn write_view(&mut self, message: &mut ServerWriter, view: &View, delivery: Delivery<'_>) {
        let base = delivery.base.filter(|(base, _)| self.remembers(base.selection.frame));
        let header = SnapshotHeader {
            server_time: delivery.time,
            delta_age: base.map_or(0, |(_, age)| age),
            flags: delivery.flags,
            area_mask: view.hidden_areas.clone(),
        };
        let nothing = Selection { frame: self.frame(), ..Selection::default() };
        let old = base.map_or(&nothing, |(base, _)| &base.selection);
        let mut entities =
            message.snapshot(&header, base.map(|(base, _)| &base.player), &view.player);
        self.write(&mut entities, old, view.selection.entities, delivery.has_baselines);
    }
}

/// Adds a snapshot that shows nothing, for a client that is no longer in the world.
pub fn write_empty(message: &mut ServerWriter, client: ClientNum, time: i32, flags: SnapshotFlags) {
    let header =
        SnapshotHeader { server_time: time, delta_age: 0, flags, area_mask: AreaMask::new(&[]) };
    message
        .snapshot(&header, None, &PlayerState { client: client.get(), ..PlayerState::default() })
        .finish();
}

impl Viewer {
    /// The point of view in `client`'s player state.
    pub fn of(client: ClientNum, world: &World) -> Self {
        world.data.player(client).map_or_else(Self::default, |player| {
            let mut eye = player.field(|p| &p.origin).get();
            eye.z += player.field(|p| &p.view_height).get() as f32;
            Self { client: player.field(|p| &p.client).get(), eye }
        })
    }
}
